"""The board of a night or of a group, and its other forms."""
