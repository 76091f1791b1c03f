"""Marks the forecasts and projections that a database holds. It only reads, so the daemon may be running."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from datetime import UTC
from pathlib import Path

from forecaster.desk.report_card import Marked, Said, marked, marked_majorities
from forecaster.desk.seats_won import seats_of
from forecaster.desk.standing import Standing
from forecaster.election.alert import Alert
from forecaster.election.errors import ForecasterError
from forecaster.election.forecast import NightForecast
from forecaster.election.history import RaceHistory
from forecaster.election.race import OTHER, is_candidate
from forecaster.election.report import race_totals
from forecaster.feeds.fetching.protocols import read_once
from forecaster.feeds.formats import FORMATS
from forecaster.ingest.input_versions import parse_inputs, read_local_files
from forecaster.ingest.intake import RECORDED_FORMAT
from forecaster.inputs.config import Config, read_config
from forecaster.inputs.counts import parse_counts
from forecaster.inputs.files import read_file
from forecaster.inputs.settings.site import read_site_options
from forecaster.matching.candidates import alerts_as_named, name_now
from forecaster.matching.ids import match_ids
from forecaster.matching.names import fold
from forecaster.matching.typed import pick
from forecaster.pipeline.store_follower import stored_engine
from forecaster.setup.named_feeds import named_feed
from forecaster.setup.preview import preview_of
from forecaster.setup.wording import from_here
from forecaster.site.alerts import alerts_by_race
from forecaster.site.files import keep_desk_private, replacing, replacing_privately
from forecaster.site.private.review_page import ReportCard, review_page, review_text
from forecaster.site.theme import Theme
from forecaster.store.database import Database, require_database
from forecaster.store.published import read_alerts, read_histories, was_fetched_as
from forecaster.text import first_few

_NAMED = 8
_MOST_LEFT = 0.02  # of the likely final vote, for the last count to stand in for a result

Results = Mapping[str, Counter[str]]


def review_night(config_path: Path, result: Path | None, out: Path | None, format_name: str = "") -> str:
    """Writes the page, and gives the summary."""
    config = read_config(config_path, FORMATS)
    path = config.election.database
    _refuse_to_overwrite(out or config.election.desk / "review.html")
    results: Results = {}
    if result:
        results = _read_feeds_file(config, result, format_name) if format_name else _read_table(result)
    elif format_name:
        raise ForecasterError("--format is that of the result, so give --result too.")
    require_database(path)
    with closing(Database(path)) as database:
        with database.reading() as connection:
            histories, alerts = read_histories(connection), read_alerts(connection)
            label = "Replay" if was_fetched_as(connection, RECORDED_FORMAT) else ""
        if not histories:
            raise ForecasterError(f"{path} holds no forecast yet, so there is nothing to review.")
        engine, time = stored_engine(database)
    last = engine.forecast(time)
    results, unused = _matched(results, last)
    if result and not results:
        raise ForecasterError(f"{result} names none of the night's races, whose ids are like {min(last.races)!r}.")
    options = read_site_options(config.site, (), ())
    alerts = alerts_as_named(alerts, last.races)
    races, unmarked = _mark_races(last, results, histories, alerts_by_race(alerts))
    unused += _strangers(last, results)
    card = ReportCard(races, unmarked, _mark_chambers(last, races, alerts), unused, options.zone or UTC)
    keep_desk_private(config.election.desk, config.election.site)
    writing = replacing if out else replacing_privately
    out = out or config.election.desk / "review.html"
    with writing(out) as file:
        file.write(review_page(card, Theme(config.election.name, label, options)))
    return f"{review_text(card)}\n\nThe report card is in {from_here(out)}"


def _refuse_to_overwrite(out: Path) -> None:
    """Only an earlier report card is replaced, so that no input can be, by whatever path it is named."""
    if out.is_file():
        with out.open("rb") as file:
            start = file.read(1000)
        if start and not (start.startswith(b"<!doctype html>") and b"Report card" in start):
            raise ForecasterError(f"{out} is not a report card, so it is left as it is; name another file with --out.")


def _matched(results: Results, last: NightForecast) -> tuple[Results, list[str]]:
    """The results under tonight's ids, found as editors' commands find a race, and a sentence on any left over."""
    known = {race: [each.race.name, *each.race.earlier_ids] for race, each in last.races.items()}
    by_name = {fold(names[0]): race for race, names in known.items()}
    is_unique = Counter(fold(names[0]) for names in known.values())
    ids = {name: by_name[fold(name)] for name in results if is_unique[fold(name)] == 1} | match_ids(
        list(results), list(known)
    )
    taken = set(ids.values())
    spare = {race: names for race, names in known.items() if race not in taken}
    for name in sorted(results.keys() - ids.keys()) if spare else ():
        with suppress(ForecasterError):
            race = pick(name, spare, "race")
            # A few words may fit another race than the one meant, so its candidates must agree too.
            if name_now(last.races[race], results[name].most_common(1)[0][0]) in [
                row.candidate for row in last.races[race].candidates
            ]:
                ids[name] = race
    claims = Counter(ids.values())
    found = {race: results[name] for name, race in ids.items() if claims[race] == 1 or name == race}
    unused = sorted(name for name in results if found.get(ids.get(name, "")) is not results[name])
    return found, [
        f"The result's rows for {first_few(unused, _NAMED, repr)} fit no one race, and were not used."
    ] * bool(unused)


def _strangers(last: NightForecast, results: Results) -> list[str]:
    names = [
        f"{name} ({forecast.race.name})"
        for race, forecast in last.races.items()
        for name in results.get(race, ())
        if is_candidate(name) and name_now(forecast, name) not in [row.candidate for row in forecast.candidates]
    ]
    return [
        f"The result names {first_few(names, _NAMED, str)}, whom no feed listed; their votes count as Other."
    ] * bool(names)


def _mark_chambers(last: NightForecast, races: Sequence[Marked], alerts: Sequence[Alert]) -> list[Said]:
    results, majorities = {each.race.id: each for each in races}, list[Said]()
    for chamber in last.chambers:
        seats, is_final = Counter[str](), True
        for race, forecast in last.races.items():
            if forecast.race.chamber == chamber.name:
                seats += seats_of(Standing(forecast), results[race].outcome.elected if race in results else ())
                is_final &= race not in results or results[race].is_final
        own = [alert for alert in alerts if alert.kind.about == "chamber" and alert.subject == chamber.name]
        majorities += marked_majorities(chamber, seats, is_final, own)
    return majorities


def _read_table(file: Path) -> Results:
    try:
        return race_totals(parse_counts(read_file(file), str(file)))
    except ForecasterError as error:
        raise ForecasterError(f"{error} If this is a feed's own file, name its --format.") from None


def _read_feeds_file(config: Config, file: Path, format_name: str) -> Results:
    """Reads a result as the config's first feed of that format is read, so that its races get tonight's ids."""
    saved = named_feed("result", format_name, [str(file)], "")
    if feed := next((feed for feed in config.feeds if feed.format == format_name), None):
        saved = saved.model_copy(update={"name": feed.name, "columns": feed.columns})
    return preview_of(config, {saved.name: read_once(saved)}, parse_inputs(read_local_files(config))).totals


def _mark_races(
    last: NightForecast, results: Results, histories: Mapping[str, RaceHistory], alerts: Mapping[str, Sequence[Alert]]
) -> tuple[list[Marked], dict[str, list[str]]]:
    races, unmarked = [], defaultdict(list)
    for name, forecast in last.races.items():
        standing, history = Standing(forecast), histories.get(name)
        if history is None or not standing.contested:
            continue
        votes = _result(standing, results.get(name), history)
        if isinstance(votes, str):
            unmarked[votes].append(forecast.race.name)
        else:
            is_final = name in results or forecast.count.status == "certified"
            races.append(marked(forecast.race, votes, is_final, history, alerts.get(name, ())))
    return races, unmarked


def _result(standing: Standing, given: Counter[str] | None, history: RaceHistory) -> Counter[str] | str:
    """The votes under the history's names, or why there are none to mark against."""
    if given is None and not standing.forecast.count.status and standing.part_counted < 1 - _MOST_LEFT:
        return f"no --result was given, and over {_MOST_LEFT:.0%} of the votes seem to be uncounted"
    given = given or Counter({row.candidate: row.votes for row in standing.forecast.candidates})
    votes = Counter[str]()
    for name, count in given.items():
        known = name_now(standing.forecast, name)
        votes[known if known in history.names else OTHER] += count
    named = sorted((count for name, count in votes.items() if name != OTHER), reverse=True)
    best = [count for name, count in given.most_common() if name != OTHER][: max(standing.race.places, 2)]
    if len(named) < 2 or named[: len(best)] != best or not named[0] or not set(standing.race.answers) <= votes.keys():
        return "the result has no votes for the leading candidates under names that the feed gives"
    return votes
