"""How likely each line is to be finished, and what that would bring."""

import math

from future_energy_env.compiled import Floats, bit, members, rule
from future_energy_env.games.powerline.engine.planning import far_end
from future_energy_env.games.powerline.engine.records import Position, Rules
from future_energy_env.games.powerline.engine.terms import NUM_SCORINGS


@rule
def sigmoid(lead: float) -> float:
    """An S-curve from 0 to 1 that is cheaper to compute than the logistic function."""
    return 0.5 + 0.5 * lead / math.sqrt(1 + lead * lead)


@rule
def share_until(rules: Rules, state: Position, scoring: int) -> float:
    """The share of the remaining rounds that comes before that scoring."""
    rounds = rules.scoring_rounds[scoring] - state.round + 1
    return rounds / (rules.scoring_rounds[NUM_SCORINGS - 1] - state.round + 1)


@rule
def all_finished(lines: int, chances: Floats) -> float:
    """The chance that all these lines are finished, if they are independent."""
    together = 1.0
    for line in members(lines):
        together *= chances[line]
    return together


@rule
def points_at_stake(rules: Rules, line: int, chances: Floats) -> float:
    """The expected station points that depend on finishing this line."""
    points = 0.0
    for end in (line, far_end(line)):
        station = rules.station_at[end]
        others = rules.station_lines[station] & ~bit(line)
        points += rules.station_points[station] * all_finished(others, chances)
    return points
