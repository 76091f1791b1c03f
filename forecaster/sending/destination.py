"""One place that alerts are sent to, and the plain text that it gets."""

import logging
import os
import re
from collections.abc import Sequence

import apprise

from forecaster.election.errors import ForecasterError
from forecaster.inputs.settings.destinations import DestinationSection
from forecaster.store.outbox import Message
from forecaster.text import printable

MAY_REPEAT = "(This may repeat an earlier message.)"
_MOST_AT_ONCE = 20
_PATIENCE = 30  # seconds; Apprise's four would make a slow service get every message twice
# Chat services read these as mentions, links or formatting, even in plain text.
_LOOKALIKES = str.maketrans({"@": "＠", "<": "‹", ">": "›", "[": "(", "]": ")", "*": "∗", "_": "‗", "`": "'", "~": "∼"})
_MARKUP = re.compile(r"&(?=#?\w+;)|:(?=//)|\\|\||(?<=[^\W\d])\.(?=[a-z]{2})|#(?=\w)|:(?=\w+:)")


class Destination:
    def __init__(self, settings: DestinationSection, title: str) -> None:
        """Raises an error that never quotes the address, which is a secret."""
        for library in ("apprise", "urllib3", "requests"):  # they log addresses
            logging.getLogger(library).setLevel(logging.CRITICAL + 1)
        self.name, self._title = settings.name, title
        if not (address := os.environ.get(settings.address_env, "").strip()):
            raise self.fault(f"the environment variable {settings.address_env} holds no address")
        self._apprise = apprise.Apprise(asset=apprise.AppriseAsset(app_id="forecaster", async_mode=False))
        if not self._apprise.add(address) or len(self._apprise) != 1:
            raise self.fault(f"{settings.address_env} does not hold one address that Apprise knows")
        (self._service,) = self._apprise
        self._service.overflow_mode = apprise.OverflowMode.SPLIT
        self._service.socket_read_timeout = max(self._service.socket_read_timeout, _PATIENCE)

    def fault(self, cause: str) -> ForecasterError:
        return ForecasterError(f"Alerts cannot be sent to {self.name!r}, as {cause}.")

    def fitting(self, messages: Sequence[Message]) -> int:
        """How many of these, from the first, go in one send."""
        sizes = range(2, min(len(messages), _MOST_AT_ONCE) + 1)
        room = self._service.body_maxlen - len(MAY_REPEAT) - len(self._title) - 50
        return max((size for size in sizes if len(_body(messages[:size])) < room), default=1)

    def send(self, messages: Sequence[Message], may_repeat: bool = False) -> bool:
        heading = messages[0].heading if len(messages) == 1 else f"{len(messages)} alerts"
        body = "\n\n".join([*[MAY_REPEAT] * may_repeat, _body(messages)])
        title = as_text(f"{self._title}: {heading}")
        return bool(self._apprise.notify(body, title, body_format=apprise.NotifyFormat.TEXT, timeout=2 * _PATIENCE))


def _body(messages: Sequence[Message]) -> str:
    return "\n\n".join(f"{as_text(message.text)}\n{message.link}".strip() for message in messages)


def as_text(text: str) -> str:
    """The words on one line, with nothing that a service would take for a mention, a link or markup."""
    return _MARKUP.sub(
        lambda mark: "/" if mark[0] in "\\|" else f"{mark[0]}\u2060", printable(text).translate(_LOOKALIKES)
    )
