"""Gathers a table's answers into one Poll a question."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import compress
from math import fsum, isnan
from operator import itemgetter
from types import MappingProxyType
from typing import NamedTuple

from forecaster.election.polls import Poll
from forecaster.election.race import OTHER, Candidate
from forecaster.inputs.polls.answers import ANSWER_COLUMNS, Answers, read_answers
from forecaster.inputs.polls.surveys import DETAIL_COLUMNS, Survey, sample_sizes, surveys
from forecaster.inputs.tables.columns import Table
from forecaster.inputs.tables.reader import read_table
from forecaster.matching.names import fold

NO_ALIASES: Mapping[str, str] = MappingProxyType({})
_MOST = 110  # per cent that one question's shares may add up to; rounding many of them passes 100


class _Answer(NamedTuple):
    candidate: Candidate
    share: float
    row: int


def parse_polls(
    data: bytes,
    source: str,
    aliases: Mapping[str, str] = NO_ALIASES,
    race: str | None = None,
    seats: Mapping[str, int] = MappingProxyType({}),
) -> tuple[tuple[Poll, ...], tuple[str, ...]]:
    """One Poll a question, in a fixed order, and sentences on the rows left out.

    `race` serves rows that name none, and `aliases` rename people and races. Where a race has several `seats`, people
    give as many answers.
    """
    answers = read_answers(read_table(data, source, DETAIL_COLUMNS | ANSWER_COLUMNS, ("end_date",)))
    renames = {fold(spelling): name for spelling, name in aliases.items()}
    groups = _rows_of_questions(answers)
    first_choices = {survey[:3] for survey, *_ in groups if not survey.later_round}
    later_rounds = {key for key in groups if key[0].later_round and key[0][:3] in first_choices}
    polls = []
    for key, rows in groups.items():
        survey, size, _ = key
        race_id = renames.get(fold(survey.race or survey.contest)) or survey.race or race or ""
        for question in () if key in later_rounds else _questions(answers.table, rows, _MOST * seats.get(race_id, 1)):
            polls.append(_poll(survey, race_id, size, _renamed(question, renames)))
    notes = [f"{source}: ranked-choice rounds are left out where a poll gives first choices."] * bool(later_rounds)
    return tuple(sorted(set(polls), key=_order)), (*answers.notes, *notes)


def _rows_of_questions(answers: Answers) -> dict[tuple[Survey, float | None, int], list[_Answer]]:
    about = surveys(answers.table, answers.is_wide)
    sizes = [None if isnan(size) else size for size in sample_sizes(answers.table).tolist()]
    if not answers.is_wide and None in sizes:  # a size typed on only one of a poll's rows serves them all
        given = dict(sorted(compress(zip(about, sizes, strict=True), sizes), key=itemgetter(1)))
        sizes = [size or given.get(survey) for size, survey in zip(sizes, about, strict=True)]
    groups = defaultdict(list)
    for row, candidate, share in zip(answers.rows.tolist(), answers.candidates, answers.shares.tolist(), strict=True):
        groups[about[row], sizes[row], row if answers.is_wide else 0].append(_Answer(candidate, share, row))
    return groups


def _questions(table: Table, answers: list[_Answer], most: float) -> list[list[_Answer]]:
    """Splits a poll's answers into questions: nearly always one. With no column to tell, candidates repeat."""
    names = [answer.candidate.name for answer in answers if answer.candidate.name != OTHER]
    questions = [answers] if len(set(names)) == len(names) else _untangled(table, answers, most)
    for question in questions:
        total = _total(question)
        if total > most:
            table.fail(question[0].row, f"this poll's shares add up to {total:g}%, far over 100; {_listing(question)}")
        if 0.3 < total < 1.1 and len(question) > 1:
            table.fail(question[0].row, f"this poll's shares are fractions, unlike the rest; {_listing(question)}")
    return questions


def _untangled(table: Table, answers: list[_Answer], most: float) -> list[list[_Answer]]:
    """One match-up asked several times is averaged. Several match-ups can only be told apart by the order of rows."""
    by_name = defaultdict(list)
    for answer in answers:
        by_name[answer.candidate.name].append(answer)
    means = [min(same)._replace(share=round(_total(same) / len(same), 10)) for same in by_name.values()]
    repeated = [same for same in by_name.values() if len(same) > 1]
    if _total(means) <= most and (len(repeated) > 1 or len({answer.share for answer in repeated[0]}) == 1):
        return [means]
    questions: list[dict[str, _Answer]] = [{}]
    for answer in answers:
        if answer.candidate.name in questions[-1]:
            questions.append({})
        questions[-1][answer.candidate.name] = answer
    if len({len(question) for question in questions}) > 1:
        first, second, *_ = repeated[0]
        cause = f"{first.candidate.name} already has a share in this poll, in row {table.rows[first.row]}"
        table.fail(second.row, f"{cause}; remove one, or tell them apart with a poll_id or question_id column")
    return [list(question.values()) for question in questions]


def _total(answers: list[_Answer]) -> float:
    return fsum([answer.share for answer in answers])


def _listing(question: list[_Answer]) -> str:
    return "they are " + ", ".join(f"{answer.candidate.name} {answer.share:g}" for answer in question[:12])


def _renamed(question: list[_Answer], renames: Mapping[str, str]) -> tuple[tuple[Candidate, float], ...]:
    """Applies the aliases. Answers that get one name, such as the parties of a joint list, are added together."""
    named: dict[str, tuple[Candidate, float]] = {}
    for candidate, share, _ in sorted(question):
        if name := renames.get(fold(candidate.name)):
            candidate = candidate._replace(name=name)
        earlier = named.get(candidate.name)
        named[candidate.name] = (earlier[0], earlier[1] + share) if earlier else (candidate, share)
    return tuple(sorted(named.values()))


def _poll(survey: Survey, race: str, size: float | None, answers: tuple[tuple[Candidate, float], ...]) -> Poll:
    return Poll(
        id=survey.id,
        race=race,
        end_date=survey.end_date,
        answers=answers,
        pollster=survey.pollster,
        sample_size=size,
        population=survey.population,
        partisan=survey.partisan,
        known_at=survey.known_at,
        contest="" if race else survey.contest,
    )


def _order(poll: Poll) -> tuple[object, ...]:
    about = (poll.population, poll.sample_size or 0, poll.answers, poll.pollster, poll.partisan, str(poll.known_at))
    return (poll.race, poll.contest, poll.end_date, poll.id, *about)
