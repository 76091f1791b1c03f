"""A total is never added to its parts, wherever votes are summed."""

import numpy as np
import pytest

from forecaster.election.report import Counts, Report, race_totals
from forecaster.inputs.counts import parse_counts
from forecaster.inputs.past_results import parse_baselines
from tests.builders import Night, at


def totals(rows):
    return race_totals(parse_counts(f"race,unit,mode,candidate,votes\n{rows}".encode(), "final.csv"))


def test_units_given_only_by_mode_count_and_undervotes_do_not():
    rows = "r,Hill,,Amber,5\nr,Hill,mail,Amber,2\nr,Dale,mail,Amber,1\nr,Dale,early,Amber,3\nr,Hill,,Undervotes,70\n"
    assert totals(rows) == {"r": {"Amber": 9}}


def test_a_total_is_not_added_to_its_units():
    rows = "a,,,Amber,10\na,Elm,,Amber,4\nb,Elm,,Teal,4\nb,Oak,,Teal,5\n"
    assert totals(rows) == {"a": {"Amber": 10}, "b": {"Teal": 9}}


def test_parts_that_exceed_their_total_stand():
    rows = "r,,,Amber,10\nr,,,Teal,8\nr,Elm,,Amber,30\nr,Elm,,Teal,7\n"
    assert totals(rows) == {"r": {"Amber": 30, "Teal": 7}}


@pytest.mark.parametrize("seed", range(30))
def test_a_file_and_a_baseline_add_up_as_the_engine_does(seed):
    random = np.random.default_rng(seed)
    cells = [(unit, mode) for unit in ("Elm", "Oak") for mode in ("", "mail", "early") if random.random() < 0.7]
    sizes = {cell: 10 if cell[1] else 20 for cell in [*cells, ("Fir", "mail")]} | {("", ""): 40}
    rows = [
        (*cell, name, int(random.integers(size // 2, 3 * size // 2))) for cell, size in sizes.items() for name in "AB"
    ]
    unit, mode, candidate, votes = zip(*rows, strict=True)
    counts, night = Counts.of(race="r", unit=unit, mode=mode, candidate=candidate, votes=votes), Night()
    night.engine.take(Report(at(60), counts))
    stands = night.wait(60).votes
    assert list(race_totals(counts)["r"].values()) == stands
    table = "race,unit,mode,party,votes\n" + "".join(f"r,{','.join(map(str, row))}\n" for row in rows)
    shares = parse_baselines(table.encode(), "baseline.csv")["r"].party_shares
    assert [shares["a"], shares["b"]] == pytest.approx(np.array(stands) / sum(stands))
