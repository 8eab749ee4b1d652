"""The sessions of remote clients: how many there may be, and what they get of the user's."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from typing import Any

from voiced.audio.base import AudioInput, AudioOutput
from voiced.config.sections.llm import SYSTEM_PROMPT
from voiced.engine import Engine
from voiced.server.limits import BusyError, ConcurrencyLimit
from voiced.session.priority import LowPrioritySTT, Priority
from voiced.session.session import Session
from voiced.stt.base import STT

__all__ = ["BusyError", "RemoteSessions"]


class RemoteSessions:
    """Every protocol opens its sessions here, so that they share one limit and one set of grants.

    Derive a session's own settings from `settings`, not from the engine's.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.priority = Priority()
        self.used = asyncio.Event()  # set when a client's work ends, which leaves garbage
        server = engine.settings.server
        self._ungranted = engine.settings.changed(llm={"system_prompt": SYSTEM_PROMPT})
        self.settings = engine.settings if "system_prompt" in server.grants else self._ungranted
        self._grants = [grant for grant in server.grants if grant != "system_prompt"]
        self._limit = ConcurrencyLimit(
            server.max_sessions,
            f"All {server.max_sessions} sessions are in use; "
            "try again later, or raise server.max_sessions.",
        )

    @property
    def count(self) -> int:
        return self._limit.count

    @property
    def withheld_from_prompt(self) -> list[str]:
        """The keys that the user has set, and that a remote session's model will not see."""
        llm = self.engine.settings.llm
        is_set = {
            "system_prompt": llm.system_prompt != SYSTEM_PROMPT,
            "context_files": llm.context_files,
        }
        grants = self.settings.server.grants
        return [f"llm.{key}" for key in is_set if is_set[key] and key not in grants]

    async def load_models(self) -> None:
        """Load all that a spoken conversation needs, and prefill its prompt."""
        await self.engine.stt()
        await self.engine.turn_detector()
        await self.engine.tts(profiles="profiles" in self._grants)
        async with Session(
            self.engine, settings=self.settings, grants=self._grants, audio_in=None, audio_out=None
        ):
            pass

    @asynccontextmanager
    async def open(
        self,
        *,
        audio_in: AudioInput | None,
        audio_out: AudioOutput | None,
        granted: bool = True,
        **arguments: Any,
    ) -> AsyncIterator[Session]:
        """An entered session; `arguments` go to `Session`. Raises `BusyError` past the limit.

        `granted` is False for a client that has shown no token.
        """
        arguments.setdefault("settings", self.settings if granted else self._ungranted)
        with self._limit.held(), ExitStack() as stack:
            stack.callback(self.used.set)
            async with Session(
                self.engine,
                audio_in=audio_in,
                audio_out=audio_out,
                grants=self._grants if granted else (),
                gives_way_to=self.priority,
                **arguments,
            ) as session:
                yield session

    async def wait_until_closed(self) -> None:
        """A session may still be closing when its connection has gone."""
        while self.count:
            self.used.clear()
            await self.used.wait()

    async def stt(self) -> STT:
        """The engine's STT for work outside a session. It gives way to the desktop too."""
        return LowPrioritySTT(await self.engine.stt(), self.priority)
