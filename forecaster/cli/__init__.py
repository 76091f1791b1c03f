"""The command line: a file for each group of commands. Heavy imports stay inside them, to keep `--help` quick."""
