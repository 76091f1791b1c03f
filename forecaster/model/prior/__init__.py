"""What polls and past results say before the count."""
