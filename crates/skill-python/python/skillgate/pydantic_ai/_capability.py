"""The capability, and what it keeps for each run."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Self, Unpack

from pydantic_ai import DeferredToolRequests, DeferredToolResults, RunContext, Tool, ToolDenied
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ApprovalRequired, ToolFailed
from pydantic_ai.messages import ModelMessage, ModelResponse, ToolCallPart, UserPromptPart
from pydantic_ai.models import Model, ModelRequestContext, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import FunctionToolset

from .. import types
from .._channel import Approver, Runner
from .._chat import Chat, ToolRun, open_channel, opener_of, requests_in, tool_run
from .._library import Library
from ._history import History, metadata_with, state_in, take_out_earlier_state, with_state


@dataclass
class _Run:
    """One run of an agent."""

    chat: Chat
    is_subagent: bool
    knows_history: bool
    held: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By the id of each deferred call: its result, and the ids of its requests."""
    prompt_ids: list[str] = field(default_factory=list)
    """Those of the user's own messages, which pydantic-ai may have merged with tool results."""
    prompt: UserPromptPart | None = None
    """The user's new message, until the chat has had it."""
    has_begun: bool = False

    async def prepare(self, messages: list[ModelMessage]) -> list[ModelMessage]:
        # An approved call has run by now, so these were denied.
        while self.held:
            for id in self.held.popitem()[1]["requests"]:
                await self.chat.decide(id, False)
        history = History(messages, set(self.prompt_ids))
        prompt = None if self.prompt is None else history.index_of(self.prompt)
        self.prompt_ids = history.ids_of_merged_prompts()
        answer = await self.chat.step(history.entries, prompt)
        self.knows_history = True
        if prompt is not None:
            self.prompt = None
        return history.edited(answer.edits)

    async def check(self, ctx: RunContext[Any], call: ToolCallPart) -> types.Clearance:
        # A run that resumes with deferred calls runs tools before it asks the model.
        if not self.knows_history:
            await self.prepare(ctx.messages)
        return await self.chat.check(call.tool_name, call.args)

    async def call_tool(self, ctx: RunContext[Any], name: str, input: object) -> str:
        call_id = ctx.tool_call_id or ""
        if ctx.tool_call_approved and (held := self.held.pop(call_id, None)) is not None:
            for id in held["requests"]:
                await self.chat.decide(id, True)
            return str(held["text"])
        answer = await self.chat.call_tool(name, input)
        if answer.failed:
            raise ToolFailed(answer.text)
        if self.chat.asks_for_approvals and (requests := requests_in(answer)):
            self.held[call_id] = {"text": answer.text, "requests": [it.id for it in requests]}
            raise ApprovalRequired(metadata={"requests": requests})
        return answer.text

    async def state(self) -> object:
        saved = await self.chat.save()
        own = {"is_subagent": self.is_subagent, "prompt_ids": self.prompt_ids}
        return {"chat": saved, "held": dict(self.held), **own}


class _ModelWithSkills(WrapperModel):
    """Edits each request last of all, after any history processor and any compaction."""

    def __init__(self, wrapped: Model, run: _Run) -> None:
        super().__init__(wrapped)
        self._run = run

    async def request(
        self, messages: list[ModelMessage], *args: Any, **kwargs: Any
    ) -> ModelResponse:
        response = await super().request(await self._run.prepare(messages), *args, **kwargs)
        return with_state(response, await self._run.state())

    @asynccontextmanager
    async def request_stream(
        self, messages: list[ModelMessage], *args: Any, **kwargs: Any
    ) -> AsyncIterator[StreamedResponse]:
        prepared = await self._run.prepare(messages)
        async with super().request_stream(prepared, *args, **kwargs) as stream:
            stream.metadata = metadata_with(stream.metadata, await self._run.state())
            yield stream


