"""A race's page: a file for each of its parts."""
