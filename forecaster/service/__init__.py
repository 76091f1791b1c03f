"""The one round from report to page, and what drives it. docs/architecture.md has the map."""
