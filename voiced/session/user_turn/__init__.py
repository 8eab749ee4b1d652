"""The user's side of a turn: from audio frames to a request."""
