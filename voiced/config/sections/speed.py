"""The [speed] section."""

from voiced.config.section import Section


class SpeedSettings(Section):
    """One switch for each technique, so that `voiced bench` can show what it is worth."""

    short_window: bool = True
    """Run Whisper on the speech alone, without padding it to 30 seconds."""
    speculate: bool = True
    """Start the reply speculatively at the first short silence, before the turn has ended."""
    settle: bool = True
    """Transcribe the start of a long utterance while you are still speaking."""
    prefill: bool = True
    """Prefill the language model's prompt with the words transcribed so far."""
    judge_end: bool = True
    """Detect the end of a turn from words and intonation, not from a fixed silence."""
    rewarm: bool = True
    """Prefill the history after each reply, so that the next turn hits the prompt cache."""
    stream_voice: bool = True
    """Play the start of a chunk while the rest is synthesised."""
