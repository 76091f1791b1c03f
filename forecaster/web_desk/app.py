"""The desk's routes. A form is first shown as a preview, and then stored by the code that the commands use."""

from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar

from flask import Flask, Response, abort, g, make_response, redirect, request, send_from_directory, url_for
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response as AnyResponse

from forecaster.desk.editorial import TROUBLES_FILE, UNITS_FILE
from forecaster.editors.commands import Editor, whole_number
from forecaster.editors.decider import ChangedError, Decider, DeskFiles
from forecaster.editors.phoned import Reporter
from forecaster.election.decision import Act, Decision
from forecaster.election.entries import REPORTERS
from forecaster.election.errors import ForecasterError
from forecaster.election.race import OTHER, Rule
from forecaster.election.site_options import SiteOptions
from forecaster.ingest.entries import BALLOT_JSON, Entries
from forecaster.inputs.config import read_election_section
from forecaster.site.theme import Theme
from forecaster.store.database import Database, require_database
from forecaster.store.decisions import awaits_receipt, read_decisions
from forecaster.text import LONG_AGO, format_time
from forecaster.web_desk.access import Access, Role
from forecaster.web_desk.guards import Guards, signed_in
from forecaster.web_desk.views import LogLine, found_races, log_of, queue_of, readers_view

MOST_SHOWN = 50  # rows of a list
_Form = Mapping[str, str]
_Decider = TypeVar("_Decider", bound=Decider)
_ASSETS = {"desk.css": "text/css", "desk.js": "text/javascript"}
_STATUS_FILES = ("index.html", "races.html", "live.js", "desk.js", "heartbeat.js", "heartbeat.json")


def _settle(kind: Act, editor: Editor, form: _Form) -> str:
    votes = whole_number(form["votes"], "votes")
    return editor.settle(kind, form["race"], form["unit"], form["mode"], form.get("candidate", ""), votes, False)


_ACTIONS: dict[str, Callable[[Editor, _Form], str]] = {
    "call": lambda editor, form: editor.call(form["race"], form["candidate"], "runoff" in form),
    "hold": lambda editor, form: editor.hold(form["race"]),
    "release": lambda editor, form: editor.release(form["race"]),
    "accept": partial(_settle, Act.ACCEPT),
    "reject": partial(_settle, Act.REJECT),
    "reject_figure": lambda editor, form: editor.settle(
        Act.REJECT, form["race"], form["unit"] or None, form["mode"], form["candidate"], None, False
    ),
    "left": lambda editor, form: editor.left(form["race"], form["ballots"], form.get("unit", "")),
    "mark": lambda editor, form: editor.mark(form["race"], form["state"]),
    "note": lambda editor, form: editor.note(form.get("race", "")),
    "notice": lambda editor, form: editor.notice(form.get("race", ""), form["words"]),
    "feature": lambda editor, form: editor.feature(form["race"], True),
    "unfeature": lambda editor, form: editor.feature(form["race"], False),
    "rename": lambda editor, form: editor.rename(form["race"], form["candidate"], form["name"]),
    "hide": lambda editor, form: editor.rename(form["race"], form["candidate"], OTHER),
    "undo": lambda editor, form: editor.undo("", form["made"] or "none"),
}


