"""`forecaster read`, as a user runs it."""

import csv
import io
import json
from collections import defaultdict

import pytest
from typer.testing import CliRunner

from forecaster.cli.main import build_app
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.counts import parse_counts
from tests.builders import totals_by_line
from tests.feeds.replies import ap_race, ap_reply, ap_unit, clarity_table, read


def printed(*arguments):
    result = CliRunner().invoke(build_app(), ["read", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.mark.parametrize("name", sorted(FORMATS))
def test_totals_match_every_expected_row(shared, name):
    folder = shared / "feeds" / name
    if not folder.is_dir():
        pytest.skip("no samples")
    expected = defaultdict(set)
    with (folder / "expected.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            expected[row["file"]].add((row["race"], row["candidate"], row["votes"]))
    assert expected
    for sample, rows in expected.items():
        header, *totals = csv.reader(io.StringIO(printed("--format", name, "--totals", folder / sample)))
        assert header == ["race", "candidate", "votes"]
        assert rows - set(map(tuple, totals)) == set(), sample


def test_rows_read_back_as_counts_and_formulas_stay_text(tmp_path):
    reply = ap_reply(ap_race("7", ap_unit({"=SUM(A1)": 5, "Teal": 3}), ap_unit({"=SUM(A1)": 4, "Teal": 3}, "@01")))
    (path := tmp_path / "reply.json").write_bytes(reply)
    rows = printed("--format", "ap-api", path)
    assert ",'@01,,'=SUM(A1)," in rows
    assert totals_by_line(parse_counts(rows.encode(), "rows")) == totals_by_line(read("ap-api", reply).counts)
    assert printed("--format", "ap-api", "--totals", path) == "race,candidate,votes\n7,'=SUM(A1),5\n7,Teal,3\n"


def test_companion_files_give_names_and_modes(tmp_path):
    summary = json.dumps([{"K": "1", "C": "Mayor", "CH": ["Amber", "Teal"], "V": [9, 5]}]).encode()
    files = {"ALL": clarity_table(X=[9, 5]), "summary": summary, "Absentee_by_Mail_Votes": clarity_table(X=[2, 1])}
    for name, data in files.items():
        (tmp_path / f"{name}.json").write_bytes(data)
    assert ",Mayor,X,mail,Teal,,1," in printed("--format", "clarity", *(tmp_path / f"{name}.json" for name in files))


@pytest.mark.parametrize(("name", "said"), [("clarity", "ALL.json is a web page"), ("claritty", "perhaps 'clarity'")])
def test_a_fault_is_one_sentence(forecaster, tmp_path, name, said):
    (tmp_path / "ALL.json").write_text("<!DOCTYPE html><html>404</html>")
    result = forecaster("read", "--format", name, "ALL.json", cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert said in result.stderr
