"""From the posterior to the figures that people read."""
