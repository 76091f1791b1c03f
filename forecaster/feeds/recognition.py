"""Names a feed's format from its address, or from marks in its file."""

import re
from contextlib import suppress

from forecaster.election.errors import ForecasterError
from forecaster.feeds.decoding import is_web_page, unzipped
from forecaster.feeds.formats import kind_of
from forecaster.inputs.files import as_utf8

_HEAD = 2_000_000  # bytes; Enhanced Voting puts its contests after a long preamble
# Those whose address may be no file of results, but where a protocol starts.
_ADDRESSES = {
    "ap-api": r"^https?://api\.ap\.org/",
    "clarity": r"^https?://([\w-]+\.)*(clarityelections\.com|enr-scvotes\.org|enr\.electionsfl\.org)/|current_ver\.txt$",
    "czech-volby": r"^https?://(www\.)?volby\.(gov\.)?cz/|\{batch}",
    "minnesota": r"^https?://electionresults(files)?\.sos\.(mn\.gov|state\.mn\.us)/.*\.txt",
}
# For each kind of file, the formats and their marks. All of a mark's patterns must be found.
_MARKS: dict[str, list[tuple[str, ...]]] = {
    "json": [
        ("california", '"raceTitle"', '"ReportingTime"'),
        ("los-angeles", '"ContestGroups"', '"MeasurePassRate"', '"Election"'),
        ("norway", '"valgaar"', '"partier"'),
        ("enhanced-voting", '"ballotItems"|"summaryResults"', '"ballotOptions"|"electionDate"'),
        ("texas", r'"OffTypeID"|"Version"\s*:\s*"enr\\?/|^\s*\{\s*"upload"\s*:\s*"eyI|"PRR"\s*:'),
        ("ohio", '"contestDisplayName"', '"candidatesRunning"'),
        ("pennsylvania", r'"Election\\*"', "CandidateName", "YesVotes"),
        ("totalvote", '"calcCandidateVotes"|"versionID"', '"RaceName"|"contests"'),
        ("ap-api", '"raceID"', '"races"', '"reportingUnits"|"officeID"'),
        ("nyt-2020", '"race_id"', '"candidate_key"'),
        ("brazil-tse", '"ele"', '"cdabr"', '"vap"'),
        ("nist-1500-100", r'"ElectionResults\.|"ContestSelection"|"ElectionScopeId"'),
        ("clarity", r'"CH"\s*:\s*\[|"Contests"\s*:\s*\[\s*\{\s*"A"', r'"V"\s*:\s*\['),
    ],
    "xml": [
        ("clarity", r"<ElectionResult[\s>]", r"<(ElectionName|\w*VoterTurnout|Contest [^>]*\btext=)"),
        ("nist-1500-100", r"<(\w+:)?ElectionReport\b", "1500-100|ElectionScopeId"),
        ("czech-volby", r"<(\w+:)?VYSLEDKY"),
        ("washington", "<PercentageOfTotalVote", "<JurisdictionName"),
    ],
    "table": [
        ("totalvote", r"(?i)\A.*CandidateVotes.*CandidatePercentage"),
        ("washington", r"(?i)\A.*PercentageOfTotalVote.*JurisdictionName"),
        ("north-carolina", r"(?i)\A.*Contest Group ID.*Choice Party"),
        ("florida", r"(?i)\A.*CanNameLast.*CanVotes"),
        ("pennsylvania", r"(?i)\A.*Office Name.*Candidate Name.*Mail Votes"),
        ("minnesota", r"\AMN(;[^;\n]*){15}"),
        ("openelections", r"\Acounty,(precinct,)?office,district,(party,candidate|candidate,party),"),
        ("counts-csv", r"\Atime,race,(unit,)?(mode,)?candidate,"),
    ],
}


def format_by_address(address: str) -> str:
    return next((name for name, pattern in _ADDRESSES.items() if re.search(pattern, address, re.IGNORECASE)), "")


def format_by_marks(data: bytes, source: str) -> str:
    """`json` or `xml` for a file that will need a mapping, and `flat` for any other table, a web page's included."""
    with suppress(ForecasterError):  # such as a workbook
        data = as_utf8(unzipped(data, source), source)
    head, kind = data[:_HEAD].decode(errors="replace"), kind_of(data)
    if is_web_page(data) or re.search(r"(?i)<table[\s>].*?<t[dh][\s>]", head[:5000] * (kind == "xml"), re.DOTALL):
        return "flat"
    head = head[:2000] if kind == "table" else head
    known = (name for name, *marks in _MARKS[kind] if all(re.search(mark, head) for mark in marks))
    return next(known, "flat" if kind == "table" else kind)
