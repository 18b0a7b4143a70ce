"""What a session's methods return, and the parts that both kinds of session share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from ._errors import SkillgateError
from .types import Answer, Effect, Failure, Message

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Reply:
    """The answer to one event."""

    messages: list[Message]
    """To append to the conversation, in order."""
    effects: list[Effect]
    """For you to act on or to show."""
    errors: list[Failure]
    """What failed, for the user to see. The rest of the reply stands."""


@dataclass(frozen=True, slots=True)
class ToolResult:
    """The result of a call of one of the session's tools."""

    content: str
    """For the model: the result, or the error."""
    effects: list[Effect]
    """For you to act on or to show."""
    error: Failure | None
    """Set if the call failed."""


def checked(answer: Answer) -> Any:
    """The answer, unless the request failed as a whole."""
    if answer.error is not None and not answer.messages and not answer.effects:
        raise SkillgateError(answer.error.code, answer.error.message)
    return answer


def reply(answer: Answer) -> Reply:
    return Reply(checked(answer).messages, answer.effects, answer.errors or [])


def tool_result(answer: Answer) -> ToolResult:
    return ToolResult(checked(answer).messages[0].content, answer.effects, answer.error)


def listed(name: str, items: Iterable[T]) -> list[T]:
    """A lone text would otherwise be taken letter by letter."""
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise TypeError(f"`{name}` must be a list, not {type(items).__name__}")
    return list(items)