class WebDesk:
    def __init__(self, config: Path, label: str, look: SiteOptions) -> None:
        """`look` gives the time zone, and whether readers see projections."""
        self._config, self._election, self._projects = config, read_election_section(config), look.projects
        self._theme, self._files = Theme(self._election.name, label, look), DeskFiles(self._election.desk)
        self.app = Flask(__name__, static_folder=None)
        self._guards = Guards(self.app, Access(self._election.desk), self._election.desk_url)
        for rule, view, methods in (
            ("/", self.home, "GET"),
            ("/sign-in", self.sign_in, "GET POST"),
            ("/sign-out", self.sign_out, "POST"),
            ("/assets/<name>", self.asset, "GET"),
            ("/races", self.races, "GET"),
            ("/race", self.race, "GET"),
            ("/log", self.log, "GET"),
            ("/decide", self.decide, "POST"),
            ("/set-up", self.set_up, "GET POST"),
            ("/entry", self.entry, "GET POST"),
            ("/status/<name>", self.status, "GET"),
        ):
            self.app.add_url_rule(rule, view_func=view, methods=methods.split(), provide_automatic_options=False)
        self.app.register_error_handler(HTTPException, self._refusal)
        self.app.register_error_handler(ForecasterError, self._refusal)

    def sign_in(self) -> str | AnyResponse:
        if request.method != "POST":
            return self._page("sign_in")
        self._guards.sign_in(request.form["secret"].strip().rpartition("#")[2], response := _see("home"))
        return response

    def sign_out(self) -> Response:
        self._guards.sign_out(response := _see("sign_in"))
        return response

    def asset(self, name: str) -> Response:
        if name not in _ASSETS:
            abort(HTTPStatus.NOT_FOUND)
        return Response(self._theme.render(f"web_desk/{name}"), mimetype=_ASSETS[name])

    def status(self, name: str) -> Response:
        if name not in _STATUS_FILES:
            abort(HTTPStatus.NOT_FOUND)
        return send_from_directory(self._election.desk, name, conditional=False)

    def home(self) -> str | AnyResponse:
        if signed_in().role is not Role.EDITOR:
            return _see("races")
        races, log = self._files.races(), self._log()
        notices = [line for line in log if line.made and line.decision.kind is Act.NOTICE]
        troubles = self._files.read(TROUBLES_FILE)
        return self._page("queue", queue=queue_of(races), troubles=troubles, notices=notices, **self._recent(log))

    def races(self) -> str:
        text = request.args.get("find", "")[:200]
        return self._page("races", find=text, found=found_races(self._files.races(), text))

    def race(self) -> str:
        race, races = request.args["id"], self._files.races()
        log = [line for line in self._log() if line.decision.race == race]
        if race not in races and not log:
            abort(HTTPStatus.NOT_FOUND, "There is no such race.")
        units = {unit: name or unit for unit, name in self._files.read(UNITS_FILE).get(race, {}).items() if unit}
        return self._page("race", race=race, own=races.get(race), units=units, log=log, **self._recent(log))

    def log(self) -> str:
        log, start = self._log(), max(request.args.get("from", 0, int), 0)
        names = {race: own.name for race, own in self._files.races().items()}
        return self._page("log", log=log[start:], start=start, names=names)

    def decide(self) -> str | AnyResponse | tuple[str, int]:
        if (action := _ACTIONS.get(request.form["action"])) is None:
            abort(HTTPStatus.BAD_REQUEST)
        return self._submit(Editor, action, self._after_decision)

    def set_up(self) -> str | AnyResponse | tuple[str, int]:
        def act(reporter: Reporter, form: _Form) -> str:
            return reporter.set_up(*(form[key] for key in ("name", "candidates", "places", "seats", "rule", "close")))

        if request.method == "POST":
            return self._submit(Reporter, act, self._after_decision)
        ballot = Entries.of(self._decisions()[0]).ballots.get(request.args.get("id", ""))
        return self._page("set_up", ballot=ballot, rules=[Rule.PLURALITY, Rule.MAJORITY, Rule.TOP_TWO, Rule.UNKNOWN])

    def entry(self) -> str | AnyResponse | tuple[str, int]:
        def act(reporter: Reporter, form: _Form) -> str:
            votes = {key.removeprefix("votes:"): text for key, text in form.items() if key.startswith("votes:")}
            progress = form.get("reporting", ""), form.get("precincts", "")
            return reporter.enter(form["race"], form["unit"], votes, progress, "final" in form)

        if request.method == "POST":
            return self._submit(Reporter, act, lambda made: _see("entry", race=made.race, done=_stamp(made)))
        race, unit = request.args["race"], request.args.get("unit")
        if not (own := self._files.races().get(race)):
            abort(HTTPStatus.NOT_FOUND, "There is no such race.")
        sheet = Reporter(self._config, signed_in().name, "").sheet(race)
        if unit is None and len(sheet.places) == 1:
            (unit,) = sheet.places
        if unit is not None and unit not in sheet.places:
            abort(HTTPStatus.NOT_FOUND, "This race has no such place.")
        log = [line for line in self._log() if line.decision.race == race and line.decision.kind is Act.ENTRY]
        backs_up = sheet.feed != REPORTERS
        return self._page("entry", race=race, own=own, sheet=sheet, unit=unit, backs_up=backs_up, **self._recent(log))

    def _submit(
        self, kind: type[_Decider], act: Callable[[_Decider, _Form], str], after: Callable[[Decision], AnyResponse]
    ) -> str | AnyResponse | tuple[str, int]:
        """Stores a form that has been previewed, if nothing has changed since. Otherwise it gives the preview."""
        form, refusal = request.form, ""
        decider = partial(kind, self._config, signed_in().name, form.get("reason", ""))
        if seen := form.get("seen", "").strip():
            try:
                act(done := decider(seen=seen), form)
            except ChangedError as error:
                refusal = str(error)
            else:
                return after(done.decided[0])
        act(tried := decider(is_preview=True), form)
        page = self._page("preview", refusal=refusal, **self._preview(tried))
        return (page, HTTPStatus.CONFLICT) if refusal else page

    def _preview(self, tried: Decider) -> dict[str, object]:
        first, (stored, _) = tried.decided[0], self._decisions()
        own = self._files.races().get(first.race)
        kind = Act(first.candidate) if first.kind is Act.UNDO else first.kind
        has_view = own and kind not in (Act.NOTE, Act.NOTICE, Act.FEATURE, Act.BALLOT, Act.ENTRY)
        return {
            "decision": first,
            "kind": kind,
            "lines": log_of([*stored, *tried.decided], self._files.read(UNITS_FILE))[: len(tried.decided)],
            "own": own,
            "view": own and has_view and readers_view(self._election.database, tried.decided, own, self._projects),
            "ballot": first.kind is Act.BALLOT and BALLOT_JSON.validate_json(first.words),
            "warnings": tried.warnings,
            "seen": tried.seen,
            "fields": {key: text for key, text in request.form.items() if key not in ("seen", "token")},
        }

    def _after_decision(self, made: Decision) -> AnyResponse:
        return _see("race", id=made.race, done=_stamp(made)) if made.race else _see("home", done=_stamp(made))

    def _decisions(self) -> tuple[list[Decision], bool]:
        """The log, and whether the daemon has yet to take some of it up."""
        require_database(self._election.database)
        with closing(Database(self._election.database)) as database, database.reading() as connection:
            return read_decisions(connection, rest_at=LONG_AGO), awaits_receipt(connection)

    def _log(self) -> list[LogLine]:
        decisions, g.is_waiting = self._decisions()
        return log_of(decisions, self._files.read(UNITS_FILE))

    def _recent(self, log: list[LogLine]) -> dict[str, object]:
        """What was just done, for the page that a form leads to."""
        done = (line for line in log if _stamp(line.decision) == request.args.get("done"))
        return {"done": next(done, None), "is_waiting": g.is_waiting}

    def _page(self, name: str, **view: Any) -> str:
        person = g.get("person")
        common = {
            "person": person,
            "is_editor": person and person.role is Role.EDITOR,
            "token": g.get("token", ""),
            "is_stopped": person and not self._files.is_daemon_publishing,
        }
        return self._theme.render(f"web_desk/{name}.html.j2", **common, **view, url=url_for, most=MOST_SHOWN)

    def _refusal(self, error: HTTPException | ForecasterError) -> Response:
        if isinstance(error, HTTPException):
            text, code = error.description, error.code
        else:  # its words may name this machine's folders
            text, code = str(error), HTTPStatus.UNPROCESSABLE_ENTITY
            for folder in (self._election.desk.parent, self._election.database.parent, self._config.parent):
                text = text.replace(f"{folder}/", "")
            text = text if g.get("person") else "The desk cannot be opened."
        return make_response(self._theme.render("web_desk/refusal.html.j2", text=text, code=code), code)


def _see(endpoint: str, **arguments: Any) -> Response:
    return make_response(redirect(url_for(endpoint, **arguments), HTTPStatus.SEE_OTHER))


def _stamp(decision: Decision) -> str:
    return format_time(decision.made or decision.time)
