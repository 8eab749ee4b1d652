"""Text normalisation: turns a streamed reply into the words that are spoken."""
