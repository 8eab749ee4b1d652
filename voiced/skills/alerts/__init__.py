"""Timers, alarms and reminders. An alert is any of the three."""
