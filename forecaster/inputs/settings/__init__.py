"""The sections of election.toml."""
