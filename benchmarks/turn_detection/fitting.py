"""Fits the turn detector's weights, and plays its waits against the recorded silences."""

import math
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np

from benchmarks.turn_detection.pauses import Silence, Turn
from voiced import words
from voiced.session.user_turn.recogniser import SECOND_PASS_S
from voiced.turn_detection import fused, silence

FOLDS = 8
_RIDGE = 1.0
_LOOK_S = 0.04  # about what a look takes
_BROKEN_OFF = 0.25  # the weight of a made-up hesitation, against 1 for a real end


@dataclass(frozen=True)
class Example:
    turn: Turn
    silences: list[Silence]
    weight: float = 1.0

    def is_end(self, each):
        return self.turn.is_whole and each.length == math.inf

    def is_hold(self, each):
        """A breath after the last word is no reason to have waited."""
        return not self.turn.is_whole or each.start + each.length < self.turn.speech_end


def fit(examples, *, smart_turn):
    """A ridge logistic regression. The longer a mid-turn pause is, the more it counts."""
    signals, labels, weights = [], [], []
    for example in examples:
        for each in example.silences:
            looks = _looks_to_fit(example, each)
            if example.is_end(each):
                weight = 1
            else:
                weight = (
                    np.clip(each.length / 0.6, 0.3, 2.5) if example.turn.is_whole else _BROKEN_OFF
                )
            for look in looks:
                signals.append(fused.signals(look.pause, look.smart_turn if smart_turn else None))
                labels.append(example.is_end(each))
                weights.append(example.weight * weight / len(looks))
    names = sorted({name for each in signals for name in each})
    x = np.array([[each.get(name, 0) for name in names] for each in signals])
    penalty = _RIDGE * np.diag([name != "bias" for name in names])
    fitted = np.zeros(len(names))
    for _ in range(20):  # Newton's method
        predicted = 1 / (1 + np.exp(-x @ fitted))
        gradient = x.T @ (weights * (labels - predicted)) - penalty @ fitted
        curvature = (x.T * (weights * predicted * (1 - predicted))) @ x + penalty
        fitted += np.linalg.solve(curvature, gradient)
    return dict(zip(names, fitted.round(2).tolist(), strict=True))


def _looks_to_fit(example, each):
    """None where a rule decides, and not those that a made-up hesitation would seldom reach."""
    if not (example.is_end(each) or example.is_hold(each)):
        return []
    return [
        look
        for look in each.looks
        if look.pause.transcription.text
        and fused.least_silence_s(look.pause) < 1
        and (example.turn.is_whole or look.silence_s < silence.LOOKS_S[-1])
    ]


def cross_validated(examples, *, smart_turn):
    """For each recording, weights that were fitted without it."""
    names = sorted({example.turn.file for example in examples})
    weights = {}
    for fold in range(FOLDS):
        left_out = names[fold::FOLDS]
        others = [example for example in examples if example.turn.file not in left_out]
        weights |= dict.fromkeys(left_out, fit(others, smart_turn=smart_turn))
    return weights


def fused_judge(weights):
    def judge(look):
        heard = look.smart_turn if "smart_turn" in weights else None
        return fused.fuse(look.pause, fused.signals(look.pause, heard), weights)

    return judge


def wait_s(each, judge, patience):
    """When a silence would end the turn, if it lasted. This follows `PauseJudge`."""
    text = ""
    probabilities = []
    ends_at = math.inf
    for look in each.looks:
        is_second_pass = look.silence_s == SECOND_PASS_S
        if ends_at < look.silence_s + _LOOK_S and not is_second_pass:
            break
        if text and is_second_pass and silence.joined(probabilities) >= silence.FINISHED:
            break
        if not words.are_same(look.pause.transcription.text, text):
            probabilities.clear()
        text = look.pause.transcription.text
        probabilities.append(judge(look) if text else 1)
        needed_s = patience * silence.silence_needed_s(silence.joined(probabilities))
        ends_at = max(needed_s, look.silence_s + _LOOK_S)
    return ends_at if text else math.inf  # without words, there is no reply to cut in with


def outcome(examples, judge_for, patience=1.0):
    """How many turns are cut in on, and the wait from the end of speech in the others."""
    waits = []
    for example in examples:
        for each in example.silences:
            waited_s = wait_s(each, judge_for(example), patience)
            if waited_s < each.length:
                waits.append(1000 * (each.start + waited_s - example.turn.speech_end))
                break
    kept = [ms for ms in waits if ms >= 0]
    return {
        "turns": len(examples),
        "cut_in": len(waits) - len(kept),
        "median_ms": round(median(kept)),
        "mean_ms": round(fmean(kept)),
    }
