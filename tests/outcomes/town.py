"""A made-up town whose night is run through the daemon, one count at a time."""

import json

import pandas as pd
from lxml import html

from forecaster.daemon.live import run_live
from forecaster.editors.commands import Editor
from forecaster.setup.review import review_night
from forecaster.site.files import card_file, race_file

CONFIG = """
[election]
name = "Town vote"
data = "data"
[[feeds]]
name = "clerk"
format = "counts-csv"
url = "counts.csv"
[[races]]
polls_close = "2020-11-03 20:00 America/Chicago"
"""


class Town:
    def __init__(self, folder, races="race\n", config="", **tables):
        self.folder, self.config = folder, folder / "election.toml"
        self.config.write_text(CONFIG + config)
        (folder / "data").mkdir()
        for name, text in {"races": races, **tables}.items():
            self.write(name, text)

    def write(self, table, text):
        (self.folder / f"data/{table}.csv").write_text(text)

    def count(self, races, status="", expected=""):
        """`races` maps each race to its candidates' votes. A name such as "Ann/dem" has a party."""
        rows = [
            (race, *name.partition("/")[::2], votes, status, expected and round(expected * sum(own.values())))
            for race, own in races.items()
            for name, votes in own.items()
        ]
        columns = ["race", "candidate", "party", "votes", "status", "expected_votes"]
        pd.DataFrame(rows, columns=columns).to_csv(self.folder / "counts.csv", index=False)
        return self.run()

    def run(self):
        run_live(self.config, True, None)
        return self

    @property
    def editor(self):
        return Editor(self.config, "Editor", "")

    def text(self, name):
        return (self.folder / "site" / name).read_text()

    def words(self, name):
        main = html.fromstring(self.text(name)).find(".//main")
        return " ".join(" ".join(main.itertext()).split())

    def page(self, race):
        return self.words(race_file(race))

    def card(self, race):
        return self.words(card_file(race))

    def status(self, race):
        return " ".join(html.fromstring(self.text(race_file(race))).find_class("status")[0].text_content().split())

    @property
    def table(self):
        return pd.read_csv(self.folder / "site/forecast.csv").set_index(["race", "candidate"])

    @property
    def data(self):
        return json.loads(self.text("forecast.json"))

    @property
    def alerts(self):
        return json.loads(self.text("alerts.json"))["alerts"]

    def review(self, races, out=None):
        rows = [(race, name.partition("/")[0], votes) for race, own in races.items() for name, votes in own.items()]
        pd.DataFrame(rows, columns=["race", "candidate", "votes"]).to_csv(self.folder / "final.csv", index=False)
        return review_night(self.config, self.folder / "final.csv", out)
