"""Each tutorial is followed as a reader would, in an empty folder."""

import re
import shlex
import subprocess

import pytest

from tests.support import COMMAND, ROOT

_STEP = re.compile(r"(?:Save \w+ as `(?P<file>\S+)`:\s+)?```\w+\n(?P<text>.*?)```", re.S)
_PROMISED = re.compile(r"`(\w+/[\w/.]+)`")


def follow(tutorial, folder):
    """Returns what the commands printed."""
    printed = ""
    for step in _STEP.finditer(tutorial):
        if step["file"]:
            (folder / step["file"]).parent.mkdir(parents=True, exist_ok=True)
            (folder / step["file"]).write_text(step["text"], "utf-8")
            continue
        for program, *words in map(shlex.split, step["text"].splitlines()):
            assert program == "future-energy"
            ended = subprocess.run([*COMMAND, *words], cwd=folder, capture_output=True, text=True)
            assert ended.returncode == 0, ended.stderr
            printed += ended.stdout
    return printed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reader", "expected"),
    [("researcher", "mine"), ("organiser", "grace"), ("designer", "C05 is")],
)
def test_a_tutorial_does_what_it_says(reader, expected, tmp_path):
    tutorial = (ROOT / "docs" / f"tutorial_{reader}.md").read_text("utf-8")
    assert expected in follow(tutorial, tmp_path)
    assert [name for name in _PROMISED.findall(tutorial) if not (tmp_path / name).exists()] == []


@pytest.mark.slow
def test_adding_a_game_leads_to_a_balance_report(tmp_path):
    tutorial = (ROOT / "docs" / "adding_a_game.md").read_text("utf-8").partition("## The class")[0]
    printed = follow(tutorial, tmp_path)
    assert "kept its promises" in printed and "head_start=1" in printed
    assert [name for name in _PROMISED.findall(tutorial) if not (tmp_path / name).exists()] == []
