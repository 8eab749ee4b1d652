"""One turn as the events of one response."""

import base64
from dataclasses import dataclass

from voiced.errors import VoicedError
from voiced.events import Token, TurnEnded
from voiced.llm.context.history import Exchange
from voiced.llm.providers.backend import RawToolCall
from voiced.server.realtime.items import Entry, Item, Items, new_item
from voiced.server.realtime.revisions import open_calls
from voiced.server.realtime.speaker import SocketOutput
from voiced.server.realtime.wire import Json, Send, error_fields, new_id
from voiced.session.handle import TurnHandle


@dataclass(frozen=True)
class Shape:
    """What a response was asked to be like."""

    is_silent: bool
    max_output_tokens: int | str
    metadata: dict[str, str] | None = None


class Response:
    def __init__(self, send: Send, items: Items, entry: Entry, shape: Shape) -> None:
        self.id = new_id("resp")
        self.entry = entry
        self.message: Item | None = None
        self.was_cancelled_by_client = False
        self._send = send
        self._items = items
        self._shape = shape
        self._output: list[Item] = []
        self._calls: list[RawToolCall] = []
        self._is_created = False

    def note_recorded(self, exchange: Exchange) -> None:
        """Its turn has left this in the history."""
        self.entry.at = exchange.at
        known = {item.model_call_id for item in self._items.of(self.entry)}
        self._calls = [call for call in open_calls(exchange) if call.id not in known]

    def end_empty(self) -> None:
        self._create()
        self._send("response.done", response=self._fields("completed"))

    async def follow(self, turn: TurnHandle, speaker: SocketOutput) -> TurnEnded | None:
        """Send the turn's events until it ends. None if it failed."""
        try:
            async for event in turn.events():
                if not self._is_created:  # a queued turn has no event until it starts
                    self._create()
                    if playback := speaker.take(turn.id):
                        playback.send_to(self._send_audio)
                if isinstance(event, Token) and self._shape.is_silent:
                    self._send_words(event.text)
            report = await turn
        except VoicedError as error:
            speaker.take(turn.id)
            self._create()
            details = {key: error_fields(error)[key] for key in ("type", "code", "message")}
            self._end("failed", {"error": details})
            return None
        self._end_with(report)
        return report

    def _create(self) -> None:
        if not self._is_created:
            self._is_created = True
            self._send("response.created", response=self._fields("in_progress"))

    def _end_with(self, report: TurnEnded) -> None:
        extra = {"voiced": {"latency_ms": report.latency_ms, "stages": report.stages}}
        is_cut_short = report.interrupted and not report.truncated
        if is_cut_short or (report.interrupted and self.was_cancelled_by_client):
            reason = "client_cancelled" if self.was_cancelled_by_client else "turn_detected"
            self._end("cancelled", {"reason": reason}, extra)
            return
        sent = self.message.text if self.message else ""
        if report.reply.startswith(sent):  # the last full stop has no sound of its own
            self._send_words(report.reply[len(sent) :])
        if report.truncated:
            self._end("incomplete", {"reason": "max_output_tokens"}, extra)
        else:
            self._end("completed", None, extra)

    def _end(self, status: str, details: Json | None, extra: Json | None = None) -> None:
        if self.message:
            self._end_message(self.message, "completed" if status == "completed" else "incomplete")
        for call in self._calls:
            self._send_call(call)
        fields = self._fields(status) | (extra or {})
        fields["status_details"] = details and {"type": status, **details}
        self._send("response.done", response=fields)

    def _send_audio(self, audio: bytes, words: str, end_s: float) -> None:
        if self._shape.is_silent:  # a ring has audio even so
            return
        message = self._begun_message()
        message.audio_s = end_s
        delta = base64.b64encode(audio).decode()
        self._send("response.output_audio.delta", **self._where(message), delta=delta)
        self._send_words(words)

    def _send_words(self, words: str) -> None:
        words = words if self.message and self.message.text else words.lstrip()
        if not words:
            return
        message = self._begun_message()
        message.text += words
        if self._shape.is_silent:
            self._send("response.output_text.delta", **self._where(message), delta=words)
        else:
            message.captions.append((message.audio_s, words))
            self._send(
                "response.output_audio_transcript.delta", **self._where(message), delta=words
            )

    def _begun_message(self) -> Item:
        if not self.message:
            self.message = item = new_item(
                self.entry, "message", role="assistant", status="in_progress", content=[]
            )
            self._begin_item(item)
            self._send("response.content_part.added", **self._where(item), part=self._part(""))
        return self.message

    def _end_message(self, message: Item, status: str) -> None:
        where = self._where(message)
        if self._shape.is_silent:
            self._send("response.output_text.done", **where, text=message.text)
        else:
            self._send("response.output_audio.done", **where)
            self._send("response.output_audio_transcript.done", **where, transcript=message.text)
        part = self._part(message.text)
        self._send("response.content_part.done", **where, part=part)
        message.text = message.text.strip()
        self._end_item(message, status=status, content=[part | {"type": f"output_{part['type']}"}])

    def _send_call(self, call: RawToolCall) -> None:
        call_id = new_id("call")
        item = new_item(
            self.entry,
            "function_call",
            status="in_progress",
            call_id=call_id,
            name=call.name,
            arguments="",
        )
        item.model_call_id = call.id
        self._begin_item(item)
        where = {**self._output_of(item), "item_id": item.id, "call_id": call_id}
        self._send("response.function_call_arguments.delta", **where, delta=call.arguments)
        self._send(
            "response.function_call_arguments.done",
            **where,
            name=call.name,
            arguments=call.arguments,
        )
        self._end_item(item, status="completed", arguments=call.arguments)

    def _begin_item(self, item: Item) -> None:
        self._output.append(item)
        self._send("response.output_item.added", **self._output_of(item), item=item.fields)
        self._items.add(item)

    def _end_item(self, item: Item, **fields: object) -> None:
        item.fields |= fields
        self._items.finish(item)
        self._send("response.output_item.done", **self._output_of(item), item=item.fields)

    def _output_of(self, item: Item) -> Json:
        return {"response_id": self.id, "output_index": self._output.index(item)}

    def _where(self, message: Item) -> Json:
        return {**self._output_of(message), "item_id": message.id, "content_index": 0}

    def _part(self, text: str) -> Json:
        if self._shape.is_silent:
            return {"type": "text", "text": text}
        return {"type": "audio", "transcript": text}

    def _fields(self, status: str) -> Json:
        return {
            "id": self.id,
            "object": "realtime.response",
            "status": status,
            "status_details": None,
            "output": [item.fields for item in self._output],
            "output_modalities": ["text" if self._shape.is_silent else "audio"],
            "max_output_tokens": self._shape.max_output_tokens,
            "metadata": self._shape.metadata,
            "usage": None,
        }
