"""Pages claim no more than is known, hide nobody who matters, and outlast a user's slips."""

import csv
import io
import json
import re
from dataclasses import replace

import pytest
from lxml import html

from forecaster.election.errors import ForecasterError
from forecaster.election.forecast import Grounds
from forecaster.election.site_options import SiteOptions
from forecaster.inputs.shapes import read_shapes
from forecaster.site.files import card_file, race_file
from forecaster.site.languages import Language
from forecaster.site.publisher import Publisher
from tests.pipeline.newsdesk import CLOSED, Newsdesk, feed, table
from tests.site.made_up import START, details, drawn, duel, night

SIX = {"Amber": 9000, "Blue": 8000, "Coral": 7000, "Dun": 6000, "Ebony": 5900, "Fawn": 100}


def counts(**votes):
    return "\n".join(["race,candidate,votes", *(f"mayor,{name},{own}" for name, own in votes.items())]).encode()


def words(path):
    return " ".join(html.fromstring(path.read_text()).find("body").text_content().split())


def test_a_language_that_is_dropped_goes_but_for_the_users_own_files(tmp_path):
    for folder, languages in ((tmp_path, ("en", "es")), (tmp_path / "en", ("en",))):
        publisher = Publisher(folder, "T", options=SiteOptions(languages=languages))
        publisher.publish(night(duel()), details(night(duel())), [], [])
        publisher.beat(START)
    (tmp_path / "es" / "logo.svg").touch()
    Publisher(tmp_path, "T").publish(night(duel()), details(night(duel())), [], [])
    assert [path.name for path in (tmp_path / "es").iterdir()] == ["logo.svg"]
    assert (tmp_path / "en" / "index.html").exists()  # another daemon's whole site


def test_namesakes_in_other_states_are_not_one_place(tmp_path):
    def county(state, number):
        x = 20 * state + number
        ring = [[x, 0], [x + 1, 0], [x + 1, 1], [x, 1], [x, 0]]
        about = {"name": f"County {number}", "state": f"0{state}"}
        return {"properties": about, "geometry": {"type": "Polygon", "coordinates": [ring]}}

    features = [county(state, number) for state in range(2) for number in range(3)]
    (path := tmp_path / "map.json").write_text(json.dumps({"features": features}))
    with pytest.raises(ForecasterError, match="far apart share a 'name', such as 'County 0'"):
        read_shapes(path, "name")
    assert read_shapes(path, "name", only={"state": "01"})["County 0"].bounds == (20, 0, 21, 1)
    assert read_shapes(path, "state")["01"].area == 3


def test_with_no_votes_polls_or_past_there_are_no_odds(tmp_path):
    newsdesk = Newsdesk(tmp_path)
    newsdesk.start(feed("county") + CLOSED + 'rule = "top_two"\n')
    newsdesk.send("county", counts(Amber=0, Blue=0, Coral=0, **{"Write-in": 0}))
    for name in ("index.html", card_file("mayor"), race_file("mayor")):
        assert "Amber" in (text := words(tmp_path / "site" / name)) and not re.search(r"\d%[^\"]", text)
    blind = replace(duel(0, 0), grounds=Grounds(has_prior=False))
    assert "Amber is likely" not in drawn(night(blind))[card_file("mayor")]


def test_plain_counts_are_not_in_the_polls_order_and_speak_of_no_forecast(tmp_path):
    newsdesk, site = Newsdesk(tmp_path), tmp_path / "site"
    polls = "race,poll,end_date,sample_size,candidate,pct\n"
    polls += "mayor,1,2020-01-01,900,Amber,20\nmayor,1,2020-01-01,900,Teal,78\n"
    newsdesk.start(feed("county") + CLOSED + "forecast = false\n", polls=polls)
    for votes in ((0, 0), (5, 4)):
        newsdesk.send("county", table(total=votes))
        rows = csv.DictReader(io.StringIO((site / "forecast.csv").read_text()))
        assert [row["candidate"] for row in rows] == ["Amber", "Teal"]
    for name in ("index.html", "wall.html", "embed.html", card_file("mayor"), race_file("mayor")):
        assert "orecast" not in words(site / name), name


@pytest.mark.parametrize("more", ["", "forecast = false\n"])
def test_a_race_for_second_place_still_names_who_is_first(tmp_path, more):
    newsdesk = Newsdesk(tmp_path)
    newsdesk.start(feed("county") + CLOSED + 'rule = "top_two"\n' + more)
    newsdesk.send("county", counts(**SIX))
    for name in ("index.html", "embed.html"):
        assert "Amber is first with 25.0%" in words(tmp_path / "site" / name)
    assert not more or "ahead of Coral for second place" in words(tmp_path / "site" / race_file("mayor"))


def test_a_wall_shows_the_two_who_contest_the_last_seat(tmp_path):
    newsdesk = Newsdesk(tmp_path)
    newsdesk.start(feed("county") + CLOSED + "seats = 4\n")
    newsdesk.send(
        "county", counts(**SIX) + b"".join(counts(**SIX)[20:].replace(b"mayor", b"r%d" % n) for n in range(11))
    )
    panel = html.fromstring((tmp_path / "site" / "wall.html").read_text()).find_class("panels")[0][0]
    assert [row[0].text_content() for row in panel.find_class("result")] == ["1. Amber", "4. Dun", "5. Ebony"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('msgid "Alerts"\nmsgstr Alertes\n', r"fr\.po, line 2"),
        ('msgid "Alerts"\nmsgstr "Alertes\n', r"fr\.po, line 2"),
        ('msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural=(n >> 1 x);\\n"\n', r"fr\.po: its Plural-Forms"),
        ('msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural=(1 % n);\\n"\n', r"fr\.po: its Plural-Forms"),
    ],
)
def test_a_slip_in_a_catalog_is_named(tmp_path, text, message):
    (tmp_path / "languages").mkdir()
    (tmp_path / "languages" / "fr.po").write_text(text)
    with pytest.raises(ForecasterError, match=message):
        Language("fr", tmp_path)


@pytest.mark.parametrize("text", ["\n{% if %}", "\n{{ nothing.here }}"])
def test_a_night_starts_with_a_broken_template_and_says_so(tmp_path, text):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "wall.html.j2").write_text(text)
    newsdesk = Newsdesk(tmp_path)
    newsdesk.start(feed("county") + '[site]\ntemplates = "own"\n')
    newsdesk.send("county", table(total=(5111, 4000)))
    assert "5,111" in words(tmp_path / "site" / "wall.html")
    (problem,) = newsdesk.worker.problems.current
    assert "wall.html.j2, line 2" in problem and problem.endswith("Ours is used in its place.")
