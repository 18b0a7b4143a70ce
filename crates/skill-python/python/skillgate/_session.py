"""The blocking session."""

from collections.abc import Iterable
from typing import Self

from ._channel import Channel
from ._replies import Reply, ToolResult, checked, listed, reply, tool_result
from .types import (
    ApprovalRequest,
    Diagnostic,
    EffectFork,
    Found,
    Invoker,
    Permission,
    SkillEntry,
    SlashCommand,
    StrPath,
    Tool,
    ToolUse,
    Why,
)


class Session:
    """One conversation's view of a library. Get one from `Library.session`.

    Each method releases the GIL. Ctrl-C, or an exception in a callback, stops any command and
    undoes the event.
    """

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def tool_definitions(self) -> list[Tool]:
        """The tools to give the model beside your own. They never change."""
        return self._channel.tools()

    def call_tool(self, name: str, input: object) -> ToolResult | None:
        """Runs a call of one of those tools. `None` means that the tool is yours."""
        if name not in self._channel.tool_names:
            return None
        return tool_result(self._channel.ask({"op": "tool", "name": name, "input": input}))

    def prompt(self, text: str) -> Reply:
        """Takes a user's message. Append all the messages; the user's own is among them."""
        return reply(self._channel.ask({"op": "prompt", "text": text}))

    def poll(self) -> Reply:
        """The reminder that is due, if any: the listing at first, and then what has changed."""
        return reply(self._channel.ask({"op": "poll"}))

    def permission(self, name: str, input: object) -> Permission:
        """Judges a call before you run it: `granted`, `denied` or `not_covered`."""
        permission: Permission = checked(
            self._channel.ask({"op": "permission", "name": name, "input": input})
        ).permission
        return permission

    def tools_finished(self, calls: Iterable[ToolUse]) -> Reply:
        """Takes the calls of one model turn. Append the messages after the last result."""
        return reply(self._channel.ask({"op": "tools", "calls": listed("calls", calls)}))

    def touched(self, paths: Iterable[StrPath]) -> Reply:
        """Takes files that were touched in some other way, which may open gates."""
        return reply(self._channel.ask({"op": "touch", "paths": listed("paths", paths)}))

    def invoke(self, name: str, args: str = "", invoker: Invoker = "model") -> ToolResult:
        """Loads a skill. Give `"user"` only if the user has asked for it by name."""
        return tool_result(
            self._channel.ask({"op": "skill", "name": name, "args": args, "invoker": invoker})
        )

    def render(self, name: str, args: str = "") -> str:
        """The text that loading a skill would give. Nothing runs and nothing changes."""
        text: str = checked(self._channel.ask({"op": "render", "name": name, "args": args})).text
        return text

    def preload(self, skills: Iterable[str]) -> Reply:
        """Loads the skills that an agent's definition lists."""
        return reply(self._channel.ask({"op": "preload", "skills": listed("skills", skills)}))

    def approve(self, id: str) -> Reply:
        """Says yes to the request of an `approval_needed` effect."""
        return reply(self._channel.ask({"op": "approve", "approval": id}))

    def decline(self, id: str) -> Reply:
        """Says no to one."""
        return reply(self._channel.ask({"op": "decline", "approval": id}))

    def open_requests(self) -> list[ApprovalRequest]:
        """The requests that await approval, oldest first."""
        requests: list[ApprovalRequest] = checked(self._channel.ask({"op": "requests"})).requests
        return requests

    def context(self, texts: Iterable[str]) -> Reply:
        """Takes all the texts that the model is about to get, and gives back what it has lost."""
        return reply(self._channel.ask({"op": "context", "texts": listed("texts", texts)}))

    def compact(self) -> Reply:
        """The conversation was summarised: gives the listing and the loaded skills again."""
        return reply(self._channel.ask({"op": "compact"}))

    def clear(self) -> Reply:
        """The conversation was cleared."""
        return reply(self._channel.ask({"op": "clear"}))

    def reload(self) -> Reply:
        """Looks at the disk again."""
        return reply(self._channel.ask({"op": "reload"}))

    def search(self, query: str, limit: int = 10) -> list[Found]:
        """The skills that best match a task."""
        hits: list[Found] = checked(
            self._channel.ask({"op": "search", "query": query, "limit": limit})
        ).hits
        return hits

    def listing(self) -> str:
        """The whole listing, for a system prompt. It changes nothing."""
        text: str = checked(self._channel.ask({"op": "listing"})).text
        return text

    def commands(self) -> list[SlashCommand]:
        """The entries of a `/` menu."""
        commands: list[SlashCommand] = checked(self._channel.ask({"op": "commands"})).commands
        return commands

    def skills(self) -> list[SkillEntry]:
        """Each skill with its state."""
        skills: list[SkillEntry] = checked(self._channel.ask({"op": "skills"})).skills
        return skills

    def why(self, name: str) -> Why:
        """Why a skill is offered, or is not. This searches the disk."""
        why: Why = checked(self._channel.ask({"op": "why", "name": name})).why
        return why

    def diagnostics(self) -> list[Diagnostic]:
        """Every finding about settings and skills."""
        diagnostics: list[Diagnostic] = checked(
            self._channel.ask({"op": "diagnostics"})
        ).diagnostics
        return diagnostics

    def save(self) -> str:
        """The state, to store where neither the model nor a client can write."""
        state: str = checked(self._channel.ask({"op": "save"})).state
        return state

    def subagent(self, fork: EffectFork | None = None) -> Self:
        """The session of a subagent, which may carry out a `fork` effect. It has the same options."""
        answer = checked(self._channel.ask({"op": "subagent", "name": "subagent", "fork": fork}))
        return type(self)(self._channel.opener.open(answer.state))
