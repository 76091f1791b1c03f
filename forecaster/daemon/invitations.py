"""What `invite` and `revoke` say. A link needs the desk's address, which only the config or the daemon knows."""

from contextlib import suppress
from pathlib import Path

from forecaster.editors.decider import DeskFiles
from forecaster.election.errors import ForecasterError
from forecaster.inputs.config import read_election_section
from forecaster.web_desk.access import LASTS, Access, Role, sign_in_link


def invitation(config: Path, name: str, is_reporter: bool) -> str:
    election, role = read_election_section(config), Role.REPORTER if is_reporter else Role.EDITOR
    address = election.desk_url
    with suppress(ForecasterError):
        address = address or DeskFiles(election.desk).read("health.json").get("desk")
    if not address:
        raise ForecasterError(
            "The desk has no address yet. Set `desk_url` in [election], or first start `forecaster run --desk-port N`."
        )
    access = Access(election.desk)
    earlier = [one for one in access.people if one.name.casefold() == name.strip().casefold()]
    link = sign_in_link(address, access.invite(name, role))
    return (
        "".join(f"The link that let {one.name} in as {one.role} no longer works.\n" for one in earlier)
        + f"Send this to {name} alone. It lets them in as {role} for {LASTS.days} days, and is not shown again:\n{link}"
    )


def invited(config: Path) -> str:
    people = Access(read_election_section(config).desk).people
    return "\n".join(f"{one.name}: {one.role}, until {one.until:%Y-%m-%d}" for one in people) or "Nobody is invited."


def revocation(config: Path, name: str) -> str:
    return f"{Access(read_election_section(config).desk).revoke(name)} is signed out, and their link no longer works."
