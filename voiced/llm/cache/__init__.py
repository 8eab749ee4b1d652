"""Keeps the model loaded and its prompt cache filled between turns."""
