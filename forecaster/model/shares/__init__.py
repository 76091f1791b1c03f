"""How the votes left will split, by the count alone."""
