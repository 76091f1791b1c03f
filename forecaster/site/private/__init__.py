"""What only the newsroom sees: the desk page and the night's review."""
