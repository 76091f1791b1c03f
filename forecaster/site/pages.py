"""Lists the site's files, each with a way to draw it. Nothing here touches the disk."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from markupsafe import Markup

from forecaster.desk.alerts.projections import lapsed_projection
from forecaster.desk.standing import Standing
from forecaster.election.alert import Alert, FeedHealth
from forecaster.election.decision import Decision
from forecaster.election.forecast import NightDetails, NightForecast, RaceDetail
from forecaster.election.history import RaceHistory
from forecaster.election.site_options import PLAIN, Group, SiteOptions
from forecaster.site.alerts import alert_files, alert_items, alerts_by_race, has_pressing_news
from forecaster.site.board import board_view, chamber_views, closing_next
from forecaster.site.charts import Axis
from forecaster.site.entry import Entry, Palette, RaceRenderKey, chamber_render_key
from forecaster.site.files import File, board_files, card_file, race_file
from forecaster.site.race.maps import Mapper
from forecaster.site.race.page import race_view
from forecaster.site.table import forecast_csv, forecast_json
from forecaster.site.theme import Theme

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class SiteState:
    """All that the site is drawn from. Alerts are oldest first."""

    forecast: NightForecast
    details: Mapping[str, RaceDetail]
    alerts: Sequence[Alert] = ()
    feeds: Sequence[FeedHealth] = ()
    histories: Mapping[str, RaceHistory] = field(default_factory=dict)
    notices: Sequence[Decision] = ()  # editors' notes to readers, the newest first
    decided: Collection[str] = ()  # races on which editors have just decided, whose pages may not wait


class Pages:
    def __init__(self, title: str, label: str, options: SiteOptions = PLAIN) -> None:
        self._title, self._label, self._options = title or "Election night", label, options
        self._theme, self._palette, self._mapper = (
            Theme(self._title, label, options),
            Palette(options.colours),
            Mapper(options),
        )
        self._groups_of = cache(lambda race: [group for group in options.groups if group.holds(race)])

    def files(self, night: SiteState) -> Iterator[File]:
        """Every file of the site, with what most readers wait for first. Nothing is worked out before its turn."""
        forecast, render = night.forecast, self._theme.render
        of_race = alerts_by_race(night.alerts)
        entries = [self._entry(Standing(race), of_race.get(key, ()), night) for key, race in forecast.races.items()]
        yield from (File(name, None, partial(render, name)) for name in self._theme.assets)
        board, *other_forms = self._boards(night, entries, None)
        yield board
        yield File("forecast.json", forecast, partial(forecast_json, forecast, entries, self._title, self._label))
        yield File("forecast.csv", forecast, partial(forecast_csv, forecast))
        members: dict[Group, dict[str, Entry]] = {group: {} for group in self._options.groups}
        for entry in entries:
            for group in entry.groups:
                members[group][entry.standing.race.id] = entry
        yield from alert_files(render, forecast, night.alerts, night.feeds, members, night.notices)
        yield from other_forms
        for group, own in members.items():
            yield from self._boards(night, list(own.values()), group)
        yield from self._without_figures(forecast)
        for entry in entries:
            yield from self._race(night, entry)

    def _entry(self, standing: Standing, alerts: Sequence[Alert], night: SiteState) -> Entry:
        lapsed = lapsed_projection(standing, alerts) if standing.contested else None
        notices = [notice for notice in night.notices if notice.race == standing.race.id]
        colours, render_key = self._palette.of_race(standing.forecast), (RaceRenderKey(standing), lapsed, notices)
        return Entry(standing, colours, self._groups_of(standing.race), alerts, lapsed, render_key, notices)

    def _boards(self, night: SiteState, entries: list[Entry], group: Group | None) -> Iterator[File]:
        """The board of a group or of the whole night, and its wall screen, card and text."""
        forecast, names = night.forecast, board_files(group)
        awaited, withheld = (
            [race for race in races if not group or group in self._groups_of(race)]
            for races in (night.details.awaited() if isinstance(night.details, NightDetails) else (), forecast.withheld)
        )
        closing = closing_next([*awaited, *withheld, *(entry.standing.race for entry in entries)], forecast.time)
        render_key = (
            [entry.render_key for entry in entries],
            closing,
            withheld,
            night.notices,
            list(map(chamber_render_key, forecast.chambers)),
        )

        @cache
        def view() -> dict[str, object]:
            return board_view(entries) | {
                "group": group,
                "files": names,
                "time": forecast.time,
                "closing": closing,
                "withheld": withheld,
                "notices": night.notices,
                "chambers": chamber_views(forecast, [entry.standing for entry in entries], self._palette),
                "row": partial(self._row, group),
            }

        def draw(template: str) -> str:
            return self._theme.render(template, **view())

        yield File(names.board, render_key, partial(draw, "index.html.j2"))
        yield File(names.wall, render_key, partial(draw, "wall.html.j2"), can_wait=group is not None)
        yield File(names.card, render_key, partial(draw, "embed_board.html.j2"), can_wait=group is not None)
        yield File(names.text, render_key, partial(draw, "results.txt.j2"), can_wait=True)

    def _row(self, group: Group | None, entry: Entry, axis: Axis) -> Markup:
        draw = partial(self._theme.render, "board/row.html.j2", entry=entry, axis=axis)
        return self._theme.reuse(("row", entry.standing.race.id, group), (entry.render_key, axis), draw)

    def _without_figures(self, forecast: NightForecast) -> Iterator[File]:
        """The pages of withheld and unfitted races. They do not wait, as they may replace figures that must go."""
        render = self._theme.render
        for race in forecast.withheld:
            for name, is_card in ((race_file(race.id), False), (card_file(race.id), True)):
                yield File(
                    name, (race, "withheld"), partial(render, "race_withheld.html.j2", race=race, is_card=is_card)
                )
        for race, _ in forecast.unfitted:
            for name in (race_file(race.id), card_file(race.id)):
                yield File(name, race, partial(render, "race_failed.html.j2", race=race, is_unfitted=True))

    def _race(self, night: SiteState, entry: Entry) -> Iterator[File]:
        race, details = entry.standing.race, night.details
        stamp = details.stamp(race.id) if isinstance(details, NightDetails) else details.get(race.id)
        render_key = entry.render_key, list(entry.alerts), night.histories.get(race.id), stamp
        can_wait = race.id not in night.decided and not has_pressing_news(entry.alerts, night.forecast.time)
        yield File(race_file(race.id), render_key, partial(self._race_page, night, entry), can_wait)
        card = partial(self._theme.render, "embed_race.html.j2", entry=entry)
        yield File(card_file(race.id), entry.render_key, card, can_wait)

    def _race_page(self, night: SiteState, entry: Entry) -> str:
        race = entry.standing.race
        try:
            view = race_view(entry, night.details[race.id], night.histories.get(race.id), self._mapper, self._options)
            return self._theme.render("race.html.j2", **view, told=alert_items(entry.alerts, night.forecast))
        except Exception:  # one odd race must not take the whole night's site down, nor stay up out of date
            log.exception("The page of race %s could not be drawn.", race.id)
            return self._theme.render("race_failed.html.j2", race=race)
