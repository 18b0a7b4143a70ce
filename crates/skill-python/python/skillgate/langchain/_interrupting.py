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

    def before_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return finish(self._settle(state, is_blocking=True))

    async def abefore_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return await self._settle(state, is_blocking=False)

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
    kinds = [it.get("type") if isinstance(it, Mapping) else it for it in decisions]
    if any(kind not in ("approve", "reject") for kind in kinds):
        raise ValueError(f'each decision is {{"type": "approve"}} or "reject", not {decisions!r}')
    return [kind == "approve" for kind in kinds]


def _describe(request: ApprovalRequest) -> str:
    if request.wants == "command":
        return f"The skill `{request.skill}` wants to run: {request.command.display}"
    return f"The skill `{request.skill}` wants to use, unasked: {', '.join(request.grants)}"
