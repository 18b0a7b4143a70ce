"""What the adapter does in pydantic-ai's own ways."""

import pytest
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    TextContent,
    Tool,
    ToolOutput,
)
from pydantic_ai.capabilities import AbstractCapability, CompactionResult
from pydantic_ai.messages import (
    CompactionPart,
    ModelMessagesTypeAdapter,
    ModelRequest,
    sanitize_messages,
)
from scripted import Script, call

from skillgate.pydantic_ai import Skills

GUIDE = "---\ndescription: House guide\n---\nFollow the guide."
SHIP = "---\ndisable-model-invocation: true\nallowed-tools: deploy\n---\nShip $ARGUMENTS."


def test_the_stored_history_is_the_users_and_holds_one_state(library_of):
    script = Script(call("skill", name="guide"))
    agent = Agent(script.for_pydantic_ai(), capabilities=[Skills(library_of({"guide": GUIDE}))])
    first = agent.run_sync("Hello")
    stored = agent.run_sync("More", message_history=first.all_messages()).all_messages()
    assert stored[0].parts[0].content == "Hello"
    assert sum(message.metadata is not None for message in stored) == 1


@pytest.mark.filterwarnings("ignore:Framework-reserved")
def test_a_clients_history_brings_no_state_and_loses_nothing_else(library_of):
    script = Script(call("skill", name="guide"), None, call("skill", name="guide", file="a.md"))
    library = library_of({"guide": GUIDE, "guide/a.md": "More.", "ship": SHIP})
    agent = Agent(script.for_pydantic_ai(), capabilities=[Skills(library)])
    history = sanitize_messages(agent.run_sync("/ship it").all_messages())
    assert b"skillgate" not in ModelMessagesTypeAdapter.dump_json(history)
    agent.run_sync("Go on", message_history=history)
    assert script.requests[2].startswith(script.requests[1])
    assert "More." in script.requests[3]


@pytest.mark.parametrize("is_approved", [True, False])
def test_an_approval_can_be_deferred(library_of, is_approved):
    ran, script = [], Script(call("skill", name="asks"))
    skills = Skills(
        library_of({"asks": "Now: !`date`"}), defer=True, runner=lambda it: ran.append(it) or "noon"
    )
    agent = Agent(
        script.for_pydantic_ai(), capabilities=[skills], output_type=[str, DeferredToolRequests]
    )
    first = agent.run_sync("What time is it?")
    [deferred] = first.output.approvals
    [request] = first.output.metadata[deferred.tool_call_id]["requests"]
    assert request["command"]["display"] == "date" and not ran

    history = ModelMessagesTypeAdapter.validate_json(first.all_messages_json())
    results = DeferredToolResults(approvals={deferred.tool_call_id: is_approved})
    assert agent.run_sync(message_history=history, deferred_tool_results=results).output == "Done."
    assert len(ran) == script.requests[-1].count("noon") == is_approved


def test_a_grant_spares_an_approval(library_of):
    deploy = Tool(lambda: "Deployed.", name="deploy", requires_approval=True)
    script = Script(call("deploy"), None, call("deploy"))
    agent = Agent(
        script.for_pydantic_ai(),
        tools=[deploy],
        capabilities=[Skills(library_of({"ship": SHIP}))],
        output_type=[str, DeferredToolRequests],
    )
    assert agent.run_sync("/ship it").output == "Done."
    assert agent.run_sync("Deploy it").output.approvals


@pytest.mark.parametrize("shares_history", [False, True])
def test_an_agent_inside_a_tool_has_no_authority_and_keeps_the_withdrawals(
    library_of, shares_history
):
    careful = "---\ndisallowed-tools: deploy\n---\nBe careful."
    skills = Skills(library_of({"ship": SHIP, "careful": careful}))
    inner, outer = Script(call("deploy")), Script(None, call("delegate"))
    deploy = Tool(lambda: "Deployed.", name="deploy")
    helper = Agent(inner.for_pydantic_ai(), tools=[deploy], capabilities=[skills])

    async def delegate() -> str:
        history = earlier if shares_history else None
        return (await helper.run("/ship it", message_history=history)).output

    agent = Agent(outer.for_pydantic_ai(), tools=[delegate], capabilities=[skills])
    earlier = agent.run_sync("Hello").all_messages()
    agent.run_sync("/careful", message_history=earlier)
    assert "Ship it." not in inner.requests[-1] and "was not run" in inner.requests[-1]


def test_the_request_after_a_compaction_has_the_skills(library_of):
    class Compacts(AbstractCapability):
        async def before_model_request(self, ctx, request_context):
            if ctx.prompt == "More":
                ctx.request_compaction()
            return request_context

        async def compact_history(self, ctx, request):
            part = CompactionPart("So far, so good.")
            return CompactionResult(
                messages=[ModelRequest([part]), request.messages[-1]], part=part, handler="test"
            )

    script = Script(call("skill", name="guide"))
    capabilities = [Skills(library_of({"guide": GUIDE})), Compacts()]
    agent = Agent(script.for_pydantic_ai(), capabilities=capabilities)
    agent.run_sync("More", message_history=agent.run_sync("Hello").all_messages())
    last = script.requests[-1]
    assert "Hello" not in last and last.count("- guide") == last.count("Follow the guide.") == 1


@pytest.mark.anyio
async def test_a_stream_gets_the_skills_and_leaves_a_state(library_of):
    script = Script()
    agent = Agent(script.for_pydantic_ai(), capabilities=[Skills(library_of({"ship": SHIP}))])
    async with agent.run_stream("/ship it") as stream:
        await stream.get_output()
    assert "Ship it." in script.requests[0]
    assert b"skillgate" in stream.all_messages_json()


def test_what_is_not_carried_out_is_reported(library_of, notices):
    text = "---\ncontext: fork\nmodel: large\n---\nSee @notes.md and !`date`"
    library = library_of({"much": text, "much/notes.md": "Notes."})
    Agent(Script().for_pydantic_ai(), capabilities=[Skills(library)]).run_sync("/much")
    codes = {"not-forked", "model-not-applied", "files-not-attached", "approval-needed"}
    assert {notice.code for notice in notices} == codes


def test_a_prompt_that_follows_a_tools_result_stays_the_users(library_of):
    end = call("finish", response=[1])
    script = Script(end, call("skill", name="guide"), end)
    agent = Agent(
        script.for_pydantic_ai(),
        capabilities=[Skills(library_of({"ship": SHIP, "guide": GUIDE}))],
        output_type=ToolOutput(list[int], name="finish"),
    )
    agent.run_sync(
        [TextContent("/ship it")], message_history=agent.run_sync("Hello").all_messages()
    )
    assert "Ship it." in script.requests[1] and script.requests[2].startswith(script.requests[1])
