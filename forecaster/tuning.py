"""Settings of the whole process that make NumPy quicker on the model's work."""

import os

_KEPT_BLOCK = 31 << 20  # bytes; glibc follows a freed block's size up to 32 MB


def tune_process() -> None:
    """Before NumPy is imported."""
    # The model's matrices are small, so more threads only spin, and take the processor from the feeds.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Once glibc has freed one such block, it reuses smaller ones in place of mapping them anew: see mallopt(3).
    bytes(_KEPT_BLOCK)
