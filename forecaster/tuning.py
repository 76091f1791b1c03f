"""Settings of the whole process that make the readers and the model quicker."""

import gc
import os

_KEPT_BLOCK = 31 << 20  # bytes; glibc follows a freed block's size up to 32 MB
_OBJECTS_A_COLLECTION = 50_000  # at the default few hundred, collecting takes up to a third of a large reply's time


def tune_process() -> None:
    """Before NumPy is imported."""
    # The model's matrices are small, so more threads only spin, and take the processor from the feeds.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Once glibc has freed one such block, it reuses smaller ones in place of mapping them anew: see mallopt(3).
    bytes(_KEPT_BLOCK)
    gc.set_threshold(_OBJECTS_A_COLLECTION, 3, 3)
