"""Plays one process of the shared script: `player.py FRAMEWORK PROJECT NUMBER`."""

import json
import sys
from pathlib import Path

from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend
from langchain.agents import create_agent
from langchain.agents.middleware import before_model
from langchain_core.messages import HumanMessage, RemoveMessage
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from pydantic_ai import Agent
from pydantic_ai.capabilities import ProcessHistory
from pydantic_ai.messages import ModelMessagesTypeAdapter, ModelRequest, UserPromptPart
from scripted import Script, read_file, write_file

import skillgate
import skillgate.langchain
import skillgate.pydantic_ai


def script_for(project):
    text = (Path(__file__).parents[3] / "tests/adapters/script.json").read_text()
    return json.loads(text.replace("{project}", str(project)))


def pydantic_ai_turn(project, library, options, script, turn):
    def summarise(messages):
        summary = turn.get("summary")
        return [ModelRequest([UserPromptPart(summary)]), messages[-1]] if summary else messages

    capabilities = [skillgate.pydantic_ai.Skills(library, **options), ProcessHistory(summarise)]
    agent = Agent(
        script.for_pydantic_ai(), tools=[read_file, write_file], capabilities=capabilities
    )
    file = project / "messages.json"
    history = ModelMessagesTypeAdapter.validate_json(file.read_bytes()) if file.exists() else []
    file.write_bytes(agent.run_sync(turn["user"], message_history=history).all_messages_json())


def langchain_turn(project, library, options, script, turn, is_deep=False):
    @before_model
    def summarise(state, runtime):
        if summary := turn.get("summary"):
            kept = [HumanMessage(summary), state["messages"][-1]]
            return {"messages": [RemoveMessage(REMOVE_ALL_MESSAGES), *kept]}
        return None

    with SqliteSaver.from_conn_string(str(project / "threads.db")) as checkpointer:
        middleware = [skillgate.langchain.Skills(library, **options), summarise]
        common = {"middleware": middleware, "checkpointer": checkpointer}
        if is_deep:
            backend = FilesystemBackend(project, virtual_mode=False)
            agent = create_deep_agent(script.for_langchain(), backend=backend, **common)
        else:
            agent = create_agent(script.for_langchain(), [read_file, write_file], **common)
        agent.invoke({"messages": [turn["user"]]}, {"configurable": {"thread_id": "1"}})


FRAMEWORKS = {
    "pydantic-ai": pydantic_ai_turn,
    "langchain": langchain_turn,
    "deepagents": lambda *arguments: langchain_turn(*arguments, is_deep=True),
}


def play(framework, project, number):
    whole, asked, notices = script_for(project), [], []
    library = skillgate.Library(project=project, trust=True, home=False, on_notice=notices.append)
    options = {"deny": whole["deny"], "approver": lambda it: asked.append(it.wants) or True}
    file = project / "last-request.txt"
    for turn in whole["processes"][number]:
        script = Script(*(step.get("call") for step in turn["steps"]))
        FRAMEWORKS[framework](project, library, options, script, turn)
        previous = file.read_text() if file.exists() and "summary" not in turn else ""
        for step, text in zip(turn["steps"], script.requests, strict=True):
            assert text.startswith(previous), f"an earlier message changed:\n{text}"
            for part in step.get("once", []):
                assert text.count(part) == 1, f"{part!r} in:\n{text}"
            for part in step.get("never", []):
                assert part not in text, f"{part!r} in:\n{text}"
            previous = text
        file.write_text(previous)
        assert sorted(asked) == turn.get("asked", [])
        assert set(turn.get("notices", [])) <= {notice.code for notice in notices}
        asked.clear()
        notices.clear()


if __name__ == "__main__":
    play(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
