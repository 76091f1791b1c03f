"""The examples of the README and docs/ load, and their links lead somewhere."""

import re
import tomllib
from urllib.parse import urlsplit

import pytest

from forecaster.daemon.live import run_live
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import read_config
from tests.docs.manual import PAGES, ROOT, anchors, blocks, examples, inline, links

ELECTION = '[election]\nname = "Simulated"\n'


@pytest.mark.parametrize("block", examples("toml"), ids=lambda block: block.place)
def test_a_config_loads(block, tmp_path):
    path = tmp_path / "election.toml"
    path.write_text(("" if "election" in tomllib.loads(block.text) else ELECTION) + block.text)
    read_config(path, FORMATS)


@pytest.mark.parametrize("block", examples("jinja"), ids=lambda block: block.place)
def test_a_template_is_drawn(block, tmp_path):
    name, words = re.search(r'"default/(.+?)".*<p>(.+?)</p>', block.text, re.DOTALL).groups()
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates" / name).write_text(block.text)
    (tmp_path / "election.toml").write_text(ELECTION + 'data = "templates"\n[site]\ntemplates = "templates"\n')
    run_live(tmp_path / "election.toml", True, None)
    assert words in (tmp_path / "site/index.html").read_text()


def test_the_example_of_a_reader_reads():
    (block,) = (block for block in blocks("docs/contributing.md") if block.language == "python")
    exec(block.text, module := {})
    reply = b'[{"title": "Mayor", "names": ["Amber", "Teal"], "counties": {"Elm": [5, 4]}}]'
    counts = module["read"]([reply], "The reply", {}).counts
    assert list(zip(counts.unit, counts.candidate, counts.votes, strict=True)) == [
        ("Elm", "Amber", 5),
        ("Elm", "Teal", 4),
    ]


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for link in map(urlsplit, links(page)):
        if not link.scheme:
            target = ((ROOT / page).parent / link.path).resolve() if link.path else ROOT / page
            assert target.exists(), link.geturl()
            assert not link.fragment or link.fragment in anchors(target), link.geturl()


@pytest.mark.parametrize("page", PAGES)
def test_files_of_the_repository_exist(page):
    for code in (token.content for token in inline(page) if token.type == "code_inline"):
        if re.fullmatch(r"(forecaster|tests|benchmarks|deploy|migrations|templates)/[\w./-]*", code):
            assert (ROOT / code).exists() or code.endswith("my_state.py"), code


def test_the_readme_leads_to_every_page_and_the_feeds_page_to_every_format():
    assert set(PAGES[1:]) <= {urlsplit(link).path for link in links("README.md")}
    assert set(FORMATS) <= {token.content for token in inline("docs/feeds.md") if token.type == "code_inline"}
