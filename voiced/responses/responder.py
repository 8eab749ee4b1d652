"""Decides who answers a request: a built-in command, the reply cache or a language model."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial

from voiced.config import Settings
from voiced.config.sections.profiles import DEFAULT, Profile
from voiced.errors import UsageError
from voiced.llm.chat import Chat
from voiced.llm.completion import Completion
from voiced.request import Request
from voiced.responses.answer import Answer, Deed
from voiced.responses.cached import Cached
from voiced.responses.modelled import Modelled
from voiced.responses.reply_cache import ReplyCache, key_for
from voiced.text import after_phrase
from voiced.tools.toolbox import Toolbox

Matcher = Callable[[str], Callable[[], Awaitable[str]] | None]


class Responder:
    """Choosing an answer has no effect, so it can be done for a guess."""

    def __init__(
        self,
        settings: Settings,
        chat: Chat,
        toolbox: Toolbox,
        *,
        builtin: Matcher | None = None,
        dictate: Callable[[str], Awaitable[None]] | None = None,
        manner: Callable[[], object] = lambda: None,
    ) -> None:
        """`manner` is whatever else decides how a reply sounds, such as its present volume."""
        self.chat = chat
        self._settings, self._toolbox = settings, toolbox
        self._builtin, self._dictate, self._manner = builtin, dictate, manner
        self._profiles: Mapping[str, Profile] = settings.profiles
        self._cache = ReplyCache(round(settings.reply_cache.max_mb * 1e6))

    def check(self, request: Request) -> None:
        if request.profile and request.profile not in (*self._profiles, DEFAULT):
            known = ", ".join(self._profiles) or "none; add a [profiles.NAME] section"
            raise UsageError(f"There is no profile {request.profile!r}; there are: {known}.")

    def answer(self, request: Request) -> Answer:
        if request.dictate and self._dictate:
            return Deed(partial(self._dictate, request.text))
        request = self._routed(request)
        attached = bool(request.attachment or request.images)
        if self._builtin and not attached and (action := self._builtin(request.text)):
            return Deed(action)
        name = request.profile
        reply = self.chat.complete(_message(request), profile=name, images=request.images)
        cacheable = self._profile(request).cache and not (attached or request.no_cache)
        return self._from(reply, request, self.chat.fingerprint(name) if cacheable else None)

    def rehearsal(self, question: str, profile: str) -> Answer:
        """The answer at the start of a conversation, which stores itself in the reply cache."""
        start = self.chat.fingerprint(profile, standalone=True)
        return self._from(
            self.chat.complete(question, profile=profile, standalone=True),
            Request(question, profile=profile),
            start,
        )

    def is_metered(self, request: Request) -> bool:
        return self.chat.is_metered(self._routed(request).profile)

    def anticipate(self, request: Request) -> None:
        """`request` has the start of what is being said."""
        if not (request.dictate or request.images):
            request = self._routed(request)
            self.chat.prefill(_message(request), request.profile)

    def _from(self, reply: Completion, request: Request, fingerprint: str | None) -> Answer:
        profile = self._profile(request)
        prepare = partial(self._toolbox.prepare, names=profile.tools)
        language = request.language or self._settings.listen.languages[0]
        answer: Answer = (fresh := Modelled(reply, prepare, language))
        if fingerprint:
            sound = profile.voice, self._settings.speak, self._manner()
            key = key_for(request.text, fingerprint, sound)
            answer = Cached(fresh, self._cache, key, profile.cache_ttl_hours * 3600)
        answer.voice = profile.voice
        return answer

    def _profile(self, request: Request) -> Profile:
        return self._profiles.get(request.profile or DEFAULT) or Profile()

    def _routed(self, request: Request) -> Request:
        """A spoken prefix chooses the profile, unless a key or an option has."""
        if request.profile or not request.language:
            return request
        for name, profile in self._profiles.items():
            for prefix in profile.spoken_as(name):
                if rest := after_phrase(prefix, request.text):
                    return replace(request, text=rest, profile=name)
        return request


def _message(request: Request) -> str:
    return f"{request.attachment.strip()}\n\n{request.text}" if request.attachment else request.text
