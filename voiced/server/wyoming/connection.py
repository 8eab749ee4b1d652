"""One client's events, taken in order. A request is answered while its input still arrives."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from wyoming.ping import Pong
from wyoming.tts import SynthesizeStopped

from voiced.errors import VoicedError
from voiced.server.sessions import RemoteSessions
from voiced.server.wyoming import messages
from voiced.server.wyoming.catalogue import Catalogue
from voiced.server.wyoming.channel import Channel
from voiced.server.wyoming.conversations import Conversations
from voiced.server.wyoming.messages import RefusalError
from voiced.server.wyoming.recognition import Recognition, RecognitionModels
from voiced.server.wyoming.speech import Speech

LONGEST_REQUEST_S = 1800


@dataclass(frozen=True)
class Services:
    """What all connections share."""

    sessions: RemoteSessions
    catalogue: Catalogue
    recognition: RecognitionModels
    conversations: Conversations


class Connection:
    def __init__(self, channel: Channel, services: Services) -> None:
        self.waiting_since: float | None = None  # for the client; None while it waits for voiced
        self._channel = channel
        self._services = services
        self._conversation_id = uuid.uuid4().hex  # for questions that name none
        self._transcribe = messages.Transcribe()
        self._input: Recognition | Speech | None = None  # the request that is still arriving
        self._answer: asyncio.Task[None] | None = None
        self._is_answering = False
        self._silence = asyncio.timeout(None)
        self._tasks = asyncio.TaskGroup()

    async def run(self) -> None:
        """Ends by raising: `ConnectionError` if the client left, or else what it must be told."""
        try:
            async with self._silence, self._tasks:
                while True:
                    self._restart_silence()
                    event = await self._channel.read()
                    await self._handle(messages.parse(event), event.payload or b"")
                    await asyncio.sleep(0)  # reading what is buffered lets nobody else run
        except TimeoutError:
            raise RefusalError(
                "timeout", f"Nothing came for {self._allowed_silence_s:g} seconds; connect again."
            ) from None
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _handle(self, message: messages.Message | None, payload: bytes) -> None:
        match message:
            case messages.Describe():
                await self._channel.send(self._services.catalogue.info)
            case messages.Ping():
                await self._channel.send(Pong(message.text))
            case messages.Transcribe() | messages.AudioFormat() | messages.AudioStop():
                await self._on_audio(message, payload)
            case messages.Transcript():
                await self._on_question(message)
            case messages.Message():
                await self._on_text_to_speak(message)

    async def _on_audio(self, message: messages.Message, payload: bytes) -> None:
        services = self._services
        if isinstance(message, messages.Transcribe):
            services.catalogue.check(message)
            await self._finish_request()
            self._transcribe = message
            return
        # Some clients send no audio-start, since each chunk states its format.
        is_start = isinstance(message, messages.AudioStart) or not self._input
        if is_start and isinstance(message, messages.AudioFormat):
            await self._finish_request()
            sensitivity = self._transcribe.vad_sensitivity
            self._input = Recognition(
                services.recognition, services.sessions.settings, message, sensitivity
            )
            self._transcribe = messages.Transcribe()
            self._start(partial(self._recognise, self._input))
        if not isinstance(recognition := self._input, Recognition):
            raise _out_of_order("No audio was started; send audio-start first.")
        if isinstance(message, messages.AudioChunk):
            await recognition.add(message, payload)
        elif isinstance(message, messages.AudioStop):
            recognition.stop()
            self._input = None

    async def _on_text_to_speak(self, message: messages.Message) -> None:
        speech = self._input if isinstance(self._input, Speech) else None
        if isinstance(message, messages.Synthesize) and speech:
            return  # a stream's whole text, repeated for servers that cannot stream
        if isinstance(message, messages.SynthesizeStart):
            services = self._services
            language = services.catalogue.language_of(message.voice)
            await self._finish_request()
            speech = Speech(services.sessions, language)
            if isinstance(message, messages.Synthesize):
                speech.add(message.text)
                speech.stop()
                self._start(partial(speech.send, self._channel))
            else:
                self._input = speech
                self._start(partial(self._speak_stream, speech))
        elif not speech:
            raise _out_of_order("No text was started; send synthesize-start first.")
        elif isinstance(message, messages.SynthesizeChunk):
            speech.add(message.text)
        else:
            speech.stop()
            self._input = None

    async def _on_question(self, question: messages.Transcript) -> None:
        messages.check_length(len(question.text))
        await self._finish_request()
        named = question.context.conversation_id if question.context else None
        answer = self._services.conversations.answer
        self._start(partial(answer, named or self._conversation_id, question.text, self._channel))

    async def _recognise(self, recognition: Recognition) -> None:
        await self._channel.send(await recognition.transcript())

    async def _speak_stream(self, speech: Speech) -> None:
        await speech.send(self._channel)
        await self._channel.send(SynthesizeStopped())

    async def _finish_request(self) -> None:
        """A client that has its transcript need not send audio-stop."""
        if self._input and self._is_answering:
            raise _out_of_order("A request is still open; send its stop event first.")
        self._input = None
        if self._answer:
            await asyncio.wait([self._answer])

    def _start(self, answer: Callable[[], Awaitable[None]]) -> None:
        self._is_answering = True
        self._answer = self._tasks.create_task(self._run_answer(answer))
        self._restart_silence()

    async def _run_answer(self, answer: Callable[[], Awaitable[None]]) -> None:
        try:
            async with asyncio.timeout(LONGEST_REQUEST_S):
                await answer()
        except TimeoutError:
            raise VoicedError(
                f"The request took over {LONGEST_REQUEST_S // 60} minutes; send less at a time."
            ) from None
        finally:
            self._services.sessions.used.set()
        self._is_answering = False
        self._restart_silence()

    @property
    def _allowed_silence_s(self) -> float:
        """Text comes from a language model, which may stop for a tool call."""
        server = self._services.sessions.settings.server
        return server.idle_timeout_s if isinstance(self._input, Speech) else server.stall_timeout_s

    def _restart_silence(self) -> None:
        now = asyncio.get_running_loop().time()
        awaits_client = bool(self._input) or not self._is_answering
        self.waiting_since = now if awaits_client else None
        if not self._silence.expired():
            self._silence.reschedule(now + self._allowed_silence_s if awaits_client else None)


def _out_of_order(text: str) -> RefusalError:
    return RefusalError("out-of-order", text)
