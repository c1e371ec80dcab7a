"""The game's own counts for the logs: rounds, moves of each kind, offers and payments."""

from collections import Counter

import numpy as np

from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.arena.runs.tallies import Tallier, exchange_blocks
from future_energy_env.core.runner import Runner
from future_energy_env.io.schema import fold

GAMES = "games"


def count_games(runner: Runner) -> Counter[str]:
    """Totals over a runner's finished games and over all seats, with their number as `GAMES`."""
    game, states = runner.game, runner.states
    totals = Counter({GAMES: len(states), "rounds": int(states.round.sum())})
    moves = runner.moves[np.arange(runner.moves.shape[1]) < runner.num_moves[:, None]]
    by_action = np.bincount(moves, minlength=game.num_actions)
    totals["decisions"] = len(moves)
    for group in game.action_layout.groups:
        totals[f"moves/{group.kind}"] += int(by_action[group.first :][: group.count].sum())
    if blocks := exchange_blocks(game):
        counts = Tallier(game, Condition("training", "", {}, (), range(0), blocks)).tally(runner)
        for block, total in zip(blocks, np.split(counts.counts.sum(0), len(blocks)), strict=True):
            ending = "to rivals" if block.section == "exchange" else block.section
            totals[fold(f"{block.title} {ending}").replace(" ", "_")] = int(total.sum())
    return totals
