"""The real microphone and speaker, each driven by a child process."""
