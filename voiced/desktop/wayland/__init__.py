"""A Wayland client that owns the clipboard for the length of one paste."""
