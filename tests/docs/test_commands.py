"""Every command in the README and docs/ is run, or else is listed here with the reason why it cannot be."""

import re
import shlex
import sys

import pytest
import typer

from forecaster.cli.main import build_app
from forecaster.daemon.live import run_live
from tests.docs.manual import PAGES, ROOT, blocks, examples, inline
from tests.docs.terminal import Terminal, shows

NOT_RUN = {
    r"python3 -m venv |\S*/bin/pip install ": "It installs from the network; .ci/run does the same before these tests.",
    r"\.venv/bin/pytest$|\.ci/run$": "It runs these tests.",
    r"python3? (-m )?(benchmarks|tests)[./]": "It is a benchmark or a long trial.",
    r"python3? \.\./shared/score\.py ": "It scores every recorded night.",
    r"(apt-get|useradd|install|chown|chmod|systemctl|sudo) |cp .* /(etc|var)/": "It changes the machine, as root.",
    r"podman ": "It needs a container engine and the network.",
}
COMMANDS = typer.main.get_command(build_app()).commands
CONFIG = """
[election]
name = "Simulated"
data = "data"
[[feeds]]
name = "counties"
format = "counts-csv"
url = "counts.csv"
"""


def is_listed(command):
    return any(re.match(pattern, command) for pattern in NOT_RUN)


def commands_in(block):
    return [command for line in block.text.replace("\\\n", "").splitlines() for command in line.split(" && ")]


def a_night_under_way(folder):
    """A simulated Senate race, in which Oak has just reported more votes than it has voters."""
    (folder / "data").mkdir()
    (folder / "data/races.csv").write_text("race,name\nsenate,US Senate\n")
    (folder / "data/units.csv").write_text("race,unit,electorate\nsenate,Elm,12000\nsenate,Oak,12000\n")
    (folder / "final.csv").write_text("race,candidate,votes\nsenate,Ann Amber,9900\nsenate,Tom Teal,8100\n")
    (folder / "election.toml").write_text(CONFIG)
    for amber in (3000, 70000):
        rows = f"Elm,Ann Amber,4000|Elm,Tom Teal,3500|Oak,Ann Amber,{amber}|Oak,Tom Teal,2000".split("|")
        (folder / "counts.csv").write_text("race,unit,candidate,votes\n" + "".join(f"senate,{row}\n" for row in rows))
        run_live(folder / "election.toml", True, None)


# What a page takes for granted. Any other page starts in an empty folder.
SETTINGS = {
    "README.md": lambda folder: (folder / ".venv").symlink_to(sys.prefix),
    "docs/operations.md": a_night_under_way,
    "docs/reference/commands.md": a_night_under_way,
}


@pytest.mark.parametrize("page", [page for page in PAGES if any(block.language == "sh" for block in blocks(page))])
def test_a_page_can_be_followed(page, tmp_path):
    (folder := tmp_path / "reader").mkdir()
    if page in SETTINGS:
        SETTINGS[page](folder)
    with Terminal(folder) as terminal:
        for block in blocks(page):
            if block.language == "sh":
                if script := [command for command in commands_in(block) if not is_listed(command)]:
                    terminal.run(block, "\n".join(script))
            elif block.language == "python":
                terminal.run(block, shlex.join([sys.executable, "-c", block.text]))
            elif block.language == "csv" or block.mark.endswith((".json", ".toml")):
                (folder / block.mark).write_text(block.text)
            elif block.language == "text":
                terminal.expect(block)


def test_output_is_compared_by_whole_lines_in_order():
    assert shows("one\ntwo 12 votes\nthree\n", "one\n...\ntwo ... votes\n")
    assert not any(shows("one\ntwo 12 votes\n", shown) for shown in ("two 12", "two 13 votes", "two ...\none"))


def test_no_command_is_in_a_block_that_is_passed_over():
    for page in PAGES:
        for block in blocks(page):
            assert block.language in ("", "sh", "text", "csv", "json", "toml", "jinja", "python", "html"), block.place
            assert block.language or not re.search(r"(?m)^(\$ )?(forecaster|python3?) ", block.text), block.place


def test_what_is_not_run_exists_and_would_parse():
    for command in filter(is_listed, (command for block in examples("sh") for command in commands_in(block))):
        for module in re.findall(r"-m ((?:benchmarks|tests)\.\S+)", command):
            path = ROOT / module.replace(".", "/")
            assert path.with_suffix(".py").exists() or (path / "__main__.py").exists(), command
        for file in re.findall(r"(?:^| )((?:benchmarks|deploy|\.ci)/\S+)", command):
            assert (ROOT / file).exists(), command
        if found := re.search(r"bin/forecaster (.*)", command):
            name, *arguments = shlex.split(found[1])
            COMMANDS[name].make_context(name, arguments)


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_sentences_are_real(page):
    for code in (token.content for token in inline(page) if token.type == "code_inline"):
        name, *words = code.removeprefix("forecaster ").split()
        if name in COMMANDS:
            options = {option for each in COMMANDS[name].params for option in (*each.opts, *each.secondary_opts)}
            assert {word for word in words if word.startswith("--")} <= options, code
        else:
            assert not code.startswith("forecaster ") or name == "COMMAND", code


def test_the_manual_names_every_command_and_option():
    manual = "".join((ROOT / page).read_text(encoding="utf-8") for page in PAGES)
    listing = (ROOT / "docs/reference/commands.md").read_text(encoding="utf-8")
    for name, command in COMMANDS.items():
        assert re.search(f"`{name}[ `]", listing), name
        for option in command.params:
            spellings = [each for each in (*option.opts, *option.secondary_opts) if each.startswith("--")]
            assert not spellings or any(re.search(f"{each}(?![\\w-])", manual) for each in spellings), (name, spellings)
