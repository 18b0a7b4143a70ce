"""Approvals through LangGraph's `interrupt`."""

import json
from collections.abc import Mapping
from typing import Any

from langgraph.types import interrupt

from .._chat import finish
from ..types import ApprovalRequest
from ._middleware import Skills


class InterruptingSkills(Skills):
    """`Skills` that put each request for approval to the user. The agent needs a checkpointer.

    The interrupt has the shape of `HumanInTheLoopMiddleware`'s. Resume it with
    `Command(resume={"decisions": [{"type": "approve"}]})`, or `"reject"`, one for each action.
    """

    _asks_for_approvals = True

    # A node runs again when it is resumed. So the user's message, which may run snippets, is taken
    # in one node, and the user is asked in another.

    def before_agent(self, state: Any, runtime: Any) -> dict[str, Any]:
        return finish(self._begin(state, is_blocking=True))

    async def abefore_agent(self, state: Any, runtime: Any) -> dict[str, Any]:
        return await self._begin(state, is_blocking=False)

    def before_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return finish(self._settle(state, is_blocking=True))

    async def abefore_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return await self._settle(state, is_blocking=False)

    async def _begin(self, state: Mapping[str, Any], is_blocking: bool) -> dict[str, Any]:
        thread = await self._thread(state, is_blocking, for_step=True)
        chat = self._chat(thread, is_blocking)
        # A user who writes again in place of answering has not said yes.
        thread.requests = []
        await self._step(thread, chat, state, state["messages"])
        return await self._update(thread, chat)

    async def _settle(self, state: Mapping[str, Any], is_blocking: bool) -> dict[str, Any] | None:
        requests = (await self._thread(state, is_blocking)).requests
        if not requests:
            return None
        answers = _ask(requests)
        thread = await self._thread(state, is_blocking, for_step=True)
        chat = self._chat(thread, is_blocking)
        thread.requests = []
        for request, is_approved in zip(requests, answers):
            thread.take_in(await chat.decide(request.id, is_approved), chat)
        return await self._update(thread, chat)


def _ask(requests: list[ApprovalRequest]) -> list[bool]:
    actions = [
        {"name": "skill", "args": json.loads(json.dumps(it)), "description": _describe(it)}
        for it in requests
    ]
    review = {"action_name": "skill", "allowed_decisions": ["approve", "reject"]}
    answer = interrupt({"action_requests": actions, "review_configs": [review] * len(actions)})
    decisions = answer.get("decisions") if isinstance(answer, Mapping) else None
    if not isinstance(decisions, list) or len(decisions) != len(requests):
        raise ValueError(f'resume with {{"decisions": [...]}}, a list of {len(requests)}')
    return [isinstance(it, Mapping) and it.get("type") == "approve" for it in decisions]


def _describe(request: ApprovalRequest) -> str:
    if request.wants == "command":
        return f"The skill `{request.skill}` wants to run: {request.command.display}"
    return f"The skill `{request.skill}` wants to use, unasked: {', '.join(request.grants)}"
