"""Chooses what answers a question: dictation, a command, a skill, the reply cache or the LLM."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import lru_cache, partial
from typing import get_args

from voiced import words
from voiced.config import Settings
from voiced.config.sections.profiles import DEFAULT, Profile
from voiced.errors import UsageError, VoicedError
from voiced.llm.chat import Chat
from voiced.llm.completion import Completion
from voiced.pcm import Prosody
from voiced.request import Request, TurnOptions
from voiced.responses import claims
from voiced.responses.base import Previous, Response
from voiced.responses.cached import CachedResponse
from voiced.responses.declared import DeclaredResponse
from voiced.responses.llm import LLMResponse
from voiced.responses.phrases import phrases_in
from voiced.responses.reply_cache import ReplyCache, key_for
from voiced.responses.simple import Announcement, Dictate, DictationResponse, SkillResponse
from voiced.skills.base import Action
from voiced.skills.dispatcher import Dispatcher
from voiced.skills.numbers import with_digits
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Language
from voiced.text import after_phrase
from voiced.tools.spoken import SpokenCall, SpokenPhrases
from voiced.tools.toolbox import Toolbox

# To a bare "yes", the model would not know what was agreed to.
_GO_ON = {"en": "Go on from where you stopped.", "zh": "请从你停下的地方接着说。"}


class Router:
    """Routing has no side effects, so it is safe for a speculative turn."""

    def __init__(
        self,
        settings: Settings,
        chat: Chat,
        toolbox: Toolbox,
        cache: ReplyCache,
        skills: Dispatcher,
        previous: Callable[[], Previous],
        dictate: Dictate | None,
    ) -> None:
        self._settings = settings
        self._chat = chat
        self._toolbox = toolbox
        self._cache = cache
        self._skills = skills
        self._previous = previous
        self._phrases = SpokenPhrases(settings.tools.commands)
        self._dictate = dictate
        self._new_llm_response: Callable[..., LLMResponse] = LLMResponse
        self._is_command = lru_cache(16)(self._would_act)
        if skills.skills:
            claims.precompile()

    @property
    def llm_description(self) -> str:
        return self._chat.description

    @property
    def stored_reply(self) -> tuple[str, float]:
        """The history's last reply, and its time on the wall clock."""
        return self._chat.last_reply, self._chat.last_active

    def validate(self, options: TurnOptions) -> None:
        profiles = self._settings.profiles
        if options.profile and options.profile not in (*profiles, DEFAULT):
            known = ", ".join(profiles) or "none; add a [profiles.NAME] section"
            raise UsageError(f"There is no profile {options.profile!r}; there are: {known}.")
        if options.dictate and not self._dictate:
            raise VoicedError("This session cannot type; dictate through the daemon.")

    def route(self, request: Request, prosody: Prosody, truncated: Request | None) -> Response:
        """`truncated` is the previous question, if its reply ended with an offer to go on."""
        if request.options.dictate and self._dictate:
            return DictationResponse(self._dictate, request.text, request.language)
        if request.is_foreign:
            listed = self._settings.listen.languages  # the voice must be one for the notice
            language = next((code for code in listed if code in get_args(Language)), listed[0])
            notice = phrases_in(language)["foreign"]
            return Announcement(replace(request, text=notice, language=language))
        request = self._with_spoken_profile(request)
        record = partial(self._chat.record, request.text, profile=request.options.profile)
        action = None
        if truncated and words.is_go_on(request.text):
            request = self._continuation(request, truncated)
        elif call := self._spoken_call(request):
            prepare = partial(self._toolbox.prepare, *call)
            return DeclaredResponse(prepare, phrases_in(self._language(request)), record)
        elif (action := self._action(request)) and not self._leaves_to_tools(action, request):
            return SkillResponse(action, record, self._previous())
        options = request.options
        completion = self._chat.complete(
            _message(request), profile=options.profile, images=options.images
        )
        response = self._llm_response(completion, request, needs_tool=bool(action))
        if not self._profile(request).cache or request.has_attachment or options.no_cache:
            return response
        return self._cached(response, request, self._chat.fingerprint(options.profile), prosody)

    def route_standalone(self, request: Request, prosody: Prosody) -> Response:
        """The response as at the start of a conversation. Only the reply cache keeps it."""
        profile = request.options.profile
        completion = self._chat.complete(request.text, profile=profile, standalone=True)
        fingerprint = self._chat.fingerprint(profile, standalone=True)
        return self._cached(self._llm_response(completion, request), request, fingerprint, prosody)

    def is_command(self, request: Request) -> bool:
        """Whether a skill or a declared command would act on it."""
        # Barge-in asks at every frame. The answer holds for a moment: a timer may start to ring.
        return self._is_command(request, self._previous(), asyncio.get_running_loop().time() // 0.5)

    def is_complete_command(self, request: Request) -> bool:
        action = self._match(self._with_spoken_profile(request))
        return bool(action and action.is_complete)

    def is_metered(self, request: Request) -> bool:
        return self._chat.is_metered(self._with_spoken_profile(request).options.profile)

    def prefills_by_word(self, options: TurnOptions) -> bool:
        return self._chat.prefills_by_word(options.profile)

    def prefill(self, partial_request: Request) -> None:
        """Have the LLM prefill the start of a question that is still being spoken."""
        if not (partial_request.options.dictate or partial_request.options.images):
            request = self._with_spoken_profile(partial_request)
            self._chat.prefill(_message(request), request.options.profile)

    def in_turn(self, options: TurnOptions) -> AbstractContextManager[None]:
        """Hold this through a turn: a cold LLM loads, and its background work waits."""
        return self._chat.in_turn(options.profile)

    def clear_history(self) -> asyncio.Future[None] | None:
        """Gives the erasure of the stored history, if there is one."""
        return self._chat.reset()

    def _would_act(self, request: Request, *_cache_key: object) -> bool:
        request = self._with_spoken_profile(request)
        action = self._action(request)
        return bool(action and not action.is_refusal) or bool(self._spoken_call(request))

    def _spoken_call(self, request: Request) -> SpokenCall | None:
        if request.has_attachment:
            return None
        return self._phrases.match(request.text, _with_digits, self._profile(request).tools)

    def _leaves_to_tools(self, action: Action, request: Request) -> bool:
        return (
            action.is_refusal
            and self._toolbox.has_users_tools(self._profile(request).tools)
            and self._chat.can_call_tools(request.options.profile)
        )

    def _action(self, request: Request) -> Action | None:
        if action := self._match(request):
            return action
        if request.has_attachment or request.language not in (None, *get_args(Language)):
            return None
        previous = self._previous()
        action = self._skills.interpret(self._sentence(request), previous.follow_up)
        # Ordering from a pretended waiter is part of the game.
        if action and action.topic == "order" and claims.is_role_play(request.text, previous):
            return None
        return action

    def _match(self, request: Request) -> Action | None:
        if request.has_attachment:
            return None
        return self._skills.match(self._sentence(request), self._previous().follow_up)

    def _sentence(self, request: Request) -> Sentence:
        previous = self._previous()
        return Sentence(request.text, previous.was_chat, previous.topic)

    def _llm_response(
        self, completion: Completion, request: Request, *, needs_tool: bool = False
    ) -> LLMResponse:
        profile = self._profile(request)
        prepare_call = partial(self._toolbox.prepare, names=profile.tools)
        response = self._new_llm_response(
            completion,
            request,
            self._language(request),
            prepare_call,
            profile.voice,
            record=partial(self._chat.record, request.text, profile=request.options.profile),
            needs_tool=needs_tool,
            guard=self._guard(request),
        )
        response.is_role_play = claims.is_role_play(request.text, self._previous())
        return response

    def _guard(self, request: Request) -> claims.ClaimGuard | None:
        """An attachment or a profile's instructions can give the model any words to say."""
        profile, previous = self._profile(request), self._previous()
        if not self._skills.skills or request.has_attachment or profile.instructions:
            return None
        if previous.was_chat and self._toolbox.has_users_tools(profile.tools):
            return None  # it may be telling of its last turn's call
        in_doubt = self._skills.may_be_request(self._sentence(request))
        return claims.guard_for(request.text, previous, in_doubt=in_doubt)

    def _cached(
        self, response: LLMResponse, request: Request, fingerprint: str, prosody: Prosody
    ) -> Response:
        profile = self._profile(request)
        # The keys in replies.sqlite hold the volume and rate once for each configured voice.
        voices = {None, *(each.voice for each in self._settings.profiles.values())}
        prosodies = [(prosody.volume, prosody.rate)] * len(voices)
        key = key_for(request.text, fingerprint, (profile.voice, self._settings.speak, prosodies))
        return CachedResponse(response, self._cache, key, profile.cache_ttl_hours * 3600)

    def _continuation(self, request: Request, truncated: Request) -> Request:
        """In the language of the "yes", which a typed one shows only by its script."""
        text = _GO_ON["en" if request.text.isascii() else "zh"]
        profile = request.options.profile or self._with_spoken_profile(truncated).options.profile
        return replace(request, text=text, options=replace(request.options, profile=profile))

    def _with_spoken_profile(self, request: Request) -> Request:
        """A spoken prefix chooses the profile, unless a key or an option has.

        A name such as "work" begins ordinary sentences too, so it counts only before a comma.
        """
        if request.options.profile or request.source != "speech":
            return request
        for name, profile in self._settings.profiles.items():
            for prefix in profile.spoken_as(name):
                if rest := after_phrase(prefix, request.text, set_off=profile.prefixes is None):
                    options = replace(request.options, profile=name)
                    return replace(request, text=rest, options=options)
        return request

    def _profile(self, request: Request) -> Profile:
        return self._settings.profiles.get(request.options.profile or DEFAULT) or Profile()

    def _language(self, request: Request) -> str:
        return request.language or self._settings.listen.languages[0]


def _with_digits(text: str) -> str:
    return with_digits(text, Sentence(text).language)


def _message(request: Request) -> str:
    attachment = request.options.attachment
    return f"{attachment.strip()}\n\n{request.text}" if attachment else request.text
