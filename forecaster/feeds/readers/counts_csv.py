"""The product's own table of counts. A row that is not listed has not changed."""

from dataclasses import replace

import numpy as np

from forecaster.election.race import is_person
from forecaster.election.report import Counts
from forecaster.feeds.cleaning.rounds import in_rounds
from forecaster.feeds.cleaning.rows import Rows, half_filled, people_of
from forecaster.feeds.cleaning.steps import cleaned_reading, with_lines_added
from forecaster.feeds.decoding import only_file
from forecaster.feeds.reading import Options, Parts, Reading
from forecaster.inputs import spellings
from forecaster.inputs.counts import COLUMNS, REQUIRED, key_columns
from forecaster.inputs.tables.columns import groups, starts_of_runs
from forecaster.inputs.tables.damage import BLANK_AMONG_VOTES, Damage
from forecaster.inputs.tables.reader import table_of
from forecaster.inputs.tables.sheets import open_sheets
from forecaster.matching.names import party_key

_PROGRESS = ("expected_votes", "precincts_reporting", "precincts_total")


def read(parts: Parts, source: str, options: Options) -> Reading:
    """A `time` column only orders the rows: the newest of each race, unit, mode and line stands."""
    damage, sheets = Damage(), open_sheets(only_file(parts, source), source, mends_quotes=True)
    table = table_of(sheets, source, COLUMNS | {"round": ()}, REQUIRED, keeps_broken_rows=True)
    table = damage.realigned(table, ("race", "unit", "mode", "candidate", "party"), ("race", "candidate"))
    keys, party = key_columns(table), table.column("party").map(spellings.optional_text)
    keys |= {"race": in_rounds(keys["race"], table.column("round"))} if "round" in table else {}
    stamp, votes = damage.seconds(table, "time" if "time" in table else "stamp"), damage.votes(table, "votes")
    details = {name: damage.number(table, name) for name in _PROGRESS} | {"stamp": stamp}
    details |= {"status": table.parsed("status", spellings.status_name), "test": damage.tests(table)}
    damage.refuse_if_mostly_unreadable()

    times = np.where(table.broken.where(bool), np.inf, np.nan_to_num(stamp, nan=-np.inf))
    person = groups(*(column.codes for column in keys.values()))[1]
    label = party.map(party_key)
    line = groups(person, label.codes)[1]
    # A party that was filled in later is no second line.
    whose = np.where(label.where(bool), line, person + len(table))
    newest = np.full(2 * len(table), -np.inf)
    np.maximum.at(newest, np.r_[line, person + len(table)], np.r_[times, times])
    current = np.flatnonzero(times == newest[whose])
    votes[current] = damage.agreed(table.select(current), line[current], votes[current, None])[:, 0]
    current = current[np.argsort(line[current], kind="stable")]
    current = np.sort(current[starts_of_runs([line[current]])])

    rows = Rows(**keys, party=party, votes=votes, origin=np.arange(len(table)), details=details)[current]
    blank = half_filled(rows.votes, rows.cell, rows.line, rows.is_final) & rows.candidate.where(is_person)
    damage.note(table.select(current), blank, BLANK_AMONG_VOTES)
    people = people_of(rows, np.zeros_like(current), options)
    rows = with_lines_added(replace(rows, candidate=people.name, party=people.party))
    said = Reading(Counts.of(votes=[]), damage=damage.sentences, is_whole=None)
    return cleaned_reading(rows, said, people.ambiguities, options, crowded=2)
