"""Languages: a pseudo-language in Greek letters shows up any word that has not gone through gettext."""

import csv
import json
import re
from collections import Counter
from string import Formatter, ascii_letters

import pytest
from babel.messages.pofile import write_po
from jinja2 import Environment, nodes
from lxml import etree, html

from forecaster.editors.commands import Editor
from forecaster.election.errors import ForecasterError
from forecaster.election.race import Rule
from forecaster.election.site_options import SiteOptions
from forecaster.inputs.night import election_files
from forecaster.recordings.simulation import Scenario, write_simulated_night
from forecaster.resources import resource_folder
from forecaster.setup.phrase_files import all_phrases, write_phrases
from forecaster.site.files import race_file
from forecaster.site.languages import read_catalog
from tests.pipeline.newsdesk import CLOSED, Newsdesk, feed, query, table
from tests.site.made_up import drawn, duel, night

GREEK = str.maketrans(ascii_letters, "αβγδεζηθικλμνξοπρστυφχψωάέ" * 2)
SIGNS = {"UTC", "CSV", "JSON", "Atom", "English", "k", "M"}  # which are the same in any language
TEMPLATES = resource_folder("templates")
PRIVATE = ("desk", "review", "web_desk", "methods")


def greek(text):
    return "".join(
        words.translate(GREEK) + (f"{{{name}}}" if name else "") for words, name, *_ in Formatter().parse(text)
    )


def start(newsdesk, sections, **files):
    catalog = all_phrases()
    for entry in filter(lambda entry: entry.id, catalog):
        entry.string = tuple(map(greek, entry.id)) if entry.pluralizable else greek(entry.id)
    (folder := newsdesk.folder / "own" / "languages").mkdir(parents=True)
    with (folder / "el.po").open("wb") as file:
        write_po(file, catalog)
    site = '[site]\ntemplates = "own"\nlanguages = ["el", "en"]\nalerts = "all"\n'
    newsdesk.start(site + sections, **files)


def texts_of(path):
    if path.suffix == ".html":
        page = html.fromstring(path.read_bytes())
        labels = "//@aria-label | //@placeholder | //@title | //@data-ended | //@data-archive"
        previews = "//meta[@property='og:title' or @property='og:description']/@content"
        return page.xpath(f"//text()[not(parent::code)] | {labels} | {previews}")
    if path.suffix == ".atom":
        return etree.parse(path).xpath("//*[local-name()='title']/text()")
    if path.name.startswith("alerts"):
        return [alert[key] for alert in json.loads(path.read_text())["alerts"] for key in ("heading", "text")]
    return [path.read_text()] if path.suffix == ".txt" else []


def untranslated(site, *names):
    """By word, a file that has it. `names` are the night's own."""
    names = sorted({*names, *SIGNS}, key=len, reverse=True)
    own, found = re.compile(rf"\b({'|'.join(map(re.escape, names))})\b|(?<=\d)[kM]"), {}
    for path in filter(lambda path: path.is_file(), site.iterdir()):
        found |= dict.fromkeys(re.findall("[A-Za-z]+", own.sub("", "\n".join(texts_of(path)))), path.name)
    return found


def test_no_word_of_a_simulated_night_is_untranslated(tmp_path):
    (made := tmp_path / "made").mkdir()
    write_simulated_night(made, Scenario(counties=10, updates=12, districts=5))
    rows, files = list(csv.reader((made / "counts.csv").read_text().splitlines())), election_files(made)
    names = {"Test", "county", *(f"Simulated pollster {letter}" for letter in "ABCD"), "State Council"}
    names |= {
        row["name"]
        for table in ("races", "units")
        for row in csv.DictReader(files[f"{table}.csv"].decode().splitlines())
    }
    names |= {row[rows[0].index(key)] for row in rows[1:] for key in ("candidate", "party")}
    names |= {name.removesuffix(" Party") for name in names}
    newsdesk = Newsdesk(tmp_path)
    start(newsdesk, feed("county"), **{name.removesuffix(".csv"): data.decode() for name, data in files.items()})
    assert untranslated(tmp_path / "site", *names) == {}
    for time in sorted({row[0] for row in rows[1:]}):
        lines = [",".join(row[1:]) for row in rows if row[0] in (rows[0][0], time)]
        newsdesk.send("county", "\n".join(lines).encode(), after=1200)
        assert untranslated(tmp_path / "site", *names) == {}
    newsdesk.fail("county")
    assert untranslated(tmp_path / "site", *names) == {}
    assert len(query(tmp_path, "SELECT DISTINCT kind FROM alerts WHERE text != ''")) >= 6
    assert not [text for (text,) in query(tmp_path, "SELECT text FROM alerts") if re.search(r"\. [a-z]", text)]
    assert len(untranslated(tmp_path / "site" / "en", *names)) > 100


