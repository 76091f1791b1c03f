"""The `baseline` command: from an earlier election's results to a baseline for each of tonight's races."""
