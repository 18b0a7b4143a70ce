"""Agent Skills for any agent.

Open a `Library`, and hand it to `skillgate.pydantic_ai.Skills` or `skillgate.langchain.Skills`.
For a loop of your own, take a `Session` or an `AsyncSession` for each conversation.
"""

from . import types
from ._async_session import AsyncSession
from ._channel import Approver, Runner
from ._errors import SkillgateError
from ._library import Library
from ._replies import Reply, ToolResult
from ._session import Session

__all__ = [
    "Approver",
    "AsyncSession",
    "Library",
    "Reply",
    "Runner",
    "Session",
    "SkillgateError",
    "ToolResult",
    "types",
]
