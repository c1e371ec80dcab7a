"""The manual's script for a ladder, run as a scheduler would run it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.arena.helpers import need, write_program
from tests.support import ROOT


@pytest.mark.slow
def test_the_ladder_publishes_a_late_entry_and_nothing_private(tmp_path):
    need("git", "bwrap")
    (script,) = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/competitions.md").read_text(), re.S)
    quick = "--deals 1 --players 2 --set max_rounds=1 --replays 1"
    (tmp_path / "ladder.sh").write_text(script.replace("--deals 100", quick))
    (tmp_path / ".venv").symlink_to(Path(sys.executable).parents[1])
    who = {"NAME": "Ladder", "EMAIL": "ladder@localhost"}
    variables = {f"GIT_{r}_{k}": v for r in ("AUTHOR", "COMMITTER") for k, v in who.items()}

    def run(*command, cwd=tmp_path):
        return subprocess.check_output(command, cwd=cwd, env=os.environ | variables, text=True)

    run("git", "init", "--quiet", "--bare", "--initial-branch", "main", "pages.git")
    run("git", "clone", "--quiet", "pages.git", "public")
    for arrival in ("ada", None, "bob"):
        if arrival:
            write_program(tmp_path / "submissions" / arrival)
        run("sh", tmp_path / "ladder.sh", cwd="/")
    assert run("git", "-C", "pages.git", "rev-list", "--count", "--all") == "2\n"
    published = run("git", "-C", "pages.git", "ls-tree", "-r", "--name-only", "main").split()
    assert "entrants/bob.html" in published
    assert all(name.endswith(".html") or name == ".future-energy-site" for name in published)
    assert "bob" in (tmp_path / "standings.csv").read_text("utf-8")
