"""The command line. It imports neither mcp nor the token vocabulary unless it needs them."""
