"""Whether a bot that looks ahead through the protocol is at a disadvantage to a Python class.

python benchmarks/simulate.py               what 200 rollouts cost
python benchmarks/simulate.py --deals 100   the strength of one search, written both ways

The cost is the wall time of a program in Node, from writing its query to having parsed the answer,
at each decision of two games. The same rollouts are then timed on `States`.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np

import future_energy_env as fe
from future_energy_env.arena import evaluate, run_tournament

ROLLOUTS = 200
STARTER = Path(__file__).parents[1] / "examples" / "bots" / "javascript"
TIMER = """
const lines = require("node:readline").createInterface({ input: process.stdin });
let player, legal, began, seconds = 0;
lines.on("line", (line) => {
  const message = JSON.parse(line);
  if (message.type === "start") {
    player = message.player;
    console.log("{}");
  }
  if (message.type === "end") console.error(seconds);
  if (message.type === "act") {
    [legal, began] = [message.legal, performance.now()];
    const rollout = (_, world) => ({ moves: [legal[world % legal.length]], world, then: THEN });
    console.log(JSON.stringify({ simulate: Array.from({ length: ROLLOUTS }, rollout) }));
  } else if (message.type === "simulated") {
    seconds += (performance.now() - began) / 1000;
    const own = message.results.slice(0, legal.length).map(({ scores }) => scores[player]);
    console.log(JSON.stringify({ action: legal[own.indexOf(Math.max(...own))] }));
  }
});
"""


def on_states(view, then):
    began = time.perf_counter()
    states = view.sample_states(ROLLOUTS, 0)
    states.apply(np.resize(view.legal_actions, ROLLOUTS))
    states.play_out(then, 0)
    states.results()
    return time.perf_counter() - began


def cost(game, then):
    """Milliseconds for the rollouts of one decision: through the protocol, and on `States`."""
    with tempfile.TemporaryDirectory() as folder:
        (bot := Path(folder, "timer")).mkdir()
        (bot / "bot.toml").write_text('run = ["node", "bot.js"]')
        constants = f"const ROLLOUTS = {ROLLOUTS}, THEN = {json.dumps(then)};"
        (bot / "bot.js").write_text(constants + TIMER)
        results = run_tournament([bot, "greedy"], game, deals=1, seed=0, move_time=60, out=folder)
        assert not results.standings.forfeits
        logs = list(results.stored.logs(0))
        direct = [
            on_states(state.view(log.seat), then)
            for log in logs
            for state in results.record(log.game).states()
            if state.current_player == log.seat
        ]
    return 1000 * sum(float(log.output) for log in logs) / len(direct), 1000 * np.mean(direct)


class FlatMonteCarlo(fe.Agent):
    """The JavaScript starter's search on `States`, with worlds of its own."""

    def act(self, view):
        legal = view.legal_actions
        worlds = max(1, 64 // len(legal))
        seeds = np.tile(self.rng.integers(2**62, size=worlds), len(legal))
        states = view.sample_states(len(seeds), seeds)
        states.apply(np.repeat(legal, worlds))
        states.play_out("greedy", seeds)
        scores = states.scores()
        margins = scores[:, view.player] - np.delete(scores, view.player, axis=1).max(axis=1)
        return legal[margins.reshape(-1, worlds).sum(axis=1).argmax()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, help="for the strength, against greedy")
    parser.add_argument("--game", action="append", help="by default all")
    given = parser.parse_args()
    games = [fe.load_game(name, num_players=2) for name in given.game or fe.game_ids()]
    if not given.deals:
        print("| Game | `then` | Protocol, ms | `States`, ms | Ratio |\n|---|---|--:|--:|--:|")
        for game, then in ((game, then) for game in games for then in ("random", "greedy")):
            through, direct = cost(game, then)
            figures = f"{through:.1f} | {direct:.1f} | {through / direct:.2f}"
            print(f"| {game.ruleset.title} | `{then}` | {figures} |", flush=True)
    else:
        print("| Game | Search | Win share | Mean score |\n|---|---|--:|--:|")
        for game in games:
            for name, bot in (("JavaScript", STARTER), ("Python", FlatMonteCarlo())):
                result = evaluate(game, bot, "greedy", deals=given.deals)
                share = "{:.1%} ({:.1%} to {:.1%})".format(*result.win_share)
                score = "{:.1f} ({:.1f} to {:.1f})".format(*result.score)
                print(f"| {game.ruleset.title} | {name} | {share} | {score} |", flush=True)
