"""Who is let in. Only hashes of their secrets are kept, in the desk's folder, so a new database keeps its people."""

import fcntl
import hmac
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from hashlib import sha256
from pathlib import Path

import msgspec

from forecaster.editors.commands import plain_words
from forecaster.election.errors import ForecasterError
from forecaster.privacy import PRIVATE_FILE, PRIVATE_FOLDER, create_private
from forecaster.site.files import replacing
from forecaster.text import first_few, json_text

LASTS = timedelta(days=60)  # from a rehearsal to the end of a canvass
_FILE = ".people.json"
_LONGEST_NAME = 80


class Role(StrEnum):
    EDITOR = "editor"
    REPORTER = "reporter"


class Person(msgspec.Struct, frozen=True):
    name: str
    role: Role
    digest: str  # a secret has 256 random bits, so a plain hash is enough
    until: datetime


class Access:
    def __init__(self, desk: Path) -> None:
        self._path = desk / _FILE

    @property
    def people(self) -> list[Person]:
        try:
            everyone = msgspec.json.decode(self._path.read_bytes(), type=list[Person])
        except FileNotFoundError:
            return []
        except msgspec.DecodeError:
            raise ForecasterError(f"{self._path} is damaged; delete it, and invite everyone again.") from None
        return [person for person in everyone if person.until > datetime.now(UTC)]

    def person(self, secret: str) -> Person | None:
        digest = _digest(secret)
        return next((person for person in self.people if hmac.compare_digest(person.digest, digest)), None)

    def invite(self, name: str, role: Role) -> str:
        """Gives a new secret, which takes the place of any that the person had."""
        name, secret = plain_words(name, "name", _LONGEST_NAME), secrets.token_urlsafe(32)
        with self._editing() as people:
            people[:] = [person for person in people if person.name.casefold() != name.casefold()]
            people.append(Person(name, role, _digest(secret), datetime.now(UTC) + LASTS))
        return secret

    def revoke(self, name: str) -> str:
        with self._editing() as people:
            names = {person.name.casefold(): person.name for person in people}
            if (found := names.get(" ".join(name.casefold().split()))) is None:
                invited = first_few(list(names.values()), 20) or "nobody"
                raise ForecasterError(f"{name!r} is not invited. Give the whole name; the desk lets in {invited}.")
            name = found
            people[:] = [person for person in people if person.name != name]
        return name

    @contextmanager
    def _editing(self) -> Iterator[list[Person]]:
        self._path.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        create_private(lock_path := self._path.with_suffix(".lock"))
        with lock_path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield (people := self.people)
            with replacing(self._path, PRIVATE_FILE) as file:
                file.write(json_text(people))


def form_token(secret: str) -> str:
    """What a form must send back, which another site cannot know."""
    return hmac.new(secret.encode(), b"form", sha256).hexdigest()


def sign_in_link(address: str, secret: str) -> str:
    """The secret is in the fragment, which no browser sends, and so no log or link preview sees."""
    return f"{address}sign-in#{secret}"


def _digest(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()
