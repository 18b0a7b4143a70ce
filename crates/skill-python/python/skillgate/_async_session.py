"""The session for asyncio."""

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


class AsyncSession:
    """One conversation's view of a library. Get one from `Library.async_session`.

    Cancelling a task, or an exception in a callback, stops any command and undoes the event.
    """

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def tool_definitions(self) -> list[Tool]:
        """The tools to give the model beside your own. They never change."""
        return self._channel.tools()

    async def call_tool(self, name: str, input: object) -> ToolResult | None:
        """Runs a call of one of those tools. `None` means that the tool is yours."""
        if name not in self._channel.tool_names:
            return None
        return tool_result(
            await self._channel.ask_async({"op": "tool", "name": name, "input": input})
        )

    async def prompt(self, text: str) -> Reply:
        """Takes a user's message. Append all the messages; the user's own is among them."""
        return reply(await self._channel.ask_async({"op": "prompt", "text": text}))

    async def poll(self) -> Reply:
        """The reminder that is due, if any: the listing at first, and then what has changed."""
        return reply(await self._channel.ask_async({"op": "poll"}))

    async def permission(self, name: str, input: object) -> Permission:
        """Judges a call before you run it: `granted`, `denied` or `not_covered`."""
        permission: Permission = checked(
            await self._channel.ask_async({"op": "permission", "name": name, "input": input})
        ).permission
        return permission

    async def tools_finished(self, calls: Iterable[ToolUse]) -> Reply:
        """Takes the calls of one model turn. Append the messages after the last result."""
        return reply(
            await self._channel.ask_async({"op": "tools", "calls": listed("calls", calls)})
        )

    async def touched(self, paths: Iterable[StrPath]) -> Reply:
        """Takes files that were touched in some other way, which may open gates."""
        return reply(
            await self._channel.ask_async({"op": "touch", "paths": listed("paths", paths)})
        )

    async def invoke(self, name: str, args: str = "", invoker: Invoker = "model") -> ToolResult:
        """Loads a skill. Give `"user"` only if the user has asked for it by name."""
        return tool_result(
            await self._channel.ask_async(
                {"op": "skill", "name": name, "args": args, "invoker": invoker}
            )
        )

    async def render(self, name: str, args: str = "") -> str:
        """The text that loading a skill would give. Nothing runs and nothing changes."""
        text: str = checked(
            await self._channel.ask_async({"op": "render", "name": name, "args": args})
        ).text
        return text

    async def preload(self, skills: Iterable[str]) -> Reply:
        """Loads the skills that an agent's definition lists."""
        return reply(
            await self._channel.ask_async({"op": "preload", "skills": listed("skills", skills)})
        )

    async def approve(self, id: str) -> Reply:
        """Says yes to the request of an `approval_needed` effect."""
        return reply(await self._channel.ask_async({"op": "approve", "approval": id}))

    async def decline(self, id: str) -> Reply:
        """Says no to one."""
        return reply(await self._channel.ask_async({"op": "decline", "approval": id}))

    async def open_requests(self) -> list[ApprovalRequest]:
        """The requests that await approval, oldest first."""
        requests: list[ApprovalRequest] = checked(
            await self._channel.ask_async({"op": "requests"})
        ).requests
        return requests

    async def context(self, texts: Iterable[str]) -> Reply:
        """Takes all the texts that the model is about to get, and gives back what it has lost."""
        return reply(
            await self._channel.ask_async({"op": "context", "texts": listed("texts", texts)})
        )

    async def compact(self) -> Reply:
        """The conversation was summarised: gives the listing and the loaded skills again."""
        return reply(await self._channel.ask_async({"op": "compact"}))

    async def clear(self) -> Reply:
        """The conversation was cleared."""
        return reply(await self._channel.ask_async({"op": "clear"}))

    async def reload(self) -> Reply:
        """Looks at the disk again."""
        return reply(await self._channel.ask_async({"op": "reload"}))

    async def search(self, query: str, limit: int = 10) -> list[Found]:
        """The skills that best match a task."""
        hits: list[Found] = checked(
            await self._channel.ask_async({"op": "search", "query": query, "limit": limit})
        ).hits
        return hits

    async def listing(self) -> str:
        """The whole listing, for a system prompt. It changes nothing."""
        text: str = checked(await self._channel.ask_async({"op": "listing"})).text
        return text

    async def commands(self) -> list[SlashCommand]:
        """The entries of a `/` menu."""
        commands: list[SlashCommand] = checked(
            await self._channel.ask_async({"op": "commands"})
        ).commands
        return commands

    async def skills(self) -> list[SkillEntry]:
        """Each skill with its state."""
        skills: list[SkillEntry] = checked(await self._channel.ask_async({"op": "skills"})).skills
        return skills

    async def why(self, name: str) -> Why:
        """Why a skill is offered, or is not. This searches the disk."""
        why: Why = checked(await self._channel.ask_async({"op": "why", "name": name})).why
        return why

    async def diagnostics(self) -> list[Diagnostic]:
        """Every finding about settings and skills."""
        diagnostics: list[Diagnostic] = checked(
            await self._channel.ask_async({"op": "diagnostics"})
        ).diagnostics
        return diagnostics

    async def save(self) -> str:
        """The state, to store where neither the model nor a client can write."""
        state: str = checked(await self._channel.ask_async({"op": "save"})).state
        return state

    async def subagent(self, fork: EffectFork | None = None) -> Self:
        """The session of a subagent, which may carry out a `fork` effect. It has the same options."""
        answer = checked(
            await self._channel.ask_async({"op": "subagent", "name": "subagent", "fork": fork})
        )
        return type(self)(self._channel.opener.open(answer.state))
