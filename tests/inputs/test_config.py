import pytest

from forecaster.election.errors import ForecasterError
from forecaster.inputs.config import read_config

ELECTION = '[election]\nname = "Night"\n'
FEED = '[[feeds]]\nname = "counties"\nformat = "counts-csv"\nurl = "https://results.example/c.csv?key=hunter2222"\n'
RACES = f"{ELECTION}{FEED}[[races]]\n"


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "election.toml"
    path.write_text(text, encoding=encoding)
    return read_config(path, ["counts-csv"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_paths_are_relative_to_the_file(tmp_path, encoding):
    config = read(tmp_path, f'{ELECTION}data = "in"\n{FEED}every = 1\n[polls]\nurl = "in/p.csv"\n', encoding)
    assert (config.election.data, config.election.site) == (tmp_path / "in", tmp_path / "site")
    assert config.sources["polls"].path == tmp_path / "in" / "p.csv"
    assert (config.sources["counties"].path, config.sources["counties"].every) == (None, 1)
    assert "hunter" not in repr(config)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "[election] is missing."),
        ('[election]\nnmae = "x"', "'nmae' in [election] is not a known key; did you mean 'name'?"),
        (ELECTION + FEED.replace("feeds", "feed"), "'feed' is not a known key; did you mean 'feeds'?"),
        (ELECTION + FEED.replace("[[feeds]]", "[feeds]"), "[feeds] must be written in double brackets"),
        (ELECTION + FEED + 'site = "out"', "'site' in [[feeds]] number 1 belongs under [election]."),
        (ELECTION + FEED + 'every = "10s"', "'every' in [[feeds]] number 1 must be a number"),
        (ELECTION + FEED + "every = 0", "must be at least 0.05."),
        (ELECTION + FEED + "every = nan", "must be a finite number."),
        (ELECTION + FEED.replace("counts-csv", "counts_csv"), "did you mean 'counts-csv'?"),
        (ELECTION + FEED.replace("https:", "htps:"), "'url' in [[feeds]] number 1 is neither a path nor"),
        (ELECTION + FEED.replace("https://", ""), "is neither a path nor"),
        (ELECTION + FEED + FEED, "'counties' in [[feeds]] number 2 is taken"),
        (ELECTION + "data = 3", "'data' in [election] must be a path in quotes."),
        (ELECTION + 'site = "."', "would publish this file"),
        (ELECTION + 'database = "site/night.db"', "would publish the database"),
        (ELECTION + "[aliases]\nA = 1", "'A' in [aliases] must be text in quotes."),
        (ELECTION + FEED + 'key_env = "hunter 2222"', "'key_env' in [[feeds]] number 1 must be a bare name"),
        (ELECTION + FEED + 'version_files = ["json/Mail.json", "json/en/summary.json"]', "must list json/ALL.json"),
        (ELECTION + FEED + 'version_files = ["json/Mail.json", "json/ALL.json"]', "must list json/ALL.json before"),
        (ELECTION + FEED + "races = 7", "'races' in [[feeds]] number 1 must be a list in brackets"),
        (ELECTION + FEED + 'companions = ["htps://a/?key=hunter"]', "'companions' in [[feeds]] number 1 is neither"),
        (ELECTION + FEED + '[feeds.columns]\nunti = "a"', "'unti' in 'columns' in [[feeds]] number 1 is not a known"),
        (ELECTION + 'polls_close = "7 pm"', "'polls_close' in [election] belongs under [[races]]."),
        (ELECTION + "[races]\nseats = 2", "[races] must be written in double brackets, [[races]]"),
        (RACES + 'polls_close = "2030-11-05 19:00"', "'polls_close' in [[races]] number 1 has no time zone"),
        (RACES + "polls_close = 2030-11-05T19:00:00", "has no time zone"),
        (RACES + "polls_close = 2030-11-05", "has no time of day"),
        (RACES + 'polls_close = "19:00 America/Chicago"', "has no year"),
        (RACES + 'polls_close = "2030-11-05 19:00 America/Atlanta"', "names an unknown time zone"),
        (RACES + 'rule = "coin toss"', "'rule' in [[races]] number 1 is not a rule; use one of"),
        (RACES + 'rule = "supermajority"', "[[races]] number 1 contradicts itself"),
        (RACES + "threshold = 0.6", "could be 0.6% or 60%"),
        (RACES + 'whole = "yes"', "must be true or false"),
        (RACES + 'id = "one"', "add 'match'"),
        (RACES + 'sum = ["counties", "countys"]', "'countys' in [[races]] number 1 is no feed's name; did you mean"),
        (ELECTION + 'site = "C:\\Users\\site"', "line 3"),
    ],
)
def test_a_mistake_gets_one_sentence_with_its_place_and_no_key(tmp_path, text, said):
    with pytest.raises(ForecasterError) as caught:
        read(tmp_path, text)
    message = str(caught.value)
    assert said in message
    assert message.startswith(str(tmp_path / "election.toml"))
    assert "\n" not in message
    assert "hunter" not in message


@pytest.mark.parametrize(
    "typed",
    [
        '"2030-11-05 19:00 America/Chicago"',
        '"November 5, 2030 7 p.m. America/Chicago"',
        '"2030-11-05 8:00 PM ET"',
        '"2030-11-06T01:00:00Z"',
        "2030-11-05T19:00:00-06:00",
    ],
)
def test_a_closing_time_may_be_local(tmp_path, typed):
    (section,) = read(tmp_path, f"{RACES}polls_close = {typed}").races
    assert section.polls_close.isoformat() == "2030-11-06T01:00:00+00:00"
