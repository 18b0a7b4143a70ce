"""What the adapters share: a native chat, and the link from a subagent to its parent."""

from collections.abc import Coroutine, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, NotRequired, TypedDict, TypeVar

from ._channel import Approver, Channel, Opener, Runner
from ._library import Library
from .types import ApprovalRequest, ChatAnswer, Clearance, EffectFork

T = TypeVar("T")


class Entry(TypedDict):
    """One message or tool result of a framework's history."""

    speaker: str
    text: str
    id: NotRequired[str | None]
    call: NotRequired[Mapping[str, object]]


def opener_of(
    library: Library,
    options: Mapping[str, object],
    approver: Approver | None,
    runner: Runner | None,
) -> Opener:
    if not isinstance(library, Library):
        raise TypeError(f"expected a skillgate.Library, not {type(library).__name__}")
    return Opener(library._native.chat, {"forks": False, **options}, approver, runner)


def open_channel(opener: Opener, state: str | None) -> Channel:
    """Within a tool call, it has the limits of the chat that made the call too."""
    caller = tool_run.get()
    return (opener if caller is None else opener.under(caller.chat.channel.opener)).open(state)


@dataclass(frozen=True)
class Chat:
    """A native chat. If it is blocking, its methods never suspend, and `finish` runs them."""

    channel: Channel
    library: Library
    is_blocking: bool = False
    asks_for_approvals: bool = False

    async def ask(self, request: Mapping[str, object]) -> ChatAnswer:
        answer: ChatAnswer = (
            self.channel.ask(request) if self.is_blocking else await self.channel.ask_async(request)
        )
        for notice in answer.notices:
            if not (self.asks_for_approvals and notice.code == "approval-needed"):
                self.library.on_notice(notice)
        return answer

    async def step(self, history: list[Entry], prompt: int | None) -> ChatAnswer:
        return await self.ask({"step": {"history": history, "prompt": prompt}})

    async def call_tool(self, name: str, input: object) -> ChatAnswer:
        return await self.ask({"call_tool": {"name": name, "input": input}})

    async def check(self, name: str, input: object) -> Clearance:
        clearance = (await self.ask({"check": {"name": name, "input": input}})).clearance
        if clearance is None:
            raise RuntimeError("a check was answered without a clearance")
        return clearance

    async def decide(self, id: str, is_approved: bool) -> ChatAnswer:
        return await self.ask({"approve" if is_approved else "decline": id})

    async def save(self) -> str:
        return (await self.ask({"save": {}})).text


def finish(work: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine that never suspends, so that one logic serves both kinds of agent."""
    try:
        work.send(None)
    except StopIteration as done:
        result: T = done.value
        return result
    work.close()
    raise RuntimeError("a blocking agent tried to wait for the event loop")


def requests_in(answer: ChatAnswer) -> list[ApprovalRequest]:
    effects: list[Any] = answer.effects
    return [effect for effect in effects if effect.type == "approval_needed"]


@dataclass
class ToolRun:
    """A tool call that is under way. An agent that starts inside it is a subagent."""

    chat: Chat
    call_id: str | None
    fork: EffectFork | None = None
    has_subagent: bool = False

    async def state_for_subagent(self, is_blocking: bool) -> str:
        self.has_subagent = True
        parent = replace(self.chat, is_blocking=is_blocking)
        return (await parent.ask({"subagent": self.fork})).text

    @contextmanager
    def under_way(self) -> Iterator[None]:
        token = tool_run.set(self)
        try:
            yield
        finally:
            tool_run.reset(token)


tool_run: ContextVar[ToolRun | None] = ContextVar("tool_run", default=None)
