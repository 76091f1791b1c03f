"""A real daemon with its web desk, on loopback, and the people who use it."""

import json
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

from forecaster.web_desk.access import Access, Role, sign_in_link
from tests.deploy.waiting import wait_for


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Night:
    def __init__(self, folder, environment=None):
        self.folder, self.port, self.environment, self.process = folder, free_port(), environment, None
        self.address = f"http://127.0.0.1:{self.port}/"

    def start(self, *options):
        command = [sys.executable, "-m", "forecaster", "run", "election.toml", *options]
        with (self.folder / "log.txt").open("a") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=log, stderr=log)
        wait_for(self.is_publishing)

    def is_publishing(self):
        assert self.process.poll() is None, self.text("log.txt")
        return json.loads(self.text("desk/heartbeat.json") or "{}").get("pid") == self.process.pid

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        wait_for(self._port_is_free)
        self.start("--desk-port", str(self.port))

    def _port_is_free(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) != 0

    def text(self, name):
        return path.read_text() if (path := self.folder / name).exists() else ""

    def phone(self, browser, name, role=Role.EDITOR):
        page = browser.new_context(viewport={"width": 360, "height": 740}, has_touch=True).new_page()
        page.goto(sign_in_link(self.address, Access(self.folder / "desk").invite(name, role)))
        page.get_by_role("button", name="Sign out").wait_for()
        return Phone(page, self.address)


@contextmanager
def served(folder):
    night = Night(folder)
    try:
        night.start("--desk-port", str(night.port))
        yield night
    finally:
        night.kill()


class Phone:
    def __init__(self, page, address):
        self.page, self.address = page, address

    def open(self, race):
        self.page.goto(self.address + "races")
        self.page.get_by_label("A race or a candidate").fill(race)
        self.press("Find")
        self.follow(race)

    def follow(self, link):
        with self.page.expect_navigation():
            self.page.get_by_role("link", name=re.compile(f"^{re.escape(link)}")).first.click()

    def press(self, button):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=re.compile(f"^{button}")).first.click()
        assert self.page.evaluate("document.documentElement.scrollWidth") <= 360

    def fill(self, form="", **fields):
        """`form` is the heading of one that is folded away."""
        within = self.page.locator("details", has_text=form) if form else self.page
        if form:
            within.locator("summary").click()
        for name, value in fields.items():
            field = within.locator(f'[name="{name}"]:not([type=hidden])')
            (field.select_option if field.evaluate("field => field.tagName") == "SELECT" else field.fill)(value)
        with self.page.expect_navigation():
            within.get_by_role("button", name="Preview", exact=True).click()

    def call(self, candidate):
        self.page.get_by_role("radio", name=candidate).check()
        self.press("Preview the call")

    @property
    def words(self):
        return self.page.inner_text("main")
