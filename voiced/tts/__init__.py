"""Turns a reply into sound while it is being written: tokens, words, chunks, samples."""
