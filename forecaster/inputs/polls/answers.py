"""The answers in a table of polls, whether it is long (a row an answer) or wide (a column a candidate)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.errors import ForecasterError
from forecaster.election.race import OTHER, Candidate
from forecaster.inputs import spellings
from forecaster.inputs.tables.columns import Column, Key, Table
from forecaster.inputs.tables.reader import header_key
from forecaster.inputs.tables.values import bare_number, looks_numeric, without_footnotes
from forecaster.matching.names import candidate_name, fold, is_common_party

ANSWER_COLUMNS = {
    "candidate": ("candidate name", "answer", "choice", "response", "option"),
    "party": spellings.PARTY,
    "pct": ("percent", "percentage", "share", "vote share", "support", "value", "result"),
}
_UNDECIDED = re.compile(
    r"undecided|undec\b|uncertain|unsure|not sure|(don ?t|do not) know|^dk$|no opinion|refused|no answer|abstention"
    r"|(would|will) not vote|(wont|wouldnt) vote|not voting|^none$"
)
_NOT_A_CANDIDATE = re.compile(
    r"\b(ids?|lead|spread|margin|net|diff|difference|total|sum|weight|grade|rating|score|pollscore|days?|week|month"
    r"|rank|number|index|row|unnamed|turnout|swing|change|error|moe|sample|size|rate|bias|tracking|internal|notes?)\b"
)
_SHARE_WORD = re.compile(r"(?i)[ _.]+\(?(value|pct|percent|share|%)\)?$|^(pct|share|rawpoll|%)[ _]+")
# As Wikipedia puts them after a name. Green could be a surname.
_PARTY_WORDS = ("Democratic", "DFL", "Democratic–NPL", "Democratic-NPL", "Republican", "Libertarian", "Independent")
_NOT_A_POLL = re.compile(
    r"(?i)\baverage\b|^\d{4} (\w+ )?elections?$|^(\w+ )?election( results?| \d{4})?$|^final results?$"
)


@dataclass(frozen=True, slots=True, eq=False)
class Answers:
    """Each answer's row in `table`, its candidate and its share in per cent. The undecided are left out."""

    table: Table
    rows: Ints
    candidates: list[Candidate]
    shares: Floats
    is_wide: bool
    notes: tuple[str, ...]


def read_answers(table: Table) -> Answers:
    summaries = table.column("pollster").where(lambda name: _NOT_A_POLL.search(without_footnotes(name)))
    notes = [
        f"{table.source}: '{name}' is an average or a result, not a poll, and is left out."
        for name in sorted(table.select(summaries).column("pollster").distinct())
    ]
    table = table.select(~summaries)
    answers = _long(table) if "candidate" in table or ("party" in table and "pct" in table) else _wide(table)
    return replace(answers, notes=(*notes, *answers.notes))


def _long(table: Table) -> Answers:
    key = "candidate" if "candidate" in table else "party"
    if "pct" not in table:
        raise ForecasterError(f"{table.source} has no 'pct' column; it has {', '.join(table.headers)[:200]}.")
    table.require(key)
    shares = _shares(table, ["pct"])[:, 0]
    decided = ~table.column(key).where(_is_undecided)
    notes = [
        f"{table.source}, row {row}: the answer has no share, and is left out."
        for row in table.rows[decided & np.isnan(shares)][:10]
    ]
    rows = np.flatnonzero(decided & ~np.isnan(shares))
    pairs = list(zip(table.texts(key)[rows], table.parsed("party", spellings.optional_text)[rows], strict=True))
    as_typed = table.column(key).restorer_of_spaces()
    candidates = {
        (name, party): Candidate(candidate_name(as_typed(name)), party) if party else _candidate(as_typed(name))
        for name, party in set(pairs)
    }
    return Answers(table, rows, [candidates[pair] for pair in pairs], shares[rows], False, tuple(notes))


def _wide(table: Table) -> Answers:
    positions = _share_columns(table)
    if len(positions) < 2 and len(table):
        raise ForecasterError(
            f"{table.source} has neither 'candidate' and 'pct' columns nor a column of shares for each candidate."
        )
    table = _filled_down(table.select(~_announcements(table, positions)))
    shares = _shares(table, positions)
    rows, columns = np.nonzero(~np.isnan(shares))
    candidates = [_column_candidate(table.headers[position]) for position in positions]
    for position, candidate in zip(positions, candidates, strict=True):
        if candidate.name != OTHER and candidates.count(candidate) > 1:
            raise ForecasterError(
                f"{table.source} has two columns for '{table.headers[position]}'; remove or rename one."
            )
    notes = [
        f"{table.source}, row {row}: the poll has no shares, and is left out."
        for row in table.rows[np.isnan(shares).all(axis=1)][:10]
    ]
    notes += [
        f"{table.source}: the column '{header}' is not taken for a candidate."
        for position in table.unnamed()
        if position not in positions
        and _holds_shares(table.column(position))
        and not _is_known_extra(header := table.headers[position])
    ]
    by_row = [_row_candidates(table, candidate) for candidate in candidates]
    named = [by_row[column][row] for row, column in zip(rows.tolist(), columns.tolist(), strict=True)]
    return Answers(table, rows, named, shares[rows, columns], True, tuple(notes))


