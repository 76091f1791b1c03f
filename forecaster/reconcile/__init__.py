"""From several feeds' own races to tonight's races. All of it is derived from the store, and none of it is kept."""
