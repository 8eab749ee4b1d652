"""Tells a question that needs calculating, even if no skill can read it."""

from voiced.skills.answers import conversion
from voiced.skills.answers.question_text import question_in
from voiced.skills.numbers import with_exact_digits
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.topics import SkillTopic


def topic_of(sentence: Sentence) -> SkillTopic | None:
    """The classifier takes a sum that is told as a story for talk, and a model gets it wrong."""
    found = patterns(sentence.language, "unread")
    if not (text := _with_amounts(sentence)):
        return None
    is_question = found.search("question", sentence.text.lower())
    if is_question and conversion.relates_units(sentence):
        return "units"
    if found.search("time", text):
        return "time"
    return "arithmetic" if found.search("arithmetic", text) else None


def may_need_calculating(sentence: Sentence) -> bool:
    """It is too unsure to decline, but an amount in the reply would be the model's own sum."""
    found, text = patterns(sentence.language, "unread"), _with_amounts(sentence)
    if sentence.follows_topic in ("arithmetic", "units"):
        return bool(found.search("goes_on", text or question_in(sentence)))
    return bool(found.search("own_amounts", text))


def _with_amounts(sentence: Sentence) -> str:
    """With its amounts as digits. Empty if it has no number, or asks for knowledge or advice."""
    found, text = patterns(sentence.language, "unread"), question_in(sentence)
    if not patterns(sentence.language, "arithmetic").search("number", text):
        return ""
    text = found.without("not_an_amount", with_exact_digits(text, sentence.language))
    return "" if found.search("talk", text) else text
