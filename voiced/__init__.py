"""A local voice assistant daemon for the Linux desktop."""
