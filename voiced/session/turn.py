"""One answer, from the user's words to the last sound, as one cancellable task."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace

from voiced.errors import VoicedError, explained
from voiced.events import Bus, Token, Transcript, TurnEnded
from voiced.metrics import stages
from voiced.pcm import Sound
from voiced.request import Request
from voiced.responses.answer import Answer, Aside, Item, Recording
from voiced.session.gate import Gate
from voiced.session.mouth import Mouth

STALL_S = 4000  # a last resort, longer than any time-out that a server or a tool may be given


@dataclass(frozen=True)
class Stage:
    """What all turns share. `changed` is called when one first sounds or waits for consent."""

    bus: Bus
    mouth: Mouth | None
    consent_s: float
    changed: Callable[[], None] = lambda: None


class Turn:
    """Starts at once, behind its gate. Until `commit`, it is a guess and leaves no trace."""

    def __init__(self, request: Request, answer: Answer, stage: Stage) -> None:
        mouth = None if request.silent else stage.mouth
        self.request, self.answer = request, answer
        self.gate = Gate(stage.bus, mouth.sink if mouth else None)
        self.consent: asyncio.Future[bool] | None = None  # while it is waited for
        self._stage = stage
        self._narrator = mouth.narrators[answer.voice] if mouth else None
        self._stall = asyncio.timeout(STALL_S)
        self._shown: list[str] = []
        self._written: list[str] = []  # the same without asides
        self._sounds: list[Sound] = []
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
        if self.request.text:
            self.gate.send(Transcript(self.request.text))
        timer = asyncio.create_task(self._time_first_sound())
        try:
            async with self._stall, aclosing(self.answer.items(self.gate.opened)) as items:
                await self._deliver(items)
                await self.gate.drained()
            return self._end(interrupted=False)
        except Exception as error:
            with suppress(VoicedError):  # what came before the fault is still said
                await self.gate.drained()  # and a guess fails in private
            if self.has_sounded or self.answer.has_acted:
                self._end(interrupted=True)
            if self._stall.expired():
                raise VoicedError("The reply stalled; run `voiced doctor`.") from error
            raise explained(error) from error
        finally:
            timer.cancel()
            self.gate.close()

    async def _deliver(self, items: AsyncIterator[Item]) -> None:
        """Each run of tokens is spoken as a whole, and so is each aside between two runs."""
        interlude: Aside | Recording | None = None

        async def tokens() -> AsyncGenerator[str, None]:
            nonlocal interlude
            async for item in items:
                if not isinstance(item, str):
                    interlude = item
                    return
                self._write(item)
                yield item

        while True:
            await self._speak(tokens(), is_aside=False)
            item, interlude = interlude, None
            if item is None:
                return
            await (self._say_aside(item) if isinstance(item, Aside) else self._replay(item))

    async def _say_aside(self, aside: Aside) -> None:
        async def tokens() -> AsyncGenerator[str, None]:
            self._show("\n" * bool(self._shown) + f"{aside.text}\n")
            yield aside.text

        await self._speak(tokens(), is_aside=True)
        if aside.needs_consent:
            await self.gate.caught_up()  # nobody can allow what they have not heard
            self.consent = asyncio.get_running_loop().create_future()
            self._stage.changed()
            await asyncio.wait([self.consent], timeout=self._stage.consent_s)
            aside.consented, self.consent = self.consent.done() and self.consent.result(), None
            self._stage.changed()

    async def _replay(self, recording: Recording) -> None:
        self._write(recording.text)
        for sound in recording.sounds:
            self._sound(sound)

    async def _speak(self, tokens: AsyncGenerator[str, None], *, is_aside: bool) -> None:
        async with aclosing(tokens):
            if not self._narrator:
                async for _ in tokens:
                    pass
                return
            before_s, before = self.gate.sent_s, sum(map(len, self._written))
            sounds = self._narrator.speak(
                tokens, lambda: self.gate.progress_s() - before_s, self.request.language
            )
            async with aclosing(sounds):
                async for sound in sounds:
                    self._sound(replace(sound, text_end=before + sound.text_end * (not is_aside)))

    def _write(self, token: str) -> None:
        self._mark("first_token")
        self._written.append(token)
        self._show(token)

    def _show(self, text: str) -> None:
        self._shown.append(text)
        self.gate.send(Token(text))

    def _sound(self, sound: Sound) -> None:
        self._mark("first_words")
        self._stall.reschedule(asyncio.get_running_loop().time() + STALL_S)
        self.gate.send(sound)
        if self.answer.keeps_sound:
            self._sounds.append(sound)

    async def _time_first_sound(self) -> None:
        with suppress(VoicedError):  # draining reports it
            self._marks["output"] = await self.gate.first_sound()
            self._stage.changed()

    def _mark(self, stage: str) -> None:
        self._marks.setdefault(stage, asyncio.get_running_loop().time())

    def _end(self, *, interrupted: bool) -> TurnEnded:
        if not self._report:
            heard = "".join(self._written)
            if interrupted and self._narrator:
                heard = heard[: self.gate.characters_heard()]
            self.answer.finish(heard, self._sounds, interrupted=interrupted)
            split = stages.split(self._origin, self._marks)
            self._report = TurnEnded(
                transcript=self.request.text,
                reply="".join(self._shown).strip(),
                latency_ms=round(sum(split.values()), 1) if self.has_sounded else None,
                stages=split,
                interrupted=interrupted,
                **self.answer.facts(),
            )
            if self.request.text:  # else nobody asked: a timer rang
                self._stage.bus.publish(self._report)
        return self._report
