"""What a client can do to a session beyond its own methods."""

from collections.abc import Awaitable, Callable
from typing import Any

from voiced.llm.context.history import Exchange
from voiced.request import Request
from voiced.session.handle import TurnHandle
from voiced.session.inbox import Inbox, Steer
from voiced.session.steering.listener import SpeechObserver, SteeredListener, TurnRules
from voiced.session.steering.router import Agent, SteeredRouter


class Steering:
    """Pass it to a session that listens in open mode. It works once that has been entered.

    Like the session's, its methods take effect in the order of the calls. An exchange of the
    history is named by its `at`.
    """

    _inbox: Inbox
    _listener: SteeredListener
    _router: SteeredRouter

    def new_router(self, *parts: Any) -> SteeredRouter:
        self._router = SteeredRouter(*parts)
        return self._router

    def new_listener(self, *parts: Any, inbox: Inbox) -> SteeredListener:
        self._inbox = inbox
        self._listener = SteeredListener(*parts, inbox)
        return self._listener

    @property
    def last_exchange(self) -> Exchange | None:
        """When `TurnEnded` is published, that turn's, if it left one."""
        return self._router.chat.last_exchange

    def observe(self, observer: SpeechObserver) -> None:
        """Call this before any audio comes."""
        self._listener.observer = observer

    def set_rules(self, rules: TurnRules) -> Awaitable[None]:
        return self._call(lambda: self._listener.set_rules(rules))

    def set_agent(self, agent: Agent) -> Awaitable[None]:
        """Refused if its instructions and tools do not fit the model's context."""
        return self._change_prompt(lambda: self._router.set_agent(agent))

    def end_audio(self) -> Awaitable[None]:
        """End the utterance without answering it. Done once the observer has its words."""
        return self._call(self._listener.end_audio)

    def clear_audio(self) -> Awaitable[None]:
        return self._call(self._listener.clear_audio)

    def answer(self, request: Request) -> Awaitable[TurnHandle]:
        """If the request is that of the last utterance, its answer may be ready already."""
        return self._call(lambda: self._listener.answer(request, None))

    def ask_model(
        self,
        request: Request,
        *,
        instructions: str = "",
        max_tokens: int | None = None,
        resumes: Exchange | None = None,
    ) -> Awaitable[TurnHandle]:
        """As `answer`, with no skill. `resumes` is an exchange whose calls now have results."""

        def step() -> TurnHandle:
            response = self._router.to_model(request, instructions, max_tokens, resumes)
            return self._listener.answer(request, response)

        return self._call(step)

    def add(self, exchange: Exchange) -> Awaitable[float]:
        """Add to the history. Gives the exchange's `at`."""
        return self._change_prompt(lambda: self._router.chat.add(exchange))

    def revise(self, at: float, change: Callable[[Exchange], Exchange | None]) -> Awaitable[None]:
        """Change an exchange, or drop it with None. One that has been summarised stays."""
        return self._change_prompt(lambda: self._router.chat.revise(at, change))

    def _change_prompt(self, change: Callable[[], object]) -> Awaitable[Any]:
        def step() -> object:
            result = change()
            self._listener.drop_speculation()
            return result

        return self._call(step)

    def _call(self, step: Callable[[], object]) -> Awaitable[Any]:
        return self._inbox.call(Steer(step))
