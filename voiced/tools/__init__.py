"""Tools that the LLM may call: declared commands, MCP servers and Python functions."""
