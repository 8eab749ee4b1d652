"""`voiced say`: speak a text, or show how it would be spoken."""

import argparse
import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING

from voiced.cli.output import add_json_option, emit
from voiced.cli.typed_text import read_text
from voiced.config import Settings, load
from voiced.errors import UsageError
from voiced.tts.chunker import split_text

if TYPE_CHECKING:
    from voiced.session.narrator import Narrator


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="what to say; - reads stdin")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write a WAV file, play nothing")
    parser.add_argument("--dry-run", action="store_true", help="print the chunks, one a line")
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    settings = load(args.config)
    text = read_text(args.text)
    if next(split_text(text, settings.speak, settings.listen.languages), None) is None:
        raise UsageError("There is nothing to say; give words, not only code, links or symbols.")
    if args.dry_run:
        for chunk in split_text(text, settings.speak, settings.listen.languages):
            emit(args, {"text": chunk.text, "language": chunk.language}, chunk.text)
        return
    length_s = asyncio.run(_speak(text, settings, args.out))
    if args.json:
        emit(args, {"file": args.out and str(args.out), "audio_ms": round(1000 * length_s)}, "")


async def _speak(text: str, settings: Settings, out: Path | None) -> float:
    from voiced.session.narrator import Narrator

    async def tokens() -> AsyncIterator[str]:
        yield text

    narrator = Narrator(settings.speak, settings.speed, settings.listen.languages)
    return await (_record(narrator, tokens(), out) if out else _play(narrator, tokens(), settings))


async def _play(narrator: "Narrator", tokens: AsyncIterator[str], settings: Settings) -> float:
    from voiced.audio.device.sound_card import SoundCard
    from voiced.events import Bus

    async with SoundCard(settings.audio, Bus(), listen=False) as card, narrator:
        playback = card.play()
        async with aclosing(narrator.speak(tokens, lambda: playback.played_s)) as sounds:
            async for sound in sounds:
                playback.write(sound)
        await playback.drain()
        return playback.played_s


async def _record(narrator: "Narrator", tokens: AsyncIterator[str], out: Path) -> float:
    from voiced.audio.convert import Resampler
    from voiced.audio.files import WavWriter
    from voiced.audio.replay import OUT_RATE

    length_s = 0.0
    async with narrator, aclosing(narrator.speak(tokens, lambda: length_s)) as sounds:
        with WavWriter(out, OUT_RATE) as file:
            resample = Resampler(OUT_RATE, OUT_RATE)
            async for sound in sounds:
                if sound.rate != resample.from_rate:  # another voice
                    file.write(resample.flush())
                    resample = Resampler(sound.rate, OUT_RATE)
                file.write(resample(sound.samples))
                length_s += len(sound.samples) / sound.rate
            file.write(resample.flush())
    return length_s
