"""Voice activity detection and the wake word."""
