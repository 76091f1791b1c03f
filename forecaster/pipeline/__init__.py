"""From the store to the site."""
