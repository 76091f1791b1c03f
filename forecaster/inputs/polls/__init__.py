"""Tables of polls, as their publishers lay them out."""
