"""Carries one request to the native part, and its calls to the host's approver and runner."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias

from . import _native
from ._record import decode, encode
from .types import ApprovalRequest, Call, CallRun, CommandOutput, Tool

Approver: TypeAlias = Callable[[ApprovalRequest], bool | Awaitable[bool]] | Literal["read_only"]
"""Decides on a request. `"read_only"` approves the snippets that only look at a trusted project."""

Runner: TypeAlias = Callable[[CallRun], CommandOutput | str | Awaitable[CommandOutput | str]]
"""Runs `job.command.script`, with `job.command.env`, in `job.cwd`. Text alone means status 0."""

# A callback that used its own session would wait for itself.
_in_callback_of: ContextVar[tuple["Channel", ...]] = ContextVar("in_callback_of", default=())


@dataclass(frozen=True)
class Opener:
    """All that it takes to open sessions or chats of one kind."""

    open_handle: Callable[[bytes], _native.Handle]
    options: Mapping[str, object]
    approver: Approver | None
    runner: Runner | None

    def with_options(self, options: Mapping[str, object]) -> "Opener":
        return replace(self, options={**self.options, **options})

    def under(self, parent: "Opener") -> "Opener":
        """For a subagent, which has its parent's limits beside its own."""
        own: Mapping[str, Any] = self.options
        inherited: Mapping[str, Any] = parent.options
        return self.with_options(
            {
                "deny": [*inherited.get("deny", ()), *own.get("deny", ())],
                "except_": [*inherited.get("except_", ()), *own.get("except_", ())],
                "only": inherited.get("only") if own.get("only") is None else own["only"],
                "tool_map": {**inherited.get("tool_map", {}), **own.get("tool_map", {})},
            }
        )

    def open(self, state: str | None) -> "Channel":
        options = {key.removesuffix("_"): value for key, value in self.options.items()}
        if isinstance(paths := options.get("paths"), Mapping):
            options["paths"] = {str(here): there for here, there in paths.items()}
        if not (self.approver in (None, "read_only") or callable(self.approver)):
            raise TypeError('`approver` must be a callable or "read_only"')
        if not (self.runner is None or callable(self.runner)):
            raise TypeError("`runner` must be a callable")
        options["approver"] = "host" if callable(self.approver) else self.approver
        options["runner"] = "host" if callable(self.runner) else None
        options["state"] = state
        return Channel(self.open_handle(encode(options)), self)


class Channel:
    """One native session or chat."""

    def __init__(self, handle: _native.Handle, opener: Opener) -> None:
        self._handle = handle
        self.opener = opener

    @cached_property
    def tool_names(self) -> frozenset[str]:
        return frozenset(tool.name for tool in self.tools())

    def tools(self) -> list[Tool]:
        tools: list[Tool] = decode(self._handle.tools())
        return tools

    def ask(self, request: object) -> Any:
        """Blocks until the answer. An exception, such as Ctrl-C, undoes the request."""
        exchange = self._send(request)
        try:
            while True:
                text = exchange.wait()
                if text is None:
                    continue
                output = decode(text)
                if "call" not in output:
                    return output
                with self._in_callback():
                    result = self._callback_for(output)()
                if inspect.iscoroutine(result):
                    result.close()
                    raise TypeError("a blocking session cannot await its approver or runner")
                exchange.reply(_reply(output, result))
        finally:
            exchange.close()

    async def ask_async(self, request: object) -> Any:
        """The same without blocking. Cancelling the task undoes the request."""
        exchange = self._send(request)
        woken = asyncio.Event()
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, woken.set)
        try:
            while True:
                text = exchange.poll(wake)
                if text is None:
                    await woken.wait()
                    woken.clear()
                    continue
                output = decode(text)
                if "call" not in output:
                    return output
                await self._answer_call(output, exchange)
        finally:
            exchange.close()

    async def _answer_call(self, call: Call, exchange: _native.Exchange) -> None:
        callback = self._callback_for(call)
        deadline = asyncio.timeout(call.seconds if call.asks == "run" else None)
        try:
            async with deadline:
                with self._in_callback():
                    # A plain function may block, as `input` does.
                    is_async = inspect.iscoroutinefunction(callback)
                    result = callback() if is_async else await asyncio.to_thread(callback)
                    if inspect.isawaitable(result):
                        result = await result
        except TimeoutError:
            # The native part has the same deadline, and tells the model.
            if deadline.expired():
                return
            raise
        exchange.reply(_reply(call, result))

    def _send(self, request: object) -> _native.Exchange:
        if self in _in_callback_of.get():
            raise RuntimeError("an approver or a runner cannot use the session that called it")
        return self._handle.send(encode(request))

    def _callback_for(self, call: Call) -> Callable[[], object]:
        approver, runner = self.opener.approver, self.opener.runner
        if call.asks == "approve" and callable(approver):
            return partial(approver, call.request)
        if call.asks == "run" and runner is not None:
            return partial(runner, call)
        raise RuntimeError(f"there is no callback for `{call.asks}`")

    @contextmanager
    def _in_callback(self) -> Iterator[None]:
        token = _in_callback_of.set((*_in_callback_of.get(), self))
        try:
            yield
        finally:
            _in_callback_of.reset(token)


def _reply(call: Call, result: object) -> bytes:
    if call.asks == "approve":
        # Any answer from `input`, "no" included, would count as true.
        if not isinstance(result, bool):
            raise TypeError(f"an approver must return True or False, not {result!r}")
        return encode({"reply": call.call, "approved": result})
    if isinstance(result, str):
        result = {"text": result, "status": 0}
    if not isinstance(result, Mapping):
        raise TypeError(f"a runner must return text, or `text` and `status`, not {result!r}")
    return encode({"reply": call.call, "output": result})
