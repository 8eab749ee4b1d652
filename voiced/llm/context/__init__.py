"""What goes into a prompt: the prefix, the history and its summary."""
