"""JSON and XML of any layout, read by a mapping."""
