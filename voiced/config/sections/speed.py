from voiced.config.section import Section


class SpeedSettings(Section):
    """One switch for each technique, so that `voiced bench` can show what it is worth."""

    short_window: bool = True
    """Give Whisper the speech alone, not 30 seconds."""
    speculate: bool = True
    """Start the turn, unheard, at the first short silence."""
    settle: bool = True
    """Transcribe the start of a long utterance while it goes on."""
    prefill: bool = True
    """Let the language model read the settled words early."""
    judge_end: bool = True
    """Decide the end of a turn from words and tone, not from a fixed silence."""
    rewarm: bool = True
    """Let the language model read the history again after each reply."""
    stream_voice: bool = True
    """Play the start of a chunk while Piper renders the rest."""
