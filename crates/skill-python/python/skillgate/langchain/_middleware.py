"""The middleware. Each hook is written once, as a coroutine, for both kinds of agent."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack, cast

from langchain.agents.middleware.types import (
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
)
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.types import Command

from .. import types
from .._channel import Approver, Runner
from .._chat import Chat, ToolRun, finish, open_channel, opener_of, tool_run
from .._library import Library
from .._record import Record
from . import _deepagents
from ._history import edited, entries_of, index_of_prompt
from ._threads import LiveThreads, SkillsState, Thread

ToolOutcome = ToolMessage | Command[Any]
_TAGS = ["skillgate"]


class Skills(_deepagents.Base):
    """Gives an agent the skills of a library. The options are those of `Library.session`."""

    state_schema = SkillsState
    _asks_for_approvals = False

    def __init__(
        self,
        library: Library,
        *,
        approver: Approver | None = None,
        runner: Runner | None = None,
        **options: Unpack[types.SessionOptions],
    ) -> None:
        super().__init__()
        self._library = library
        self._options = options
        self._opener = opener_of(library, options, approver, runner)
        self._live = LiveThreads()
        self.tools = [_tool_of(definition) for definition in self._opener.open(None).tools()]
        self._tool_names = {tool.name for tool in self.tools}

    def bind_backend(self, backend: object) -> None:
        """deepagents calls this, and so it also says that there are subagents."""
        options = {"forks": True, **_deepagents.options_for(backend), **self._options}
        self._opener = self._opener.with_options(options)

    def lacks_grant(self, request: ToolCallRequest) -> bool:
        """Whether no skill's `allowed-tools` covers a call. Give it as `when` in `interrupt_on`."""

        async def check() -> bool:
            call, run = request.tool_call, tool_run.get()
            # Middleware may ask from within this very call, which is no subagent of itself.
            if isinstance(run, _ThreadsToolRun) and run.call_id == call["id"]:
                chat = self._chat(run.thread, is_blocking=True)
            else:
                chat = self._chat(await self._thread(request.state, True), is_blocking=True)
            return (await chat.check(call["name"], call["args"])).verdict != "granted"

        return finish(check())

    # The user's message is taken in a node of its own. So it is not taken again when a request is
    # retried or resumed, and what other middleware adds on the way to the model is not the user's.

    def before_agent(self, state: Any, runtime: Any) -> dict[str, Any]:
        return finish(self._begin(state, is_blocking=True))

    async def abefore_agent(self, state: Any, runtime: Any) -> dict[str, Any]:
        return await self._begin(state, is_blocking=False)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        async def ask_model(request: ModelRequest[Any]) -> ModelResponse[Any]:
            return handler(request)

        return finish(self._model_call(request, ask_model, is_blocking=True))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        return await self._model_call(request, handler, is_blocking=False)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolOutcome]
    ) -> ToolOutcome:
        async def run_tool(request: ToolCallRequest) -> ToolOutcome:
            return handler(request)

        return finish(self._tool_call(request, run_tool, is_blocking=True))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolOutcome]]
    ) -> ToolOutcome:
        return await self._tool_call(request, handler, is_blocking=False)

    def _chat(self, thread: Thread, is_blocking: bool) -> Chat:
        return Chat(thread.channel, self._library, is_blocking, self._asks_for_approvals)

    async def _thread(
        self, state: Mapping[str, Any], is_blocking: bool, *, for_step: bool = False
    ) -> Thread:
        stored = state.get("skillgate") or {}
        caller = tool_run.get()
        parent = None if caller is None else caller.call_id
        # A subagent may be handed its parent's state, which has the user's authority.
        if caller is not None and (not stored or stored["parent"] is None):
            saved = await caller.state_for_subagent(is_blocking)
            return Thread(open_channel(self._opener, saved), {}, parent or "")
        if caller is not None:
            caller.has_subagent = True
        if not stored:
            return Thread(self._opener.open(None), {}, None)
        thread = self._live.take(stored["token"]) if for_step else self._live.get(stored["token"])
        if thread is not None:
            return thread
        thread = Thread(open_channel(self._opener, stored["chat"]), stored, stored["parent"])
        return thread if for_step else self._live.add(thread)

    async def _begin(self, state: Mapping[str, Any], is_blocking: bool) -> dict[str, Any]:
        thread = await self._thread(state, is_blocking, for_step=True)
        chat, messages = self._chat(thread, is_blocking), state["messages"]
        # A user who writes again in place of answering has not said yes.
        thread.requests = []
        prompt = index_of_prompt(messages, thread.last_users_id)
        if prompt is not None:
            thread.last_users_id = messages[-1].id
        thread.take_in(await chat.step(entries_of(messages), prompt), chat)
        return await self._update(thread, chat)

    async def _update(self, thread: Thread, chat: Chat) -> dict[str, Any]:
        self._live.renew(thread)
        return {"skillgate": await thread.stored(chat)}

    async def _model_call(
        self,
        request: ModelRequest[Any],
        ask_model: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
        is_blocking: bool,
    ) -> ExtendedModelResponse[Any]:
        thread = await self._thread(request.state, is_blocking, for_step=True)
        chat = self._chat(thread, is_blocking)
        self._check_tools(request.tools)
        edits = thread.take_in(await chat.step(entries_of(request.messages), None), chat).edits
        forks, thread.forks = list(thread.forks.values()), {}
        calls = [_deepagents.task_call(fork, request.tools) for fork in forks]
        thread.started_forks = {str(call["id"]): fork for call, fork in zip(calls, forks)}
        if calls:
            response: ModelResponse[Any] = ModelResponse([AIMessage("", tool_calls=calls)])
        else:
            response = await ask_model(request.override(messages=edited(request.messages, edits)))
        return ExtendedModelResponse(response, Command(update=await self._update(thread, chat)))

    async def _tool_call(
        self,
        request: ToolCallRequest,
        run_tool: Callable[[ToolCallRequest], Awaitable[ToolOutcome]],
        is_blocking: bool,
    ) -> ToolOutcome:
        thread = await self._thread(request.state, is_blocking)
        chat, call = self._chat(thread, is_blocking), request.tool_call
        is_own = call["name"] in self._tool_names
        if not is_own:
            clearance = await chat.check(call["name"], call["args"])
            if clearance.verdict == "refused":
                return ToolMessage(
                    clearance.message, tool_call_id=call["id"], name=call["name"], status="error"
                )
        fork = thread.started_forks.get(call["id"] or "")
        if fork is not None:
            args = {**call["args"], "description": fork.prompt}
            request = request.override(tool_call={**call, "args": args})
        run = _ThreadsToolRun(chat, call["id"], fork, thread=thread)
        with run.under_way():
            outcome = await run_tool(request)
        if call["name"] == _deepagents.TASK_TOOL and isinstance(outcome, Command):
            self._report_if_unguarded(run, call["args"].get("subagent_type"))
        if not is_own:
            return outcome
        update = {"skillgate": await thread.stored(chat)}
        if isinstance(outcome, Command):
            return replace(outcome, update={**(outcome.update or {}), **update})
        return Command(update={"messages": [outcome], **update})

    def _check_tools(self, tools: Sequence[object]) -> None:
        for tool in tools:
            if isinstance(tool, BaseTool) and tool.name in self._tool_names and tool.tags != _TAGS:
                raise ValueError(f"the agent has a tool of its own that is named `{tool.name}`")

    def _report_if_unguarded(self, run: ToolRun, subagent: object) -> None:
        if not run.has_subagent:
            message = (
                f"the subagent `{subagent}` ran without skills and without their denials: "
                "add this middleware to its own"
            )
            self._library.on_notice(cast(types.Notice, Record(code="unguarded", message=message)))


@dataclass(kw_only=True)
class _ThreadsToolRun(ToolRun):
    thread: Thread


def _tool_of(definition: types.Tool) -> BaseTool:
    async def call(input: Mapping[str, object], is_blocking: bool) -> str:
        run = tool_run.get()
        if not isinstance(run, _ThreadsToolRun):
            raise TypeError(f"the tool `{definition.name}` was called without its middleware")
        chat = replace(run.chat, is_blocking=is_blocking)
        answer = run.thread.take_in(await chat.call_tool(definition.name, input), chat)
        if answer.failed:
            raise ToolException(answer.text)
        return answer.text

    def blocking(**input: object) -> str:
        return finish(call(input, is_blocking=True))

    async def awaited(**input: object) -> str:
        return await call(input, is_blocking=False)

    return StructuredTool(
        name=definition.name,
        description=definition.description,
        # LangChain copies and pickles schemas, so it gets plain dictionaries.
        args_schema=json.loads(json.dumps(definition.input_schema)),
        func=blocking,
        coroutine=awaited,
        handle_tool_error=True,
        tags=_TAGS,
    )
