"""Times the Python package: `adapters.py TASK REQUEST FOLDER_OF_SKILLS`. It prints seconds as JSON."""

import asyncio
import gc
import json
import logging
import shutil
import sys
import time
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from typing import Any, Self

import skillgate
import skillgate.langchain
import skillgate.pydantic_ai
from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai_skills import SkillsCapability

TASK, REQUEST, ROOT = sys.argv[1], sys.argv[2], Path(sys.argv[3])
PROJECT = ROOT.parents[1]
EARLIER_TURNS = 20

asked_at: list[float] = []


async def answer(*_: object) -> ModelResponse:
    asked_at.append(time.perf_counter())
    return ModelResponse([TextPart("Done.")])


class ChatModel(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *tools: Any, **options: Any) -> Self:
        return self

    def _generate(self, *messages: Any, **options: Any) -> ChatResult:
        asked_at.append(time.perf_counter())
        return ChatResult(generations=[ChatGeneration(message=AIMessage("Done."))])


def open_library() -> skillgate.Library:
    return skillgate.Library(project=PROJECT, trust=True)


def race(
    rounds: int, contenders: Mapping[str, Callable[[], float]]
) -> dict[str, float]:
    """The median of each, which take turns."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            times[name].append(contender())
    return {name: median(each) for name, each in times.items()}


def timed(work: Callable[[], object]) -> Callable[[], float]:
    def contender() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return contender


def events() -> object:
    def events_of(session: Any) -> dict[str, Callable[[], Any]]:
        return {
            "message": lambda: session.prompt(REQUEST),
            "touch": lambda: session.touched(["src/main.rs"]),
            "load": lambda: session.call_tool("skill", {"name": "probe"}),
            "permission": lambda: session.permission("bash", {"command": "git status"}),
        }

    async def awaited(event: Callable[[], Any]) -> float:
        times = []
        for _ in range(2000):
            start = time.perf_counter()
            await event()
            times.append(time.perf_counter() - start)
        return median(times)

    library = open_library()
    blocking, of_asyncio = (
        events_of(library.session()),
        events_of(library.async_session()),
    )
    return {
        "blocking": {
            name: race(2000, {name: timed(it)})[name] for name, it in blocking.items()
        },
        "async": {name: asyncio.run(awaited(it)) for name, it in of_asyncio.items()},
    }


def turns() -> object:
    library = open_library()

    def of_pydantic_ai(
        capabilities: list[Any], keeps_state: bool = True
    ) -> Callable[[], float]:
        agent = Agent(FunctionModel(answer), capabilities=capabilities)
        writer, history = agent if keeps_state else Agent(FunctionModel(answer)), None
        for number in range(EARLIER_TURNS):
            history = writer.run_sync(
                f"{REQUEST} {number}", message_history=history
            ).all_messages()
        return timed(lambda: agent.run_sync(REQUEST, message_history=history))

    def of_graph(
        create: Any, middleware: list[Any], keeps_state: bool = True
    ) -> Callable[[], float]:
        agent = create(ChatModel(), middleware=middleware, checkpointer=InMemorySaver())
        threads = iter(range(10**9))
        earlier = [
            it
            for n in range(EARLIER_TURNS)
            for it in (f"{REQUEST} {n}", AIMessage("Done."))
        ]

        def contender() -> float:
            config = {"configurable": {"thread_id": str(next(threads))}}
            if keeps_state:
                agent.invoke({"messages": earlier[:-1]}, config)
            else:
                agent.update_state(config, {"messages": earlier})
            return timed(lambda: agent.invoke({"messages": [REQUEST]}, config))()

        return contender

    capability = skillgate.pydantic_ai.Skills(library)
    times = {
        "pydantic-ai": {
            "without": of_pydantic_ai([]),
            "with": of_pydantic_ai([capability]),
            "stateless": of_pydantic_ai([capability], keeps_state=False),
        }
    }
    for name, create in [
        ("LangChain", create_agent),
        ("deepagents", create_deep_agent),
    ]:
        middleware = skillgate.langchain.Skills(library)
        times[name] = {
            "without": of_graph(create, []),
            "with": of_graph(create, [middleware]),
            "stateless": of_graph(create, [middleware], keeps_state=False),
        }
    return {name: race(101, contenders) for name, contenders in times.items()}


def start() -> object:
    def until_asked(
        run: Callable[[], object], has_cache: bool = True
    ) -> Callable[[], float]:
        def contender() -> float:
            # An earlier library may still be writing its cache.
            time.sleep(0.2)
            if not has_cache:
                shutil.rmtree(Path.home() / ".cache", ignore_errors=True)
            gc.collect()
            start = time.perf_counter()
            run()
            return asked_at[-1] - start

        return contender

    def of_pydantic_ai(*capabilities: Any) -> object:
        return Agent(FunctionModel(answer), capabilities=capabilities).run_sync(REQUEST)

    def of_deepagents(**options: Any) -> object:
        backend = FilesystemBackend(PROJECT, virtual_mode=False)
        agent = create_deep_agent(ChatModel(), backend=backend, **options)
        return agent.invoke({"messages": [{"role": "user", "content": REQUEST}]})

    runs: dict[str, tuple[Callable[[], object], ...]] = {
        "pydantic-ai": (
            of_pydantic_ai,
            lambda: of_pydantic_ai(SkillsCapability(ROOT)),
            lambda: of_pydantic_ai(skillgate.pydantic_ai.Skills(open_library())),
        ),
        "deepagents": (
            of_deepagents,
            lambda: of_deepagents(skills=[str(ROOT)]),
            lambda: of_deepagents(
                middleware=[skillgate.langchain.Skills(open_library())]
            ),
        ),
    }
    return {
        name: race(
            9,
            {
                "without": until_asked(without),
                "peer": until_asked(peer),
                "cold": until_asked(own, has_cache=False),
                "warm": until_asked(own),
            },
        )
        for name, (without, peer, own) in runs.items()
    }


# The peers warn of each flaw in a skill, and printing that is not their work.
logging.disable()
warnings.simplefilter("ignore")
print(json.dumps({"events": events, "turns": turns, "start": start}[TASK]()))
