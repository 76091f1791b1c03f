"""Night folders: exported or simulated, then backtested or replayed."""
