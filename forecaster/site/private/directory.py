"""Draws the files from which editors' commands learn the night's names."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from forecaster.desk.directory import Doubted, Listing
from forecaster.desk.rulings import editors_calls
from forecaster.desk.standing import Standing
from forecaster.election.alert import CountCheck
from forecaster.election.decision import Decision
from forecaster.election.detail import Flag
from forecaster.election.forecast import NightForecast, RaceForecast
from forecaster.election.race import Race
from forecaster.election.times import format_time
from forecaster.json_text import json_text


def races_json(forecast: NightForecast, checks: Mapping[str, CountCheck], awaited: Sequence[Race]) -> str:
    listings = {race.id: Listing(race.name, {}) for race in (*awaited, *(race for race, _ in forecast.unfitted))}
    listings |= {race: _listing(each, checks.get(race, CountCheck())) for race, each in forecast.races.items()}
    return json_text(listings)


def units_json(checks: Mapping[str, CountCheck]) -> str:
    return json_text({race: check.units for race, check in checks.items()})


def settling_command(config: Path, verb: str, race: str, flag: Flag) -> str:
    """Safe to paste into a shell, whatever the feed calls its places."""
    options = [f"--unit={flag.unit_id}", *([f"--mode={flag.mode}"] if flag.mode else [])]
    if flag.is_one_figure and flag.figures and (figure := flag.figures[0]).now is not None:
        options += [f"--candidate={figure.candidate}", f"--votes={figure.now}"]
    else:
        options.append(f"--votes={flag.votes}")
    return _command(config, verb, race, options)


def undo_command(config: Path, decision: Decision) -> str:
    return _command(config, "undo", "", [f"--made={format_time(decision.made or decision.time)}"])


def _command(config: Path, verb: str, race: str, options: list[str]) -> str:
    words = [*options, "--", race] if race.startswith("-") else [*filter(None, [race]), *options]
    return shlex.join(["forecaster", verb, str(config), *words])


def _listing(forecast: RaceForecast, check: CountCheck) -> Listing:
    standing = Standing(forecast)
    return Listing(
        name=forecast.race.name,
        parties={row.candidate: row.party for row in standing.contenders},
        counted=standing.counted,
        leader=standing.leader.candidate if standing.contested and standing.gap else "",
        held=forecast.held,
        lines=[row.candidate for row in forecast.candidates if row not in standing.contenders],
        called=editors_calls(forecast.race.calls),
        doubted=[
            Doubted(flag.unit_id, flag.unit, flag.mode, flag.votes, {each.candidate: each.now for each in flag.figures})
            for flag in check.flags
        ],
    )
