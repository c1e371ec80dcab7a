"""Play the shipped agents on every benchmark suite, and write docs/baselines.md.

    python benchmarks/baselines.py [--agents NAME ...] [--games NAME ...] [--deals N] [--workers N]

The figures are kept in baselines.json, and a run replaces only the rows that it plays. It can be
stopped and resumed. `--agents` with no name plays nothing, and writes the page again.
"""

import argparse
import json
import platform
import re
import time
from pathlib import Path

import future_energy_env as fe
from future_energy_agents.policy.shipped import version_of
from future_energy_env.arena import run_benchmark
from future_energy_env.arena.evaluation.match import Interval
from future_energy_env.arena.evaluation.suites import newest_suite
from future_energy_env.arena.runs.reports.words import duration
from future_energy_env.io.files import write_json, write_text

FIGURES = Path(__file__).with_suffix(".json")
PAGE = Path(__file__).parents[1] / "docs" / "baselines.md"
# Each agent, with the subset of a suite that it plays.
AGENTS = {
    "random": {"quick": True},
    "noisy_greedy": {"quick": True},
    "greedy": {},
    "stranger_a": {"quick": True},
    "stranger_b": {"quick": True},
    "ppo_v0": {},
    "ppo_v1": {},
    "ppo": {},
    "mcts:simulations=50": {"deals": 4},
    "guided:simulations=8": {"deals": 2},
    "ismcts:simulations=4,rollouts=1": {"deals": 1},
}
BY_SCENARIO = ("greedy", "ppo_v0", "ppo_v1", "ppo")

OPENING = """\
# Baselines

Every shipped agent on every suite of [the benchmark](benchmark.md). A score is the mean win share
over a suite's scenarios, with its 95% interval. `make baselines` plays them and writes this page.
`python benchmarks/baselines.py --agents ppo_v1` plays only one agent's rows again.

A row that names a subset played only the first deals of each scenario. It estimates the same score,
with a wider interval. The searches are costly, so here they have few deals, and budgets far below
their defaults; `--deals` gives them more deals. Each network is one training run, so its interval
covers the deals and says nothing about other seeds. A move's time is CPU time on one core of a busy
{processors}, so take it as rough. A subset has smaller batches, in which a network is slower.
"""
CLOSING = """
## How to report a result

1. Name the suite, such as `future_energy-1`, and the release. Scores of different suites cannot be
   compared.
2. Give the score with its interval, and the time a move with the hardware. For a search, give its
   budget.
3. For a learning method, train at least five seeds, and give their
   [interquartile mean](benchmark.md#over-several-seeds) with its interval. Score each seed's last
   checkpoint, or one chosen by `evaluate`, never by the benchmark. Give the steps and the compute
   of one run, which `train` prints. Say so if the policy samples its moves.
4. Say whom it trained against. Training against `greedy`, `ppo_v0` or `ppo_v1` is fine, and so is
   training under any rules. A result does not count if the strangers, the reserved deals or the
   unseen boards were used for training, tuning or a search's model of its rivals.
5. Publish the JSON. It has each deal's result, so that others can test a difference on paired
   deals.

For example: "{example}"
"""


def processor():
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    return found[1] if found else platform.processor()


def measure(agent, game, subset, workers, out):
    began, began_on_core = time.perf_counter(), time.process_time()
    result = run_benchmark(agent, game, **subset, workers=workers, out=out)
    if not result.score:
        raise SystemExit(result.answer)
    spent = time.process_time() - began_on_core
    # Time spent waiting for a core is not the agent's. Workers' CPU time cannot be seen from here.
    running = min(1, spent / (time.perf_counter() - began)) if workers == 1 else 1
    print(result.answer, f"({spent:.0f} CPU seconds)" * (workers == 1), flush=True)
    uses_newest = agent.partition(":")[0] in ("ppo", "guided")
    return {
        "suite": result.suite,
        "weights": version_of("ppo", game) if uses_newest else None,
        "score": [round(end, 5) for end in result.score],
        "scenarios": [round(each.win_share.mean, 4) for each in result.scenarios],
        "deals": sum(each.deals for each in result.scenarios),
        "games": sum(each.games for each in result.scenarios),
        "seconds_per_move": float(f"{result.seconds_per_move * running:.3g}"),
        "processor": processor(),
    }


def table(headings, rows, labels=1):
    rule = ["---"] * labels + ["--:"] * (len(headings) - labels)
    return "".join(f"| {' | '.join(row)} |\n" for row in (headings, rule, *rows))


def section(game, rows):
    suite, lines = newest_suite(game), []
    for agent in filter(rows.get, AGENTS):
        row = rows[agent]
        name = f"`{agent}`" + (f", with `{row['weights']}`" if row["weights"] else "")
        subset = row["suite"].removeprefix(suite.name).lstrip("-")
        counts = f"{row['deals']:,}", f"{row['games']:,}", duration(row["seconds_per_move"])
        lines.append([name, subset, Interval(*row["score"]).in_words(True), *counts])
    shown = list(filter(rows.get, BY_SCENARIO))
    scenarios = [
        [
            scenario.name,
            f"{1 / max(2, scenario.options['num_players']):.0%}",
            *(f"{rows[agent]['scenarios'][number]:.0%}" for agent in shown),
        ]
        for number, scenario in enumerate(suite.scenarios)
    ]
    return (
        f"\n## {suite.name}\n\n"
        + table(["Agent", "Subset", "Score", "Deals", "Games", "A move"], lines, labels=2)
        + ("" if "ppo" in rows else "\n`ppo` is `ppo_v1` here.\n")
        + "\nBy scenario, each within about 5 points:\n\n"
        + table(["Scenario", "Fair share", *(f"`{agent}`" for agent in shown)], scenarios)
    )


def page(figures):
    every = [row for rows in figures.values() for row in rows.values()]
    opening = OPENING.format(processors=" or ".join(sorted({row["processor"] for row in every})))
    row = figures[fe.game_ids()[0]]["ppo_v1"]
    example = (
        f"`ppo_v1` scores {Interval(*row['score']).in_words(True)} on `{row['suite']}`, at "
        f"{duration(row['seconds_per_move'])} a move on one core. It is one seed, trained against "
        "itself and `greedy`."
    )
    sections = [section(game, figures[game]) for game in fe.game_ids() if game in figures]
    return opening + "".join(sections) + CLOSING.format(example=example)


def main():
    names = {agent.partition(":")[0]: agent for agent in AGENTS}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--agents", nargs="*", choices=names, default=list(names))
    parser.add_argument("--games", nargs="+", default=fe.game_ids())
    parser.add_argument("--deals", type=int, help="of each scenario, for the searches")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--out", default="runs/baselines", help="for the games so far")
    arguments = parser.parse_args()
    for game in [fe.load_game(name).name for name in arguments.games]:
        for agent in map(names.get, arguments.agents):
            if agent == "ppo" and version_of(agent, game) in AGENTS:
                continue  # that version's row is its own
            subset = AGENTS[agent]
            subset = {"deals": arguments.deals or subset["deals"]} if "deals" in subset else subset
            row = measure(agent, game, subset, arguments.workers, arguments.out)
            figures = json.loads(FIGURES.read_text("utf-8"))
            figures[game] = figures.get(game, {}) | {agent: row}
            write_json(FIGURES, figures)
    write_text(PAGE, page(json.loads(FIGURES.read_text("utf-8"))))


if __name__ == "__main__":
    main()
