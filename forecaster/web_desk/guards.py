"""What every request must pass before any page of the desk sees it."""

import hmac
import threading
from collections import defaultdict, deque
from http import HTTPStatus
from time import monotonic
from urllib.parse import urlsplit

from flask import Flask, Response, abort, g, request

from forecaster.web_desk.access import LASTS, Access, Person, Role, form_token

MOST_BYTES = 200_000  # of a request
_OPEN_TO_ALL = {"sign_in", "asset"}
_OPEN_TO_REPORTERS = {"home", "races", "entry", "sign_out"}
_THIS_MACHINE = ("127.0.0.1", "localhost")
_MOST_A_MINUTE = {"failed sign-ins": 20, "forms": 120, "pages": 600}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guards:
    def __init__(self, app: Flask, access: Access, desk_url: str | None) -> None:
        self._access, self._public = access, urlsplit(desk_url or "")
        self._times: defaultdict[tuple[str, str], deque[float]] = defaultdict(deque)
        self._turn = threading.Lock()
        app.config |= {"MAX_CONTENT_LENGTH": MOST_BYTES, "MAX_FORM_PARTS": 500}
        app.before_request(self._admit)
        app.after_request(_with_headers)

    def sign_in(self, secret: str, response: Response) -> None:
        """A right secret is never refused, so that guessing cannot lock anyone out."""
        if not self._access.person(secret):
            self._count("failed sign-ins", "")
            abort(HTTPStatus.UNAUTHORIZED, "That link is mistyped, too old or revoked. Ask for a new one.")
        response.set_cookie(self._cookie, secret, LASTS, secure=self._is_public, httponly=True, samesite="Lax")

    def sign_out(self, response: Response) -> None:
        response.delete_cookie(self._cookie, secure=self._is_public, httponly=True, samesite="Lax")

    @property
    def _is_public(self) -> bool:
        return request.host.lower() == self._public.netloc.lower()

    @property
    def _cookie(self) -> str:
        """All of a host's ports share its cookies, so a rehearsal's must have another name."""
        return f"{'__Host-' * self._is_public}desk{request.host.partition(':')[2]}"

    def _admit(self) -> None:
        if not (self._is_public and request.host) and request.host.partition(":")[0] not in _THIS_MACHINE:
            abort(HTTPStatus.BAD_REQUEST, "This host name is not the desk's `desk_url`.")
        is_form = request.method not in ("GET", "HEAD")
        own_origin = f"{'https' if self._is_public else 'http'}://{request.host}"
        is_foreign = request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin"
        if is_form and (is_foreign or request.headers.get("Origin", own_origin) != own_origin):
            abort(HTTPStatus.FORBIDDEN, "This form came from another site.")
        if request.endpoint in _OPEN_TO_ALL:
            return
        secret = request.cookies.get(self._cookie, "")
        if not (person := self._access.person(secret)):
            self._count("failed sign-ins" if secret else "", "")
            abort(HTTPStatus.UNAUTHORIZED, "Open the sign-in link that you were sent.")
        self._count("forms" if is_form else "pages", person.name)
        if is_form and not hmac.compare_digest(request.form.get("token", "").encode(), form_token(secret).encode()):
            abort(HTTPStatus.FORBIDDEN, "This form is not from your desk. Open its page again.")
        g.person, g.token = person, form_token(secret)
        if person.role is not Role.EDITOR and request.endpoint not in _OPEN_TO_REPORTERS:
            abort(HTTPStatus.FORBIDDEN, "Only editors can do that.")

    def _count(self, what: str, whose: str) -> None:
        if what:
            with self._turn:
                times = self._times[what, whose]
                while times and times[0] < monotonic() - 60:
                    times.popleft()
                if len(times) >= _MOST_A_MINUTE[what]:
                    abort(HTTPStatus.TOO_MANY_REQUESTS, f"There have been too many {what}. Wait a minute.")
                times.append(monotonic())


def signed_in() -> Person:
    person: Person = g.person
    return person


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
