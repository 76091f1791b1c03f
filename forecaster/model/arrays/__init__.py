"""The count as the model takes it. Screening fills these arrays; nothing here judges a vote."""
