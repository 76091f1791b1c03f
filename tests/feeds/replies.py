"""Small made-up replies in each format, and a short way to look at what was read."""

import json
from base64 import b64encode
from xml.sax.saxutils import quoteattr

from forecaster.feeds.formats import FORMATS

NAMES = ("Amber", "Teal")


def read(name, *parts, **options):
    return FORMATS[name](parts, "The reply", options)


def cells(reading, race=None):
    """Votes by unit and mode."""
    counts, found = reading.counts, {}
    for own, unit, mode, votes in zip(counts.race, counts.unit, counts.mode, counts.votes.tolist(), strict=True):
        if race in (None, own):
            found.setdefault((unit, mode), []).append(votes)
    return found


def detail(reading, column, unit="", mode=""):
    counts = reading.counts
    return getattr(counts, column)[(counts.unit == unit) & (counts.mode == mode)][0]


def as_json(value):
    return json.dumps(value).encode()


def tag(name, /, *children, **attributes):
    text = "".join(f" {key}={quoteattr(str(value))}" for key, value in attributes.items())
    return f"<{name}{text}>{''.join(map(str, children))}</{name}>"


def added(rows):
    return [sum(column) for column in zip(*rows, strict=True)]


def ap_unit(votes, unit="", state="MT", marks=(), **fields):
    votes = votes if isinstance(votes, dict) else dict(zip(NAMES, votes, strict=True))
    people = [{"last": name, "candidateID": name, "voteCount": count} for name, count in votes.items()]
    for person, mark in zip(people, marks, strict=False):
        person["winner"] = mark
    place = {"level": "subunit", "reportingunitID": unit, "reportingunitName": unit} if unit else {"level": "state"}
    return {"statePostal": state, "candidates": people} | place | fields


def ap_race(number, *units, **fields):
    return {"raceID": number, "officeName": "Governor", "reportingUnits": units} | fields


def ap_reply(*races):
    return as_json({"races": races, "nextrequest": "https://example.invalid/next"})


def clarity_contest(modes, total=None, kind="County", names=NAMES, key=1, text="Governor", extra="", **fields):
    """`modes` maps a vote type to each unit's votes."""
    total = total or added([votes for units in modes.values() for votes in units.values()])

    def vote_type(mode, at):
        rows = [tag(kind, name=unit, votes=votes[at]) for unit, votes in modes[mode].items()]
        return tag("VoteType", *rows, name=mode)

    choices = [
        tag("Choice", *(vote_type(mode, at) for mode in modes), text=name, totalVotes=total[at])
        for at, name in enumerate(names)
    ]
    return tag("Contest", extra, *choices, key=key, text=text, **fields)


def clarity_xml(*contests, region="GA", time="11/4/2025 8:00:00 PM CST"):
    return tag("ElectionResult", tag("Timestamp", time), tag("Region", region), *contests).encode()


def clarity_table(**units):
    return as_json({"Contests": [{"A": unit, "C": ["1"], "V": [votes]} for unit, votes in units.items()]})


def enhanced_item(votes, modes=None, precincts=None, names=NAMES, **fields):
    options = [
        {
            "id": str(at),
            "name": name,
            "voteCount": votes[at],
            "groupResults": [{"groupName": mode, "voteCount": own[at]} for mode, own in (modes or {}).items()],
            "precinctResults": [{"name": unit, "voteCount": own[at]} for unit, own in (precincts or {}).items()],
        }
        for at, name in enumerate(names)
    ]
    return {"id": "1", "name": "Governor", "ballotOptions": options} | fields


def enhanced_place(name, *items, statuses=None):
    listed = [{"groupName": mode, "status": status} for mode, status in (statuses or {}).items()]
    return {"name": name, "ballotItems": items, "reportingStatuses": listed}


def enhanced_export(top, *counties):
    return as_json({"createdAt": "2025-11-05T02:00:00.1234567Z", "results": top, "localResults": counties})


def nyt_place(fips, votes, absentee=(0, 0), **fields):
    results, part = (dict(zip(NAMES, own, strict=True)) for own in (votes, absentee))
    return {"fips": fips, "name": f"Place {fips}", "results": results, "results_absentee": part} | fields


def nyt_page(votes, counties=(), flags=None, **fields):
    people = [
        {"candidate_key": name, "name_display": name, "votes": count} | (flags or {})
        for name, count in zip(NAMES, votes, strict=True)
    ]
    return as_json({"data": {"races": [{"race_id": "r", "candidates": people, "counties": counties} | fields]}})


def tse_file(votes, statuses=("", ""), names=NAMES, **fields):
    people = [
        {"nm": name, "vap": str(count), "st": status, "e": "s" if status else "n", "cc": "PX - PX / PY"}
        for name, count, status in zip(names, votes, statuses, strict=True)
    ]
    return as_json({"ele": "9", "tpabr": "br", "cdabr": "br", "carper": "1", "t": "1", "cand": people} | fields)


