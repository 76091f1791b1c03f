"""Times everything that users call. See docs/speed.md."""
