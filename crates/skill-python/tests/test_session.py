"""The two kinds of session."""

import asyncio
import gc
import os
import resource
import signal
import subprocess
import sys
import threading

import pytest

import skillgate

GATED = "---\ndescription: Protobuf\npaths: '*.proto'\n---\nRules."
ASKS = "Now: !`date`"
# The snippet says that it has started by writing to a pipe, which it then holds open.
HANGS = "!`sleep 600 > pipe`"


def test_a_conversation(library_of, tmp_path):
    library = library_of({"proto": GATED, "guide": "Be brief.", "guide/more.md": "More."})
    session = library.session()
    assert "- guide" in session.prompt("Hello").messages[0].content
    reply = session.touched([tmp_path / "a.proto"])
    assert "- proto" in reply.messages[0].content
    assert [it.skills for it in reply.effects if it.type == "activated"] == [["proto"]]
    assert [tool.name for tool in session.tool_definitions()] == ["skill", "search_skills"]
    assert session.call_tool("bash", {}) is None
    assert session.call_tool("skill", {"name": "nothing"}).error.code == "unknown-skill"
    assert "Be brief." in session.call_tool("skill", {"name": "guide"}).content

    resumed = library.session(state=session.save())
    assert resumed.poll().messages == []
    assert "More." in resumed.call_tool("skill", {"name": "guide", "file": "more.md"}).content
    assert [it.kind for it in resumed.context(["A summary."]).messages] == ["listing", "reattached"]
    assert resumed.search("protobuf")[0].name == resumed.why("proto").skill.name == "proto"


def test_a_subagent_has_the_options_and_none_of_the_authority(library_of):
    library = library_of({"ship": "---\ndisable-model-invocation: true\n---\nShip it."})
    child = library.session(deny=["Bash(rm *)"]).subagent()
    assert "Ship it." not in child.prompt("/ship").messages[-1].content
    assert child.permission("bash", {"command": "rm x"}).verdict == "denied"


def test_only_what_is_named_is_read_without_a_project(library_of, tmp_path, monkeypatch, notices):
    library_of({"of-project": "A", "../../own/mine/SKILL.md": "B"})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    library = skillgate.Library(skills_dirs=["own"], on_notice=notices.append)
    assert library.attach("more", [{"name": "added", "text": "C"}]) == []
    assert {skill.name for skill in library.session().skills()} == {"mine", "added"}
    assert notices == []


def test_a_project_that_is_not_trusted_is_reported(library_of, tmp_path, caplog):
    library_of({"guide": "A"})
    assert skillgate.Library(project=tmp_path, home=False).session().skills() == []
    assert "not trusted" in caplog.text


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda it: skillgate.Library(project="/no/such"), "`project`: /no/such is not a folder"),
        (lambda it: skillgate.Library(trust="yes"), "`trust`"),
        (lambda it: skillgate.Library(projekt="."), "projekt"),
        (lambda it: it.session(deny="Bash"), "`deny`"),
        (lambda it: it.session(except_=["a?"]), "`except"),
        (lambda it: it.session(budget=-1), "`budget`"),
        (lambda it: it.session(state="{}"), "`state`"),
        (lambda it: it.session(approver=True), "`approver`"),
        (lambda it: it.session().prompt(None), "`text`"),
        (lambda it: it.session().prompt(object()), "type object"),
        (lambda it: it.session().touched("a.proto"), "`paths` must be a list"),
        (lambda it: it.session().render("nothing"), "nothing"),
        (lambda it: it.session().approve("x"), "`x`"),
        (lambda it: it.session(approver=lambda _: "no").invoke("asks"), "True or False"),
        (lambda it: it.session(approver=asyncio.sleep).invoke("asks"), "cannot await"),
        (lambda it: it.session(approver=bool, runner=lambda _: 3).invoke("asks"), "a runner must"),
    ],
)
def test_a_mistake_is_an_exception_that_names_its_cause(library_of, mistake, cause):
    with pytest.raises((ValueError, TypeError)) as raised:
        mistake(library_of({"asks": ASKS}))
    assert cause in str(raised.value)


