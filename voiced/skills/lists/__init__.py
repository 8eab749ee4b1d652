"""Lists, notes and memories, kept as Markdown files."""
