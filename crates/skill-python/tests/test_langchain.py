"""What the adapter does in LangChain's and deepagents' own ways."""

import subprocess
import sys

import pytest
from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend
from deepagents.middleware.summarization import SummarizationMiddleware
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    before_agent,
    before_model,
    wrap_model_call,
)
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from scripted import Script, call

from skillgate.langchain import InterruptingSkills, Skills

GUIDE = "---\ndescription: House guide\n---\nFollow the guide."
SHIP = "---\ndisable-model-invocation: true\nallowed-tools: deploy\n---\nShip $ARGUMENTS."
THREAD = {"configurable": {"thread_id": "1"}}


def deploy() -> str:
    """Deploys."""
    return "Deployed."


def test_without_a_checkpointer_the_messages_are_enough(library_of):
    script = Script(call("skill", name="guide"), None, call("skill", name="guide", file="a.md"))
    library = library_of({"guide": GUIDE, "guide/a.md": "More.", "ship": SHIP})
    agent = create_agent(script.for_langchain(), middleware=[Skills(library)])
    first = agent.invoke({"messages": ["/ship it"]})
    assert list(first) == ["messages"] and first["messages"][0].content == "/ship it"
    agent.invoke({"messages": [*first["messages"], "Go on"]})
    assert script.requests[2].startswith(script.requests[1])
    assert "More." in script.requests[3]


@pytest.mark.anyio
async def test_parallel_loads_all_count(library_of):
    names = [f"s{number}" for number in range(8)]
    library = library_of(
        {name: f"Body of {name}." for name in names} | {f"{it}/a.md": it * 3 for it in names}
    )
    loads = [call("skill", name=name) for name in names]
    reads = [call("skill", name=name, file="a.md") for name in names]
    script, checkpointer = Script(loads, reads), InMemorySaver()

    def agent(**options):
        model, middleware = script.for_langchain(), [Skills(library)]
        return create_agent(model, middleware=middleware, checkpointer=checkpointer, **options)

    await agent(interrupt_after=["tools"]).ainvoke({"messages": ["Go"]}, THREAD)
    agent().invoke(None, THREAD)
    assert all(name * 3 in script.requests[-1] for name in names)


@pytest.mark.parametrize("decision", ["approve", "reject"])
@pytest.mark.parametrize("is_typed", [True, False])
def test_an_approval_interrupts_and_no_snippet_runs_twice(library_of, is_typed, decision):
    ran, checkpointer = [], InMemorySaver()
    text = "---\nallowed-tools: Bash(pwd)\n---\n!`pwd` !`date`" if is_typed else "!`date`"
    library, script = (
        library_of({"asks": text}),
        Script(None if is_typed else call("skill", name="asks")),
    )

    def agent():
        skills = InterruptingSkills(
            library, runner=lambda it: ran.append(it.command.display) or "noon"
        )
        return create_agent(script.for_langchain(), middleware=[skills], checkpointer=checkpointer)

    [interrupt] = agent().invoke({"messages": ["/asks" if is_typed else "Hi"]}, THREAD)[
        "__interrupt__"
    ]
    [action] = interrupt.value["action_requests"]
    assert action["description"] == "The skill `asks` wants to run: date"
    agent().invoke(Command(resume={"decisions": [{"type": decision}]}), THREAD)
    assert ran == ["pwd"] * is_typed + ["date"] * (decision == "approve")
    assert ("was approved and run" in script.requests[-1]) == (decision == "approve")


def test_a_grant_spares_an_interrupt(library_of):
    skills = Skills(library_of({"ship": SHIP}))
    asks = HumanInTheLoopMiddleware(
        {"deploy": {"allowed_decisions": ["approve"], "when": skills.lacks_grant}}
    )
    model = Script(call("deploy"), None, call("deploy")).for_langchain()
    agent = create_agent(model, [deploy], middleware=[skills, asks], checkpointer=InMemorySaver())
    assert "__interrupt__" not in agent.invoke({"messages": ["/ship it"]}, THREAD)
    assert "__interrupt__" in agent.invoke({"messages": ["Deploy it"]}, THREAD)


@pytest.mark.parametrize("is_typed", [True, False])
def test_a_fork_runs_in_a_subagent(library_of, notices, is_typed):
    library = library_of({"audit": "---\ndescription: Audits\ncontext: fork\n---\nAudit it all."})
    script = Script(*([] if is_typed else [call("skill", name="audit")]))
    agent = create_deep_agent(script.for_langchain(), middleware=[Skills(library)])
    agent.invoke({"messages": ["/audit" if is_typed else "Please look"]})
    of_subagent, of_parent = script.requests[-2:]
    assert "Audit it all." in of_subagent and "Please look" not in of_subagent
    assert "Audit it all." not in of_parent and of_parent.endswith("Done.\n")
    assert notices == []


