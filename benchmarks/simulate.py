"""Whether a bot that looks ahead through the protocol is at a disadvantage to a Python class.

python benchmarks/simulate.py               what 200 rollouts cost
python benchmarks/simulate.py --deals 100   the strength of one search, written both ways

The cost is the wall time of a program in Node, from writing its query to having parsed the answer,
at each decision of one deal. After each, as many rollouts are timed on `States`. On a busy
machine, go by the ratio in CPU time, which adds the referee's to the program's.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

import future_energy_env as fe
from future_energy_env.arena import evaluate, run_tournament
from future_energy_env.bots.programs import ProgramBot

ROLLOUTS = 200
STARTER = Path(__file__).parents[1] / "examples" / "bots" / "javascript"
TIMER = """
const lines = require("node:readline").createInterface({ input: process.stdin });
const clocks = (cpu = process.cpuUsage()) => [performance.now(), (cpu.user + cpu.system) / 1000];
let player, legal, began, spent = [0, 0];
lines.on("line", (line) => {
  const message = JSON.parse(line);
  if (message.type === "start") {
    player = message.player;
    console.log("{}");
  }
  if (message.type === "end") console.error(JSON.stringify(spent));
  if (message.type === "act") {
    [legal, began] = [message.legal, clocks()];
    const rollout = (_, world) => ({ moves: [legal[world % legal.length]], world, then: THEN });
    console.log(JSON.stringify({ simulate: Array.from({ length: ROLLOUTS }, rollout) }));
  } else if (message.type === "simulated") {
    spent = clocks().map((now, n) => spent[n] + now - began[n]);
    const own = message.results.slice(0, legal.length).map(({ scores }) => scores[player]);
    console.log(JSON.stringify({ action: legal[own.indexOf(Math.max(...own))] }));
  }
});
"""


def clocks():
    return 1000 * np.array([time.perf_counter(), time.thread_time()])


def on_states(view, then):
    began = clocks()
    states = view.sample_states(ROLLOUTS, 0)
    states.apply(np.resize(view.legal_actions, ROLLOUTS))
    states.play_out(then, 0)
    states.results()
    return clocks() - began


def cost(game, then):
    """Wall and CPU milliseconds for one decision: through the protocol, and on `States`."""
    ask, referee, direct = ProgramBot._ask, [], []

    def timed(self, request, clock, view):
        began, reply = clocks(), ask(self, request, clock, view)
        if view is not None:
            referee.append((clocks() - began) * [0, 1])
            direct.append(on_states(view, then))
        return reply

    with tempfile.TemporaryDirectory() as folder, mock.patch.object(ProgramBot, "_ask", timed):
        (bot := Path(folder, "timer")).mkdir()
        (bot / "bot.toml").write_text('run = ["node", "bot.js"]')
        constants = f"const ROLLOUTS = {ROLLOUTS}, THEN = {json.dumps(then)};"
        (bot / "bot.js").write_text(constants + TIMER)
        field = [bot, *["greedy"] * (game.num_players - 1)]
        results = run_tournament(field, game, deals=1, seed=0, move_time=600, out=folder)
        assert not results.standings.forfeits
        logs = list(results.stored.logs(0))
    through = np.sum([*(json.loads(log.output) for log in logs), *referee], axis=0)
    return through / len(direct), np.mean(direct, axis=0)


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
    games = [fe.load_game(name) for name in given.game or fe.game_ids()]
    if not given.deals:
        print("| Game | `then` | Protocol, ms | `States`, ms | Ratio | In CPU time |")
        print("|---|---|--:|--:|--:|--:|")
        for game, then in ((game, then) for game in games for then in ("random", "greedy")):
            through, direct = cost(game, then)
            figures = "{:.1f} | {:.1f} | {:.2f} | {:.2f}".format(
                through[0], direct[0], *through / direct
            )
            print(f"| {game.ruleset.title} | `{then}` | {figures} |", flush=True)
    else:
        print("| Game | Search | Win share | Mean score |\n|---|---|--:|--:|")
        for game in games:
            for name, bot in (("JavaScript", STARTER), ("Python", FlatMonteCarlo())):
                result = evaluate(game, bot, "greedy", deals=given.deals)
                share = "{:.1%} ({:.1%} to {:.1%})".format(*result.win_share)
                score = "{:.1f} ({:.1f} to {:.1f})".format(*result.score)
                print(f"| {game.ruleset.title} | {name} | {share} | {score} |", flush=True)
