import httpx

from forecaster.daemon.loopback import QuietHandler, serve, serve_site


def test_it_listens_on_loopback_alone():
    class Teller(QuietHandler):
        def do_GET(self):
            self.send_response(200, self.server.socket.getsockname()[0])
            self.end_headers()

    with serve(Teller) as url:
        assert httpx.get(url, trust_env=False).reason_phrase == "127.0.0.1"


def test_hidden_folders_and_impossible_names_are_not_found(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git" / "config").write_text("private")
    with serve_site(tmp_path, 0) as url, httpx.Client(base_url=url, trust_env=False) as client:
        assert {client.get(path).status_code for path in ("/.git/config", "/a%00b", "/" + "a" * 300)} == {404}
