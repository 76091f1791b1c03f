"""The dot plot, the night's history, the table of places and the maps."""

import gzip
from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import shapely
from lxml import html

from forecaster.desk.standing import Standing
from forecaster.election.site_options import SiteOptions
from forecaster.site.files import race_file
from forecaster.site.race.lead_charts import dot_plot
from forecaster.site.race.outlines import outlines
from forecaster.site.race.through_night import batch_log, night_charts
from tests.site.made_up import detail, drawn, duel, history, night, race, row, unit_shapes, wards


def text_of(forecast, units=None, moments=None, shapes=None):
    known = {"mayor": detail(forecast, **({"units": units} if units else {}))}
    options = SiteOptions(maps=[shapes] if shapes else [])
    return drawn(night(forecast), known, {"mayor": moments}, options)[race_file("mayor")]


def cells(table):
    return [[" ".join(cell.text_content().split()) for cell in line] for line in table.xpath("tbody/tr")]


@pytest.mark.parametrize(("lead", "above"), [(0.001, 25), (2.9, 47), (30, 50)])
def test_the_dots_on_each_side_of_a_tie_follow_the_published_range(lead, above):
    plot = dot_plot(Standing(duel(lead=lead)))  # the 90% range is 3 points each way
    assert (len(set(plot.dots)), plot.above) == (50, above)
    assert all(0 < dot.x < 100 and (dot.x > plot.axis.positions(0)) == dot.above for dot in plot.dots)


def test_a_measures_dots_are_about_its_threshold():
    sides = row("Yes", 56, 56, 12, 1, threshold_probability=0.001), row("No", 44, 44, -12, 0)
    assert "The measure passes in <b>none</b> of them.\nThat is no certainty" in text_of(race(*sides, threshold=60))


def test_each_batch_stands_against_what_was_expected_and_a_correction_is_named():
    moments = history(duel(0, 0), duel(600, 400, lead=6), duel(600, 400, lead=6.5), duel(500, 400, lead=3))
    batch, correction = reversed(
        cells(html.fromstring(text_of(duel(500, 400), moments=moments)).find_class("batches")[0])
    )
    assert batch == ["1,000 votes May 1, 8:10 PM UTC · Ward 1", "Amber +20.0", "Amber +4.0", "2.0 to Amber"]
    assert correction == ["Correction of −100 May 1, 8:30 PM UTC · Ward 3", "Teal gains 100 votes", "–", "3.5 to Teal"]


def test_the_need_stands_against_recent_batches():
    now = race(row("Amber", 900, 52, 4, 0.9), row("Teal", 800, 48, -4, 0.1, needed_share=55))
    moments = history(duel(0, 0), duel(600, 400), now)
    assert [round(batch.shares["Teal"]) for batch in batch_log(Standing(now), moments)] == [57, 40]
    needs = html.fromstring(text_of(now, moments=moments)).find_class("needs")[0].text_content().split()
    assert " ".join(needs) == "Needs55.0% Forecast48.0% Newest: 700 votes57.1% Before that: 1,000 votes40.0%"


def test_the_night_is_charted_for_the_present_favourite_in_the_users_zone():
    moments = history(duel(0, 0), duel(10, 10), *[duel(600, 400)] * 5, now := duel(700, 900, lead=-2, chance=0.2))
    lead, chance = night_charts(Standing(now), moments, ZoneInfo("Asia/Kathmandu"))
    assert lead.marks[-1].y[[0, -1]].tolist() == [-4, 2]
    assert chance.marks[0].y[[0, -1]] == pytest.approx([10, 80])
    assert [text for _, text in lead.x.ticks()] == ["2:00 AM", "2:15 AM", "2:30 AM", "2:45 AM"]
    assert night_charts(Standing(now), history(now), ZoneInfo("UTC")) == []


def test_a_places_modes_are_added_up():
    units = wards(4)
    ids = np.array(["North", "North", "South", "South"], object)
    units = replace(units, id=ids, name=ids, mode=np.array(["mail", "early"] * 2, object))
    assert cells(html.fromstring(text_of(duel(), units)).get_element_by_id("places")) == [
        ["South", "Teal +0.5", "205", "500", "Teal +5"],
        ["North", "Teal +0.5", "201", "100", "Teal +21"],
    ]


def test_very_many_units_are_added_up_by_their_groups():
    units = replace(wards(1000), group=np.array(["East", "West"] * 500, object))
    assert [line[0] for line in cells(html.fromstring(text_of(duel(), units)).get_element_by_id("places"))] == [
        "West",
        "East",
    ]


def test_the_map_hatches_one_side_and_says_what_it_lacks():
    page = html.fromstring(text_of(duel(), wards(7), shapes=unit_shapes(6)))
    hatched = {use.get("href")[1:] for use in page.xpath("//use[contains(@fill, 'hatch')]")}
    titles = {title.text: title.getparent().getparent().get("id") in hatched for title in page.xpath("//path/title")}
    assert len(titles) == 6
    assert all(("Teal" in title) == is_hatched for title, is_hatched in titles.items())
    assert len(page.find_class("map")[1].xpath("svg//circle")) == 5
    assert "no shape for 1 place" in page.text_content()


def test_shapes_of_other_places_make_no_map():
    other = replace(unit_shapes(), shapes={"Elm": shapely.box(0, 0, 1, 1), "Oak": shapely.box(1, 0, 2, 1)})
    assert "On the map" not in text_of(duel(), wards(), shapes=other)


def test_a_map_stays_whole_across_the_date_line():
    shapes = replace(unit_shapes(), shapes={"west": shapely.box(179, 0, 180, 1), "east": shapely.box(-180, 0, -179, 1)})
    assert outlines(shapes, ("west", "east"), ("", "")).middles.tolist() == [[250, 250], [750, 250]]


@pytest.mark.parametrize("count", [3500, 6000])
def test_a_page_stays_small_however_many_and_fine_the_shapes(count):
    page = text_of(duel(), wards(count), shapes=unit_shapes(count, across=70))
    assert "On the map" in page
    assert len(gzip.compress(page.encode())) < 100_000


def test_a_measure_needs_its_threshold_and_not_a_lead():
    sides = row("Yes", 5600, 59, 18, 1, threshold_probability=0.1), row("No", 4400, 41, -18, 0)
    page = text_of(race(*sides, threshold=60))
    assert "To pass, Yes needs about 64.0% of the votes left" in page
    assert "Yes at 60%" in page
