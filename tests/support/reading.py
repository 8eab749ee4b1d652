"""Runs the text normaliser."""

from voiced.tts.normalize.normalizer import TextNormalizer


def words(tokens, languages=("en",), pronounce=None, close=True):
    normalizer = TextNormalizer(languages, pronounce or {})
    found = []
    for token in tokens:
        normalizer.feed(token)
        found += iter(normalizer.next_word, None)
    if close:
        normalizer.close()
    return [*found, *iter(normalizer.next_word, None)]


def said(text, *args, **kwargs):
    return " ".join(word.text for word in words([text], *args, **kwargs) if word.text)


def assert_readings(readings, language="en", between=" "):
    """Each text has its reading, whether it comes whole or a character at a time."""
    assert {text: said(text, [language]).replace(" ", between) for text in readings} == readings
    for text in readings:
        assert words(text, [language]) == words([text], [language]), text
