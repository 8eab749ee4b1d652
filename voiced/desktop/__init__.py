"""The daemon as the desktop sees it: control socket, hotkeys, notifications and systemd."""
