"""The input audio buffer: the user's speech as events, and then as an item."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from voiced import words
from voiced.request import Request
from voiced.server.realtime.conversation import Conversation, Question
from voiced.server.realtime.items import Entry, Item, new_item
from voiced.server.realtime.microphone import SocketInput
from voiced.server.realtime.wire import EventError, Send, new_id
from voiced.session.handle import TurnHandle
from voiced.session.steering.listener import Heard
from voiced.session.steering.steering import Steering

_LEAD_IN_MS = 300  # as OpenAI's prefix_padding_ms
_MOST_PARTS = 100
_DELTA = "conversation.item.input_audio_transcription.delta"


class InputBuffer:
    """A `SpeechObserver`. `on_answer` is given each turn that starts without being asked for."""

    _began_s: float
    _interim: str

    def __init__(
        self,
        send: Send,
        microphone: SocketInput,
        steering: Steering,
        conversation: Conversation,
        on_answer: Callable[[TurnHandle, Question], None],
        *,
        sends_interims: bool,
    ) -> None:
        self.detects_turns = True
        self._send = send
        self._microphone = microphone
        self._steering = steering
        self._conversation = conversation
        self._on_answer = on_answer
        self._sends_interims = sends_interims
        self._last_entry = Entry()
        self._committed: Item | None = None  # by the client, and still without its transcript
        self._failure: str | None = None
        self._begin()

    async def commit(self) -> None:
        """Returns once the words are known, so that `response.create` finds them."""
        if self._microphone.position_s == self._began_s:
            message = "The input audio buffer is empty; append audio first."
            raise EventError(message, "input_audio_buffer_commit_empty")
        self._stop_speech(self._microphone.position_s * 1000)
        self._committed = item = self._add_item()
        try:
            await self._microphone.flush()
            await self._steering.end_audio()
        finally:
            self._committed = None
        self._conversation.ask(self._complete(item))

    async def clear(self) -> None:
        await self._steering.clear_audio()
        self._microphone.clear()
        self._begin()
        self._send("input_audio_buffer.cleared")

    def takes_failure(self, message: str) -> bool:
        """Whether it belongs to a commit that is being transcribed."""
        if self._committed:
            self._failure = message
        return bool(self._committed)

    def on_speech_started(self, at: float) -> None:
        if self.detects_turns and not self._committed:
            start_ms = self._microphone.position_ms(at) - _LEAD_IN_MS
            start_ms = max(start_ms, round(1000 * self._began_s))
            self._began_s = start_ms / 1000
            self._has_started = True
            self._send(
                "input_audio_buffer.speech_started", item_id=self._id, audio_start_ms=start_ms
            )

    def on_words(self, text: str) -> None:
        self._conversation.pass_over_question()
        text = words.joined(self._text, text)
        # A delta cannot be taken back, so it waits until two passes agree.
        if text.startswith(agreed := words.without_last_word(self._interim)):
            self._send_delta(agreed)
        self._interim = text
        if self._sends_interims:
            self._send("voiced.input_audio_transcription.interim", item_id=self._id, text=text)

    def on_speech_ended(self, heard: Heard) -> None:
        """Without turn detection, one buffer can hold several utterances."""
        if heard.text and len(self._parts) < _MOST_PARTS:
            self._parts.append(heard)
        if self._committed or not self.detects_turns:
            return
        self._stop_speech(self._microphone.position_ms(heard.ended_at))
        if not self._parts:
            self._begin()
            return
        question = self._complete(self._add_item())
        if heard.answer:
            self._conversation.pass_over_question()
            self._on_answer(heard.answer, question)
        elif question.request:
            self._conversation.ask(question)

    @property
    def _text(self) -> str:
        return reduce(words.joined, (part.text for part in self._parts), "")

    def _begin(self) -> None:
        self._id = new_id("item")
        self._began_s = self._microphone.position_s
        self._parts: list[Heard] = []
        self._has_started = False
        self._interim = ""
        self._sent = ""

    def _stop_speech(self, end_ms: float) -> None:
        if self._has_started:
            self._has_started = False
            end_ms = round(max(end_ms, 1000 * self._began_s))
            self._send("input_audio_buffer.speech_stopped", item_id=self._id, audio_end_ms=end_ms)

    def _add_item(self) -> Item:
        items = self._conversation.items
        content = [{"type": "input_audio", "transcript": None}]
        item = new_item(Entry(), "message", self._id, role="user", content=content)
        self._send("input_audio_buffer.committed", item_id=item.id, previous_item_id=items.last_id)
        items.add(item)
        return item

    def _complete(self, item: Item) -> Question:
        item.text = item.fields["content"][0]["transcript"] = self._text
        where = {"item_id": item.id, "content_index": 0}
        failure, self._failure = self._failure, None
        if failure and not item.text:
            error = {"type": "transcription_error", "message": failure}
            self._send("conversation.item.input_audio_transcription.failed", **where, error=error)
        else:
            self._send_delta(item.text)
            seconds = round(self._microphone.position_s - self._began_s, 2)
            self._send(
                "conversation.item.input_audio_transcription.completed",
                **where,
                transcript=item.text,
                usage={"type": "duration", "seconds": seconds},
            )
        self._conversation.items.finish(item)
        if self._parts and self._parts[0].continues:
            item.entry = self._last_entry
        self._last_entry = item.entry
        request = self._request()
        self._begin()
        return Question(item.entry, request)

    def _request(self) -> Request | None:
        requests = [part.request for part in self._parts if part.request]
        if not requests:
            return None
        return replace(requests[0], text=reduce(words.joined, (each.text for each in requests)))

    def _send_delta(self, text: str) -> None:
        if text.startswith(self._sent) and text != self._sent:
            self._send(_DELTA, item_id=self._id, content_index=0, delta=text[len(self._sent) :])
            self._sent = text
