"""Times, paragraphs and subtitles for recordings."""

import io
import json
import sys

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.clips import clip, says
from tests.support.daemon import voiced
from voiced.cli.dispatch import dispatch
from voiced.config.sections.listen import ListenSettings
from voiced.pcm import RATE
from voiced.stt import recording
from voiced.stt.timing import TimedText, timed
from voiced.stt.transcript_formats import as_line, as_paragraphs, as_srt, as_vtt
from voiced.stt.whisper.stt import WhisperSTT
from voiced.text import width

STEP = 0.02


def parts_of(text, *stretches):
    spoken = np.concatenate([np.arange(start, end - STEP / 2, STEP) for start, end in stretches])
    return list(timed(text, "en", spoken, STEP))


def test_a_cut_between_sentences_moves_to_the_pause():
    parts = parts_of("It rained all day. We stayed in all day.", (1, 2.4), (3, 5.6))
    assert [(part.start, part.end) for part in parts] == [(1, 2.4), (3, 5.6)]


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Lee met Mr. J. Smith at 3.30.", "Why?"],
        ["Wir kommen am 14. Mai.", "Gut."],
        ["今天下雨。", "他说：“不去了。”我也不去！"],
        [
            "When the rain had stopped and the roads were dry again,",
            "we packed the car and drove the long way round to the coast.",
        ],
    ],
)
def test_text_is_cut_at_sentences_and_then_at_commas(expected):
    text = as_line([TimedText(0, 0, each) for each in expected])
    assert [part.text for part in parts_of(text, (0, 9))] == expected


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(["Go. ", "well, ", "words ", "天气", "好。", "1999 "]), max_size=90),
    st.integers(100, 200) | st.just(1),
)
def test_no_letter_is_lost_and_times_only_advance(pieces, count):
    windows = np.random.default_rng(count).choice(600, count, replace=False)
    text = "".join(pieces).strip()
    parts = list(timed(text, "en", np.array(sorted(windows)) * STEP, STEP))
    assert "".join(as_line(parts).split()) == "".join(text.split())
    times = [time for part in parts for time in (part.start, part.end)]
    assert times == sorted(times)
    assert all(part.start < part.end for part in parts)
    assert len(windows) == 1 or all(width(part.text) <= 84 for part in parts)


def test_a_paragraph_ends_at_a_long_pause_but_not_inside_a_sentence():
    parts = [(0, 1, "One."), (1.5, 2, "Two and"), (5, 6, "three."), (9, 10, "Four.")]
    assert as_paragraphs([TimedText(*part) for part in parts]) == "One. Two and three.\n\nFour."


@pytest.mark.parametrize(("write", "form"), [(as_srt, "srt"), (as_vtt, "webvtt")])
def test_ffmpeg_reads_the_subtitles(write, form):
    parts = [TimedText(0.5, 2, "One\n\nline."), TimedText(2.1, 3, "二"), TimedText(3725, 3726, "x")]
    with av.open(io.BytesIO(write(parts).encode()), format=form) as container:
        cues = [(p.pts, p.duration, bytes(p).decode()) for p in container.demux() if p.size]
    assert cues == [(500, 1600, "One line."), (2100, 1100, "二"), (3_725_000, 1200, "x")]


def test_markup_stays_text_in_vtt():
    assert as_vtt([TimedText(0, 1, "a --> <b> & c")]).endswith("\na --&gt; &lt;b&gt; &amp; c\n")


@pytest.mark.slow
def test_a_recording_in_two_languages_gets_their_text_and_times(tmp_path):
    gap = np.zeros(4 * RATE, np.float32)
    pieces = [gap, clip("order"), gap, clip("yes"), gap, gap, gap, gap, clip("german")]
    soundfile.write(tmp_path / "both.wav", np.concatenate(pieces), RATE)
    arguments = "--language", "auto", "--format", "json", tmp_path / "both.wav"
    # To base, the German fixture's synthetic voice is about as likely to be Thai.
    done = voiced("transcribe", *arguments, env={"VOICED_LISTEN__MODEL": "small"})
    order, yes, *german = json.loads(done.stdout)["segments"]
    assert says(order["text"], "order")
    assert says(yes["text"], "yes")
    assert [order["language"], yes["language"], german[0]["language"]] == ["en", "en", "de"]
    starts = np.cumsum([len(piece) for piece in pieces]) / RATE
    found = order["start"], order["end"], yes["start"], german[0]["start"], german[-1]["end"]
    assert found == pytest.approx(starts[[0, 1, 2, 7, 8]], abs=0.5)


@pytest.mark.slow
async def test_a_recording_in_a_language_that_is_not_set_gets_a_warning(caplog):
    whisper = WhisperSTT(ListenSettings(model="base"))
    for name in ("capital", "german"):
        await recording.transcribe(whisper, [clip(name)])
        assert ("--language auto" in caplog.text) == (name == "german")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--language", "German!", "a.wav"], "as its code"),
        (["--format", "srt", "a.wav", "b.wav"], "one file at a time"),
        (["--format", "srt", "--json", "a.wav"], "not allowed with"),
    ],
)
def test_wrong_options_are_refused_before_a_model_loads(arguments, cause, capsys):
    with pytest.raises(SystemExit, match="2"):  # the parser exits by itself
        sys.exit(dispatch(["transcribe", *arguments]))
    assert cause in capsys.readouterr().err
