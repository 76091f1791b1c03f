"""When two spellings mean the same place, race, person or party, and which race a poll is about."""
