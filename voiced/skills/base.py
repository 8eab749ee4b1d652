"""The interface of a skill: it turns a sentence into an action, which does nothing until run."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from voiced.skills.sentence import Sentence
from voiced.skills.topics import SkillTopic, Topic
from voiced.skills.wording import Language

# Reads the next sentence as an answer or a reference: "ten minutes", "cancel it", "and in Tokyo?"
FollowUp = Callable[[Sentence], "Action | None"]


@dataclass(frozen=True)
class Outcome:
    reply: str  # what was really done, or what is missing
    succeeded: bool = True  # False for a question back, too
    follow_up: FollowUp | None = None
    informs_model: bool = True  # False if a small model would only repeat it
    # A last step that would silence the reply, so it follows it. It gives words if it fails.
    after_reply: Callable[[], Awaitable[str]] | None = None


@dataclass(frozen=True)
class Action:
    """`run` is given a stack, onto which it puts the undoing of each change before making it.

    The stack is unwound if the sentence turns out to go on.
    """

    run: Callable[[ExitStack], Awaitable[Outcome]]
    is_reversible: bool = True  # if not, it waits until the sentence can no longer go on
    is_complete: bool = False  # people seldom add to these words, so the turn may end sooner
    is_repeatable: bool = True  # False if it is about the conversation itself, like "louder"
    is_refusal: bool = False  # it only says that voiced cannot, so the user's tools may try
    topic: Topic | None = None  # the dispatcher fills it in

    @classmethod
    def answering(cls, answer: Callable[[], Outcome], *, is_complete: bool = False) -> Self:
        """An action that changes nothing."""

        async def run(_: ExitStack) -> Outcome:
            return answer()

        return cls(run, is_complete=is_complete)

    @classmethod
    def refusing(cls, reply: str, topic: Topic | None = None) -> Action:
        action = cls.answering(lambda: Outcome(reply, succeeded=False))
        return replace(action, is_refusal=True, topic=topic)


class Skill(ABC):
    """Reading a sentence is quick and has no side effects, since the turn may be speculative."""

    name: ClassVar[str]  # of its files in languages/, and of its tool
    topics: ClassVar[tuple[SkillTopic, ...]] = ()
    description: ClassVar[str] = ""  # for the language model; without one, it is not a tool

    @abstractmethod
    def match(self, sentence: Sentence) -> Action | None:
        """The action, if the whole sentence can mean nothing else."""

    def interpret(self, sentence: Sentence, topic: SkillTopic) -> Action | None:
        """The action for a sentence that is known to be about `topic`, however it is worded.

        It asks for what is missing. None if the sentence is not understood.
        """
        return None

    def leaves_to_model(self, sentence: Sentence, topic: SkillTopic) -> bool:
        """Whether a sentence that it did not understand is conversation after all."""
        return False

    def abilities(self, language: Language) -> str:
        """A phrase that completes "I can", for what works here and now; empty if nothing does."""
        return ""

    async def aclose(self) -> None:  # noqa: B027
        """Finish what is under way, and release threads."""
