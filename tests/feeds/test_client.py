import pytest

from forecaster.election.errors import ForecasterError
from forecaster.feeds.fetching.http import open_client


@pytest.mark.parametrize(
    ("name", "value"),
    [("https_proxy", "gopher://user:hunter2222@proxy.invalid"), ("SSL_CERT_FILE", "no-such-file.pem")],
)
def test_a_broken_proxy_or_certificate_setting_gives_a_sentence_without_its_value(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ForecasterError, match=name.upper()) as raised:
        open_client()
    assert "hunter" not in str(raised.value)