class Skills(AbstractCapability[Any]):
    """Gives an agent the skills of a library.

    The options are those of `Library.session`. With `defer`, a request that no approver has
    approved ends the run with `DeferredToolRequests`, which must then be among its output types.
    """

    def __init__(
        self,
        library: Library,
        *,
        approver: Approver | None = None,
        runner: Runner | None = None,
        defer: bool = False,
        **options: Unpack[types.SessionOptions],
    ) -> None:
        super().__init__()
        self._library = library
        self._defer = defer
        self._opener = opener_of(library, options, approver, runner)
        definitions = self._opener.open(None).tools()
        self._tool_names = {definition.name for definition in definitions}
        self._toolset = FunctionToolset[Any]([_tool_of(definition) for definition in definitions])
        self._this_run: _Run | None = None

    @classmethod
    def get_serialization_name(cls) -> str | None:
        return None

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        stored, parent = state_in(ctx.messages) or {}, tool_run.get()
        state = stored.get("chat")
        # A subagent may be handed its parent's messages, whose state has the user's authority.
        if parent is not None and not stored.get("is_subagent"):
            stored, state = {}, await parent.state_for_subagent(is_blocking=False)
        chat = Chat(
            open_channel(self._opener, state), self._library, asks_for_approvals=self._defer
        )
        is_subagent = parent is not None or bool(stored.get("is_subagent"))
        for_run = copy(self)
        for_run._this_run = _Run(
            chat,
            is_subagent,
            bool(stored),
            dict(stored.get("held", {})),
            stored.get("prompt_ids", []),
        )
        return for_run

    @property
    def _run(self) -> _Run:
        if self._this_run is None:
            raise RuntimeError("this capability is not part of a run")
        return self._this_run

    def get_toolset(self) -> FunctionToolset[Any]:
        return self._toolset

    def get_wrapper_model(self, model: Model) -> Model:
        return _ModelWithSkills(model, self._run)

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, handler: Any
    ) -> ModelResponse:
        # No history processor has run yet, so a summary cannot pass for the user's message.
        if not self._run.has_begun:
            self._run.has_begun = True
            parts = request_context.messages[-1].parts
            prompts = [part for part in parts if isinstance(part, UserPromptPart)]
            answers_tools = any(part.part_kind == "tool-return" for part in parts)
            if prompts and (ctx.prompt is not None or not answers_tools):
                self._run.prompt = prompts[-1]
        response: ModelResponse = await handler(request_context)
        take_out_earlier_state(ctx.messages, response)
        return response

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: Any,
        handler: Any,
    ) -> Any:
        is_own = call.tool_name in self._tool_names
        if not is_own and (clearance := await self._run.check(ctx, call)).verdict == "refused":
            raise ToolFailed(clearance.message)
        try:
            with _OwnToolRun(self._run.chat, call.tool_call_id, run=self._run).under_way():
                return await handler(args)
        finally:
            if is_own:
                await self._store_state(ctx.messages)

    async def handle_deferred_tool_calls(
        self, ctx: RunContext[Any], *, requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        results = DeferredToolResults()
        for call in requests.approvals:
            if call.tool_name in self._tool_names:
                continue
            clearance = await self._run.check(ctx, call)
            if clearance.verdict == "granted":
                results.approvals[call.tool_call_id] = True
            elif clearance.verdict == "refused":
                results.approvals[call.tool_call_id] = ToolDenied(clearance.message)
        for call in requests.calls:
            clearance = await self._run.check(ctx, call)
            if clearance.verdict == "refused":
                results.calls[call.tool_call_id] = ToolFailed(clearance.message)
        return results if results.approvals or results.calls else None

    async def _store_state(self, messages: list[ModelMessage]) -> None:
        """The run may end without another response, as it does with a deferred call."""
        state = await self._run.state()
        for index in reversed(range(len(messages))):
            if isinstance(messages[index], ModelResponse):
                messages[index] = with_state(messages[index], state)
                return


@dataclass(kw_only=True)
class _OwnToolRun(ToolRun):
    run: _Run


def _tool_of(definition: types.Tool) -> Tool[Any]:
    async def call(ctx: RunContext[Any], /, **input: object) -> str:
        current = tool_run.get()
        if not isinstance(current, _OwnToolRun):
            raise TypeError(f"the tool `{definition.name}` was called without its capability")
        return await current.run.call_tool(ctx, definition.name, input)

    return Tool.from_schema(
        call, definition.name, definition.description, definition.input_schema, takes_ctx=True
    )
