"""How many votes are left, and where."""
