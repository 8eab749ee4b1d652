"""Tells requests at which a model could only guess: about the last turn, or about the present."""

from typing import get_args

from voiced.skills.base import Action
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.topics import DeclinedTopic
from voiced.skills.wording import Wording

_PART = "context"
_MAX_CHARACTERS = 60  # a longer sentence has a subject of its own
_LIVE = (*get_args(DeclinedTopic), "weather")
_KEPT = ("timer", "alarm", "reminder", "list", "note")


def refusal_of_follow_up(sentence: Sentence) -> Action | None:
    """For "Is it locked?" after "Lock the door", or "Make that weekly" if no skill read it."""
    topic, found = sentence.follows_topic, patterns(sentence.language, _PART)
    if not topic or topic not in (*_LIVE, *_KEPT) or len(sentence.text) > _MAX_CHARACTERS:
        return None
    text = sentence.verbatim
    if found.search("talk", text) or not found.search("refers_back", text):
        return None
    reply = "not_done" if topic in (*_KEPT, "weather") else topic
    return Action.refusing(Wording(sentence.language, "refusals").say(reply), topic)


def asks_about_present(sentence: Sentence) -> bool:
    """As "Are the trains running tomorrow?" and "Has my parcel come?" do."""
    found, text = patterns(sentence.language, _PART), sentence.verbatim
    return bool(found.search("here_and_now", text)) and not found.search("talk", text)
