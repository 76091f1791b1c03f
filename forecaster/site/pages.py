"""Lists the site's files, each with a way to draw it. Nothing here touches the disk."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from markupsafe import Markup

from forecaster.desk.alerts.projections import lapsed_projection
from forecaster.desk.standing import Standing
from forecaster.election.alert import Alert, FeedHealth
from forecaster.election.decision import Decision
from forecaster.election.forecast import NightDetails, NightForecast, RaceDetail, UnitForecasts
from forecaster.election.history import RaceHistory
from forecaster.election.race import Race
from forecaster.election.site_options import PLAIN, Group, SiteOptions
from forecaster.phrases import phrase
from forecaster.site.alerts import alert_files, alert_items, alerts_by_race, feed_notices, has_pressing_news
from forecaster.site.board import Board, chamber_views, closing_next
from forecaster.site.charts import Axis
from forecaster.site.entry import Entry, RaceRenderKey, chamber_render_key
from forecaster.site.files import File, board_files, card_file, map_card_file, places_file, race_file
from forecaster.site.parties import Palette, with_one_name_a_party
from forecaster.site.race.maps import Mapper
from forecaster.site.race.page import race_view
from forecaster.site.race.units import UnitTotals
from forecaster.site.table import addresses_csv, forecast_csv, forecast_json, places_csv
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
    awaited: Sequence[Race] = ()  # listed races whose candidates no count or poll has named yet

    def stamp(self, race: str) -> object:
        return self.details.stamp(race) if isinstance(self.details, NightDetails) else self.details.get(race)

    def units(self, race: str) -> UnitForecasts:
        return self.details.units(race) if isinstance(self.details, NightDetails) else self.details[race].units

    def has_places(self, race: str) -> bool:
        if isinstance(self.details, NightDetails):
            return self.details.has_places(race)
        return race in self.details and len(set(self.units(race).id.tolist())) > 1


class Pages:
    def __init__(self, title: str, label: str, options: SiteOptions = PLAIN) -> None:
        self._title, self._label, self._options = title or phrase("Election night"), label, options
        self.themes = [Theme(self._title, label, options, tag) for tag in options.languages]
        self._palette, self._mapper = Palette(options.colours), Mapper(options)
        self._groups_of = cache(lambda race: [group for group in options.groups if group.holds(race)])
        self._stand_in = cache(lambda theme, is_card: theme.render("race_pending.html.j2", is_card=is_card))

    @property
    def failures(self) -> list[str]:
        """A sentence for each place in the user's templates that has failed."""
        return list({text.partition(": ")[0]: text for own in self.themes for text in own.failures.values()}.values())

    def files(self, night: SiteState) -> Iterator[File]:
        """Every file of the site, with what most readers wait for first. Nothing is worked out before its turn."""
        forecast, of_race = night.forecast, alerts_by_race(night.alerts)
        night = replace(night, forecast=with_one_name_a_party(forecast))
        races = night.forecast.races
        entries = [self._entry(Standing(race), of_race.get(key, ()), night) for key, race in races.items()]
        members: dict[Group, dict[str, Entry]] = {group: {} for group in self._options.groups}
        for entry in entries:
            for group in entry.groups:
                members[group][entry.standing.race.id] = entry
        absent = [*night.awaited, *forecast.withheld, *(race for race, _ in forecast.unfitted)]
        board = Board(entries, absent)
        boards = {
            group: Board(list(own.values()), [race for race in absent if group in self._groups_of(race)], is_whole=True)
            for group, own in members.items()
        }
        yield from self._each_language(lambda theme: self._front(theme, night, board))
        json = partial(forecast_json, forecast, entries, night.has_places, self._title, self._label)
        yield File("forecast.json", forecast, json)
        yield File("forecast.csv", forecast, partial(forecast_csv, forecast))
        told = night.forecast, night.alerts, night.feeds, members, night.notices
        yield from self._each_language(lambda theme: alert_files(theme, *told))
        yield from self._each_language(lambda theme: self._other_boards(theme, night, board, boards))
        every = [*(entry.standing.race for entry in entries), *absent]
        yield File(
            "addresses.csv", [(one.id, one.name) for one in every], partial(addresses_csv, every, self._options.url)
        )
        yield from self._each_language(lambda theme: self._without_figures(theme, night))
        for entry in entries:
            yield from self._race(night, entry)

    def _each_language(self, files: Callable[[Theme], Iterable[File]]) -> Iterator[File]:
        for theme in self.themes:
            yield from (file._replace(name=theme.folder + file.name) for file in files(theme))

    def _page(self, theme: Theme, name: str, render_key: object, template: str, **context: object) -> File:
        return File(name, render_key, partial(theme.render, template, file=name, **context))

    def _entry(self, standing: Standing, alerts: Sequence[Alert], night: SiteState) -> Entry:
        lapsed = lapsed_projection(standing, alerts) if standing.contested else None
        notices = [notice for notice in night.notices if notice.race == standing.race.id]
        colours, render_key = self._palette.of_race(standing.forecast), (RaceRenderKey(standing), lapsed, notices)
        return Entry(standing, colours, self._groups_of(standing.race), alerts, lapsed, render_key, notices)

    def _front(self, theme: Theme, night: SiteState, board: Board) -> Iterator[File]:
        yield from (File(name, None, partial(theme.render, name)) for name in theme.assets)
        yield next(self._forms(theme, night, board, None))

    def _other_boards(
        self, theme: Theme, night: SiteState, board: Board, boards: Mapping[Group, Board]
    ) -> Iterator[File]:
        for section in (section for section in board.sections if section.heading in board.samples):
            render_key = [entry.render_key for entry in section.entries], section.awaited
            yield self._page(
                theme, section.file, render_key, "office.html.j2", section=section, row=partial(self._row, theme, None)
            )
        listed = [
            (
                own.heading,
                own.awaited,
                [(one.standing.race.name, one.standing.race.id, one.colours) for one in own.entries],
            )
            for own in board.sections
        ]
        yield self._page(theme, "races.html", listed, "races.html.j2", board=board)
        yield from list(self._forms(theme, night, board, None))[1:]
        for group, own in boards.items():
            yield from self._forms(theme, night, own, group)

    def _forms(self, theme: Theme, night: SiteState, board: Board, group: Group | None) -> Iterator[File]:
        """The board of a group or of the whole night, and its wall screen, card and text."""
        forecast, names, troubles = night.forecast, board_files(group), feed_notices(night.alerts, night.feeds)
        absent = [race for section in board.sections for race in section.awaited]
        closing = closing_next([*absent, *(entry.standing.race for entry in board.entries)], forecast.time)
        chambers = list(map(chamber_render_key, forecast.chambers))
        render_key = [entry.render_key for entry in board.entries], closing, absent, night.notices, chambers

        def draw(template: str, name: str) -> str:
            return theme.render(
                template,
                **troubles,
                file=name,
                board=board,
                has_forecasts=board.has_forecast,
                group=group,
                files=names,
                time=forecast.time,
                closing=closing,
                notices=night.notices,
                chambers=chamber_views(forecast, [entry.standing for entry in board.entries], self._palette),
                row=partial(self._row, theme, group),
            )

        yield File(names.board, render_key, partial(draw, "index.html.j2", names.board))
        yield File(names.wall, render_key, partial(draw, "wall.html.j2", names.wall), group is not None)
        yield File(names.card, render_key, partial(draw, "embed_board.html.j2", names.card), group is not None)
        troubled = [[feed.name for feed in feeds] for feeds in troubles.values()]
        yield File(names.text, (render_key, troubled), partial(draw, "results.txt.j2", names.text), can_wait=True)

    def _row(self, theme: Theme, group: Group | None, entry: Entry, axis: Axis | None) -> Markup:
        draw = partial(theme.render, "board/row.html.j2", entry=entry, axis=axis)
        return theme.reuse(("row", entry.standing.race.id, group), (entry.render_key, axis), draw)

    def _without_figures(self, theme: Theme, night: SiteState) -> Iterator[File]:
        """Those of withheld and unfitted races do not wait, as they may replace figures that must go."""
        kinds = {
            "awaited": night.awaited,
            "withheld": night.forecast.withheld,
            "unfitted": [race for race, _ in night.forecast.unfitted],
        }
        for kind, race in ((kind, race) for kind, races in kinds.items() for race in races):
            template = "race_failed.html.j2" if kind == "unfitted" else "race_withheld.html.j2"
            for name in (race_file(race.id), card_file(race.id), *[map_card_file(race.id)] * self._mapper.is_for(race)):
                is_card = name != race_file(race.id)
                file = self._page(theme, name, (race, kind), template, race=race, is_card=is_card, kind=kind)
                yield file._replace(can_wait=kind == "awaited", stand_in=partial(self._stand_in, theme, is_card))

    def _race(self, night: SiteState, entry: Entry) -> Iterator[File]:
        race, stamp = entry.standing.race, night.stamp(entry.standing.race.id)
        render_key = entry.render_key, list(entry.alerts), night.histories.get(race.id), stamp
        can_wait = race.id not in night.decided and not has_pressing_news(entry.alerts, night.forecast.time)
        for theme in self.themes:
            page, card = partial(self._stand_in, theme, False), partial(self._stand_in, theme, True)
            draw = partial(self._race_page, theme, night, entry)
            yield File(theme.folder + race_file(race.id), render_key, draw, can_wait, page)
            draw = partial(self._card, theme, night, entry)
            yield File(theme.folder + card_file(race.id), entry.render_key, draw, can_wait, card)
            if self._mapper.is_for(race):
                name = theme.folder + map_card_file(race.id)
                yield File(name, (entry.render_key, stamp), partial(draw, has_map=True), can_wait, card)
        if night.has_places(race.id):
            yield File(
                places_file(race.id), stamp, lambda: places_csv(entry.standing.forecast, night.units(race.id)), True
            )

    def _card(self, theme: Theme, night: SiteState, entry: Entry, has_map: bool = False) -> str:
        standing = entry.standing
        is_mapped = has_map and standing.contested
        maps = self._mapper.maps(standing, UnitTotals.of(night.units(standing.race.id))) if is_mapped else None
        return theme.render(
            "embed_race.html.j2",
            entry=entry,
            maps=maps,
            has_forecasts=standing.race.shows_forecast,
            file=race_file(standing.race.id),
        )

    def _race_page(self, theme: Theme, night: SiteState, entry: Entry) -> str:
        race = entry.standing.race
        try:
            view = race_view(entry, night.details[race.id], night.histories.get(race.id), self._mapper, self._options)
            view |= {"told": alert_items(entry.alerts, night.forecast), "has_places": night.has_places(race.id)}
            return theme.render("race.html.j2", **view, has_forecasts=race.shows_forecast, file=race_file(race.id))
        except Exception:  # one odd race must not take the whole night's site down, nor stay up out of date
            log.exception("The page of race %s could not be drawn.", race.id)
            return theme.render(
                "race_failed.html.j2", race=race, is_card=False, kind="undrawn", file=race_file(race.id)
            )
