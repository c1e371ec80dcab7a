"""How strong `guided` is for its time, against rivals that it has no copy of.

    python benchmarks/search.py [--only TEXT ...] [--games 400] [--out FOLDER]

It plays four-player Future Energy as one against three, each deal from every seat. Budgets are in
simulations, so that a result does not depend on the machine or its load. Progress is stored as it
comes, so the same command resumes, and a larger `--games` adds to a smaller one. Start it twice to
use two cores. After changing the search, delete the folder.
"""

import argparse
import contextlib
import hashlib
import itertools
import json
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import future_energy_env as fe
from future_energy_agents.policy.shipped import shipped_path
from future_energy_env.arena.evaluation.match import mean_interval, share_interval
from future_energy_env.core.seeds import child_seeds
from future_energy_env.io.files import write_json
from future_energy_env.io.locks import InUseError, exclusive_use, waiting_lock

SEED = 27_182  # used for nothing else, so no agent was trained or tuned on these deals
SEATS, DEALS_IN_A_PART = 4, 5
# The budgets at which a move takes about so many milliseconds on average, on a core with AVX-512.
SIMULATIONS = {5: 32, 20: 160, 80: 520}


class Match(NamedTuple):
    milliseconds: int
    against: str

    def __str__(self):
        return f"{self.milliseconds} ms against {self.against}"


MATCHES = [
    Match(20, "ppo_v0"),
    Match(5, "ppo_v0"),
    Match(20, "mcts:simulations=1000"),
    Match(80, "ppo_v0"),
]


def play_part(game, guided, rival, deals):
    """Each deal's win share and margin, and the CPU seconds and number of the timed moves.

    The first deal's moves are timed, and made one at a time. The others are searched together,
    which gives the same moves sooner.
    """
    states = game.states(SEATS * len(deals))
    states.deal(states.rows, deals.repeat(SEATS))
    own, seconds, moves = states.rows % SEATS, 0.0, 0
    seeds = child_seeds(deals.repeat(SEATS), 1000 + own)
    guided.analyse(states[0])
    while not states.done.all():
        seeds, is_own = child_seeds(seeds, 0), states.player == own
        actions = np.full(len(states), -1)
        for row in np.flatnonzero(is_own[:SEATS]):
            state, began = states[row], time.process_time()
            actions[row] = guided.analyse(state, seeds[row]).action[0]
            seconds, moves = seconds + time.process_time() - began, moves + 1
        if len(rows := np.flatnonzero(is_own & (states.rows >= SEATS))):
            actions[rows] = guided.analyse(states.take(rows), seeds[rows]).action
        if len(rows := np.flatnonzero(~is_own & ~states.done)):
            actions[rows] = states.take(rows).act(rival, seeds[rows])
        states.apply(actions)
    results = states.results("margin")
    shares, margins = (
        table[states.rows, own].reshape(-1, SEATS).mean(1).tolist()
        for table in (results.win_shares, results.payoffs)
    )
    return {"shares": shares, "margins": margins, "seconds": seconds, "moves": moves}


def play_match(match, games, policy, out):
    game, simulations = fe.load_game("future_energy"), SIMULATIONS[match.milliseconds]
    guided = fe.make_agent(f"guided:policy={policy},simulations={simulations}")
    weights = Path(policy) if policy.endswith(".onnx") else shipped_path(policy, game.name)
    name = repr((simulations, match.against)).encode() + weights.read_bytes()
    folder = out / hashlib.sha256(name).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    paths = {n: folder / f"{n}.json" for n in range(0, -(-games // SEATS), DEALS_IN_A_PART)}
    # Parts that another process is playing are passed over at first, and then waited for.
    for waits in False, True:
        for first, path in paths.items():
            lock_file = path.with_suffix(".lock")
            lock = waiting_lock(lock_file) if waits else exclusive_use(path, lock_file, "in use")
            with contextlib.suppress(InUseError), lock:
                if not path.exists():
                    deals = child_seeds(SEED, first + np.arange(DEALS_IN_A_PART))
                    write_json(path, play_part(game, guided, match.against, deals))
    parts = [json.loads(path.read_text(encoding="utf-8")) for path in paths.values()]
    return {key: np.hstack([part[key] for part in parts]) for key in parts[0]}


def table_row(match, played):
    cells = (
        SIMULATIONS[match.milliseconds],
        f"{1000 * played['seconds'].sum() / played['moves'].sum():.1f}",
        match.against,
        SEATS * len(played["shares"]),
        "{:.1%} ({:.1%}–{:.1%})".format(*share_interval(played["shares"])),
        "{:+.1f} ({:.1f}–{:.1f})".format(*mean_interval(played["margins"])),
    )
    return f"| {' | '.join(map(str, cells))} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", default=[""], help="as '20 ms against ppo', or a part")
    parser.add_argument("--games", type=int, default=400, help="rounded up to a multiple of 20")
    parser.add_argument("--policy", default="ppo", help="a name or an .onnx file")
    parser.add_argument("--out", type=Path, default=Path("runs/search"))
    arguments = parser.parse_args()
    print("| Simulations | ms a move | Against | Games | Win share | Mean margin |")
    print("|--:|--:|---|--:|--:|--:|")
    margins = {}
    for match in (each for each in MATCHES if any(text in str(each) for text in arguments.only)):
        played = play_match(match, arguments.games, arguments.policy, arguments.out)
        print(table_row(match, played), flush=True)
        margins[match] = played["margins"]
    for less, more in itertools.pairwise(Match(each, "ppo_v0") for each in SIMULATIONS):
        if less in margins and more in margins:
            gain = "{:+.1f} ({:.1f}–{:.1f})".format(*mean_interval(margins[more] - margins[less]))
            print(f"\nFrom {less.milliseconds} to {more}, the margin changes by {gain}.")


if __name__ == "__main__":
    main()
