"""`voiced say`: speak a text, or show how it would be spoken."""

import argparse
import re
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from voiced import models
from voiced.cli import options, turns
from voiced.cli.output import add_json_option, emit
from voiced.cli.running import run_to_end
from voiced.cli.standard_streams import path_or_dash
from voiced.cli.typed_text import read_text
from voiced.config import Settings, load, overrides
from voiced.control import remote_turn
from voiced.control.address import NoDaemonError
from voiced.errors import NotReadyError, OtherSettingsError, UsageError
from voiced.events import TurnEnded
from voiced.tts.chunker import split_text

_VOICE_SETTINGS = ("speak.voice", "speak.voices", "listen.language")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")  # such as the colours in a program's output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="what to say; - reads stdin")
    parser.add_argument(
        "--out",
        type=path_or_dash,
        metavar="FILE",
        help="play nothing, and write a .wav, .mp3, .flac, .ogg or .m4a file; - is WAV on stdout",
    )
    parser.add_argument(
        "--voice",
        type=options.voice_name,
        metavar="NAME",
        help="a voice from `voiced models`, such as af_heart, or a Piper voice's .onnx file",
    )
    parser.add_argument("--dry-run", action="store_true", help="print the chunks, one a line")
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    if args.out == "-" and not args.dry_run:
        _check_standard_output(args)
    settings = load(args.config)
    if args.voice:
        settings = _with_voice(settings, args.voice)
    text = _TERMINAL_CODE.sub("", read_text(args.text))
    if next(split_text(text, settings.speak, settings.listen.languages), None) is None:
        raise UsageError("There is nothing to say; give words, not only punctuation or markup.")
    if args.dry_run:
        for chunk in split_text(text, settings.speak, settings.listen.languages):
            emit(args, {"text": chunk.text, "language": chunk.language}, chunk.text)
        return
    report = run_to_end(turns.failing_on_signals(_say(text, settings, args)))
    turns.require_whole(report)
    if args.json:
        emit(args, {"file": args.out and str(args.out), "audio_ms": report.audio_ms}, "")


def _with_voice(settings: Settings, voice: str) -> Settings:
    """The text is read in the voice's language, whichever voice is configured for that."""
    languages = settings.listen.languages
    if not settings.speak.url:
        models.is_stored("voice", voice)  # raises for a name or path that is no voice
    language = models.language_of_voice(voice)
    if language not in languages and not models.voice_for_language(language):
        language = languages[0]  # its name does not tell
    others = {code: name for code, name in settings.speak.voices.items() if code != language}
    settings = settings.changed(speak={"voice": voice, "voices": others})
    if language == languages[0]:
        return settings
    return settings.changed(listen={"language": list(dict.fromkeys([language, *languages]))})


def _check_standard_output(args: argparse.Namespace) -> None:
    if args.json:
        raise UsageError("--out - and --json both need standard output; drop one.")
    if not sys.stdout or sys.stdout.isatty():
        raise UsageError("--out - writes sound to standard output; pipe it or redirect it.")


async def _say(text: str, settings: Settings, args: argparse.Namespace) -> TurnEnded:
    """Through the daemon if possible, so that its key stops it and its echo canceller knows it."""
    if not args.out:
        given = options.given_settings(args.config, turns.SPEECH_SETTINGS)
        if args.voice:
            given |= {key: overrides.digest(settings, key) for key in _VOICE_SETTINGS}
        with suppress(NoDaemonError, NotReadyError, OtherSettingsError):
            async with remote_turn.start("say", text=text, settings=given) as turn:
                return await turns.outcome(turn)
    return await _say_here(text, settings.changed(speak={"cues": False}), args.out)


async def _say_here(text: str, settings: Settings, out: Path | str | None) -> TurnEnded:
    from voiced.audio.replay import ReplayOutput
    from voiced.engine import Engine
    from voiced.session.session import Session

    async with AsyncExitStack() as stack:
        engine = await stack.enter_async_context(Engine(settings))
        file = None
        if out:
            await engine.tts(profiles=False)  # a voice that fails must not cost an existing file
            file = await stack.enter_async_context(ReplayOutput(out, realtime=False))
        session = Session(engine, audio_in=None, audio_out=file or "default", answers=False)
        await stack.enter_async_context(session)
        if not out:
            await stack.enter_async_context(turns.speaker_reserved(session.stop))
        return await session.say(text)
