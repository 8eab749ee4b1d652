"""Whether a session is muted, and what that and its state ask of its audio input."""

from voiced import state_folder
from voiced.audio.base import AudioInput


class MicrophoneControl:
    """The one place that knows whether the session is muted. A `stored` mute outlasts it."""

    def __init__(
        self, audio_in: AudioInput | None, *, hands_free: bool, muted: bool, stored: bool
    ) -> None:
        self.muted = muted
        self._stored = stored
        self._input = audio_in
        self._hands_free = hands_free
        self._listening = False
        self._low_latency = False
        self.load()

    @property
    def is_full_duplex(self) -> bool | None:
        """As `AudioInput`'s. Whoever chose a hands-free mode vouches for an unknown input."""
        full_duplex = self._input.is_full_duplex if self._input else None
        return True if full_duplex is None and self._hands_free else full_duplex

    def load(self) -> None:
        """Take up a stored mute."""
        self.muted = self.muted or (self._stored and state_folder.is_muted())
        self._open_or_close()

    def set_muted(self, muted: bool) -> None:
        """Takes effect even if it cannot be stored, which is a VoicedError."""
        self.muted = muted
        self._open_or_close()
        if self._stored:
            state_folder.store_muted(muted)

    def update(self, *, listening: bool, low_latency: bool) -> None:
        if listening != self._listening:
            self._listening = listening
            self._open_or_close()
        if low_latency != self._low_latency and self._input:
            self._low_latency = low_latency
            self._input.set_low_latency(low_latency)

    def _open_or_close(self) -> None:
        if not self._input:
            return
        if self.muted:
            self._input.set_open(False)
        elif self._listening or self._hands_free:
            self._input.set_open(True)
        else:
            self._input.set_open(None)  # as audio.microphone says
