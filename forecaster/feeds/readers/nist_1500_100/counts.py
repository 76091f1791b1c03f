"""One level of a NIST contest's counts, which may be given for places within places, by mode, device and round."""

from collections.abc import Iterable, Mapping, Sequence

from forecaster.election.errors import ForecasterError
from forecaster.feeds.conventions import added, mode_of
from forecaster.feeds.readers.nist_1500_100.layout import Choice, Place

_KINDS_OF_ABSENTEE = {"absentee-mail": "mail", "absentee-in-person": "early", "absentee-fwab": "mail", "uocava": "mail"}
_MOST_LEVELS = 20
_NOT_MODES = ("total", "write-in")

Modes = dict[str, list[int]]  # a count a choice; the empty mode is the total


class Geography:
    def __init__(self, places: Iterable[Place], source: str) -> None:
        self._source = source
        self.places = {place.id.strip(): place for place in places}
        self._names = {key: str(place.Name).strip() for key, place in self.places.items()}
        self._within: dict[str, frozenset[str]] = {}

    def within(self, key: str) -> frozenset[str]:
        """Every place inside this one, at any depth."""
        if key not in self._within:
            inside, level = set[str](), {key}
            for _ in range(_MOST_LEVELS):
                holders = (self.places[one] for one in level if one in self.places)
                if not (level := {part.strip() for one in holders for part in one.ComposingGpUnitIds} - inside):
                    break
                inside |= level
            else:
                raise ForecasterError(f"{self._source} nests its places past the limit of {_MOST_LEVELS} levels.")
            self._within[key] = frozenset(inside - {key})
        return self._within[key]

    def name(self, key: str) -> str:
        return self._names.get(key, "")


def counts_by_place(choices: Sequence[Choice]) -> dict[str, Modes]:
    """First-round votes. Counts by device repeat the count that names none."""
    plain: dict[str, Modes] = {}
    by_device: dict[str, Modes] = {}
    for column, choice in enumerate(choices):
        for count in choice.VoteCounts:
            if count.Round <= 1 and count.Type != "seats":
                kinds = (by_device if count.DeviceClass else plain).setdefault(count.GpUnitId.strip(), {})
                kind = count.OtherType or count.Type if count.Type == "other" else count.Type
                if kind not in kinds:
                    kinds[kind] = [0] * len(choices)
                kinds[kind][column] += round(count.Count)
    return {key: _modes(by_device.get(key, {}) | plain.get(key, {})) for key in {**plain, **by_device}}


def _modes(kinds: Modes) -> Modes:
    if kinds.keys() == {"total"}:
        return {"": kinds["total"]}
    modes: Modes = {}
    for kind, votes in kinds.items():
        if kind not in _NOT_MODES and not (kind in _KINDS_OF_ABSENTEE and "absentee" in kinds):
            mode = _KINDS_OF_ABSENTEE.get(kind) or mode_of(kind)
            modes[mode] = added((modes[mode], votes)) if mode in modes else votes
    totals = [modes.pop("", []), added(modes.values()), *(kinds.get(kind, []) for kind in _NOT_MODES)]
    return {"": [max(column) for column in zip(*filter(None, totals), strict=True)], **modes}


def finest(counts: Mapping[str, Modes], geography: Geography, wholes: set[str]) -> list[str]:
    """The counted places that hold no other. `wholes` hold them all, whether or not the report says so."""
    return [key for key in counts if key not in wholes and geography.within(key).isdisjoint(counts)]


def whole_count(counts: Mapping[str, Modes], units: list[str], geography: Geography, wholes: set[str]) -> list[int]:
    """The sum of the units, with any excess that a place above them has over its parts."""
    pieces = {key: counts[key][""] for key in units}
    taken: set[str] = set()
    for key in sorted(counts.keys() - pieces.keys() - wholes, key=lambda key: (len(geography.within(key)), key)):
        inside = geography.within(key)
        parts = [part for part in inside if part in pieces]
        # Districts cut across counties: a place is skipped if some of it went into one that it does not hold.
        if all(
            part in pieces or part not in taken or any(part in geography.within(p) for p in parts) for part in inside
        ):
            pieces[key] = _larger(counts[key][""], added([pieces.pop(part) for part in parts]))
            taken.update(parts)
    total = added(pieces.values())
    for key in wholes & counts.keys():
        total = _larger(counts[key][""], total)
    return total


def _larger(own: list[int], parts: list[int]) -> list[int]:
    return list(map(max, own, parts)) if parts else own
