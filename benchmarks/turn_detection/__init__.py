"""Fits the turn detector, and measures it faster than real time."""
