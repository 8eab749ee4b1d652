"""Exact answers: sums, units, times and dates, spelling and chance."""
