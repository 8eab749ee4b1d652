"""The stream, over an STT that gives nothing but text, as a user's own does."""

import asyncio

import pytest

from tests.support.clips import hiss
from voiced.pcm import RATE
from voiced.stt.base import STT, Transcription


class ScriptedSTT(STT):
    def __init__(self, *answers):
        self.answers = list(answers)
        self.lengths_s = []
        self.hints = []

    async def transcribe(self, samples, hints):
        await asyncio.sleep(0)
        self.lengths_s.append(len(samples) / RATE)
        self.hints.append(hints)
        answer = self.answers.pop(0)
        return Transcription(answer) if isinstance(answer, str) else answer


def speech_with_a_pause(length_s, pause_at_s):
    samples = hiss(length_s, 0.1)
    samples[round((pause_at_s - 0.1) * RATE) : round((pause_at_s + 0.1) * RATE)] = 0
    return samples


@pytest.mark.parametrize(
    ("first", "second", "whole"),
    [
        ("Turn on", "the light.", "Turn on the light."),
        ("打开", "客厅的灯", "打开客厅的灯"),
        ("好的。", "OK", "好的。OK"),
        ("コーヒー", "をください", "コーヒーをください"),
        ("불을", "켜 줘", "불을 켜 줘"),
        ("", "Hello", "Hello"),
        ("Hello", "", "Hello"),
    ],
)
async def test_segments_are_cut_at_a_pause_and_joined_as_their_script_is(first, second, whole):
    stt = ScriptedSTT(first, second)
    stream, samples = stt.stream(), speech_with_a_pause(9, 4)
    assert stream.needs_settling(9)
    await stream.settle(samples)
    assert not stream.needs_settling(9)
    assert (await stream.transcribe(samples, interim=False)).text == whole
    assert stt.lengths_s == pytest.approx([4, 5], abs=0.02)
    assert stt.hints[1].preceding.text == first


@pytest.mark.parametrize(
    ("draft", "whole"),
    [("I went to the", "I went to the shop."), ("I went. To", "I went. to the shop.")],
)
async def test_the_full_stop_at_a_cut_stays_only_if_the_draft_had_it(draft, whole):
    stream, samples = (
        ScriptedSTT(draft, "I went.", "to the shop.").stream(),
        speech_with_a_pause(9, 4),
    )
    await stream.transcribe(samples, interim=True)
    await stream.settle(samples)
    assert (await stream.transcribe(samples, interim=False)).text == whole


async def test_no_pass_is_longer_than_30_seconds_even_if_nobody_settles():
    stt = ScriptedSTT(*"abcdefgh")
    await stt.stream().transcribe(hiss(70), interim=False)
    assert max(stt.lengths_s) <= 30
    assert sum(stt.lengths_s) == pytest.approx(70)


async def test_an_inconclusive_pass_keeps_the_draft():
    stt = ScriptedSTT("Hello", Transcription(inconclusive=True), "Hello there")
    stream = stt.stream()
    await stream.transcribe(hiss(1), interim=True)
    assert (await stream.transcribe(hiss(2), interim=True)).inconclusive
    await stream.transcribe(hiss(2), interim=False)
    assert [(h.draft.text, h.interim) for h in stt.hints[1:]] == [("Hello", True), ("Hello", False)]


async def test_a_cancelled_settling_loses_no_audio():
    stt = ScriptedSTT("All of it.")
    stream, samples = stt.stream(), speech_with_a_pause(9, 4)
    settling = asyncio.create_task(stream.settle(samples))
    await asyncio.sleep(0)
    settling.cancel()
    assert (await stream.transcribe(samples, interim=False)).text == "All of it."
    assert stt.lengths_s == [9]
