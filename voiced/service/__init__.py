"""The daemon, and its life under systemd."""
