"""Speaks replies token by token, and has Whisper transcribe them. Prints JSON for each voice.

python -m benchmarks.voices en_US-ljspeech-medium af_heart
"""

import argparse
import asyncio
import json
import re
import time
from pathlib import Path
from statistics import median

import jiwer
import numpy as np
import soundfile
import soxr
from faster_whisper import WhisperModel

from voiced import models
from voiced.config.sections.speak import SpeakSettings
from voiced.config.sections.speed import SpeedSettings
from voiced.pcm import RATE, level_db
from voiced.tts.streaming import StreamingTTS

# Without numbers, which Whisper may write either way.
REPLIES = (
    "The capital of Australia is Canberra, although many people guess Sydney.",
    "Yes, you can freeze bread. Slice it first, and toast it straight from the freezer.",
    "I'm not sure about that, but the library should be open until the evening.",
    "It takes longer to boil an egg on a mountain, because the water is cooler.",
    "A spider is not an insect. It has more legs, and no wings at all.",
    "Sure! Turn left at the church, then follow the river to the old bridge.",
    "Owls hunt at night, when their sharp hearing gives them an advantage.",
    "You should water the basil whenever the soil feels dry.",
    "No, that film was directed by somebody else. Would you like me to look it up?",
    "In winter the days are shorter, since our half of the planet leans away from the sun.",
    "To remove the stain, soak the shirt in cold water with a little salt.",
    "The easiest way is to restart the computer and try again.",
    "That depends on the weather. If it rains, take the train instead.",
    "He wrote most of his plays in London, where he also worked as an actor.",
    "Photosynthesis turns light, water and carbon dioxide into sugar and oxygen.",
    "I think a short walk would help you sleep better tonight.",
    "Good morning! Your first meeting is with the design team, just after lunch.",
    "There are several options: soup, a salad, or yesterday's rice with vegetables.",
    "An octopus can squeeze through any gap that is larger than its beak.",
    "We usually measure pressure with a gauge, which you can borrow at the garage.",
)
IN_A_WINDOW = 4  # replies; Whisper takes as long for one as for 30 seconds of them


class Speaker:
    """Plays what it is given in real time, and notes how long it had nothing."""

    def __init__(self):
        self.began = time.monotonic()
        self.first_s = None
        self.longest_stall_s = 0.0
        self._length_s = 0.0
        self._ends_at = 0.0

    def add(self, sound):
        now = time.monotonic()
        if self.first_s is None:
            self.first_s = now - self.began
        else:
            self.longest_stall_s = max(self.longest_stall_s, now - self._ends_at)
        length_s = len(sound.samples) / sound.rate
        self._length_s += length_s
        self._ends_at = max(self._ends_at, now) + length_s

    def played_s(self):
        return self._length_s - max(self._ends_at - time.monotonic(), 0)


async def speak(tts, text, tokens_a_second):
    async def tokens():
        for token in re.findall(r" ?\w{1,7}|\W", text):
            yield token
            await asyncio.sleep(1 / tokens_a_second)

    speaker, sounds = Speaker(), []
    async for sound in tts.speak(tokens(), speaker.played_s, language=None, rate=1, volume=1):
        speaker.add(sound)
        sounds.append(sound)
    samples = np.concatenate([sound.samples for sound in sounds])
    return speaker, soxr.resample(samples, sounds[0].rate, RATE)


async def speak_all(voice, args):
    async with StreamingTTS(SpeakSettings(voice=voice), SpeedSettings(), ["en"]) as tts:
        began = time.process_time()
        spoken = [await speak(tts, text, args.tokens_a_second) for text in REPLIES[: args.limit]]
        return spoken, time.process_time() - began


def words(text):
    return " ".join(re.findall(r"[\w']+", text.lower()))


def transcribe(whisper, clips):
    samples = np.concatenate([np.pad(clip, RATE // 4) for clip in clips])
    parts, _ = whisper.transcribe(samples, "en", beam_size=1, without_timestamps=True)
    return words("".join(part.text for part in parts))


def measure(voice, whisper, args):
    spoken, cpu_s = asyncio.run(speak_all(voice, args))
    speakers, clips = zip(*spoken, strict=True)
    for number, clip in enumerate(clips if args.save else []):
        soundfile.write(args.save / f"{Path(voice).stem}-{number}.wav", clip, RATE)
    windows = [slice(start, start + IN_A_WINDOW) for start in range(0, len(clips), IN_A_WINDOW)]
    heard = [transcribe(whisper, clips[window]) for window in windows]
    said = [words(" ".join(REPLIES[: args.limit][window])) for window in windows]
    speech = np.concatenate(clips)
    return {
        "voice": voice,
        "first_sound_p50_ms": round(1000 * median(each.first_s for each in speakers)),
        "longest_stall_ms": round(1000 * max(each.longest_stall_s for each in speakers)),
        "cpu_s_for_a_second": round(cpu_s / (len(speech) / RATE), 2),
        "level_db": round(level_db(speech), 1),
        "words": len(" ".join(said).split()),
        "word_error_percent": round(100 * jiwer.wer(said, heard), 1),
        "misheard": [found for found, text in zip(heard, said, strict=True) if found != text],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voices", nargs="+", metavar="VOICE")
    parser.add_argument("--whisper", default="small")
    parser.add_argument("--tokens-a-second", type=float, default=25)
    parser.add_argument("--limit", type=int, help="only the first so many replies")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep the replies as WAV files")
    args = parser.parse_args()
    if args.save:
        args.save.mkdir(parents=True, exist_ok=True)
    whisper = WhisperModel(str(models.whisper_folder(args.whisper)), compute_type="int8")
    for voice in args.voices:
        print(json.dumps(measure(voice, whisper, args)), flush=True)


if __name__ == "__main__":
    main()
