"""The built-in commands, which are answered with no language model."""
