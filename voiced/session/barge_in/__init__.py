"""Speech over a reply: pausing for it, and interrupting or continuing the question."""
