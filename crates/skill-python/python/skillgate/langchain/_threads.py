"""One conversation's part of the graph's state, and the live chats behind it."""

import itertools
import threading
import uuid
from collections import OrderedDict
from collections.abc import Mapping
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware.types import AgentState, PrivateStateAttr

from .._channel import Channel
from .._chat import Chat, requests_in
from .._record import decode, encode
from ..types import ApprovalRequest, ChatAnswer, EffectFork


def _newest(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Parallel tool calls each write the state. The last to save has seen all the others."""
    is_same_step = bool(old) and old["token"] == new.get("token")
    return old if is_same_step and old["serial"] > new["serial"] else new


class SkillsState(AgentState[Any]):
    skillgate: NotRequired[Annotated[dict[str, Any], PrivateStateAttr, _newest]]


class Thread:
    """A live chat, with what the middleware must remember beside it."""

    def __init__(self, channel: Channel, stored: Mapping[str, Any], parent: str | None) -> None:
        self.channel = channel
        self.token: str = stored.get("token", "")
        """Names this live chat until its next step."""
        self.parent = parent
        """For a subagent, the id of the tool call that started it."""
        self.last_users_id: str | None = stored.get("last_users_id")
        pending = decode(stored.get("pending", "{}"))
        self.requests: list[ApprovalRequest] = pending.get("requests", [])
        self.forks: dict[str, EffectFork] = pending.get("forks", {})
        """Those that are yet to start, by skill."""
        self.started_forks: dict[str, EffectFork] = pending.get("started_forks", {})
        """By the id of the `task` call."""
        self._serials = itertools.count(stored.get("serial", 0) + 1)

    def take_in(self, answer: ChatAnswer, chat: Chat) -> ChatAnswer:
        if chat.asks_for_approvals:
            self.requests.extend(it for it in requests_in(answer) if it not in self.requests)
        for effect in answer.effects:
            if effect.type == "fork":
                self.forks[effect.skill] = effect
        return answer

    async def stored(self, chat: Chat) -> dict[str, Any]:
        serial = next(self._serials)
        pending = {
            "requests": self.requests,
            "forks": self.forks,
            "started_forks": self.started_forks,
        }
        return {
            "token": self.token,
            "serial": serial,
            "parent": self.parent,
            "last_users_id": self.last_users_id,
            "pending": encode(pending).decode(),
            "chat": await chat.save(),
        }


class LiveThreads:
    """The most recent threads, by their tokens. Any other is restored from its state.

    Parallel tool calls must find the same chat here, and a step is quicker with one.
    """

    _MOST = 256

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._threads: OrderedDict[str, Thread] = OrderedDict()

    def get(self, token: str) -> Thread | None:
        with self._lock:
            return self._threads.get(token)

    def add(self, thread: Thread) -> Thread:
        """Returns the thread that has the token, which may be one that was added meanwhile."""
        with self._lock:
            thread = self._threads.setdefault(thread.token, thread)
            if len(self._threads) > self._MOST:
                self._threads.popitem(last=False)
            return thread

    def take(self, token: str) -> Thread | None:
        """A step changes the chat, so a second run from the same checkpoint must not find it."""
        with self._lock:
            return self._threads.pop(token, None)

    def renew(self, thread: Thread) -> None:
        thread.token = uuid.uuid4().hex
        self.add(thread)
