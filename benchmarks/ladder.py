"""The strength ladder: one agent against a table of another, each deal from every seat.

    python benchmarks/ladder.py [--only TEXT ...] [--out FOLDER]

Progress is stored as it comes, so the same command resumes. Start it twice to use two cores.
After changing a rule or a scripted agent, delete the folder.
"""

import argparse
import contextlib
import hashlib
import json
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import future_energy_env as fe
from future_energy_agents.policy.shipped import shipped_path
from future_energy_env.arena.evaluation.match import Match, Outcomes
from future_energy_env.core.seeds import child_seeds
from future_energy_env.io.files import write_json
from future_energy_env.io.locks import InUseError, exclusive_use, waiting_lock

SEED = 31_415  # used for nothing else, so no agent was trained or tuned on these deals
MCTS = "mcts:simulations=1000"


class Rung(NamedTuple):
    game: str
    players: int
    agent: str
    against: str
    deals: int
    modules: bool = False

    @property
    def variant(self):
        return f"{self.game}, {self.players}" + ", all modules" * self.modules

    def load(self):
        options = {"modules": "all"} if self.modules else {}
        return fe.load_game(self.game, num_players=self.players, **options)

    @property
    def is_slow(self):
        return any(name in self.agent + self.against for name in ("mcts", "guided"))

    def folder_name(self):
        """It depends on the weights too, so that two policies' games are never mixed."""
        has_weights = any(a == "ppo" or a.startswith("guided") for a in (self.agent, self.against))
        weights = shipped_path("ppo", f"{self.game}_v0").read_bytes() if has_weights else b""
        return hashlib.sha256(repr(tuple(self)).encode() + weights).hexdigest()[:16]


LADDER = [
    Rung("future_energy", 4, "greedy", "random", 1000),
    Rung("future_energy", 4, "ppo", "random", 1000),
    Rung("future_energy", 4, "ppo", "greedy", 1000),
    Rung("future_energy", 4, "ppo", "greedy", 1000, modules=True),
    Rung("future_energy", 3, "ppo", "greedy", 1000),
    Rung("future_energy", 2, "ppo", "greedy", 1000),
    Rung("future_energy", 4, "ppo", "ppo_v0", 1000),
    Rung("future_energy", 4, "ppo_v0", "greedy", 1000),
    Rung("future_energy", 4, "mcts:simulations=100", "greedy", 100),
    Rung("future_energy", 4, MCTS, "greedy", 100),
    Rung("future_energy", 4, MCTS, "mcts:simulations=100", 100),
    Rung("future_energy", 4, "ppo_v0", MCTS, 250),
    Rung("future_energy", 4, "ppo", MCTS, 100),
    Rung("future_energy", 4, MCTS, "ppo", 100),
    Rung("future_energy", 4, "ismcts", "greedy", 10),
    Rung("future_energy", 4, "ismcts", "ppo", 3),
    Rung("power_grid", 4, "greedy", "random", 250),
    Rung("power_grid", 4, "ppo_v0", "greedy", 250),
    *(Rung("power_grid", players, "ppo", "greedy", 250) for players in range(2, 7)),
    Rung("power_grid", 4, "mcts:simulations=50", "greedy", 100),
    Rung("powerline", 1, "random", "", 4000),
    Rung("powerline", 1, "greedy", "", 4000),
    Rung("powerline", 1, "ppo_v0", "", 4000),
    Rung("powerline", 1, "ppo", "", 4000),
    Rung("powerline", 4, "ppo", "greedy", 250),
    Rung("powerline", 1, "mcts:simulations=500", "", 400),
]


def play_part(match, seeds, path):
    began, began_on_core = time.perf_counter(), time.process_time()
    before = match.rivals_time()
    part = match.play(seeds)
    seconds, decisions = np.subtract(match.rivals_time(), before)
    # Time that the process spent waiting for a core is not the agent's.
    running = (time.process_time() - began_on_core) / (time.perf_counter() - began)
    part = part._replace(seconds=part.seconds * min(running, 1))
    columns = *part, seconds * min(running, 1), decisions
    write_json(path, [np.asarray(column).tolist() for column in columns])


def play_rung(rung, folder):
    match = Match(rung.load(), rung.agent, rung.against)
    seeds = child_seeds(SEED, np.arange(rung.deals))
    step = 100 // rung.players if rung.is_slow else 250
    paths = {first: folder / f"{first}.json" for first in range(0, rung.deals, step)}
    folder.mkdir(parents=True, exist_ok=True)
    # Parts that another process is playing are passed over at first, and then waited for.
    for waits in False, True:
        for first, path in paths.items():
            lock_file = path.with_suffix(".lock")
            lock = waiting_lock(lock_file) if waits else exclusive_use(path, lock_file, "in use")
            with contextlib.suppress(InUseError), lock:
                if not path.exists():
                    play_part(match, seeds[first : first + step], path)
    parts = [json.loads(path.read_text()) for path in paths.values()]
    seconds, decisions = np.sum([part[-2:] for part in parts], 0)
    return match.summarise([Outcomes(*part[:-2]) for part in parts]), seconds / max(1, decisions)


def table_row(rung, result, rivals_seconds):
    share = "{:.1%} ({:.1%}–{:.1%})".format(*result.win_share) if result.win_share else ""
    score = "{:.1f} ({:z.1f}–{:.1f})".format(*result.score)
    cells = rung.variant, rung.agent, rung.against, f"{result.games:,}", share, score
    times = [f"{1000 * s:.3g}" if s else "" for s in (result.seconds_per_move, rivals_seconds)]
    return f"| {' | '.join([*cells, *times])} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--only", nargs="+", default=[""], help="rungs with one in 'GAME AGENT AGAINST;'"
    )
    parser.add_argument("--out", type=Path, default=Path("runs/ladder"))
    arguments = parser.parse_args()
    print(
        "| Game, players | Agent | Against | Games | Win share | Mean score | ms a move | Rival's |"
    )
    print("|---|---|---|--:|--:|--:|--:|--:|")
    for rung in LADDER:
        if any(text in f"{rung.game} {rung.agent} {rung.against};" for text in arguments.only):
            print(table_row(rung, *play_rung(rung, arguments.out / rung.folder_name())), flush=True)


if __name__ == "__main__":
    main()
