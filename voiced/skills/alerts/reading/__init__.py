"""Turns sentences into requests about alerts. Nothing here knows what is set."""
