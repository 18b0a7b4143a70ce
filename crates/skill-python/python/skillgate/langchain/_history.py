"""Reads LangChain's messages, and edits them for one request."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from .._chat import Entry
from ..types import Edit


def is_users(message: AnyMessage) -> bool:
    """Middleware marks what it writes in the user's role, such as a summary."""
    return isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs


def index_of_prompt(messages: Sequence[AnyMessage], last_seen_id: str | None) -> int | None:
    """The message that starts this run. Of several new ones, a command counts before its context."""
    new = []
    for index in reversed(range(len(messages))):
        if not isinstance(messages[index], HumanMessage) or messages[index].id == last_seen_id:
            break
        if is_users(messages[index]):
            new.append(index)
    commands = [index for index in new if _first_text(messages[index]).lstrip().startswith("/")]
    return next(iter(commands or new), None)


def entries_of(messages: Sequence[AnyMessage]) -> list[Entry]:
    entries: list[Entry] = []
    calls = {}
    for message in messages:
        if isinstance(message, AIMessage):
            calls = {call["id"]: call for call in message.tool_calls}
            entries.append({"speaker": "other", "text": "", "id": message.id})
        elif isinstance(message, ToolMessage) and message.tool_call_id in calls:
            asked = calls[message.tool_call_id]
            call = {
                "name": asked["name"],
                "input": asked["args"],
                "failed": message.status == "error",
            }
            entries.append(
                {"speaker": "other", "text": message.text, "id": message.id, "call": call}
            )
        elif is_users(message):
            entries.append({"speaker": "user", "text": _first_text(message), "id": message.id})
        else:
            entries.append({"speaker": "other", "text": message.text, "id": message.id})
    return entries


def edited(messages: Sequence[AnyMessage], edits: Sequence[Edit]) -> list[AnyMessage]:
    result = list(messages)
    for edit in reversed(edits):
        if edit.placement == "instead":
            result[edit.index] = _with_text(result[edit.index], edit.text)
        else:
            result.insert(edit.index + 1, HumanMessage(edit.text))
    return result


def _is_text(block: str | dict[str, object]) -> bool:
    return isinstance(block, str) or block.get("type") == "text"


def _first_text(message: AnyMessage) -> str:
    if isinstance(message.content, str):
        return message.content
    block = next(filter(_is_text, message.content), "")
    return block if isinstance(block, str) else str(block.get("text", ""))


def _with_text(message: AnyMessage, text: str) -> AnyMessage:
    if isinstance(message.content, str):
        return message.model_copy(update={"content": text})
    blocks = list(message.content)
    first = next((at for at, block in enumerate(blocks) if _is_text(block)), None)
    if first is None:
        blocks.insert(0, {"type": "text", "text": text})
    else:
        block = blocks[first]
        blocks[first] = text if isinstance(block, str) else {**block, "text": text}
    return message.model_copy(update={"content": blocks})
