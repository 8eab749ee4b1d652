"""Tool calls that a model writes into its reply, where the server did not take them for calls."""
