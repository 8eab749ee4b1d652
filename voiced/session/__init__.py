"""One conversation: its audio, its turns and the single task that owns its state."""
