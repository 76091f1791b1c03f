"""The parts of a NIST SP 1500-100 version 2 report that bear on results, from either JSON or XML."""

from functools import lru_cache
from typing import Any

import msgspec
from msgspec import field

from forecaster.election.errors import ForecasterError
from forecaster.feeds import decoding
from forecaster.feeds.decoding import Count, Element, Record, VoteAmount, tag_of

_OBJECTS = ("Candidate", "Contest", "GpUnit", "Party")
_LISTS = {"ContestSelection", "VoteCounts", "CountStatus", "OtherCounts"}
_HEADINGS = ("IsTest", "GeneratedDate", "Issuer", "SequenceEnd", "SequenceStart", "Status")


class LanguageString(Record):
    Content: str = ""
    Language: str = ""


class InternationalizedText(Record):
    Text: tuple[LanguageString, ...] = ()

    def __str__(self) -> str:
        english = [line for line in self.Text if line.Language.lower().startswith("en")]
        return next((line.Content.strip() for line in (*english, *self.Text)), "")


class NistStatus(Record):
    Type: str = ""
    Status: str = ""


class NistVotes(Record):
    GpUnitId: str
    Count: VoteAmount
    Type: str = "total"
    OtherType: str = ""
    Round: int | None = None
    DeviceClass: Any = None


class NistSelection(Record):
    id: str = field(name="@id", default="")
    VoteCounts: tuple[NistVotes, ...] = ()
    CandidateIds: tuple[str, ...] = ()
    PartyIds: tuple[str, ...] = ()
    EndorsementPartyIds: tuple[str, ...] = ()
    Selection: InternationalizedText = field(default_factory=InternationalizedText)
    IsWriteIn: bool = False


class Counted(Record, kw_only=True):
    id: str = field(name="@id")
    CountStatus: tuple[NistStatus, ...] = ()
    SubUnitsReported: Count | None = None
    TotalSubUnits: Count | None = None


class NistOtherCounts(Record):
    GpUnitId: str = ""
    WriteIns: VoteAmount = 0
    DeviceClass: Any = None


class NistContest(Counted):
    Name: str = ""
    ContestSelection: tuple[NistSelection, ...] = ()
    OtherCounts: tuple[NistOtherCounts, ...] = ()
    ElectionDistrictId: str = ""
    PrimaryPartyIds: tuple[str, ...] = ()
    NumberElected: Count | None = None
    NumberRunoff: Count | None = None
    VotesAllowed: Count | None = None
    VoteVariation: str = ""


class NistUnit(Counted):
    Name: InternationalizedText | str = ""
    Type: str = ""
    ComposingGpUnitIds: tuple[str, ...] = ()
    VotersRegistered: Count | None = None


class NistPerson(Record):
    id: str = field(name="@id")
    BallotName: InternationalizedText
    PartyId: str = ""
    IsIncumbent: bool = False
    PostElectionStatus: str = ""


class NistParty(Record):
    id: str = field(name="@id")
    Name: InternationalizedText = field(default_factory=InternationalizedText)


class NistElection(Record):
    Candidate: tuple[NistPerson, ...] = ()
    contests: tuple[NistContest, ...] = field(name="Contest", default=())
    ElectionScopeId: str = ""


class ElectionReport(Record):
    Election: tuple[NistElection, ...]
    GpUnit: tuple[NistUnit, ...] = ()
    Party: tuple[NistParty, ...] = ()
    GeneratedDate: str = ""
    Issuer: str = ""
    IsTest: bool = False
    Status: str = ""
    SequenceStart: int = 1
    SequenceEnd: int = 1


_SHAPES = dict(zip(_OBJECTS, (NistPerson, NistContest, NistUnit, NistParty), strict=True))


def read_report(data: bytes, source: str) -> ElectionReport:
    data = decoding.unpacked(data, source)
    return _from_xml(data, source) if decoding.is_markup(data) else decoding.from_json(data, source, ElectionReport)


def _from_xml(data: bytes, source: str) -> ElectionReport:
    """The two forms differ only in spelling, so each object is put into the JSON's shape as it is read."""
    root = decoding.xml_root(data, source)
    if tag_of(root) != "ElectionReport" or root.tag.startswith("{NIST_V1"):
        raise ForecasterError(f"{source} is XML whose root is not an ElectionReport of version 2.")
    objects: dict[str, list[Any]] = {tag: [] for tag in ("Election", *_OBJECTS)}
    headings = {}
    for element in decoding.xml_elements(data, source, (*objects, "ElectionReport")):
        if (tag := tag_of(element)) in _SHAPES:
            objects[tag].append(_converted(_plain(element), _SHAPES[tag], element, source))
        elif tag == "Election":
            scope = element.findtext("{*}ElectionScopeId", "").strip()
            objects[tag].append(NistElection(tuple(objects["Candidate"]), tuple(objects["Contest"]), scope))
            objects["Candidate"], objects["Contest"] = [], []
        else:
            headings = {tag_of(one): (one.text or "").strip() for one in element if tag_of(one) in _HEADINGS}
    report: ElectionReport = _converted(headings | objects, ElectionReport, root, source)
    return report


def _plain(element: Element) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for child in element:
        tag, is_list, holds_ids = _kind(child.tag)
        if is_list:
            fields.setdefault(tag, []).append(_plain(child))
        elif tag == "Text":
            fields.setdefault(tag, []).append({"Content": child.text or "", "Language": child.get("Language", "")})
        elif (text := child.text) and (text := text.strip()):
            fields[tag] = text.split() if holds_ids else text
        elif len(child):
            fields[tag] = _plain(child)
    if key := element.get(b"ObjectId"):
        fields["@id"] = key.strip()
    return fields


@lru_cache(1 << 10)
def _kind(full_tag: str) -> tuple[str, bool, bool]:
    tag = full_tag.rpartition("}")[2]
    return tag, tag in _LISTS, tag.endswith("Ids")


def _converted(fields: dict[str, Any], shape: type[Any], element: Element, source: str) -> Any:
    try:
        return decoding.converted(fields, shape)
    except msgspec.ValidationError as error:
        raise decoding.xml_fault(element, source, f"does not have its format's layout: {error}") from None
