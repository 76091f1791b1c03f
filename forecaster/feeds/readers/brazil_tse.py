"""Brazil's Tribunal Superior Eleitoral: 2022's simplified files and the unified ones since. A part is one place."""

from dataclasses import replace
from html import unescape
from itertools import chain
from typing import NamedTuple

from forecaster.election.errors import ForecasterError
from forecaster.election.race import Call, Candidate, Race, Rule
from forecaster.feeds.collector import Collector, stamp_of
from forecaster.feeds.decoding import Count, Id, Record, Votes, from_json
from forecaster.feeds.reading import Options, Parts, Reading, each_file, left_out

_ZONE = "America/Sao_Paulo"
_LEVELS = ("br", "uf", "mu")  # the nation, a state, a municipality
_PRESIDENT, _GOVERNOR, _SENATOR, _MAYOR, _COUNCILLOR = 1, 3, 5, 11, 13
_OFFICES = {_PRESIDENT: "Presidente", _GOVERNOR: "Governador", _SENATOR: "Senador", _MAYOR: "Prefeito"}
_LEVEL_OF_OFFICE = {_PRESIDENT: "br", _MAYOR: "mu", _COUNCILLOR: "mu"}


class _TseCandidate(Record):
    nm: str  # name
    vap: Votes  # votes
    nmu: str = ""  # name on the ballot
    cc: str = ""  # the party, then its coalition
    st: str = ""  # elected, in the runoff, or neither


class _Party(Record):
    sg: str = ""  # initials
    cand: tuple[_TseCandidate, ...] = ()


class _Alliance(Record):
    par: tuple[_Party, ...] = ()


class _Office(Record):
    cd: int  # code
    nmn: str = ""  # name
    nv: Count = 1  # seats
    agr: tuple[_Alliance, ...] = ()


class _TseSections(Record):
    ts: Count | None = None  # all
    st: Count | None = None  # counted


class _Electors(Record):
    te: Count | None = None  # all
    est: Count | None = None  # in the counted sections


class _TseFile(Record):
    ele: Id  # the election's number
    tpabr: str = "br"  # the place's level
    cdabr: Id = "br"  # the place
    t: int = 1  # the round
    f: str = "o"  # official, or s for a simulation
    tf: str = "n"  # s once the count is final
    dg: str = ""  # the day and the hour of the file
    hg: str = ""
    s: _TseSections | Count | None = None
    e: _Electors | Count | None = None
    carg: tuple[_Office, ...] | None = None
    # Only in the simplified layout:
    cand: tuple[_TseCandidate, ...] | None = None
    carper: int = _PRESIDENT  # the office
    v: Record | Count = 1  # seats
    st: Count | None = None  # sections counted
    ea: Count | None = None  # their electors


class _TseResult(NamedTuple):
    """One office in one place."""

    file: _TseFile
    office: _Office
    level: str
    place: str


def read(parts: Parts, source: str, options: Options) -> Reading:
    found = Collector(source)
    _results(parts[0], source)  # without the first file, its parts would be taken for races
    files, faults = each_file(parts, source, _results)
    results = chain.from_iterable(files.values())
    wholes: dict[tuple[object, ...], list[_TseResult]] = {}
    for result in sorted(results, key=lambda result: (*_LEVELS, result.level).index(result.level)):
        same_race = wholes.setdefault((result.file.ele, result.office.cd), [])
        if len(same_race) == 1 and _holds(same_race[0], result):
            _add(found, _race_id(same_race[0]), result.place, result)
        else:
            same_race.append(result)
            found.race(_race(result), label=str(result.file.ele))
            _add(found, _race_id(result), "", result)
    return replace(found.reading(options), problem=left_out(faults, parts))


def _results(data: bytes, source: str) -> list[_TseResult]:
    file = from_json(data, source, _TseFile)
    offices = file.carg
    if file.cand is not None:
        parties = tuple(_Party(person.cc.partition(" - ")[0], (person,)) for person in file.cand)
        offices = (_Office(file.carper, "", file.v if isinstance(file.v, int) else 1, (_Alliance(parties),)),)
    if offices is None:
        raise ForecasterError(f"{source} has neither cand nor carg, so it is not a TSE results file.")
    return [_TseResult(file, office, file.tpabr.lower(), str(file.cdabr).upper()) for office in offices]


def _holds(whole: _TseResult, part: _TseResult) -> bool:
    return (whole.level, part.level) in (("br", "uf"), ("uf", "mu"))


def _race_id(result: _TseResult) -> str:
    """One election number covers every state's governor and senators."""
    national = result.level == "br" and result.office.cd == _PRESIDENT
    return str(result.file.ele) if national else f"{result.file.ele}-{result.place}-{result.office.cd}"


def _race(result: _TseResult) -> Race:
    file, office, level, place = result
    title = office.nmn or _OFFICES.get(office.cd, f"Cargo {office.cd}")
    first_round = {_PRESIDENT: Rule.MAJORITY, _GOVERNOR: Rule.MAJORITY, _SENATOR: Rule.PLURALITY}
    # The flag `e` is also set for those who only reach the runoff.
    calls = [
        Call(candidate.name, "TSE", advances="turno" in person.st.lower())
        for person, candidate in _people(office)
        if person.st.lower().startswith("eleit") or "turno" in person.st.lower()
    ]
    return Race(
        _race_id(result),
        ", ".join(filter(None, (title, place if level != "br" else "", "2º turno" if file.t == 2 else ""))),
        rule=Rule.PLURALITY if file.t == 2 else first_round.get(office.cd, Rule.UNKNOWN),
        seats=office.nv or 1,
        slice_of=place if level != _LEVEL_OF_OFFICE.get(office.cd, "uf") else "",
        calls=tuple(sorted(calls)),
    )


def _people(office: _Office) -> list[tuple[_TseCandidate, Candidate]]:
    """The candidates, whose names arrive with HTML's escapes in them."""
    parties = (party for alliance in office.agr for party in alliance.par)
    return [(one, Candidate(unescape(one.nmu or one.nm).strip(), party.sg)) for party in parties for one in party.cand]


def _add(found: Collector, race: str, unit: str, result: _TseResult) -> None:
    file, people = result.file, _people(result.office)
    sections = file.s if isinstance(file.s, _TseSections) else _TseSections(file.s, file.st)
    electors = file.e if isinstance(file.e, _Electors) else _Electors(file.e, file.ea)
    votes = [person.vap for person, _ in people]
    found.labels |= {name: text for one, (name, _) in people if (text := (one.nmu or one.nm).strip()) != name}
    found.unit(race, unit, result.place, "", electors.te)
    found.votes(
        race,
        unit,
        "",
        [candidate for _, candidate in people],
        votes,
        expected=round(sum(votes) * electors.te / electors.est) if electors.te and electors.est else None,
        reporting=sections.st,
        precincts=sections.ts,
        status="complete" if file.tf.lower() == "s" else "",
        stamp=stamp_of(f"{file.dg} {file.hg}", _ZONE, day_first=True),
        test=file.f.lower() == "s",
    )
