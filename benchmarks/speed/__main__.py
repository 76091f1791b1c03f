"""Times everything that users call, and prints the tables of docs/speed.md. It needs Linux and a quiet machine.

    python -m benchmarks.speed [PART ...] [--elex PYTHON] [--pymc PYTHON] [--updates N]

Each PYTHON is that of an environment which holds the peer (see ../shared/peers/README.md).
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import commands, large_reply, long_night, nights, readers, real_files, refits, restarts
from benchmarks.speed.setting import SHARED, Setting

# Each part, and whether it needs the recordings.
PARTS = {
    "real-files": (real_files.measure, True),
    "recorded": (nights.recorded, True),
    "simulated": (nights.simulated, False),
    "long-night": (long_night.measure, False),
    "restarts": (restarts.measure, True),
    "commands": (commands.measure, False),
    "refits": (refits.measure, True),
    "readers": (readers.measure, True),
    "large-reply": (large_reply.measure, True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all, if none is given")
    parser.add_argument("--elex", metavar="PYTHON")
    parser.add_argument("--pymc", metavar="PYTHON")
    parser.add_argument("--updates", type=int, default=1800, help="in the simulated general election: five hours")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)!r}")
    for name in options.parts or PARTS:
        measure, needs_recordings = PARTS[name]
        print(f"\n## {name}\n", flush=True)
        if needs_recordings and not SHARED.is_dir():
            print(f"Skipped: {SHARED} is missing.")
            continue
        with TemporaryDirectory() as scratch:
            measure(Setting(Path(scratch), options.elex, options.pymc, options.updates))


if __name__ == "__main__":
    main()