def czech_precinct(number, votes, **fields):
    rows = [tag("HLASY_OKRSEK", PORADOVE_CISLO=at, HLASY=count) for at, count in enumerate(votes, 1) if count]
    return tag("OKRSEK", tag("UCAST_OKRSEK", ZAPSANI_VOLICI=500), *rows, CIS_OBEC=5, CIS_OKRSEK=number, **fields)


def czech_batch(number, *precincts, round_number=1):
    head = tag("DAVKA", KOLO=round_number, PORADI_DAVKY=number, OKRSKY_CELKEM=10, OKRSKY_ZPRAC=9)
    return tag("VYSLEDKY_OKRSKY", head, *precincts, xmlns="http://www.volby.cz/prezident/").encode()


def czech_lists(area, votes, reporting=1, **fields):
    parties = [
        tag("STRANA", tag("HODNOTY_STRANA", HLASY=count), KSTRANA=at, NAZ_STR=name)
        for at, (name, count) in enumerate(zip(NAMES, votes, strict=True), 1)
    ]
    return tag(area, tag("UCAST", OKRSKY_CELKEM=4, OKRSKY_ZPRAC=reporting, ZAPSANI_VOLICI=900), *parties, **fields)


def czech_totals(*areas):
    return tag("VYSLEDKY", *areas, xmlns="http://www.volby.cz/ps/", DATUM_CAS_GENEROVANI="2025-10-04T16:00:00").encode()


def words(text):
    return {"Text": [{"Content": "?", "Language": "es"}, {"Content": text, "Language": "en"}]}


def nist_contest(*counts, key="c", **fields):
    """Each count is a place, its votes, and optionally other fields."""
    choices = [
        {
            "@id": f"{key}-{name}",
            "CandidateIds": [name],
            "VoteCounts": [
                {"GpUnitId": unit, "Count": votes[at], "Type": "total"} | dict(*more) for unit, votes, *more in counts
            ],
        }
        for at, name in enumerate(NAMES)
    ]
    return {"@id": key, "Name": "Governor", "ElectionDistrictId": "all", "ContestSelection": choices} | fields


def nist_report(*contests, within=None, scope="state", person=None, **fields):
    people = [{"@id": name, "BallotName": words(name)} | (person or {}) for name in NAMES]
    places = [{"@id": key, "Name": words(key), "ComposingGpUnitIds": parts} for key, parts in (within or {}).items()]
    places.append({"@id": "all", "Name": words("Everywhere"), "Type": scope})
    event = {"Candidate": people, "Contest": list(contests), "ElectionScopeId": "all"}
    return {"Election": [event], "GpUnit": places} | fields


def nist_xml(report):
    def element(name, value):
        if name == "Text":
            return "".join(tag(name, line["Content"], Language=line["Language"]) for line in value)
        if isinstance(value, list):
            return tag(name, " ".join(value)) if name.endswith("Ids") else "".join(element(name, one) for one in value)
        if not isinstance(value, dict):
            return tag(name, str(value).lower() if isinstance(value, bool) else value)
        children = [element(key, own) for key, own in value.items() if key != "@id"]
        return tag(name, *children, **({"ObjectId": value["@id"]} if "@id" in value else {}))

    return (
        element("ElectionReport", report)
        .replace(">", ' xmlns="http://itl.nist.gov/ns/voting/1500-100/v2">', 1)
        .encode()
    )


def california_place(place, votes, title="Governor", **fields):
    people = [
        {"Name": name, "Party": "Dem", "Votes": f"{n:,}" if isinstance(n, int) else n}
        for name, n in zip((*NAMES, "Gray"), votes, strict=False)
    ]
    progress = {"Reporting": "50.0% (1,000 of 2,000) precincts reporting", "ReportingTime": "June 4, 2030, 9:05 p.m."}
    return {"raceTitle": f"{title} - {place} Results", "candidates": people} | progress | fields


def english(text):
    return [{"languageId": "en", "text": text}]


def api_options(votes, **fields):
    return {
        "ballotOptions": [
            {"name": english(name), "voteCount": n} | fields for name, n in zip(NAMES, votes, strict=True)
        ]
    }


def api_item(votes, title="Governor", **fields):
    return {"id": "a1", "name": english(title), "summaryResults": api_options(votes)} | fields


def packed(value):
    return b64encode(as_json(value)).decode()


def texas_people(votes, **fields):
    return [{"N": name, "V": count} | fields for name, count in zip(NAMES, votes, strict=True)]


def texas_election(votes, **fields):
    races = {"OffType": "STATEWIDE", "Races": [{"N": "GOVERNOR ", "Candidates": texas_people(votes, **fields)}]}
    return as_json({"Version": "enr/1/2/", "Home": packed({}), "StateWide": packed(races), "Federal": None})


def texas_counties(units):
    counties = {
        str(at): {"N": unit, "Summary": {"RV": 5000.0}, "Races": {"7": {"N": "GOVERNOR", "C": dict(enumerate(people))}}}
        for at, (unit, people) in enumerate(zip(units, map(texas_people, units.values()), strict=True), 1)
    }
    return as_json({"upload": packed(counties)})
