"""Getting a feed's next reply: over HTTP or from disk, and by each publisher's protocol."""
