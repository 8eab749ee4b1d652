"""Decides whether the user has finished speaking."""
