"""The desk in a browser. It runs in a process of its own, and reaches the daemon only as commands do."""
