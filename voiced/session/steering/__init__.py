"""For a session whose client decides when to answer, runs the tools and edits the history."""
