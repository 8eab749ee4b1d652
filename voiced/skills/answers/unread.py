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
    text = question_in(sentence)
    if not patterns(sentence.language, "arithmetic").search("number", text):
        return None
    text = found.without("not_an_amount", with_exact_digits(text, sentence.language))
    if found.search("talk", text):
        return None
    is_question = found.search("question", sentence.text.lower())
    if is_question and conversion.relates_units(sentence):
        return "units"
    if found.search("time", text):
        return "time"
    return "arithmetic" if found.search("arithmetic", text) else None
