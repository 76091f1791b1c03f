from typer.main import get_command

from benchmarks.speed import commands
from benchmarks.speed.live import live_night, restart
from benchmarks.speed.whole_files import SimulatedCount
from forecaster.cli.main import build_app
from forecaster.recordings.simulation import Scenario


def test_every_command_is_timed():
    lists = (commands.ALONE, commands.DECISIONS, commands.BESIDE_DAEMON, commands.AFTERWARDS, commands.PLAYERS)
    assert {line.split()[0] for lines in lists for line in lines} == {"--help", *get_command(build_app()).commands}


def test_the_rig_waits_for_the_reply_that_it_times(tmp_path):
    (inputs := tmp_path / "inputs").mkdir()
    count = SimulatedCount(inputs, Scenario(offices=1, districts=0, counties=20), updates=40)
    count.advance()
    votes = sum(int(line.rpartition(b",")[2]) for line in count.reply().splitlines()[1:])
    with live_night(tmp_path, inputs) as night:
        update = night.update(count.reply(), quiet=0.05)
        rows = (night.site / "forecast.csv").read_text().splitlines()[1:]
        assert sum(int(row.split(",")[4]) for row in rows) == votes > 0
        assert 0 < update.board <= update.pages
        night.kill()
        restart(night.config)
        assert len(list(night.site.glob("race-*.html"))) == 1
