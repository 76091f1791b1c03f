"""The newsroom's own page: is everything working, and what is in doubt? It is kept out of the public site."""

import logging
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path

from forecaster.desk.directory import RACES_FILE, UNITS_FILE
from forecaster.site.files import File, replacing_privately
from forecaster.site.heartbeat import HEARTBEAT_FILE, heartbeat, new_edition
from forecaster.site.private.desk_view import MOST_ROWS, DeskState, desk_view
from forecaster.site.private.directory import races_json, units_json
from forecaster.site.theme import Theme

log = logging.getLogger(__name__)


class DeskPage:
    """A folder that cannot be written is logged, and does not hold up the public site.

    What changes with the clock alone travels with the heartbeat, and the page's script fills it in.
    """

    def __init__(self, folder: Path, theme: Theme, config: Path | None = None) -> None:
        """With no `config` to name, the page shows no commands."""
        self._folder, self._render, self._config = folder, theme.render, config
        self._edition, self._is_failing = new_edition(), False
        self._shown: dict[str, object] = {}  # by file: what it was last drawn from
        self._clocks: dict[str, object] = {}

    def publish(self, state: DeskState) -> None:
        forecast, checks = state.forecast, state.checks
        self._clocks = {"now": state.time, "read": {feed.name: feed.last_good for feed in state.feeds}}
        feeds = [feed if feed.failures else replace(feed, last_good=None) for feed in state.feeds]
        shows = forecast, feeds, len(state.alerts), checks, len(state.decisions), state.fallbacks
        units = [check.units for check in checks.races.values()]
        view = cache(partial(desk_view, state, self._config))
        self._keep(
            File(RACES_FILE, forecast, partial(races_json, forecast, checks.races, checks.awaited)),
            File(UNITS_FILE, (list(checks.races), units), partial(units_json, checks.races)),
            File("live.js", None, partial(self._render, "live.js")),
            File("desk.js", None, partial(self._render, "desk.js")),
            File("index.html", shows, lambda: self._page(view())),
        )
        if len(forecast.races) > MOST_ROWS:
            self._keep(File("races.html", forecast, lambda: self._render("desk/races.html.j2", **view())))

    def _page(self, view: dict[str, object]) -> str:
        self._edition = new_edition()
        return self._render("desk.html.j2", **view)

    def beat(self, wall_time: datetime, finished: bool = False) -> None:
        if not self._is_failing:
            beat = heartbeat(wall_time, finished, self._edition, **self._clocks)
            # A page that is opened from the disk can fetch nothing, but can load a script.
            self._keep(
                File(HEARTBEAT_FILE, beat, lambda: beat), File("heartbeat.js", beat, lambda: f"hearBeat({beat});")
            )

    def _keep(self, *files: File) -> None:
        try:
            for name, shows, draw, _ in files:
                if name not in self._shown or self._shown[name] != shows or not (self._folder / name).exists():
                    with replacing_privately(self._folder / name) as file:
                        file.write(draw())
                    self._shown[name] = shows
            self._is_failing = False
        except OSError as error:
            if not self._is_failing:
                log.error("%s: the desk page cannot be written (%s).", self._folder, error.strerror)
            self._is_failing = True
