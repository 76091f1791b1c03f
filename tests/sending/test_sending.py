"""Alerts that go out, to services on loopback. The counts are simulated."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from forecaster.editors.commands import Editor
from forecaster.sending.destination import MAY_REPEAT, as_text
from forecaster.sending.sender import send_waiting
from tests.deploy.waiting import wait_for
from tests.pipeline.newsdesk import CLOSED, Newsdesk, feed, query, table
from tests.sending.services import MailServer, Webhook
from tests.web_desk.night import Night

KILLS = 20


def notify(name, more=""):
    return f'[[notify]]\nname = "{name}"\naddress_env = "{name.upper()}"\n{more}\n'


def ballot(*races, votes=(700, 200)):
    return b"".join(table(race, total=votes).split(b"\n", at > 0)[-1] for at, race in enumerate(races))


@pytest.fixture
def desk(tmp_path):
    yield (desk := Newsdesk(tmp_path))
    desk.database.close()


def sent(desk, name):
    return query(desk.folder, f"SELECT kind, subject FROM outbox WHERE destination = '{name}'")


def test_each_destination_gets_what_it_chose_and_a_withdrawal_follows_its_call(desk):
    others = notify("clerks", 'races = "clerk"') + notify("private", "private = true")
    desk.start(CLOSED + feed("counts") + notify("top", 'ranks = "urgent"') + others)
    desk.send("counts", ballot("mayor", "clerk"))
    Editor(desk.folder / "election.toml", "ed", "").call("mayor", "Amber")
    desk.wait(1)
    desk.start(CLOSED + feed("counts") + notify("top", 'ranks = "routine"\nraces = "clerk"') + others)
    Editor(desk.folder / "election.toml", "ed", "").release("mayor")
    desk.fail("counts")
    desk.wait(600)
    assert sent(desk, "top") == [("call", "mayor"), ("call_withdrawn", "mayor")]
    assert sent(desk, "clerks") == []
    assert set(sent(desk, "private")) == {*sent(desk, "top"), ("feed_failing", "counts")}


def test_a_feeds_words_mention_nobody_and_link_nowhere(desk, monkeypatch):
    race = "@everyone <!channel> [see](https://a.example) www.b.example"
    with Webhook() as hook:
        monkeypatch.setenv("HOOK", hook.address)
        desk.start(CLOSED + feed("counts") + notify("hook", 'ranks = "routine"'))
        desk.send("counts", ballot(race))
        for _ in range(2):
            assert not list(send_waiting(desk.folder / "night.db", desk.config.notify, "Elm"))
    (body,) = hook.bodies
    assert "everyone" in body
    assert not [mark for mark in ("@", "<", "](", "://", "b.example") if mark in body]


def test_check_sends_a_test_and_names_a_failure_without_its_address(forecaster, tmp_path, monkeypatch):
    (tmp_path / "election.toml").write_text(f'[election]\nname = "Elm"\n{CLOSED}{feed("counts")}{notify("hook")}')
    (tmp_path / "counts.dat").write_bytes(ballot("mayor"))
    with Webhook() as hook:
        monkeypatch.setenv("HOOK", hook.address)
        assert forecaster("check", "election.toml", cwd=tmp_path).returncode == 0
        assert not hook.tries
        assert forecaster("check", "election.toml", "--send-test", cwd=tmp_path).returncode == 0
        hook.state = "fail"
        failed = forecaster("check", "election.toml", "--send-test", cwd=tmp_path)
    assert len(hook.bodies) == failed.returncode == 1
    assert "'hook'" in failed.stdout + failed.stderr
    assert "hidden-part" not in failed.stdout + failed.stderr


def test_through_failures_hangs_and_kills_nothing_is_lost_and_every_repeat_says_so(tmp_path):
    chance, races = random.Random(17), [f"seat{at}" for at in range(KILLS)]
    config = tmp_path / "election.toml"
    closed = CLOSED.replace("2030", "2020")
    config.write_text(f'[election]\nname = "Elm"\n{closed}{feed("counts")}{notify("hook")}{notify("mail")}')
    (tmp_path / "counts.dat").write_bytes(ballot(*races))
    with Webhook() as hook, MailServer() as mail:
        night = Night(tmp_path, os.environ | {"HOOK": hook.address, "MAIL": mail.address})
        night.start()
        try:
            for race in races:
                wait_for(lambda race=race: f'"{race}"' in night.text("desk/races.json"))
                hook.state, mail.state = chance.choices(["up", "fail", "hang"], k=2)
                Editor(config, "ed", "").call(race, "Amber")
                wait_for(lambda race=race: f"{race}: Our decision desk" in night.text("site/alerts.json"))
                time.sleep(chance.uniform(0, 1.5))
                for child in Path(f"/proc/{night.process.pid}/task").glob("*/children"):
                    for pid in child.read_text().split():
                        with suppress(ProcessLookupError):
                            os.kill(int(pid), signal.SIGKILL)
                night.kill()
                night.start()
            hook.state = mail.state = "up"
            arrived = "SELECT max(last_message) FROM sends WHERE state = 'arrived' GROUP BY destination"
            last = "SELECT max(id) FROM outbox GROUP BY destination"
            wait_for(lambda: query(tmp_path, arrived) == query(tmp_path, last))
        finally:
            night.kill()
    for name, service in (("hook", hook), ("mail", mail)):
        due = [as_text(text) for (text,) in query(tmp_path, f"SELECT text FROM outbox WHERE destination = '{name}'")]
        got = Counter()
        for body in service.bodies:
            texts = body.strip().removeprefix(MAY_REPEAT).strip().split("\n\n")
            assert body.startswith(MAY_REPEAT) or not got.keys() & texts
            got.update(texts)
        assert list(got) == due
        assert len(due) >= KILLS
        assert service.tries > len(service.bodies)
        print(f"{name}: {len(due)} alerts, {got.total() - len(due)} repeats, {service.tries} tries")
    assert "hidden-part" not in night.text("log.txt")
