"""The Associated Press's Elections API."""
