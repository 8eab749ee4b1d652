"""Tells requests at which a model could only guess: about the last turn, or about the present."""

from typing import get_args

from voiced.skills.base import Action
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.topics import DeclinedTopic
from voiced.skills.wording import Wording

_PART = "context"
_MAX_CHARACTERS = 100  # such requests are short
_DECLINED = get_args(DeclinedTopic)
_SKILLS = ("timer", "alarm", "reminder", "list", "note", "weather")  # the model cannot see these


def refusal(sentence: Sentence) -> Action | None:
    """For "Anything happen overnight?", or "Is it locked?" after "Lock the door"."""
    topic, say = sentence.follows_topic, Wording(sentence.language, "refusals").say
    if _is("live", sentence):
        return Action.refusing(say("unseen"), "unseen")
    if _is("calls_off", sentence):
        return Action.refusing(say("not_done"))
    if topic and topic in (*_DECLINED, *_SKILLS) and _is("refers_back", sentence):
        return Action.refusing(say(topic if topic in _DECLINED else "not_done"), topic)
    return None


def asks_about_present(sentence: Sentence) -> bool:
    """As "Are the trains running today?" and "Has my parcel come?" do."""
    return _is("here_and_now", sentence)


def _is(name: str, sentence: Sentence) -> bool:
    if len(sentence.text) > _MAX_CHARACTERS:
        return False
    found, text = patterns(sentence.language, _PART), sentence.verbatim
    return bool(found.search(name, text)) and not found.search("talk", text)
