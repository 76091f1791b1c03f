"""`init --from` with no format, and `read` on the config that it writes. The files are made up."""

import json
import stat
import tomllib

import pytest

from tests.feeds import replies as made
from tests.feeds.replies import tag
from tests.setup.test_setup import desk  # noqa: F401

TOTALS = "race,candidate,votes\nMayor,Amber,1200\nMayor,Teal,900\n"
PEOPLE = [{"name": "Amber", "percent": 57.1, "votes": "1,200"}, {"name": "Teal", "percent": 42.9, "votes": "900"}]
FILES = {
    "nested": json.dumps(
        {"updated": "2030-06-04T21:00Z", "data": {"contests": [{"name": "Mayor", "choices": PEOPLE}]}}
    ),
    "rows": json.dumps([{"Office Name": "Mayor", "Candidate": one["name"], "Votes": one["votes"]} for one in PEOPLE]),
    "keyed": json.dumps({"races": {"r1": {"title": "Mayor", "candidates": dict(enumerate(PEOPLE))}}}),
    "by town": json.dumps({"races": [{"title": "Mayor", "towns": [{"name": "Hill", "candidates": PEOPLE}]}]}),
    "xml": tag("Results", tag("Contest", *(tag("Choice", **one) for one in PEOPLE), title="Mayor")),
}


@pytest.mark.parametrize("layout", FILES)
def test_an_unknown_file_is_outlined_and_its_guessed_mapping_reads_it(desk, tmp_path, layout):  # noqa: F811
    (tmp_path / "results").write_text(FILES[layout])
    said = desk("init", ".", "--from", "results").stdout
    assert "needs a mapping" in said and "'1,200'" in said
    assert (
        desk("read", "election.toml", "--totals").stdout == desk("read", "election.toml", "results", "--totals").stdout
    )
    assert desk("read", "election.toml", "--totals").stdout == TOTALS


def test_what_cannot_be_guessed_is_left_to_finish(desk, tmp_path):  # noqa: F811
    (tmp_path / "r.json").write_text(json.dumps({"races": [{"title": "Mayor", "x": [{"name": "Amber", "q": 1200}]}]}))
    desk("init", ".", "--from", "r.json", "--header", "Authorization: Bearer 0123456789abcdef")
    config = tmp_path / "election.toml"
    assert stat.S_IMODE(config.stat().st_mode) == 0o600
    assert "has no 'votes'" in str(desk("read", config).exception)
    config.write_text(config.read_text().replace('# votes = "?"', 'votes = "q"'))
    assert desk("read", config, "--totals").stdout.endswith("Mayor,Amber,1200\n")


def test_a_known_file_names_its_own_format(desk, tmp_path):  # noqa: F811
    (tmp_path / "r").write_bytes(made.as_json(made.california_place("Statewide", [1, 2])))
    assert "1 race: 'Governor'" in desk("init", ".", "--from", "r").stdout
    assert tomllib.loads((tmp_path / "election.toml").read_text())["feeds"][0]["format"] == "california"


@pytest.mark.parametrize("options", [(), ("--format", "flat"), ("--format", "clarity"), ("--format", "counts-csv")])
def test_a_pdf_is_named_with_what_to_look_for(desk, tmp_path, options):  # noqa: F811
    (tmp_path / "r.pdf").write_bytes(b"%PDF-1.7\n\x00\xff")
    assert "is a PDF" in str(desk("init", ".", "--from", "r.pdf", *options).exception)
