"""The language model: a pool of back ends, and a chat on it for each session."""
