"""Reads pydantic-ai's messages, edits them for one request, and keeps the state in them."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from pydantic_ai.messages import (
    CompactionPart,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    RetryPromptPart,
    TextContent,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
    post_compaction_window,
)

from .._chat import Entry
from ..types import Edit

M = TypeVar("M", bound=ModelMessage)

# pydantic-ai keeps this part of a message's metadata from its clients, and strips it from theirs.
_SERVER_ONLY = "__pydantic_ai__"
_KEY = "skillgate"


class History:
    """The messages of one request as entries, with the place that each came from."""

    def __init__(self, messages: Sequence[ModelMessage], prompt_ids: Container[str]) -> None:
        self._prompt_ids = prompt_ids
        self.entries: list[Entry] = []
        self._messages = messages
        self._places: list[tuple[int, int]] = []
        self._inputs: dict[str, object] = {}
        # A provider's own compaction hides all that came before it.
        start = len(messages) - len(post_compaction_window(messages))
        for index in range(start, len(messages)):
            message = messages[index]
            if isinstance(message, ModelResponse):
                self._add_response(message, index)
            else:
                self._add_request(message, index)

    def index_of(self, prompt: UserPromptPart) -> int | None:
        """The entry of the run's prompt, even if a history processor has reworded it."""
        wanted = _id_of(prompt)
        found = [at for at, entry in enumerate(self.entries) if entry.get("id") == wanted]
        if not found:
            text = _text_of(prompt)
            found = [
                at
                for at, entry in enumerate(self.entries)
                if "call" not in entry and entry["text"] == text
            ]
        if not found:
            return None
        self.entries[found[-1]]["speaker"] = "user"
        return found[-1]

    def ids_of_merged_prompts(self) -> list[str]:
        """The user's messages that share a request with something else."""
        sizes = Counter(index for index, _ in self._places)
        return [
            str(entry.get("id"))
            for entry, (index, _) in zip(self.entries, self._places)
            if entry["speaker"] == "user" and sizes[index] > 1
        ]

    def edited(self, edits: Sequence[Edit]) -> list[ModelMessage]:
        messages = list(self._messages)
        for edit in reversed(edits):
            index, position = self._places[edit.index]
            message = messages[index]
            if isinstance(message, ModelResponse):
                messages.insert(index + 1, ModelRequest([UserPromptPart(edit.text)]))
                continue
            parts = list(message.parts)
            part = parts[position]
            if edit.placement == "instead" and isinstance(part, UserPromptPart):
                parts[position] = _with_text(part, edit.text)
            else:
                parts.append(UserPromptPart(edit.text))
            messages[index] = replace(message, parts=parts)
        return messages

    def _add_response(self, response: ModelResponse, index: int) -> None:
        for part in response.parts:
            if isinstance(part, ToolCallPart):
                self._inputs[part.tool_call_id] = part.args
        self.entries.append({"speaker": "other", "text": "", "id": _id_of(response)})
        self._places.append((index, 0))

    def _add_request(self, request: ModelRequest, index: int) -> None:
        # Beside a tool's result, a user part is content that the tool returned. The result of an
        # output tool has ended a run, so what follows that is the user's.
        answers_tools = any(
            isinstance(part, ToolReturnPart) and not part.tool_name.startswith("final_result")
            for part in request.parts
        )
        for position, part in enumerate(request.parts):
            if (entry := self._entry_of(part, answers_tools)) is not None:
                self.entries.append(entry)
                self._places.append((index, position))

    def _entry_of(self, part: ModelRequestPart, answers_tools: bool) -> Entry | None:
        if isinstance(part, UserPromptPart):
            id = _id_of(part)
            speaker = "other" if answers_tools and id not in self._prompt_ids else "user"
            return {"speaker": speaker, "text": _text_of(part), "id": id}
        if isinstance(part, ToolReturnPart | RetryPromptPart) and part.tool_name is not None:
            call = {
                "name": part.tool_name,
                "input": self._inputs.get(part.tool_call_id),
                "failed": isinstance(part, RetryPromptPart) or part.outcome != "success",
            }
            text = part.content if isinstance(part.content, str) else ""
            return {"speaker": "other", "text": text, "id": part.tool_call_id, "call": call}
        if isinstance(part, CompactionPart):
            return {"speaker": "other", "text": part.content or ""}
        return None


def _id_of(part: UserPromptPart | ModelResponse) -> str:
    return str(part.timestamp.timestamp())


def _text_of(part: UserPromptPart) -> str:
    if isinstance(part.content, str):
        return part.content
    first = next((item for item in part.content if isinstance(item, str | TextContent)), "")
    return first if isinstance(first, str) else first.content


def _with_text(part: UserPromptPart, text: str) -> UserPromptPart:
    if isinstance(part.content, str):
        return replace(part, content=text)
    items = list(part.content)
    first = next((at for at, item in enumerate(items) if isinstance(item, str | TextContent)), None)
    if first is None:
        items.insert(0, text)
    else:
        item = items[first]
        items[first] = replace(item, content=text) if isinstance(item, TextContent) else text
    return replace(part, content=items)


def state_in(messages: Sequence[ModelMessage]) -> Any:
    """The newest state that the messages hold, or `None`."""
    states = (_state_of(message) for message in reversed(messages))
    return next((state for state in states if state is not None), None)


def metadata_with(metadata: dict[str, Any] | None, state: object) -> dict[str, Any] | None:
    """A copy of a message's metadata that has this state, or none."""
    others = dict(metadata or {})
    private = {key: value for key, value in others.pop(_SERVER_ONLY, {}).items() if key != _KEY}
    if state is not None:
        private[_KEY] = state
    return {**others, _SERVER_ONLY: private} if private else others or None


def with_state(message: M, state: object) -> M:
    return replace(message, metadata=metadata_with(message.metadata, state))


def take_out_earlier_state(messages: list[ModelMessage], newest: ModelResponse) -> None:
    """Only one state is needed, and each would add to the stored history."""
    if _state_of(newest) is None:
        return
    for index in reversed(range(len(messages))):
        message = messages[index]
        if _state_of(message) is not None and _state_of(message) is not _state_of(newest):
            messages[index] = with_state(message, None)
            return


def _state_of(message: ModelMessage) -> Any:
    return (message.metadata or {}).get(_SERVER_ONLY, {}).get(_KEY)