def test_the_general_subagent_has_the_denials_and_no_authority(library_of, notices):
    def task(kind):
        return call("task", description="/ship it", subagent_type=kind)

    script = Script(task("general-purpose"), call("deploy"), None, task("own"))
    own = {"name": "own", "description": "Own", "system_prompt": ""}
    skills = Skills(library_of({"ship": SHIP}), deny=["deploy"])
    agent = create_deep_agent(
        script.for_langchain(), [deploy], middleware=[skills], subagents=[own]
    )
    agent.invoke({"messages": ["Go"]})
    assert "Ship it." not in script.requests[2] and "was not run" in script.requests[2]
    assert ["`own`" in notice.message for notice in notices if notice.code == "unguarded"] == [True]


def test_virtual_paths_open_gates_and_meet_denials(library_of, tmp_path):
    library = library_of(
        {"proto": "---\ndescription: Protobuf\npaths: api/**\n---\nRules.", "../../api/a": "A"}
    )
    script = Script(
        call("read_file", file_path="/api/a"), call("write_file", file_path="/api/b", content="")
    )
    skills = Skills(library, deny=["Edit(api/**)"])
    backend = FilesystemBackend(tmp_path, virtual_mode=True)
    create_deep_agent(script.for_langchain(), backend=backend, middleware=[skills]).invoke(
        {"messages": ["Go"]}
    )
    assert "- proto: Protobuf (/.agents/skills/proto/SKILL.md)" in script.requests[1]
    assert "was not run" in script.requests[2] and not (tmp_path / "api/b").exists()


def test_deepagents_own_summary_loses_no_skill(library_of, tmp_path):
    script, backend = Script(call("skill", name="guide")), FilesystemBackend(tmp_path)
    summarises = SummarizationMiddleware(
        Script().for_langchain(), backend=backend, trigger=("messages", 5), keep=("messages", 1)
    )
    middleware = [Skills(library_of({"guide": GUIDE})), summarises]
    agent = create_deep_agent(
        script.for_langchain(), backend=backend, middleware=middleware, checkpointer=InMemorySaver()
    )
    for text in ["Hello", "More", "Again"]:
        agent.invoke({"messages": [text]}, THREAD)
        assert (
            script.requests[-1].count("- guide")
            == script.requests[-1].count("Follow the guide.")
            == 1
        )
    assert "Hello" not in script.requests[-1]


def test_it_works_without_deepagents():
    program = """
import sys
sys.modules["deepagents"] = None
from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from skillgate import Library
from skillgate.langchain import Skills

class Model(FakeListChatModel):
    def bind_tools(self, tools, **options):
        return self

skills = Skills(Library(skills=[{"name": "a", "text": "A"}]))
create_agent(Model(responses=["Done."]), middleware=[skills]).invoke({"messages": ["/a"]})
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("hook", [before_agent, before_model])
def test_context_that_middleware_adds_does_not_end_the_users_turn(library_of, hook):
    adds = hook(lambda state, runtime: {"messages": [HumanMessage("Context.")]}, name="adds")
    library = library_of({"careful": "---\ndisallowed-tools: deploy\n---\nBe careful."})
    script = Script(call("deploy"))
    agent = create_agent(script.for_langchain(), [deploy], middleware=[adds, Skills(library)])
    agent.invoke({"messages": ["/careful"]})
    assert "Be careful." in script.requests[0] and "was not run" in script.requests[1]


def test_a_retried_request_runs_no_snippet_again(library_of):
    @wrap_model_call
    def twice(request, handler):
        handler(request)
        return handler(request)

    ran, script = [], Script()
    skills = Skills(
        library_of({"asks": "!`date`"}), approver=bool, runner=lambda it: ran.append(it) or "noon"
    )
    create_agent(script.for_langchain(), middleware=[twice, skills]).invoke({"messages": ["/asks"]})
    assert len(ran) == 1 and script.requests[0] == script.requests[1]


def test_a_subagent_with_skills_of_its_own_has_its_parents_denials(library_of):
    library = library_of({})
    script = Script(call("task", description="Go", subagent_type="own"), call("deploy"))
    own = {
        "name": "own",
        "description": "Own",
        "system_prompt": "",
        "middleware": [Skills(library)],
    }
    middleware = [Skills(library, deny=["deploy"])]
    agent = create_deep_agent(
        script.for_langchain(), [deploy], middleware=middleware, subagents=[own]
    )
    agent.invoke({"messages": ["Go"]})
    assert "was not run" in script.requests[2]


def test_a_tool_that_takes_the_name_of_ours_is_an_error(library_of):
    agent = create_agent(
        Script().for_langchain(), [tool("skill")(deploy)], middleware=[Skills(library_of({}))]
    )
    with pytest.raises(ValueError, match="named `skill`"):
        agent.invoke({"messages": ["Go"]})
