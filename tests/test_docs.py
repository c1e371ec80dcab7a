"""The manual's code runs, its commands parse, and its links lead somewhere."""

import re
import shlex

import pytest
import typer

import future_energy_env as fe
from future_energy_env.cli import app
from tests.doc_tables import Page, quoted
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", path.read_text("utf-8"), re.S)


def pages_with(language):
    """The tutorials have a test of their own."""
    paths = [path for path in PAGES if blocks(path, language) and "tutorial" not in path.name]
    if language == "python":
        slow = "training", "own_networks"
        paths = [pytest.param(p, marks=[pytest.mark.slow] * (p.stem in slow)) for p in paths]
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


@pages_with("python")
def test_a_pages_code_runs_from_top_to_bottom(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(path, "python")), path, "exec"), {"__name__": "example"})


@pages_with("console")
def test_a_pages_commands_are_understood(path):
    for line in "".join(blocks(path, "console")).replace("\\\n", "").splitlines():
        line = re.sub(r"--game \S+\.py\S*", "--game powerline", line)  # the reader's own file
        program, *words = shlex.split(line, comments=True)
        if program == "make":
            assert f"\n{words[0]}:" in (ROOT / "Makefile").read_text()
        elif program == "future-energy":
            command = typer.main.get_command(app)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            command.make_context(program, words)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_a_pages_links_lead_somewhere(path):
    for link in re.findall(r"\]\((?!https:)(.*?)\)", path.read_text("utf-8")):
        file, _, anchor = link.partition("#")
        target = path.parent / file if file else path
        assert target.is_file(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\((docs/\w+\.md)", PAGES[0].read_text("utf-8"))
    assert {ROOT / name for name in listed} == set(PAGES[2:])


def test_the_listed_members_exist_and_methods_are_marked():
    game = fe.load_game("future_energy")
    state, batch = game.new_state(0), game.batch(1)
    things = game, state, state.view(0), game.states(1), batch, batch.reset()
    made = {type(each).__name__: each for each in things}
    for name, members in Page("environments").rows("Game, State and Batch"):
        for member in quoted(members):
            value = getattr(made[name.strip("`")], member.removesuffix("()"))
            assert callable(value) == member.endswith("()"), member
