"""What `test_suites.py` pins. To add a new suite: `python -m tests.arena.evaluation.pins`.

It adds only the suites that pins.json lacks. A suite that fails its pin has changed: undo that, or
give it a new number.
"""

import json
import string
from pathlib import Path

from future_energy_agents.policy.shipped import shipped_path
from future_energy_env.arena import run_benchmark
from future_energy_env.arena.evaluation.suites import load_suite, suite_names
from future_energy_env.bots.fingerprints import digest, of_files
from future_energy_env.io.files import write_json

PINS = Path(__file__).with_suffix(".json")


def definition(name):
    """A digest of each scenario's deals, components, and rivals with their weights."""
    suite, digests = load_suite(name), {}
    for each in suite.scenarios:
        networks = [rival.partition(":")[0] for rival in each.against if "greedy" not in rival]
        weights = of_files(shipped_path(network, suite.game) for network in networks)
        rules = [game.components for game in each.games(suite.game)]
        parts = [each.seeds.tolist(), each.against, weights, each.options, rules]
        digests[each.name] = digest(json.dumps(parts).encode())
    return digests


def deals_of(result):
    """For each scenario, a letter for each deal that stands for the agent's points and wins."""

    def letters(scenario):
        seats, columns = scenario.games // scenario.deals, scenario.per_deal
        pairs = zip(columns["score"], columns["win_share"], strict=True)
        return "".join(string.ascii_letters[round(seats * (s + 7 * w)) % 52] for s, w in pairs)

    return {each.name: letters(each) for each in result.scenarios}


def pin(name):
    result = run_benchmark("greedy", suite=name)
    return {"definition": definition(name), "score": result.score.mean, "deals": deals_of(result)}


if __name__ == "__main__":
    pins = json.loads(PINS.read_text())
    write_json(PINS, pins | {name: pin(name) for name in suite_names() if name not in pins})
