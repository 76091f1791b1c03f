"""Whether an update costs the same all night, and what a reply costs that changes nothing."""

import time
from statistics import median

from benchmarks.speed.live import Night, live_night, written
from benchmarks.speed.setting import Setting, heading, row
from benchmarks.speed.whole_files import STATE_ELECTION, SimulatedCount

UPDATES = 5000
_LOOKS = (100, 1000, 2500, UPDATES)
_AROUND = 21  # updates that are timed at each look, which is the last of them
_UNCHANGED = 200
_QUIET = 0.1


def measure(setting: Setting) -> None:
    count = SimulatedCount(inputs := setting.folder(), STATE_ELECTION, UPDATES)
    heading("update", "board", "all pages", "processor", "memory", "database")
    with live_night(setting.folder(), inputs) as night:
        updates = []
        for number in range(1, UPDATES + 1):
            count.advance()
            if any(0 <= look - number < _AROUND for look in _LOOKS):
                updates.append(night.update(count.reply(), quiet=_QUIET))
            else:
                night.send(count.reply())
            if number in _LOOKS:
                times = map(median, zip(*updates[-_AROUND:], strict=True))
                sizes = night.daemon.megabytes("VmRSS"), night.database_bytes() / 1e6
                row(f"{number:,}", *times, *(f"{size:,.0f} MB" for size in sizes))
        print()
        heading(f"{_UNCHANGED} replies", "processor, each", "files rewritten", "database grew by")
        row("the same bytes", *_unchanged(night, [count.reply()] * _UNCHANGED))
        row(
            "other bytes, the same counts",
            *_unchanged(night, [count.reply() + b"\n" * n for n in range(1, 1 + _UNCHANGED)]),
        )


def _unchanged(night: Night, replies: list[bytes]) -> tuple[float, str, str]:
    night.daemon.until_idle()
    start, used, size = time.time(), night.daemon.processor_seconds(), night.database_bytes()
    for reply in replies:
        night.send(reply)
    night.daemon.until_idle()
    files = [*night.site.iterdir(), *night.site.with_name("desk").iterdir()]
    rewritten = sorted({path.name for path in files if written([path]) > start and not path.name.startswith(".")})
    each = (night.daemon.processor_seconds() - used) / len(replies)
    return each, ", ".join(f"`{name}`" for name in rewritten), f"{(night.database_bytes() - size) / 1000:,.0f} kB"
