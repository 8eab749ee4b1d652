"""Builds a session's parts on its engine's models, which load here if they have not yet."""

from collections.abc import Collection, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING

from voiced.audio.base import AudioInput, AudioOutput
from voiced.config import Settings
from voiced.config.grants import Grant
from voiced.engine import Engine
from voiced.events import Bus
from voiced.request import Request
from voiced.responses.simple import Dictate
from voiced.session.agent_turn.last_reply import LastReply
from voiced.session.agent_turn.scheduler import TurnScheduler
from voiced.session.agent_turn.speech_output import SpeechOutput
from voiced.session.handle import TurnFeed
from voiced.session.inbox import Inbox
from voiced.session.listener import Listener
from voiced.session.microphone import MicrophoneControl
from voiced.session.priority import LowPrioritySTT, Priority
from voiced.session.state_machine import StateMachine
from voiced.session.user_turn.judge import TurnTaking
from voiced.session.user_turn.monitor import InputMonitor
from voiced.skills.alerts.store import Alerts
from voiced.skills.dispatcher import Dispatcher
from voiced.tools.tool import Tool
from voiced.tools.toolbox import Toolbox
from voiced.turn_detection.patience import LearntPatience

if TYPE_CHECKING:
    from voiced.responses.router import Router
    from voiced.session.steering.steering import Steering
    from voiced.skills.desktop.interface import Desktop
    from voiced.skills.voice import VoiceControls


@dataclass(frozen=True)
class Answering:
    """What the router of a session that answers is made from."""

    tools: Sequence[Tool]
    grants: Collection[Grant]
    persistent: bool
    first_profile: str | None
    dictate: Dictate | None
    desktop: Desktop | None
    relayed: bool
    steering: Steering | None


class Assembly:
    """Holds the parts that exist before a session starts, and builds the others."""

    def __init__(
        self,
        engine: Engine,
        settings: Settings,
        bus: Bus,
        microphone: MicrophoneControl,
        priority: Priority | None,
        *,
        persistent: bool,
    ) -> None:
        self.inbox = Inbox()
        self.feed = TurnFeed()
        self.alerts = Alerts(stored=persistent)
        self.patience = LearntPatience(stored=persistent)
        self._last_reply = LastReply(settings.llm.forget_after_minutes)
        self._engine = engine
        self._settings = settings
        self._bus = bus
        self._microphone = microphone
        self._priority = priority

    def monitor(self, audio_in: AudioInput | None) -> InputMonitor | None:
        if not audio_in:
            return None
        engine = self._engine
        wake_word = engine.new_wake_word(self._settings.listen)
        return InputMonitor(engine.new_vad(), wake_word, self._bus)

    async def router(
        self, stack: AsyncExitStack, session: VoiceControls, answering: Answering
    ) -> Router:
        from voiced.responses.reply_cache import ReplyCache
        from voiced.responses.router import Router
        from voiced.responses.skill_tools import skill_tools

        engine = self._engine
        settings = self._settings
        skills = await self._skills(stack, session, answering)
        shares_tools = {"commands", "servers"} & {*answering.grants}
        shared = await engine.toolbox() if shares_tools else Toolbox(settings.tools)
        toolbox = shared.for_session(
            settings.tools, [*answering.tools, *skill_tools(skills.skills, settings)]
        )
        opening = (await engine.llm()).chat(
            settings=settings.llm,
            profiles=settings.profiles,
            schemas=toolbox.schemas,
            max_rounds=settings.tools.max_rounds,
            persistent=answering.persistent,
            first=answering.first_profile,
            give_way=self._priority.wait if self._priority else None,
        )
        cache = ReplyCache(round(settings.reply_cache.max_mb * 1e6))
        stack.callback(cache.close)
        chat = await stack.enter_async_context(opening)
        last_reply = self._last_reply
        kind = answering.steering.new_router if answering.steering else Router
        return kind(
            settings, chat, toolbox, cache, skills, lambda: last_reply.previous, answering.dictate
        )

    async def machine(
        self,
        monitor: InputMonitor | None,
        router: Router | None,
        audio_out: AudioOutput | None,
        steering: Steering | None,
    ) -> StateMachine:
        engine = self._engine
        settings = self._settings
        last_reply = self._last_reply
        voices = await engine.tts(profiles=bool(router and settings.profiles)) if audio_out else {}
        speech = SpeechOutput(settings.speak, voices, audio_out)
        turns = TurnScheduler(
            router, speech, last_reply, settings.tools.confirm_s, self.feed, self._bus, self.inbox
        )
        listener = None
        if monitor and router:
            if voices:
                voices[None].prepare_openings()  # while the STT loads
            stt = await engine.stt()
            stt = LowPrioritySTT(stt, self._priority) if self._priority else stt
            turn_taking = TurnTaking(
                await engine.turn_detector(),
                self.patience,
                lambda: last_reply.text,
                lambda text: router.is_complete_command(Request("speech", text)),
            )
            kind = steering.new_listener if steering else Listener
            listener = kind(
                settings,
                monitor,
                self._microphone,
                stt,
                turn_taking,
                router,
                turns,
                inbox=self.inbox,
            )
        if router:
            last_reply.restore(*router.stored_reply)
        return StateMachine(
            self.inbox,
            self._bus,
            self._microphone,
            listener,
            turns,
            router,
            speech,
            last_reply,
            self.alerts,
        )

    async def _skills(
        self, stack: AsyncExitStack, session: VoiceControls, answering: Answering
    ) -> Dispatcher:
        settings = self._settings
        if not (settings.tools.builtin and self._engine.intents):
            return Dispatcher([], None)
        from voiced.skills.assembly import built_in_skills
        from voiced.skills.help import HelpSkill
        from voiced.skills.lists.withheld import WithheldListSkill

        skills = built_in_skills(
            settings, session, self.alerts, answering.desktop, relayed=answering.relayed
        )
        for skill in skills:
            stack.push_async_callback(skill.aclose)
        if "lists" not in answering.grants:
            skills = [WithheldListSkill() if each.name == "lists" else each for each in skills]
        skills.append(HelpSkill(list(skills), settings.tools))
        return Dispatcher(skills, await self._engine.classifier())
