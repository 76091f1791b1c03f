"""Who the desk lets in. The counts are simulated."""

import re
import socket
import ssl
import subprocess
from pathlib import Path

import httpx
import pytest

from forecaster.election.site_options import PLAIN
from forecaster.web_desk.access import Access, Role, form_token
from forecaster.web_desk.app import WebDesk
from tests.deploy.test_nginx import started
from tests.deploy.waiting import wait_for
from tests.pipeline.newsdesk import CLOSED, Newsdesk, feed, query, table
from tests.web_desk.night import Night, free_port, served

FORMS = {
    "/decide": {"action": "hold", "race": "mayor"},
    "/entry": {"race": "mayor", "unit": "", "votes:Amber": "800", "votes:Teal": "300"},
    "/set-up": {"name": "Clerk", "candidates": "A\nB", "places": "", "seats": "1", "rule": "plurality", "close": ""},
    "/sign-out": {},
}
PAGES = ["/", "/races", "/race?id=mayor", "/log", "/set-up", "/entry?race=mayor", "/status/index.html"]
OPEN_TO_ALL = {"/sign-in", "/assets/<name>"}
OPEN_TO_REPORTERS = {"/", "/races", "/entry?race=mayor", "/entry", "/sign-out"}
REQUESTS = [*(("GET", page) for page in PAGES), *(("POST", form) for form in FORMS)]


class Visitor:
    def __init__(self, app, secret=""):
        self.client, self.token = app.test_client(), form_token(secret)
        if secret:
            assert self.client.post("/sign-in", data={"secret": secret}).status_code == 303

    def ask(self, method, path, headers=None, **fields):
        data = FORMS[path] | {"token": self.token} | fields if method == "POST" else None
        return self.client.open(path, method=method, data=data, headers=headers)


class Office(Newsdesk):
    def open(self):
        self.start(CLOSED + feed("counts"))
        self.send("counts", table(total=(7654, 200)))
        self.app, self.access = WebDesk(self.folder / "election.toml", "", PLAIN).app, Access(self.folder / "desk")
        self.editor = self.visitor("Night editor", Role.EDITOR)
        return self

    def visitor(self, name, role):
        return Visitor(self.app, self.access.invite(name, role))

    def seen(self, path):
        """What confirms a form, so that only a guard stands between it and the log."""
        found = path in FORMS.keys() - {"/sign-out"} and self.editor.ask("POST", path).text
        return {"seen": re.search(r'name="seen" value="([^"]+)', found)[1]} if found else {}

    def assert_refused(self, reply, *codes):
        assert reply.status_code in codes
        assert not re.search("mayor|Amber|7,?654|Night editor", reply.text)
        assert query(self.folder, "SELECT * FROM decisions") == []


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    yield (office := Office(tmp_path_factory.mktemp("office")).open())
    office.database.close()


def test_these_are_all_the_routes(office):
    rules = office.app.url_map.iter_rules()
    routes = {(method, rule.rule) for rule in rules for method in rule.methods - {"HEAD"}}
    tried = {(method, path.partition("?")[0].replace("index.html", "<name>")) for method, path in REQUESTS}
    assert {route for route in routes if route[1] not in OPEN_TO_ALL} == tried


def test_an_editor_gets_every_page_and_each_form_is_stored(tmp_path):
    office = Office(tmp_path).open()
    for page in PAGES:
        reply = office.editor.ask("GET", page)
        assert (reply.status_code, reply.headers["X-Frame-Options"]) == (200, "DENY")
        reply.close()
    for path in FORMS:
        assert office.editor.ask("POST", path, **office.seen(path)).status_code == 303
    assert query(tmp_path, "SELECT kind FROM decisions") == [("hold",), ("entry",), ("ballot",)]
    office.database.close()


@pytest.mark.parametrize(("method", "path"), REQUESTS)
def test_with_no_session_or_a_revoked_one_nothing_is_shown_or_changed(office, method, path):
    gone, seen = office.visitor("Former editor", Role.EDITOR), office.seen(path) if method == "POST" else {}
    office.access.revoke("Former editor")
    for visitor in (Visitor(office.app), gone):
        office.assert_refused(visitor.ask(method, path, **seen), 401)