def test_half_a_surrogate_pair_is_no_mistake(library_of):
    assert library_of({}).session().prompt("a\ud83d").messages[-1].content == "a?"


def test_a_failing_callback_reaches_the_caller_and_undoes_the_event(library_of):
    answers = [lambda: 1 / 0, lambda: session.poll(), lambda: True]
    session = library_of({"asks": ASKS}).session(
        approver=lambda _: answers.pop(0)(), runner=lambda job: f"ran {job.command.display}"
    )
    with pytest.raises(ZeroDivisionError):
        session.prompt("/asks")
    with pytest.raises(RuntimeError, match="the session that called it"):
        session.prompt("/asks")
    listing, prompt = session.prompt("/asks").messages
    assert "- asks" in listing.content and "Now: ran date" in prompt.content


def test_ctrl_c_stops_a_snippet_while_other_threads_run(library_of, tmp_path):
    session = library_of({"hangs": HANGS}).session(approver=bool)
    os.mkfifo(tmp_path / "pipe")

    def interrupt():
        with open(tmp_path / "pipe") as pipe:
            os.kill(os.getpid(), signal.SIGINT)
            pipe.read()

    thread = threading.Thread(target=interrupt, daemon=True)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        session.prompt("/hangs")
    thread.join(20)
    assert not thread.is_alive(), "the command still holds the pipe"
    assert "interrupted" in [effect.type for effect in session.poll().effects]


@pytest.mark.anyio
async def test_cancelling_stops_a_snippet(library_of, tmp_path):
    session = library_of({"hangs": HANGS}).async_session(approver=bool)
    os.mkfifo(tmp_path / "pipe")
    task = asyncio.create_task(session.prompt("/hangs"))
    with await asyncio.to_thread(open, tmp_path / "pipe") as pipe:
        task.cancel()
        await asyncio.wait_for(asyncio.to_thread(pipe.read), 20)
    assert "interrupted" in [effect.type for effect in (await session.poll()).effects]


@pytest.mark.anyio
async def test_sessions_do_not_wait_for_each_others_approvals(library_of):
    library, all_asked = library_of({"asks": ASKS}), asyncio.Barrier(200)

    async def approver(request):
        await all_asked.wait()
        return True

    sessions = [
        library.async_session(approver=approver, runner=lambda _: "noon") for _ in range(200)
    ]
    results = await asyncio.wait_for(asyncio.gather(*(it.invoke("asks") for it in sessions)), 60)
    assert all("Now: noon" in result.content for result in results)


@pytest.mark.anyio
async def test_a_runner_that_never_ends_is_cancelled(library_of):
    async def runner(job):
        await asyncio.Event().wait()

    library = library_of({"asks": ASKS})
    session = library.async_session(approver=bool, runner=runner, snippet_seconds=0.05)
    assert "timeout of 50ms" in (await session.invoke("asks")).content


def test_a_forked_worker_can_use_the_library_and_exit_while_a_snippet_runs(library_of, tmp_path):
    library_of({"guide": "Be brief.", "slow": "---\nallowed-tools: Bash\n---\n!`sleep 600`"})
    program = """
import os, threading, skillgate
library = skillgate.Library(project=".", trust=True, home=False)
work = lambda: library.session().prompt("/guide").messages[-1].content
work()
if os.fork() == 0:
    os._exit(0 if "Be brief." in work() else 1)
assert os.wait()[1] == 0
threading.Thread(target=lambda: library.session().prompt("/slow"), daemon=True).start()
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, timeout=60)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_memory_stays_flat(library_of):
    library = library_of({"proto": GATED, "guide": "Be brief."})
    session = library.session()

    def resident_after(events, sessions):
        for number in range(events // 2):
            session.prompt(f"Message {number}")
            session.touched([f"src/{number}.rs"])
        for _ in range(sessions):
            library.session(approver=bool).prompt("/guide")
        gc.collect()
        with open("/proc/self/statm") as statm:
            return int(statm.read().split()[1]) * resource.getpagesize()

    before = resident_after(10_000, 1_000)
    assert resident_after(100_000, 10_000) - before < 2 << 20
