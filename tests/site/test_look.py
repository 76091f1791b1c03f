"""The user's choices, from election.toml to the pages."""

import json

import pytest

from forecaster.daemon.live import ConfigEdits, read_live_config
from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import read_config
from forecaster.inputs.settings.site import read_site_options
from forecaster.site.files import group_file, race_file
from forecaster.site.parties import Palette
from forecaster.site.race.outlines import outlines
from tests.pipeline.newsdesk import feed, table
from tests.site.made_up import START, detail, drawn, duel, night, race, row, wards

MAP = '[[maps]]\nfile = "wards.geojson"\nkey = "NAME"'


@pytest.fixture
def options(tmp_path):
    def read(settings, **files):
        (tmp_path / "own").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        (tmp_path / "election.toml").write_text(f'[election]\nname = "Town vote"\n{settings}', encoding="utf-8")
        config = read_config(tmp_path / "election.toml", FORMATS)
        return read_site_options(config.site, config.groups, config.maps)

    return read


def geojson(*geometries):
    features = [{"properties": {"NAME": f"WARD {n}"}, "geometry": shape} for n, shape in enumerate(geometries)]
    return {"wards.geojson": "\ufeff" + json.dumps({"type": "FeatureCollection", "features": features})}


def triangle(x):
    return {"type": "Polygon", "coordinates": [[[x, 0, 9], [x + 1, 0, 9], [x, 1, 9], [x, 0, 9]]]}


def hue(colour):
    return max(zip(bytes.fromhex(colour[1:]), ("red", "green", "blue"), strict=True))[1]


@pytest.mark.parametrize("lead", [4, -4])
def test_parties_have_their_customary_colours_whoever_leads(lead):
    rows = row("Amber", 5, 50, lead, 0.5, party="Democratic-Farmer-Labor"), row("Teal", 5, 50, -lead, 0.5, party="GOP")
    colours = Palette({}).of_race(race(*sorted(rows, key=lambda each: -each.lead)))
    assert (hue(colours["Amber"]), hue(colours["Teal"])) == ("blue", "red")


def test_other_parties_get_the_users_colours_or_distinct_ones():
    colours = Palette({"coast party": "#123456"}).of_parties(["Coast Party", *(f"List {n}" for n in range(7))])
    assert colours["Coast Party"] == "#123456"
    assert len(set(colours.values())) == 8


def test_two_candidates_of_one_party_get_two_tints_of_its_colour():
    colours = Palette({}).of_race(race(*(row(name, 5, 25, 0, 0.25, party="D") for name in "ABCD")))
    assert len(set(colours.values())) == 4
    assert {hue(colour) for colour in colours.values()} == {"blue"}


def test_masthead_zone_and_colours_reach_the_pages(options):
    settings = (
        '[site]\nmasthead = "The Bugle"\ntime_zone = "America/Chicago"\naccent = "#abc"\ncolours.Teal = "#123456"'
    )
    files = drawn(night(duel(0, 0, polls_close=START)), options=options(settings))
    for expected in ("The Bugle", "May 1, 3:00 PM CDT", 'data-zone="America/Chicago"', "#123456"):
        assert expected in files[race_file("mayor")]
    assert "#abc" in files["site.css"]
    assert "3:00 PM CDT" in files["results.txt"]


def test_a_group_has_its_own_board_wall_card_and_text(options):
    groups = options('[[groups]]\nname = "Schools"\nraces = "SCHOOL*"')
    files = drawn(night(duel(), duel(id="school 10"), duel(id="school 2")), options=groups, label="Test")
    board = group_file("Schools")
    for name in (board, f"wall-{board}", f"embed-{board}", board.replace(".html", ".txt")):
        assert "School 10" in files[name]
        assert "Mayor" not in files[name]
        assert "not live results" in files[name]
    assert files["results.txt"].index("School 2") < files["results.txt"].index("School 10")
    assert [each["groups"] for each in json.loads(files["forecast.json"])["races"]] == [[], ["Schools"], ["Schools"]]


def test_print_text_is_not_escaped_and_keeps_a_name_on_its_line():
    text = drawn(night(race(row("O'Neil &\nCo", 1200, 60, 20, 0.9, party="dem"), row("Teal", 800, 40, -20, 0.1))))
    assert "Mayor\nEst. 17% counted\nO'Neil & Co, DEM\t1,200\t60.0%\nTeal\t800\t40.0%\n" in text["results.txt"]


def test_a_template_can_extend_ours_and_one_that_fails_falls_back(options):
    own = {
        "own/layout.html.j2": '{% extends "default/layout.html.j2" %}{% block footer %}Our footer{% endblock %}',
        "own/index.html.j2": "{{ no_such_thing }}",
        "own/custom.css": "@media(max-width:600px){#banner{color:plum}}",
    }
    files = drawn(night(duel()), options=options('[site]\ntemplates = "own"', **own))
    assert "Our footer" in files[race_file("mayor")]
    assert "{#banner{color:plum}}" in files["site.css"]
    assert "Amber is likely" in files["index.html"]


