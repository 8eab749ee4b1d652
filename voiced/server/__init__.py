"""The engine behind the protocols that clients speak, with one session for each connection."""
