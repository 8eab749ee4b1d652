import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voiced.config.sections.speak import SpeakSettings
from voiced.tts.chunker import COMMA_S, FULL_STOP_S, LONGEST_SIZE, Chunker, split_text
from voiced.tts.scheduler import ChunkScheduler
from voiced.tts.words import as_text, size


def chunks(text, **options):
    return list(split_text(text, SpeakSettings(**options), ["en"]))


def lines(text, **options):
    return [chunk.text for chunk in chunks(text, **options)]


def fed(text):
    chunker = Chunker(SpeakSettings(), ["en"])
    chunker.feed(text)
    return chunker


def test_a_clause_comes_first_and_then_sentences():
    text = "Well, it may rain, or not. Take a coat, please! Why?"
    assert lines(text) == ["Well,", "it may rain, or not.", "Take a coat, please!", "Why?"]
    assert lines(text, first_chunk="sentence")[0] == "Well, it may rain, or not."


def test_a_long_first_clause_starts_with_a_few_words_and_keeps_its_context():
    first, rest = chunks("The longest river in the whole of Europe is the Volga.")
    assert as_text(first.words) == "The longest river in the whole of"
    assert (as_text(first.after), as_text(rest.before)) == ("Europe is", "whole of")
    assert rest.continues_phrase


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Ask Dr. Lee or Mrs. Wu, e.g. at 3.30 p.m. today.", 1),
        ("J. K. Rowling met the U.S. Army, etc. and left.", 1),
        ("He lives in the U.S. It is big.", 2),
        ("So do I. Mark does too.", 2),
        ("Pens, ink, etc. Buy them.", 2),
        ("See example.org now.", 1),
        ("你好吗？我很好。圆周率是3.14！", 3),
        ("A line that was wrapped by an editor, here in\nParis, goes on.", 1),
        ("Apples\nPears\n\n- plums\n- figs", 4),
        ("| A | B |\n|---|---|\n| x | y |", 2),
    ],
)
def test_sentence_ends(text, count):
    assert len(lines(text, first_chunk="sentence")) == count


def test_pauses():
    pauses = [chunk.pause_s for chunk in chunks("Sure! That is a whole sentence. So is this one.")]
    assert pauses == [COMMA_S, FULL_STOP_S, 0]


def test_a_chunk_has_one_language():
    found = [(chunk.language, chunk.text) for chunk in chunks("我用Linux系统。")]
    assert found == [("zh", "我用"), ("en", "Linux"), ("zh", "系统.")]


def test_an_unfinished_sentence_is_cut_only_on_request_and_when_long_enough():
    chunker = fed("It is a")
    assert chunker.cut() is None
    assert chunker.cut(at_least=10) is None
    assert as_text(chunker.cut(at_least=2).words) == "It is"


def test_a_right_prediction_is_the_chunk_that_comes():
    assert fed("The").predict(2) == fed("The cat").cut(at_least=2) is not None
    assert fed("The").predict(2) != fed("The, cat").cut(at_least=2)


@pytest.mark.parametrize(("rest", "is_right"), [(" sat", True), ("s sat", False), (", no", False)])
def test_the_second_word_is_predicted_too(rest, is_right):
    chunker = fed("The cat")
    assert chunker.cut(at_least=2).text == "The"
    predicted = chunker.predict(0)
    assert (as_text(predicted.before), predicted.text) == ("The", "cat")
    chunker.feed(rest)
    assert (chunker.cut(at_least=0) == predicted) is is_right


def test_nothing_is_predicted_after_a_pause():
    chunker = fed("Sure, cats")
    assert chunker.cut(at_least=2).text == "Sure,"
    assert chunker.predict(0) is None


def test_a_slower_model_gets_a_longer_start():
    sizes = []
    for tokens_a_second in (45, 4.8, 4.2, 2):
        scheduler = ChunkScheduler()
        scheduler.record_token(1 / tokens_a_second)
        sizes.append(scheduler.min_size(lead_s=0))
    assert sizes[0] < len("The ") < sizes[1] < sizes[2] < sizes[3] == LONGEST_SIZE


PIECES = ["word ", "a ", "long " * 30, ", ", ". ", "\n", "好", "。", "$5 ", "**", "—"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([0, 9, 1e9])), max_size=20))
def test_every_word_is_said_once_wherever_chunks_are_cut(steps):
    chunker, found = fed(""), []
    for piece, at_least in steps:
        chunker.feed(piece)
        found += filter(None, [chunker.cut(at_least)])
    chunker.close()
    found += iter(chunker.cut, None)

    def texts(some):
        return [word.text for chunk in some for word in chunk.words if word.text]

    assert texts(found) == texts(chunks("".join(piece for piece, _ in steps)))
    assert all(size(chunk.words) < 1.2 * LONGEST_SIZE for chunk in found)
