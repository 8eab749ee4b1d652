"""voiced's side of a turn: from a response to the speaker."""
