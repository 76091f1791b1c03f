"""Night folders, exported or simulated, and publishers' saved files: backtested or replayed."""