def _row_candidates(table: Table, headed: Candidate) -> list[Candidate]:
    """Each row's candidate for a column. Beside `cand1_pct`, `cand1_name` and `cand1_party` say who it is."""
    positions = {header_key(table.headers[position]): position for position in table.unnamed()}
    name, party = (positions.get(header_key(headed.name) + word) for word in ("name", "party"))
    if name is None:
        return [headed] * len(table)
    parties = [""] * len(table) if party is None else table.texts(party).tolist()
    return list(map(Candidate, table.parsed(name, lambda text: candidate_name(text) or headed.name), parties))


def _share_columns(table: Table) -> list[int]:
    """Columns of mostly small numbers. If several say that they are per cents, the rest are something else."""
    positions = [
        position
        for position in table.unnamed()
        if _may_be_candidate(table.headers[position]) and _holds_shares(table.column(position))
    ]
    marked = [
        position
        for position in positions
        if _SHARE_WORD.search(table.headers[position]) or any("%" in text for text in table.column(position).distinct())
    ]
    others = [position for position in positions if _column_candidate(table.headers[position]).name == OTHER]
    return sorted({*marked, *others}) if len(marked) > 1 else positions


def _is_known_extra(header: str) -> bool:
    return _is_undecided(header) or re.search(r"\b(lead|spread|margin|id)\b", fold(header)) is not None


def _may_be_candidate(header: str) -> bool:
    words = fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", without_footnotes(header)))
    return not _is_undecided(header) and bool(_column_candidate(header).party or not _NOT_A_CANDIDATE.search(words))


def _holds_shares(column: Column) -> bool:
    small = column.where(_is_share).sum()
    return bool(small and 2 * small >= column.where(bare_number).sum())


def _is_share(text: str) -> bool:
    number = bare_number(text.lstrip("< "))
    return looks_numeric(number) and not re.match(r"(?!100(\D|$))\d{3}", number)


def _announcements(table: Table, positions: list[int]) -> Bools:
    """Rows such as `June 3 | The primary is held`."""
    filled = np.sum([column.where(bool) for column in table.columns], axis=0)
    polled = np.any([table.column(position).where(_is_share) for position in positions], axis=0)
    rows: Bools = (filled <= 2) & ~polled
    return rows


def _filled_down(table: Table) -> Table:
    """A poll's further questions sit under merged cells, which a spreadsheet gives as blanks."""
    continued = ~(table.column("end_date").where(bool) | table.column("pollster").where(bool)) & ("pollster" in table)
    above = np.maximum.accumulate(np.where(continued, 0, np.arange(len(table))))
    columns = list(table.columns)
    for position in table.positions.values():
        column = columns[position]
        columns[position] = Column(column.values, np.where(column.where(bool), column.codes, column.codes[above]))
    return replace(table, columns=tuple(columns))


def _shares(table: Table, keys: Sequence[Key]) -> Floats:
    """The shares in per cent, rows by keys. A workbook holds 54% as 0.54, beside any cell that stayed text."""
    shares, signed = np.empty((len(table), len(keys))), np.empty((len(table), len(keys)), bool)
    for position, key in enumerate(keys):
        table = table.rewritten(key, lambda text: re.sub(r"^< ?1(?![\d.,])%?", "5e-1%", text))
        shares[:, position] = table.numbers(key, 0, 100)
        signed[:, position] = table.column(key).where(lambda text: "%" in text)
    if not (shares[~signed] > 1).any() and not (table.separator and signed.any()):
        shares[~signed] = np.round(100 * shares[~signed], 10)
    return shares


def _is_undecided(text: str) -> bool:
    return _UNDECIDED.search(fold(text)) is not None


def _column_candidate(header: str) -> Candidate:
    name = _SHARE_WORD.sub("", without_footnotes(header)).replace("_", " ")
    *words, last = name.split() or [""]
    if len(words) > 1 and last in _PARTY_WORDS:
        return Candidate(" ".join(words), last)
    return _candidate(name.title() if name.islower() and len(name) > 3 else name)


def _candidate(name: str) -> Candidate:
    """A candidate from a name, which may carry its party, as `Candidate Amber (D)` does."""
    tagged = re.fullmatch(r"(.+?) ?\(([^()]+)\)", without_footnotes(name))
    if tagged and (is_common_party(tagged[2]) or tagged[2].isupper()):
        return Candidate(tagged[1], tagged[2])
    return Candidate(candidate_name(name))
