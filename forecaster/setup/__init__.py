"""Getting ready for a night: a config from a feed, a baseline from the last election, the check and the rehearsal."""
