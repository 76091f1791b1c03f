"""What is known of each place before the count, as regression features."""
