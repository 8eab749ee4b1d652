"""How many tokens a reply's first sound waits for."""

import pytest

from voiced.config.sections.speak import SpeakSettings
from voiced.tts.chunker import FIRST_SIZE, Chunker
from voiced.tts.scheduler import ChunkScheduler


def opening(tokens, token_s, language="en"):
    """The first chunk, the token at which its synthesis starts, and the one that lets it play."""
    scheduler = ChunkScheduler()
    scheduler.record_token(token_s)
    at_least = scheduler.min_size(lead_s=0)
    chunker = Chunker(SpeakSettings(), [language])
    predicted = []
    for count, token in enumerate(tokens.split("|"), 1):
        chunker.feed(token)
        if chunk := chunker.cut(at_least, FIRST_SIZE):
            return chunk.text, [*predicted, chunk].index(chunk) + 1, count
        predicted.append(chunker.predict(at_least))
    return None


# The English is split as by SmolLM2's tokeniser.
OPENINGS = {
    "The| door| is": ("The", 1, 2),
    "The| Queen| is": ("The", 1, 2),
    "I| don|'t| know": ("I", 1, 2),
    "It| is| late": ("It", 1, 2),
    "To| open| it": ("To", 1, 2),
    "The| oven| is": ("The", 2, 2),
    "The| Egyptian| king": ("The", 2, 2),
    "You| can| go": ("You", 1, 2),
    "Of| course|,": ("Of", 1, 2),
    "No| problem| at": ("No", 1, 2),
    "That| sounds| good": ("That", 1, 2),
    "Paris| is| the": ("Paris", 1, 2),
    "I|'m| sorry|,": ("I'm", 2, 2),
    "I|’|ll| do": ("I'll", 3, 3),
    "It|'s| a| good": ("It's", 2, 2),
    "That|'s| a| good": ("That's", 2, 2),
    "You|'re| welcome": ("You're", 2, 2),
    "Sure|,| I": ("Sure,", 2, 2),
    "Hi|!| How": ("Hi!", 2, 2),
    "Yes|.| It": ("Yes.", 2, 2),
    # The next token could still change how these are read.
    "No|.| It": ("No.", 2, 3),
    "Dr|.| Lee": ("Doctor", 2, 3),
    "1|2| is| the": ("twelve", 2, 3),
    "1|.| Mix| the": ("one,", 2, 3),
    "Sh|akespeare| wrote": ("Shakespeare", 2, 3),
    '"|Hello|"| is': ("Hello", 2, 3),
    "**|Paris|**| is": ("Paris", 2, 4),
    # These sound right only with the next word.
    "The| hour| is": ("The hour", 2, 3),
    "The| FBI| is": ("The FBI", 2, 3),
    "An| apple| a": ("An apple", 2, 3),
    "A| is| first": ("A is", 2, 3),
}


@pytest.mark.parametrize("token_s", [0.02, 0.045, 0.14])
def test_tokens_before_the_first_sound(token_s):
    assert {tokens: opening(tokens, token_s) for tokens in OPENINGS} == OPENINGS


def test_the_shortest_word_goes_alone_only_on_a_quicker_model():
    assert opening("A| large| one", token_s=0.1) == ("A", 1, 2)
    assert opening("A| large| one", token_s=0.12) == ("A large", 2, 3)


def test_a_short_word_waits_for_the_next_on_a_model_too_slow_to_follow_it():
    assert opening("The| door| is", token_s=0.16) == ("The door", 2, 3)
    assert opening("I|'m| sorry", token_s=0.16) == ("I'm", 2, 2)
    assert opening("I|'m| very| sorry", token_s=0.22) == ("I'm very", 3, 4)


@pytest.mark.parametrize(
    ("language", "tokens", "expected"),
    [
        ("zh", "好的|，|我", ("好的,", 2, 2)),
        ("zh", "今天|天气|很好", ("今天天", 2, 2)),
        ("zh", "我|可以|帮", ("我可", 2, 2)),
        ("fr", "Les| amis| sont", ("Les amis", 2, 3)),  # the liaison needs both words
    ],
)
def test_other_languages_start_with_more_than_a_short_word(language, tokens, expected):
    assert opening(tokens, 0.02, language) == expected
