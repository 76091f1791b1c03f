"""The running process: its schedule, its one worker, its clock and its health."""
