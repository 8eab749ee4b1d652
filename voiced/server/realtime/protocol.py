"""Joins a connection's parts to its session, and gives each client event to the right one."""

import asyncio
import base64

from voiced.config import Settings
from voiced.errors import VoicedError
from voiced.events import Event, Failure, TurnEnded
from voiced.server.realtime import client_events as events
from voiced.server.realtime.config import ResponseConfig, SessionConfig
from voiced.server.realtime.conversation import Conversation, Question
from voiced.server.realtime.input_buffer import InputBuffer
from voiced.server.realtime.items import Entry
from voiced.server.realtime.microphone import SocketInput
from voiced.server.realtime.response import Shape
from voiced.server.realtime.responses import Responses
from voiced.server.realtime.speaker import SocketOutput
from voiced.server.realtime.wire import EventError, Json, Send, error_fields, new_id
from voiced.session.handle import TurnHandle
from voiced.session.session import Session
from voiced.session.steering.steering import Steering


class RealtimeProtocol:
    """`session` has been entered with `microphone`, `speaker` and `steering`."""

    def __init__(
        self,
        send: Send,
        session: Session,
        microphone: SocketInput,
        speaker: SocketOutput,
        steering: Steering,
        tasks: asyncio.TaskGroup,
        *,
        has_extensions: bool,
    ) -> None:
        self._id = new_id("sess")
        self._send = send
        self._session = session
        self._microphone = microphone
        self._speaker = speaker
        self._steering = steering
        self._config = SessionConfig()
        self._usual_rate = session.prosody.rate
        self._conversation = conversation = Conversation(send, steering)
        self._responses = Responses(send, steering, conversation, speaker, tasks)
        self._buffer = InputBuffer(
            send, microphone, steering, conversation, self._on_answer, sends_interims=has_extensions
        )
        steering.observe(self._buffer)
        send("session.created", session=self._session_object())

    async def follow_rings(self) -> None:
        """A timer's ring is a response that nobody asked for."""
        async for turn in self._session.turns():
            if turn.source == "timer":
                self._responses.follow(turn, Entry(), Shape(self._config.is_silent, "inf"))

    def on_session_event(self, event: Event) -> None:
        if isinstance(event, TurnEnded):
            self._responses.on_turn_ended(event)
        elif isinstance(event, Failure) and not (
            self._responses.has_failed_with(event.message)
            or self._buffer.takes_failure(event.message)
        ):
            self._send("error", error=error_fields(VoicedError(event.message)))

    async def handle(self, event: events.ClientEvent) -> None:
        match event:
            case events.AppendAudio():
                await self._microphone.append(_decoded(event.audio))
            case events.CommitAudio():
                await self._buffer.commit()
            case events.ClearAudio():
                await self._buffer.clear()
            case events.UpdateSession():
                await self._update(self._config.updated(event.session))
            case events.CreateResponse():
                await self._responses.create(event.response or ResponseConfig(), self._config)
            case events.CancelResponse():
                if await self._responses.cancel(event.response_id):
                    await self._session.stop_ringing()
            case _:
                await self._handle_item(event)

    async def _handle_item(self, event: events.ClientEvent) -> None:
        conversation = self._conversation
        match event:
            case events.CreateItem():
                await conversation.create(event)
            case events.RetrieveItem():
                item = conversation.items.get(event.item_id, "retrieve")
                self._send("conversation.item.retrieved", item=item.fields)
            case events.TruncateItem():
                item = conversation.items.get(event.item_id, "truncate")
                if not item.has_audio:
                    message = "Only an assistant's audio can be truncated."
                    raise EventError(message, "unsupported_content_type", "item_id")
                await self._responses.end_message(item)
                await conversation.truncate(item, event.audio_end_ms)
            case events.DeleteItem():
                item = conversation.items.get(event.item_id, "delete")
                if self._responses.is_working_on(item):
                    message = "The item belongs to a response in progress; cancel that first."
                    raise EventError(message, "conversation_already_has_active_response", "item_id")
                await conversation.delete(item)

    async def _update(self, config: SessionConfig) -> None:
        """Only the first step can be refused, so an update is taken whole or not at all."""
        before = self._config
        if config.agent != before.agent:
            await self._steering.set_agent(config.agent)
        if config.audio.output.speed != before.audio.output.speed:
            rate = self._usual_rate * config.audio.output.speed
            await self._session.adjust_voice(rate=rate / self._session.prosody.rate)
        self._config = config
        rules = config.rules
        self._speaker.format = config.audio.output.format
        self._microphone.configure(config.audio.input.format, fills_gaps=rules.detects_end)
        self._buffer.detects_turns = rules.detects_end
        if rules != before.rules:
            await self._steering.set_rules(rules)
        self._send("session.updated", session=self._session_object())

    def _on_answer(self, turn: TurnHandle, question: Question) -> None:
        is_silent = bool(question.request and question.request.options.silent)
        shape = Shape(is_silent, self._config.max_output_tokens)
        self._responses.follow(turn, question.entry, shape, question)

    def _session_object(self) -> Json:
        named = {"id": self._id, "object": "realtime.session", "model": "voiced"}
        return named | self._config.as_json()


def session_settings(settings: Settings) -> Settings:
    """Manual commits are steered too, and a cue would be audio outside any response."""
    return settings.changed(listen={"mode": "open"}, speak={"cues": False})


def _decoded(audio: str) -> bytes:
    try:
        return base64.b64decode(audio, validate=True)
    except ValueError:
        raise EventError("The audio is not base64.", "invalid_value", "audio") from None