@pytest.mark.parametrize("rule", Rule)
def test_nor_is_one_under_any_rule_with_doubts_calls_and_a_failing_feed(tmp_path, rule):
    newsdesk, names = Newsdesk(tmp_path), ("Yes", "No") if rule is Rule.SUPERMAJORITY else ("Amber", "Teal")
    more = {Rule.SUPERMAJORITY: "threshold = 60", Rule.PARTY_LIST: 'threshold = 5\nseats = 9\nseat_method = "dhondt"'}
    start(newsdesk, feed("Wire") + CLOSED + (f'rule = "{rule}"\n{more.get(rule, "")}\n' if rule else ""))

    def editor():
        return Editor(tmp_path / "election.toml", "Ed", "")

    def count(**units):
        third = (
            ""
            if rule is Rule.SUPERMAJORITY
            else "".join(f"mayor,{unit},Rose,,{sum(own) // 9}\n" for unit, own in units.items())
        )
        newsdesk.send("Wire", table(names=names, **units) + third.encode(), after=900)

    for step in (
        lambda: count(Oak=(0, 0), Elm=(0, 0)),
        lambda: count(Oak=(4500, 4000), Elm=(0, 0)),
        lambda: count(Oak=(4600, 4100), Elm=(3000, 5000)),
        lambda: count(Oak=(46000, 4100), Elm=(3000, 5000)),
        lambda: count(Oak=(4700, 4200), Elm=(3000, 4000)),
        lambda: newsdesk.fail("Wire"),
        lambda: editor().call("mayor", names[0]),
        lambda: editor().left("mayor", "10", ""),
        lambda: editor().hold("mayor"),
        lambda: editor().notice("mayor", "Oak"),
        lambda: editor().mark("mayor", "certified"),
        lambda: newsdesk.start(),
    ):
        step()
        newsdesk.wait(700)
        assert (
            untranslated(tmp_path / "site", *names, "Rose", "mayor", "Oak", "Elm", "Wire", "Test", "DEM", "REP") == {}
        )


def test_no_public_template_holds_a_word_outside_gettext():
    paths = [path for path in TEMPLATES.rglob("*.j2") if not path.relative_to(TEMPLATES).parts[0].startswith(PRIVATE)]
    assert len(paths) > 25
    for path in paths:
        source = re.sub("{% block (style|about) %}.*", "", path.read_text())  # these hold attributes
        text = "0".join(node.data for node in Environment().parse(source).find_all(nodes.TemplateData))
        assert set(re.findall("[A-Za-z]+", re.sub("<[^>]*>", "", text))) <= SIGNS, path.name


def test_spanish_has_every_phrase_with_all_its_fields():
    def fields(texts):
        return {
            name
            for text in ([texts] if isinstance(texts, str) else texts)
            for _, name, *_ in Formatter().parse(text)
            if name
        }

    spanish = {
        entry.id: fields(entry.string)
        for entry in read_catalog(TEMPLATES / "languages" / "es.po")
        if entry.id and not entry.context
    }
    assert spanish == {entry.id: fields(entry.id) for entry in all_phrases() if entry.id}


def test_a_site_in_two_languages_links_each_page_to_its_twin():
    files = drawn(night(duel(52_000, 48_000)), options=SiteOptions(languages=("en", "es")))
    english, spanish = files[name := race_file("mayor")], files[f"es/{name}"]
    assert f'href="es/{name}" lang="es"' in english and f'href="../{name}" lang="en"' in spanish
    assert "Es probable que Amber quede en primer lugar, unos 4,0 puntos por delante de Teal" in spanish
    assert "100.000 votos contados" in spanish
    assert "52.000" in spanish and "1 may, 20:00 UTC" in spanish and "traducida por un modelo" in spanish
    assert Counter(name.rpartition("/")[2] for name in files)["forecast.csv"] == 1


def test_a_user_rewords_a_phrase_and_translates_a_name_without_code(tmp_path):
    (tmp_path / "own").mkdir()
    (config := tmp_path / "election.toml").write_text('[election]\nname = "T"\n[site]\ntemplates = "own"\n')
    write_phrases(config, "en")
    path, options = tmp_path / "own" / "languages" / "en.po", SiteOptions(templates=tmp_path / "own")
    text = path.read_text().replace(
        '"Likely: {outcome}"\nmsgstr ""', '"Likely: {outcome}"\nmsgstr "<i>Probably {outcome}"'
    )
    path.write_text(text + 'msgctxt "name"\nmsgid "Mayor"\nmsgstr "Lord Mayor"\n')
    write_phrases(config, "en")
    front = drawn(night(duel()), options=options)["index.html"]
    assert "&lt;i&gt;Probably Amber first" in front and "Lord Mayor" in front
    path.write_text(text.replace("Probably {outcome}", "{outcome.__class__}"))
    with pytest.raises(ForecasterError, match=r"en\.po, line \d+: \{outcome.__class__\} is not in the English phrase"):
        drawn(night(duel()), options=options)
