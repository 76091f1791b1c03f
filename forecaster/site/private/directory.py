"""Draws the files from which editors' commands learn the night's names."""

import shlex
from collections.abc import Mapping, Sequence

from forecaster.desk.directory import Doubted, Listing
from forecaster.desk.rulings import editors_calls
from forecaster.desk.standing import Standing
from forecaster.election.alert import CountCheck
from forecaster.election.detail import Flag
from forecaster.election.forecast import NightForecast, RaceForecast
from forecaster.election.race import Race
from forecaster.json_text import json_text


def races_json(forecast: NightForecast, checks: Mapping[str, CountCheck], awaited: Sequence[Race]) -> str:
    listings = {race.id: Listing(race.name, {}) for race in (*awaited, *(race for race, _ in forecast.unfitted))}
    listings |= {race: _listing(each, checks.get(race, CountCheck())) for race, each in forecast.races.items()}
    return json_text(listings)


def units_json(checks: Mapping[str, CountCheck]) -> str:
    return json_text({race: check.units for race, check in checks.items()})


def settling_command(verb: str, race: str, flag: Flag) -> str:
    """Safe to paste into a shell, whatever the feed calls its places."""
    options = [f"--unit={flag.unit_id}", *([f"--mode={flag.mode}"] if flag.mode else []), f"--votes={flag.votes}"]
    words = [*options, "--", race] if race.startswith("-") else [race, *options]
    return shlex.join(["forecaster", verb, "election.toml", *words])


def _listing(forecast: RaceForecast, check: CountCheck) -> Listing:
    standing = Standing(forecast)
    return Listing(
        name=forecast.race.name,
        parties={row.candidate: row.party for row in standing.contenders},
        counted=standing.counted,
        leader=standing.leader.candidate if standing.contested and standing.gap else "",
        held=forecast.held,
        called=editors_calls(forecast.race.calls),
        doubted=[Doubted(flag.unit_id, flag.unit, flag.mode, flag.votes) for flag in check.flags],
    )
