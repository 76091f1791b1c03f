"""A prior for one side's share, by regression on its past results."""

from dataclasses import dataclass
from pathlib import Path

from forecaster.bayes.normal import FEWEST_POINTS, Normal, next_in_series, predict
from forecaster.election.arrays import Floats
from forecaster.inputs.files import read_file
from forecaster.inputs.tables.reader import read_table
from forecaster.methods.checks import require, require_within

_COLUMNS = {"year": ("cycle", "election year", "election"), "share": ("pct", "percent", "percentage", "vote share")}
_YEARS = 1700, 2200


@dataclass(frozen=True, slots=True, eq=False)
class History:
    years: Floats
    shares: Floats  # 0 to 1
    year: float  # of the coming election
    prior: Normal  # the line's value in that year, with the standard error of a new result


def regress_history(path: Path, year: float | None = None) -> History:
    """Reads a table of year and share, in fractions or per cent. `year` defaults to the last plus the usual gap."""
    table = read_table(read_file(path), str(path), _COLUMNS, tuple(_COLUMNS))
    years, shares = table.numbers("year", *_YEARS, required=True), table.numbers("share", 0, 100, required=True)
    rows = table.distinct_rows([years], {"share": shares}, "year")
    require(
        len(rows) >= FEWEST_POINTS, f"{path} has {len(rows)} of the {FEWEST_POINTS} elections that a regression needs."
    )
    marked = table.column("share").where(lambda text: "%" in text)
    in_per_cent = bool((shares > 1).any() or marked.any())
    mixed = in_per_cent and shares.max() > 10
    table.refuse((shares > 0) & (shares < 1) & ~marked & mixed, "looks like a fraction among percentages", "share")
    years, shares = years[rows], shares[rows] / (100 if in_per_cent else 1)
    year = next_in_series(years) if year is None else year
    require_within("--year", year, *_YEARS)
    prior, instead = predict(years, shares, year), "type a prior with --prior-mean and --prior-sd"
    require(0 < prior.mean < 1, f"{path}: its line reaches an impossible {prior.mean:.1%} in {year:g}; {instead}.")
    require(prior.sd >= 1e-6, f"{path}: its shares lie exactly on a line, which leaves no error to measure; {instead}.")
    require(prior.sd <= 1, f"{path}: its shares are too scattered to say anything of {year:g}; {instead}.")
    return History(years, shares, year, prior)
