"""Keeps a folder of static files in step with the forecast, with the heartbeat that open pages poll.

Boards, data and banners are written at once. Race pages take far longer, so they join a backlog, which the caller can
work off a slice at a time while newer forecasts come. A page keeps its place there until it is drawn, and is then
drawn from the newest forecast: so none is starved, and none is drawn twice to catch up.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime
from math import inf
from pathlib import Path
from time import monotonic

from forecaster.election.alert import Alert, FeedHealth
from forecaster.election.decision import Decision
from forecaster.election.errors import ForecasterError
from forecaster.election.forecast import NightForecast, RaceDetail
from forecaster.election.history import RaceHistory
from forecaster.election.race import Race
from forecaster.election.site_options import PLAIN, SiteOptions
from forecaster.site.files import OF_RACE_OR_GROUP, PUBLIC_FILE, File, holds, make_public_folder, replacing, write_new
from forecaster.site.heartbeat import HEARTBEAT_FILE, heartbeat, new_edition
from forecaster.site.pages import Pages, SiteState


class Publisher:
    def __init__(self, folder: Path, title: str, label: str = "", options: SiteOptions = PLAIN) -> None:
        """`label`, such as "Replay" or "Simulated", is shown on every page."""
        self.options = options
        self._folder = folder
        self._pages = Pages(title, label, options)
        self.language = self._pages.themes[0].language
        self._folders = [theme.folder for theme in self._pages.themes]
        self._is_archive = False
        self._edition = new_edition()
        self._board_edition = self._edition  # not moved by the backlog, so that open boards fetch once a forecast
        self._render_keys: dict[str, object] = {}  # by file: what it was last drawn from
        self._backlog: dict[str, File] = {}  # the longest waiting first
        self._is_failing = self._is_tidy = False

    @property
    def has_backlog(self) -> bool:
        return bool(self._backlog)

    @property
    def failures(self) -> list[str]:
        return self._pages.failures

    def publish(
        self,
        forecast: NightForecast,
        details: Mapping[str, RaceDetail],
        alerts: Sequence[Alert],
        feeds: Sequence[FeedHealth],
        histories: Mapping[str, RaceHistory] | None = None,
        seconds: float = inf,
        notices: Sequence[Decision] = (),
        decided: Collection[str] = (),
        awaited: Sequence[Race] = (),
    ) -> None:
        """Writes the boards and data, then draws other pages for about `seconds`. `alerts` are all, oldest first."""
        self._is_archive = self.options.is_finished or _is_certified(forecast, awaited)
        feeds = () if self._is_archive else feeds  # whose addresses may be gone by then
        night = SiteState(forecast, details, alerts, feeds, histories or {}, notices, decided, awaited)
        with self._drawing():
            self._take(self._pages.files(night), has_stand_ins=seconds < inf)
        self.draw_backlog(seconds)

    def draw_backlog(self, seconds: float = inf) -> None:
        """Draws waiting files for about this long, and at least one."""
        deadline = monotonic() + seconds
        with self._drawing() if self._backlog else nullcontext():
            for name in list(self._backlog):
                self._draw(self._backlog[name])
                del self._backlog[name]
                if monotonic() >= deadline:
                    break

    def beat(self, wall_time: datetime, finished: bool = False) -> None:
        """Tells open pages that the site is alive. It stops while publishing fails, so that they warn their readers."""
        if not self._is_failing:
            finished = finished or (self._is_archive and not self._backlog)
            beat = heartbeat(
                wall_time, finished, self._edition, board_edition=self._board_edition, pace=self.options.pace
            )
            with self._writing():
                for folder in self._folders:
                    self._write(folder + HEARTBEAT_FILE, beat)

    @contextmanager
    def _drawing(self) -> Iterator[None]:
        self._is_failing = True
        with self._writing():
            yield
        self._is_failing = False

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            for folder in self._folders:
                if not (self._folder / folder).is_dir():
                    make_public_folder(self._folder / folder)
            yield
        except OSError as error:
            raise ForecasterError(f"{self._folder}: the site cannot be written ({error.strerror}).") from error

    def _take(self, files: Iterable[File], has_stand_ins: bool) -> None:
        """Draws or queues the files that would show something new or have gone missing."""
        present = {folder + name for folder in self._folders for name in os.listdir(self._folder / folder)}  # noqa: PTH208
        wanted, waiting = set(), {}
        for file in files:
            wanted.add(file.name)
            if (
                file.name not in present
                or file.name not in self._render_keys
                or self._render_keys[file.name] != file.render_key
            ):
                if file.can_wait:
                    waiting[file.name] = file
                else:
                    self._draw(file)
        self._backlog = {name: waiting[name] for name in (*self._backlog, *waiting) if name in waiting}
        if not self._is_tidy:
            self._remove_other_languages(wanted)
            self._is_tidy = True
        self._render_keys = {name: render_key for name, render_key in self._render_keys.items() if name in wanted}
        # A page left by a rehearsal would take the live banner, and pass for tonight's.
        for name in present - wanted:
            if OF_RACE_OR_GROUP.fullmatch(name.rpartition("/")[2]):
                (self._folder / name).unlink()
        for name in waiting.keys() - present if has_stand_ins else ():
            if draw := waiting[name].stand_in:
                write_new(self._folder / name, draw())

    def _remove_other_languages(self, wanted: set[str]) -> None:
        """A language that is no longer published would keep its last counts and calls. A site has data, and it none."""
        for front in self._folder.glob("*/index.html"):
            folder = front.parent
            is_ours = (folder / HEARTBEAT_FILE).exists() and not (folder / "forecast.json").exists()
            if (
                is_ours
                and f"{folder.name}/" not in self._folders
                and f'lang="{folder.name}"'.encode() in front.read_bytes()
            ):
                for path in folder.iterdir():
                    if path.name == HEARTBEAT_FILE or path.name in wanted or OF_RACE_OR_GROUP.fullmatch(path.name):
                        path.unlink()
                with suppress(OSError):  # the user's own files are left
                    folder.rmdir()

    def _draw(self, file: File) -> None:
        path, text = self._folder / file.name, file.draw()
        if not holds(path, text):
            self._write(file.name, text)
            self._edition = new_edition()
            if not file.can_wait:
                self._board_edition = self._edition
        self._render_keys[file.name] = file.render_key

    def _write(self, name: str, text: str) -> None:
        with replacing(self._folder / name, PUBLIC_FILE) as file:
            file.write(text)


def _is_certified(forecast: NightForecast, awaited: Sequence[Race]) -> bool:
    """An uncontested race may never be counted at all."""
    counted = [race for race in forecast.races.values() if race.is_certified or race.contested or race.counted]
    is_whole = counted and not (awaited or forecast.withheld or forecast.unfitted)
    return bool(is_whole) and all(race.is_certified for race in counted)
