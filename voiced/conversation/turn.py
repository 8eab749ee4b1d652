"""One answer, from the user's words to the last sound, as one cancellable task."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

from voiced.conversation.gate import Gate
from voiced.errors import VoicedError, explained
from voiced.events import Bus, Token, Transcript, TurnEnded
from voiced.llm.chat import Chat
from voiced.timing import stages

if TYPE_CHECKING:  # a silent turn is spared the time that voices take to import
    from voiced.conversation.mouth import Mouth
    from voiced.speak.narrator import Narrator

STALL_S = 300  # a last resort: a cold model may take minutes, and its client has its own limits


class Turn:
    """Starts at once, behind its gate. Until `commit`, it is a guess and leaves no trace."""

    def __init__(
        self,
        text: str,
        chat: Chat,
        mouth: "Mouth | None",
        bus: Bus,
        *,
        language: str | None = None,
        on_sound: Callable[[], None] = lambda: None,
    ) -> None:
        self.text = text
        self.gate = Gate(bus, mouth.sink if mouth else None)
        self._chat, self._mouth, self._bus = chat, mouth, bus
        self.language, self._on_sound = language, on_sound
        self._reply = chat.reply(text)
        self._tokens: list[str] = []
        self._origin = 0.0
        self._marks: dict[str, float] = {}
        self._report: TurnEnded | None = None
        self.task = asyncio.create_task(self._run())

    def commit(self, origin: float, **marks: float) -> None:
        """Open the gate. Latency counts from `origin`; `marks` are the stages before the turn."""
        self._origin = origin
        self._marks |= marks
        self._mark("end_of_turn")
        self.gate.open()

    @property
    def has_sounded(self) -> bool:
        return "output" in self._marks

    def discard(self) -> None:
        self.gate.close()
        self.task.cancel()

    def interrupt(self) -> TurnEnded:
        """Stop, and keep what was heard."""
        self.discard()
        return self._end(interrupted=True)

    async def _run(self) -> TurnEnded:
        self.gate.send(Transcript(self.text))
        try:
            async with asyncio.timeout(STALL_S) as stall:
                await self._answer(stall)
            return self._end(interrupted=False)
        except Exception as error:
            await self.gate.opened()  # a guess fails in private
            if self.has_sounded:
                self._end(interrupted=True)
            raise _explained(error) from error
        finally:
            self.gate.close()

    async def _answer(self, stall: asyncio.Timeout) -> None:
        async with aclosing(self._written(stall)) as tokens:
            if self._mouth:
                await self._speak(tokens, self._mouth.narrator, stall)
            else:
                async for _ in tokens:
                    pass
        await self.gate.drained()

    async def _written(self, stall: asyncio.Timeout) -> AsyncGenerator[str, None]:
        async with aclosing(aiter(self._reply)) as tokens:
            async for token in tokens:
                self._mark("first_token")
                self._tokens.append(token)
                self.gate.send(Token(token))
                _postpone(stall)
                yield token

    async def _speak(
        self, tokens: AsyncGenerator[str, None], narrator: "Narrator", stall: asyncio.Timeout
    ) -> None:
        async def time_first_sound() -> None:
            with suppress(VoicedError):  # draining reports it
                self._marks["output"] = await self.gate.first_sound()
                self._on_sound()

        timer = asyncio.create_task(time_first_sound())
        self.task.add_done_callback(lambda _: timer.cancel())
        try:
            async with aclosing(
                narrator.speak(tokens, self.gate.played_s, self.language)
            ) as sounds:
                async for sound in sounds:
                    self._mark("first_words")
                    self.gate.send(sound)
                    _postpone(stall)
        except VoicedError:
            await self.gate.drained()  # what was written before the fault is still said
            raise

    def _mark(self, stage: str) -> None:
        self._marks.setdefault(stage, asyncio.get_running_loop().time())

    def _end(self, *, interrupted: bool) -> TurnEnded:
        if self._report:
            return self._report
        reply, text = self._reply, "".join(self._tokens)
        heard = text[: self.gate.characters_heard()] if interrupted and self._mouth else text
        self._chat.record(self.text, heard, interrupted=interrupted)
        split = stages.split(self._origin, self._marks)
        first_token_ms = None
        if reply.sent_at is not None and reply.first_token_at is not None:
            first_token_ms = stages.milliseconds(reply.first_token_at - reply.sent_at)
        self._report = TurnEnded(
            transcript=self.text,
            reply=text.strip(),
            latency_ms=round(sum(split.values()), 1) if self.has_sounded else None,
            first_token_ms=first_token_ms,
            stages=split,
            interrupted=interrupted,
            model=reply.model,
            cache=reply.cache,
            cache_cause=reply.cache_cause,
        )
        self._bus.publish(self._report)
        return self._report


def _postpone(stall: asyncio.Timeout) -> None:
    stall.reschedule(asyncio.get_running_loop().time() + STALL_S)


def _explained(error: Exception) -> VoicedError:
    if isinstance(error, TimeoutError):
        return VoicedError("The reply stalled; run `voiced doctor`.")
    return explained(error)
