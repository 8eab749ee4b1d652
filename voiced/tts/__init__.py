"""Text to speech, while the text is still being written: tokens, words, chunks, samples."""
