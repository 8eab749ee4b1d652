"""Measures word error under what real rooms do to speech."""
