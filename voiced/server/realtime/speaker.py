"""A session's output for a client, which plays each piece as it comes."""

import asyncio
import math
from collections import deque
from collections.abc import Callable

from voiced.audio.base import AudioOutput, Playback
from voiced.audio.convert import NO_SAMPLES
from voiced.audio.mixer import Mixer, TrackAction, TrackCommand
from voiced.audio.playback import MixerPlayback
from voiced.pcm import Samples, Sound
from voiced.server.realtime.formats import Format

# The protocol cannot pause a client, so this much still plays after a hint of the user's voice.
# It is also how late the network may be before the client runs out of audio.
LEAD_S = 0.3
PIECE_S = 0.06
_RESAMPLER_DELAY_S = 0.005

# Takes a piece of audio, the words that it completes, and the time in the reply at which it ends.
Sink = Callable[[bytes, str, float], None]


class SocketPlayback(MixerPlayback):
    """Sends a little ahead of what the client should have played by now."""

    def __init__(self, audio_format: Format) -> None:
        super().__init__(audio_format.rate, self._apply)
        self.format = audio_format
        self._loop = asyncio.get_running_loop()
        self._mixer = Mixer(audio_format.rate)
        self._mixer.apply(TrackCommand(0, "write", NO_SAMPLES))
        self._sink: Sink | None = None
        self._captions: deque[tuple[float, str]] = deque()
        self._written_s = 0.0
        self._plays_until = -math.inf
        self._stopped_at = math.inf
        self._timer: asyncio.TimerHandle | None = None

    def send_to(self, sink: Sink) -> None:
        self._sink = sink
        self._send_due()

    def write(self, sound: Sound) -> None:
        self._written_s += len(sound.samples) / sound.rate
        if sound.caption:
            self._captions.append((self._written_s, sound.caption))
        super().write(sound)

    def stop(self) -> None:
        self._stopped_at = min(self._stopped_at, self._loop.time())
        self._sink = None
        super().stop()

    @property
    def played_s(self) -> float:
        now = min(self._loop.time(), self._stopped_at)
        return max(super().played_s - max(self._plays_until - now, 0), 0)

    def _apply(self, action: TrackAction, samples: Samples | None) -> None:
        self._mixer.apply(TrackCommand(0, action, samples))
        self._send_due()

    def _send_due(self) -> None:
        if self._timer:
            self._timer.cancel()
        rate = self.format.rate
        while self._sink and self._mixer.has_work:
            now = self._loop.time()
            if (due_at := self._plays_until + PIECE_S - LEAD_S) > now:
                self._timer = self._loop.call_at(due_at, self._send_due)
                return
            block, [progress] = self._mixer.render(
                round(PIECE_S * rate), max(self._plays_until, now)
            )
            self._plays_until = progress.at + progress.length / rate
            self.advance(progress)
            if progress.length:
                sent_s = super().played_s
                audio = self.format.encode(block[: progress.length])
                self._sink(audio, self._words_until(sent_s + _RESAMPLER_DELAY_S), sent_s)

    def _words_until(self, end_s: float) -> str:
        words = ""
        while self._captions and self._captions[0][0] <= end_s:
            words += self._captions.popleft()[1]
        return words


class SocketOutput(AudioOutput):
    """Keeps each turn's playback until its response takes it."""

    def __init__(self) -> None:
        self.format = Format()
        self._playbacks: dict[int, SocketPlayback] = {}

    def play(self) -> Playback:
        """The protocol has no place for sound outside a response, so nobody hears this."""
        playback = SocketPlayback(self.format)
        playback.send_to(lambda *_: None)
        return playback

    def play_turn(self, turn_id: int) -> Playback:
        self._playbacks[turn_id] = SocketPlayback(self.format)
        return self._playbacks[turn_id]

    def take(self, turn_id: int) -> SocketPlayback | None:
        """None if the turn is silent, or never started."""
        return self._playbacks.pop(turn_id, None)
