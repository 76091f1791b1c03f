"""What every reader's rows go through: which lines are people, which are sums, and which cannot be read."""
