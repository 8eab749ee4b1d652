"""Spells a word as it was transcribed or typed, and counts its letters."""

import re
import unicodedata

from voiced.skills.answers.question_text import question_in
from voiced.skills.base import Action, Outcome
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Wording

MAX_LETTERS = 60

_PART = "spelling"


def match(sentence: Sentence) -> Action | None:
    return _read(sentence, "plain")


def interpret(sentence: Sentence) -> Action | None:
    if action := match(sentence) or _read(sentence, "loose"):
        return action
    if not patterns(sentence.language, _PART).fullmatch("no_word", question_in(sentence)):
        return None
    wording = Wording(sentence.language, _PART)

    def take_word(answer: Sentence) -> Action | None:
        found = patterns(answer.language, _PART).fullmatch("answer", question_in(answer))
        return _action({"word": found["word"]}, answer, wording) if found else None

    question = wording.say("which_word")
    return Action.answering(lambda: Outcome(question, succeeded=False, follow_up=take_word))


def _read(sentence: Sentence, forms: str) -> Action | None:
    found = patterns(sentence.language, _PART).fullmatch(forms, question_in(sentence))
    wording = Wording(sentence.language, _PART)
    return _action(found.groupdict(), sentence, wording) if found else None


def _action(slots: dict[str, str], sentence: Sentence, wording: Wording) -> Action:
    word = _as_written(slots["word"], sentence.text)
    letters = [letter for letter in word.lower() if letter.isalpha()]
    if len(letters) > MAX_LETTERS:
        return Action.answering(lambda: Outcome(wording.say("too_long"), succeeded=False))
    if letter := slots.get("letter"):
        count = unicodedata.normalize("NFD", word.lower()).count(letter)
        name = {0: "never", 1: "once"}.get(count, "times")
        reply = wording.say(name, word=word, letter=letter.upper(), count=count)
    elif slots.get("length"):
        name = "one_letter" if len(letters) == 1 else "length"
        reply = wording.say(name, word=word, count=len(letters))
    else:
        # The commas make TTS say each letter's name, and pause.
        signs = [each.upper() if each.isalpha() else wording.say(each) for each in word]
        is_backwards = bool(slots.get("backwards"))
        spelt = ", ".join(reversed(signs) if is_backwards else signs)
        reply = wording.say("backwards" if is_backwards else "spelt", word=word, letters=spelt)
    return Action.answering(lambda: Outcome(reply))


def _as_written(word: str, text: str) -> str:
    """With the capitals, apostrophes and hyphens that it had in the text."""
    pattern = "'?".join("[ -]" if each == " " else re.escape(each) for each in word)
    found = re.findall(rf"(?i)(?<![a-z]){pattern}(?![a-z])", text.replace("’", "'"))
    return str(found[-1]) if found else word
