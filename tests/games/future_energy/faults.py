"""Plants one-line faults in a copy of the engine, one at a time, and shows which test catches each.

`make faults` plants all. The golden games are left out: they notice any change,
without knowing the rules.
"""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import ROOT

ENGINE = Path("future_energy_env/games/future_energy/engine")
TESTS = [
    "rulebook_examples",
    "module_examples",
    "owed_contract",
    "rare_rules",
    "reference_agreement",
    "invariants",
]
# The file, what it says, and what it says instead.
FAULTS = {
    "investors pay nothing": (
        "turns",
        " + state.investors[player] * rules.revenue.per_investor",
        "",
    ),
    "the last round is cut short": ("turns", "following == 0 and state.end_", "state.end_"),
    "joining needs a spare euro": (
        "turns",
        ">= rules.prices.joint_build",
        "> rules.prices.joint_build",
    ),
    "the bank gets the joiner's fee": (
        "turns",
        "[state.turn] += rules.prices.joint_build",
        "[0] += 0",
    ),
    "wildcards never run out": ("turns", "state.wildcards -= 1", "pass"),
    "a fourth engineer": ("tiles", "< rules.limits.engineers", "<= rules.limits.engineers"),
    "coal cannot be declined": (
        "tiles",
        "offer_effect(state, Effect.RET",
        "begin_effect(state, Effect.RET",
    ),
    "a doubled space gives one plant": ("tiles", "built_tile != Tile.OIL", "built_tile != -2"),
    "a planning action twice": ("planning", "ALL_PLANS & ~state.plans_taken", "ALL_PLANS"),
    "two lines with one in supply": ("planning", "EMPTY_LINK)) >= 2", "EMPTY_LINK)) >= 1"),
    "the end one line early": ("planning", "supply[state.turn] == 0", "supply[state.turn] <= 1"),
    "a card settles the owed contract": (
        "decisions",
        "elif is_purchase_due(rules, state):",
        "elif False:",
    ),
    "an owed contract needs no engineer": ("planning", " or idle_engineers(state) <= 0", ""),
    "a contract must leave a plant": ("contracts", "<= state.plant_supply", "< state.plant_supply"),
    "a space is crossed twice": ("route_search", "state.tiled | state.visited |", "state.tiled |"),
    "the bank is paid beside rivals": ("tolls", "only_if(rival_lines == 0,", "only_if(True,"),
    "passes are never used up": ("routes", "state.passes -= 1", "pass"),
    "oil from the same contract": ("effects", " & ~bit(state.built_from)", ""),
    "a substitute keeps the points": (
        "public_contracts",
        "0 if substitutes_needed(rules, card, fuels) else ",
        "",
    ),
    "a majority without a plant": ("board", "only_if(plants > 0,", "only_if(plants >= 0,"),
    "plants may join at the start": ("board", "spaces & ~bit(START)", "spaces"),
    "ties go to the poorest": ("scoring", "= state.money[player]", "= -state.money[player]"),
}


def first_failure(copy):
    files = [f"tests/games/future_energy/test_{name}.py" for name in TESTS]
    process = subprocess.run(
        [sys.executable, "-m", "pytest", "-x", "-q", "-m", "not slow", *files],
        cwd=copy,
        env={**os.environ, "FUTURE_ENERGY_CACHE": str(copy / "cache"), "COLUMNS": "300"},
        capture_output=True,
        text=True,
        check=False,
        timeout=1800,
    )
    assert "TypingError" not in process.stdout, "a fault must compile"
    return re.search(r"FAILED (\S+)", process.stdout)[1] if process.returncode else None


@contextlib.contextmanager
def scratch_copy():
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for part in ("future_energy_env", "tests"):
            shutil.copytree(ROOT / part, copy / part, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", copy)
        yield copy


def first_failure_with(name, copy):
    module, right, wrong = FAULTS[name]
    path = copy / ENGINE / f"{module}.py"
    source = path.read_text()
    path.write_text(source.replace(right, wrong))
    failure = first_failure(copy)
    path.write_text(source)
    return failure


def main(names):
    missed = 0
    with scratch_copy() as copy:
        assert first_failure(copy) is None, "the tests must pass without a fault"
        for name in names:
            failure = first_failure_with(name, copy)
            missed += failure is None
            print(f"{name}: {failure or 'MISSED'}", flush=True)
    print(f"{len(names) - missed} of {len(names)} caught")
    return missed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(FAULTS)))