def test_geojson_becomes_a_map(options):
    shapes = options(MAP, **geojson(triangle(0), triangle(1), None, {"type": "Point", "coordinates": [0, 0]}))
    page = drawn(night(duel()), {"mayor": detail(duel(), units=wards(4))}, options=shapes)[race_file("mayor")]
    assert "<title>Ward 1: Teal +20.8</title>" in page
    assert "no shape for 2 places" in page


def topojson(scale, translate):
    """Two squares that share a side; Ward 1 has the larger y. A smaller layer comes first."""
    arcs = [[[0, 1], [1, 0]], [[1, 1], [0, -1], [-1, 0], [0, 1]], [[0, 1], [0, 1], [1, 0], [0, -1]]]
    wards = [
        {"type": "Polygon", "arcs": [[0, 1]], "properties": {"NAME": "Ward 0"}},
        {"type": "MultiPolygon", "arcs": [[[-1, 2]]], "properties": {"NAME": "Ward 1"}},
    ]
    layers = {
        "city": {"type": "Polygon", "arcs": [[1, 2]], "properties": {"NAME": "City"}},
        "wards": {"type": "GeometryCollection", "geometries": wards},
    }
    transform = {"scale": [scale, scale], "translate": translate}
    return {"wards.geojson": json.dumps({"type": "Topology", "arcs": arcs, "objects": layers, "transform": transform})}


@pytest.mark.parametrize(
    ("scale", "translate", "more", "upper"),
    [
        (1, [-93, 45], "", 1),  # degrees
        (9000, [500_000, 4_000_000], "", 1),  # metres
        (300, [100, 20], "", 0),  # pixels
        (300, [100, 20], "\nflip = true", 1),
    ],
)
def test_topojson_comes_out_the_right_way_up(options, scale, translate, more, upper):
    (shapes,) = options(MAP + more, **topojson(scale, translate)).maps
    assert list(shapes.shapes) == ["Ward 0", "Ward 1"]
    assert shapes.shapes["Ward 0"].area == shapes.shapes["Ward 1"].area > 0
    assert outlines(shapes, ("Ward 0", "Ward 1"), ("", "")).middles[:, 1].argmin() == upper


@pytest.mark.parametrize(
    ("settings", "files", "message"),
    [
        ('[site]\ntime_zone = "Chicago"', {}, "'time_zone' in .site. is not a zone.*perhaps 'America/Chicago'"),
        ('[site]\naccent = "red;}"', {}, "must be a colour such as"),
        ('[site]\ntemplates = "absent"', {}, "must name a folder"),
        (MAP + '\nonly = { NAME = "Town*" }', geojson(triangle(0)), "no feature's 'NAME' fits 'Town"),
        (MAP, {}, "wards.geojson cannot be read"),
        (MAP, {"wards.geojson": '{"type": "Topology"}'}, "not a GeoJSON FeatureCollection"),
        (MAP.replace("NAME", "name"), geojson(triangle(0)), "no feature has the property 'name' .perhaps 'NAME'"),
        (MAP, geojson(triangle(0), {"type": "Polygon"}), "feature 2: its geometry cannot be read"),
        (MAP + '\nlayer = "towns"', topojson(1, [0, 0]), "no layer 'towns'; it has city, wards"),
        ('[site]\nlanguages = "Spanish"', {}, "not a code such as"),
        ('[site]\nlanguages = "fr"', {}, "no phrases for 'fr'"),
        (MAP, geojson(None), "holds no polygons"),
    ],
)
def test_a_mistake_is_named_at_the_start(options, settings, files, message):
    with pytest.raises(ForecasterError, match=message):
        drawn(night(), options=options(settings, **files))


def test_check_names_a_template_that_fails_and_a_colour_that_is_for_nobody(options, tmp_path, forecaster):
    own = {"own/race.html.j2": "\n{{ no_such_thing }}", "county.dat": table(total=(5, 4)).decode()}
    options(f'[site]\ntemplates = "own"\ncolours = {{ Amber = "#123", Ambre = "#123" }}\n{feed("county")}', **own)
    done = forecaster("check", tmp_path / "election.toml")
    assert done.returncode == 1 and "race.html.j2, line 2" in done.stderr
    assert "No party or candidate is 'Ambre'," in done.stdout


@pytest.mark.parametrize("name", ["own/custom.css", "own/race.html.j2", "wards.geojson"])
def test_an_edit_to_the_look_is_taken_up_once(options, tmp_path, name):
    options(f'[site]\ntemplates = "own"\n{feed("county")}{MAP}', **geojson(triangle(0)))
    edits = ConfigEdits(tmp_path / "election.toml", read_live_config(tmp_path / "election.toml"))
    assert not any(edits.check() for _ in range(3))
    (tmp_path / name).write_text(" ")
    assert [bool(edits.check()) for _ in range(3)] == [False, True, False]
