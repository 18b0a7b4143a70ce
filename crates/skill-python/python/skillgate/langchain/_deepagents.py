"""What deepagents needs beyond LangChain: its slot for skills, its backends and its subagents."""

import uuid
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from langchain.agents.middleware.types import AgentMiddleware
from langchain_core.messages import ToolCall

from ..types import EffectFork

TASK_TOOL = "task"

if TYPE_CHECKING or find_spec("deepagents") is None:

    class Base(AgentMiddleware[Any, Any, Any]):
        """Plain middleware, where deepagents is not installed."""

else:
    from deepagents.middleware.skills import SkillsMiddleware

    class Base(SkillsMiddleware):
        """Takes the slot of deepagents' own skills middleware, and nothing else of it.

        Only what is in that slot reaches the general-purpose subagent, which would otherwise be
        free of every denial.
        """

        name = "SkillsMiddleware"
        sources = _permissions = ()
        __init__ = AgentMiddleware.__init__
        before_model = AgentMiddleware.before_model
        abefore_model = AgentMiddleware.abefore_model


def options_for(backend: object) -> dict[str, object]:
    """The session options that say where a backend keeps the model's files."""
    from deepagents.backends import CompositeBackend, FilesystemBackend

    if isinstance(backend, CompositeBackend):
        return options_for(backend.default)
    if not isinstance(backend, FilesystemBackend):
        return {"paths": {}, "cwd": "/"}
    if backend.virtual_mode:
        return {"paths": {backend.cwd: "/"}, "cwd": "/"}
    return {"cwd": backend.cwd}


def task_call(fork: EffectFork, tools: Iterable[object]) -> ToolCall:
    """The call that starts a fork. Its task is put in only when it runs, to spare the context."""
    task = next((tool for tool in tools if getattr(tool, "name", None) == TASK_TOOL), None)
    lines: Sequence[str] = getattr(task, "description", "").splitlines()
    is_known = any(line.startswith(f"- {fork.agent}:") for line in lines)
    args = {
        "description": f"Carry out the skill `{fork.skill}`.",
        "subagent_type": fork.agent if is_known else "general-purpose",
    }
    return ToolCall(name=TASK_TOOL, args=args, id=f"call_{uuid.uuid4().hex[:24]}", type="tool_call")
