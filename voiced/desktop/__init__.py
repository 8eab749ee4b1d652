"""The desktop: hotkeys, dictation, clipboard, screen, media players and notifications."""
