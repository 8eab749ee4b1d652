"""Tells actions and live data from conversation, in English and Mandarin."""