@pytest.mark.parametrize(("method", "path"), [each for each in REQUESTS if each[1] not in OPEN_TO_REPORTERS])
def test_a_reporter_can_only_enter_counts(office, method, path):
    seen = office.seen(path) if method == "POST" else {}
    office.assert_refused(office.visitor("Reporter", Role.REPORTER).ask(method, path, **seen), 403)


@pytest.mark.parametrize(("method", "path"), REQUESTS)
def test_a_forged_request_is_refused(office, method, path):
    seen = office.seen(path) if method == "POST" else {}
    office.assert_refused(office.editor.ask(method, path, {"Host": "other.example"}, **seen), 400)
    for headers, fields in (
        ({}, {"token": ""}),
        ({}, {"token": form_token("another's")}),
        ({"Origin": "http://other.example"}, {}),
        ({"Origin": "null"}, {}),
        ({"Sec-Fetch-Site": "same-site"}, {}),
    ) * (method == "POST"):
        office.assert_refused(office.editor.ask(method, path, headers, **seen, **fields), 403)


def test_guessing_is_slowed_without_locking_anyone_out_and_large_forms_are_refused(tmp_path):
    office = Office(tmp_path).open()
    codes = [office.app.test_client().post("/sign-in", data={"secret": str(at)}).status_code for at in range(25)]
    assert codes == [401] * 20 + [429] * 5
    late = office.visitor("Late editor", Role.EDITOR)
    office.assert_refused(late.ask("POST", "/decide", reason="x" * 300_000), 413)
    office.database.close()


def test_no_port_opens_without_the_flag(tmp_path):
    (tmp_path / "election.toml").write_text(f'[election]\nname = "Elm"\n{feed("counts")}')
    (night := Night(tmp_path)).start()
    try:
        own = {path.readlink().name for path in Path(f"/proc/{night.process.pid}/fd").iterdir() if path.exists()}
        rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    finally:
        night.kill()
    assert not {f"socket:[{row[9]}]" for row in rows if row[3] == "0A"} & own


def test_behind_the_shipped_nginx_file_a_link_works_over_tls_and_is_kept_nowhere(program, forecaster, tmp_path):
    nginx, openssl, port = program("nginx"), program("openssl"), free_port()
    address = f"https://localhost:{port}"
    (tmp_path / "election.toml").write_text(f'[election]\nname = "Elm"\ndesk_url = "{address}"\n{feed("counts")}')
    (tmp_path / "counts.dat").write_bytes(table(total=(7654, 200)))
    make = "req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem -subj /CN=localhost -addext"
    subprocess.run([openssl, *make.split(), "subjectAltName=DNS:localhost"], cwd=tmp_path, check=True)
    with served(tmp_path) as night:
        text = (Path(__file__).parents[2] / "deploy" / "nginx-desk.conf").read_text()
        text = re.sub(r"(\s*listen .*;)+", f"\nlisten 127.0.0.1:{port} ssl;", text).replace("8001", str(night.port))
        text = text.replace("/etc/letsencrypt/live/desk.example.org", str(tmp_path))
        drafts = "".join(f"{use}_temp_path tmp;" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        main = "daemon off; master_process off; pid nginx.pid; events {}"
        (tmp_path / "nginx.conf").write_text(f"{main} http {{ {drafts} {text} }}")
        link, secret = forecaster("invite", "election.toml", "Night editor", cwd=tmp_path).stdout.split()[-1].split("#")
        trust = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
        with (
            started(nginx, "-p", tmp_path, "-c", tmp_path / "nginx.conf", "-e", "stderr"),
            httpx.Client(verify=trust, timeout=30, trust_env=False, headers={"Origin": address}) as client,
            socket.create_connection(("127.0.0.1", night.port)) as stalled,
        ):
            stalled.sendall(b"POST /sign-in HTTP/1.1\r\n")
            wait_for(lambda: (tmp_path / "nginx.pid").exists() and "Amber" in night.text("desk/races.json"))
            assert "Secure" in client.post(link, data={"secret": secret}).headers["Set-Cookie"]
            assert "7,654" in client.get(f"{address}/race?id=mayor").text
            assert forecaster("revoke", "election.toml", "Night editor", cwd=tmp_path).returncode == 0
            assert client.get(f"{address}/race?id=mayor").status_code == 401
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]
