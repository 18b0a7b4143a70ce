"""The skills that all conversations share."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from typing import Self, Unpack

from . import _native
from ._async_session import AsyncSession
from ._channel import Approver, Opener, Runner
from ._record import decode, encode
from ._replies import checked, listed
from ._session import Session
from .types import Diagnostic, LibraryOptions, Notice, SessionOptions, Skill


def _log(notice: Notice) -> None:
    logging.getLogger("skillgate").warning("skillgate: %s", notice.message)


class Library:
    """The skills of a project, of the user, and of any folders that you name.

    Open one for each process. It may be used from any thread.

    `on_notice` hears of what did not load, and of what an adapter cannot carry out. By default
    that goes to the logger `skillgate`, as a warning.
    """

    def __init__(
        self,
        *,
        on_notice: Callable[[Notice], object] = _log,
        **options: Unpack[LibraryOptions],
    ) -> None:
        if not callable(on_notice):
            raise TypeError("`on_notice` must be a callable")
        self.on_notice = on_notice
        self._native = _native.Library(encode(options))
        for notice in decode(self._native.notices):
            on_notice(notice)

    @classmethod
    async def open(
        cls,
        *,
        on_notice: Callable[[Notice], object] = _log,
        **options: Unpack[LibraryOptions],
    ) -> Self:
        """Opens a library without holding up the event loop."""
        return await asyncio.to_thread(lambda: cls(on_notice=on_notice, **options))

    def session(
        self,
        *,
        state: str | None = None,
        approver: Approver | None = None,
        runner: Runner | None = None,
        **options: Unpack[SessionOptions],
    ) -> Session:
        """A blocking session for one conversation, which goes on from `state` if that is given."""
        return Session(Opener(self._native.session, options, approver, runner).open(state))

    def async_session(
        self,
        *,
        state: str | None = None,
        approver: Approver | None = None,
        runner: Runner | None = None,
        **options: Unpack[SessionOptions],
    ) -> AsyncSession:
        """The same for asyncio. Its approver and runner may be async."""
        return AsyncSession(Opener(self._native.session, options, approver, runner).open(state))

    def attach(self, label: str, skills: Iterable[Skill]) -> list[Diagnostic]:
        """Adds skills for all sessions, in place of any under this label. Returns what is wrong."""
        request = {"op": "attach", "label": label, "skills": listed("skills", skills)}
        channel = Opener(self._native.session, {}, None, None).open(None)
        problems: list[Diagnostic] = checked(channel.ask(request)).diagnostics
        return problems
