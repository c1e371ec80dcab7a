"""What a line is worth on each link: regions, the largest grid, and tolls."""

from future_energy_agents.greedy.future_energy.worth import Outlook
from future_energy_env.compiled import Floats, count, has, is_subset, lowest, members, rule
from future_energy_env.games.future_energy.engine.board import (
    ends_of,
    grid_at,
    plants_in,
    regions_of,
)
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.scoring import points_for_regions


@rule
def grid_worth(rules: Rules, state: Position, spaces: int, outlook: Outlook) -> float:
    """A grid's points now, plus part of the next region's, the more the nearer that region is."""
    regions = regions_of(rules, spaces)
    reached = count(regions)
    worth = float(points_for_regions(rules, reached))
    if reached < rules.num_regions and outlook.turns > 0:
        nearest = 99
        for space in members(spaces):
            nearest = min(nearest, rules.links_to_new_region[regions, space])
        step = points_for_regions(rules, reached + 1) - points_for_regions(rules, reached)
        # Each region also brings the later, larger steps nearer.
        worth += min(1.0, outlook.turns / 4) * (max(step, 0) * 0.8 / (max(nearest, 1) + 0.4))
    worth += min(1.0, outlook.turns / 6) * 1.2 * reached
    if rules.largest_grid:
        worth += rules.points.largest_grid * plants_in(state, outlook.player, spaces)
    return worth


@rule
def rate_joining(rules: Rules, state: Position, outlook: Outlook, gains: Floats) -> None:
    """For each space next to the player's widest grid, the gain from joining it to the grid."""
    player, grid = outlook.player, state.widest_grid[outlook.player]
    around = 0
    for space in members(grid):
        around |= rules.neighbours[space]
    now = grid_worth(rules, state, grid, outlook)
    around &= ~grid
    while around:
        added = grid_at(state, player, lowest(around))
        gain = grid_worth(rules, state, grid | added, outlook) - now
        for space in members(added & around):
            gains[space] = gain
        around &= ~added


@rule
def line_gain(
    rules: Rules, state: Position, link: int, outlook: Outlook, joining: Floats, route: int
) -> float:
    """What a line on the link is worth.

    `joining` comes from `rate_joining`, and `route` is the set of spaces of the intended move.
    """
    first, second = rules.link_ends[link, 0], rules.link_ends[link, 1]
    ends, grid = ends_of(rules, link), state.widest_grid[outlook.player]
    gain = 0.0
    if grid == 0:
        gain = 0.5 * grid_worth(rules, state, ends, outlook)
    elif has(grid, first) != has(grid, second):
        gain = joining[second if has(grid, first) else first]
    elif rules.all_lines:
        gain = 2.0 * count(regions_of(rules, ends) & ~state.grid_regions[outlook.player])
    if is_subset(ends, route):
        gain += rules.tolls.bank * (outlook.coin + 0.1)
    # The crew will pass where tiles are left, and soonest where the way is already clear.
    around = rules.neighbours[first] | rules.neighbours[second]
    traffic = 0.02 * count(around & state.tiled) + 0.06 * count(ends & ~state.tiled)
    traffic += 0.05 * has(around, state.crew)
    return gain + traffic * min(outlook.turns, 6.0) * rules.tolls.rival * outlook.coin
