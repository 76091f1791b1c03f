"""From a reply or an edited input to the store."""
