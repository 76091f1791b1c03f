"""Replies that are damaged, oversized or hostile give one sentence, and nothing else."""

import gzip
import io
import random
import re
import zipfile
from contextlib import suppress

import pytest

from forecaster.election.errors import ForecasterError
from forecaster.feeds import collector, decoding
from forecaster.feeds.readers.nested import rows
from forecaster.inputs import files
from tests.feeds import replies as made
from tests.feeds.replies import cells, read
from tests.feeds.test_read_faults import COUNTY_CLARITY, COUNTY_ENHANCED, MAKERS, every_format

UNITS = {"X": [20, 20], "Y": [40, 20]}


def zipped(data, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("detail.xml", data)
    return file.getvalue()


@every_format
@pytest.mark.parametrize(
    "save", [zipped, gzip.compress, b"\xef\xbb\xbf".__add__, lambda data: data.decode().encode("utf-16")]
)
def test_a_packed_or_resaved_reply_reads_the_same(make, save):
    parts = make([60, 40], UNITS)
    assert cells(read(MAKERS[make], *map(save, parts))) == cells(read(MAKERS[make], *parts))


@every_format
def test_a_reply_cut_anywhere_is_refused(make):
    reply = make([60, 40], UNITS)[0]
    for whole in (reply, zipped(reply)):
        for size in range(0, len(whole) - 1, 13):
            with pytest.raises(ForecasterError, match=r"^The reply"):
                read(MAKERS[make], whole[:size])


@every_format
def test_another_formats_reply_is_refused(make):
    for name in MAKERS.values():
        if name != MAKERS[make]:
            with pytest.raises(ForecasterError):
                read(name, *make([60, 40], UNITS))


@every_format
@pytest.mark.parametrize("votes", [-1, 10**30, "many"])
def test_a_reply_of_wrong_counts_is_refused_with_a_place(make, votes):
    with pytest.raises(
        ForecasterError, match=r"race .*(no readable count|is negative|large|not a number).* Most of the"
    ):
        read(MAKERS[make], *make([votes, votes], {"X": [votes, votes], "Y": [votes, 1]}))


SAMPLES = [(name, make([60, 40], UNITS)[0]) for make, name in MAKERS.items()]
SAMPLES += [("clarity", COUNTY_CLARITY), ("enhanced-voting", COUNTY_ENHANCED)]
SAMPLES += [("czech-volby", made.czech_batch(1, made.czech_precinct(1, [5, 3]), made.czech_precinct(2, [0, 1])))]
PIECE = re.compile(rb'"[^"]*"|\d+|\[[^][]*\]|\{[^{}]*\}|<(\w+)[^>]*>[^<]*</\1>')
JUNK = [
    b'""',
    b"null",
    b"[]",
    b"{}",
    b"0",
    b"-1",
    b"1e99",
    b'"nan"',
    b'"X"',
    b"true",
    b"",
    b'" "',
    '"²"'.encode(),
    b"[[]]",
]


def damaged(reply, chance):
    for _ in range(chance.randint(1, 3)):
        if piece := PIECE.search(reply, chance.randrange(len(reply) or 1)):
            reply = reply[: piece.start()] + chance.choice([*JUNK, piece[0] * 2]) + reply[piece.end() :]
    return reply


@pytest.mark.parametrize(("name", "reply"), SAMPLES, ids=[name for name, _ in SAMPLES])
def test_damage_gives_a_sound_reading_or_our_error(name, reply):
    chance, survivors = random.Random(1), 0
    for _ in range(300):
        with suppress(ForecasterError):
            counts = read(name, damaged(reply, chance)).counts
            assert len(set(zip(counts.race, counts.unit, counts.mode, counts.candidate, strict=True))) == len(counts)
            survivors += 1
    assert 0 < survivors < 300


@pytest.mark.parametrize("entity", ['"expanded"', 'SYSTEM "{file}"'])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_xml_with_entities_is_refused(tmp_path, entity, encoding):
    (file := tmp_path / "private.txt").write_text("expanded")
    doctype = f"<!DOCTYPE ElectionResult [<!ENTITY e {entity.format(file=file.as_uri())}>]>"
    with pytest.raises(ForecasterError, match="DOCTYPE"):
        read("clarity", (doctype + COUNTY_CLARITY.decode().replace("Elm", "&e;")).encode(encoding))


@pytest.mark.parametrize(
    ("name", "reply"),
    [("ap-api", b'{"x":' + b"[" * 10**5 + b"]" * 10**5 + b"}"), ("clarity", b"<ElectionResult>" + b"<a>" * 10**5)],
    ids=["json", "xml"],
)
def test_deep_nesting_is_refused(name, reply):
    with pytest.raises(ForecasterError, match="nested more deeply"):
        read(name, reply)


@pytest.mark.parametrize("pack", [bytes, zipped, gzip.compress])
def test_a_reply_past_the_size_limit_is_refused(monkeypatch, pack):
    monkeypatch.setattr(files, "MAX_BYTES", 10**6)
    with pytest.raises(ForecasterError, match="limit of 1 MB"):
        read("clarity", pack(COUNTY_CLARITY + b" " * 10**6))


def test_a_zip_that_understates_its_size_or_cannot_be_bounded_is_refused():
    archive = bytearray(zipped(COUNTY_CLARITY + b" " * 10**6))
    at = archive.index(b"PK\x01\x02") + 24
    archive[at : at + 4] = (100).to_bytes(4, "little")
    for reply in (bytes(archive), zipped(COUNTY_CLARITY, zipfile.ZIP_BZIP2)):
        with pytest.raises(ForecasterError, match="is a zip"):
            read("clarity", reply)


@every_format
@pytest.mark.parametrize(("modules", "limit"), [((decoding,), "MOST_NODES"), ((collector, rows), "MOST_ROWS")])
def test_too_many_nodes_or_rows_are_refused(monkeypatch, make, modules, limit):
    for module in modules:
        monkeypatch.setattr(module, limit, 0)
    with pytest.raises(ForecasterError, match="limit of 0"):
        read(MAKERS[make], *make([60, 40], UNITS))


@pytest.mark.parametrize("name", sorted(set(MAKERS.values())))
@pytest.mark.parametrize(
    "reply", ['{"errorMessage": "bad key KEY"}', '{"races": "KEY"}', "<KEY></x>", "<a KEY/>", "KEY"]
)
def test_no_error_quotes_the_reply(name, reply):
    with pytest.raises(ForecasterError) as caught:
        read(name, reply.replace("KEY", "s3cr3tvalue").encode())
    assert "s3cr3t" not in str(caught.value)


def test_places_nested_too_deeply_are_refused():
    report = made.nist_report(made.nist_contest(("0", [1, 2])), within={str(at): [str(at + 1)] for at in range(30)})
    with pytest.raises(ForecasterError, match="limit of 20 levels"):
        read("nist-1500-100", made.as_json(report))
