"""What tournaments and balance experiments watch in Powerline."""

from collections.abc import Callable
from typing import Any

from future_energy_env.compiled import bit, members, rule
from future_energy_env.core.balance_hooks import Deck, Intervention, Study, Use
from future_energy_env.games.powerline.engine.records import Position, Rules
from future_energy_env.games.powerline.engine.terms import NUM_WORKERS, Event
from future_energy_env.games.powerline.setup.options import ANY_BOARD
from future_energy_env.games.powerline.setup.variant import Variant

_CAVEAT = (
    "The player boards that come with this package are stand-ins for the published ones. "
    "Results hold for the components that were played."
)


@rule
def standing(rules: Rules, state: Position, player: int) -> float:
    """The player's points, and of each unfinished line's city the share that is built."""
    points = float(state.points[player])
    for line in members(state.unfinished[player]):
        points += rules.line_points[line] * state.tokens[player, line] / rules.line_sections[line]
    return points


@rule
def cards_for(rules: Rules, state: Position, deck: int, player: int) -> int:
    return bit(state.board[player])


def study(variant: Variant) -> Study:
    uses = [
        Use("Cities supplied", Event.CITY, variant.lines),
        Use("Stations connected", Event.STATION, variant.stations),
        Use("Workers in a round", Event.WORKER_TILE, [str(n + 1) for n in range(NUM_WORKERS)], 1),
    ]
    blue = variant.options.blue_seats
    handicap = Intervention("handicap", "blue side", lambda seat: {"blue_side": [*blue, seat]})
    boards = [Intervention("board", name, _giving(variant, name)) for name in variant.boards]
    interventions = [] if blue else [handicap]
    if variant.options.boards is None:
        interventions += boards
    return Study(
        uses=uses,
        interventions=interventions,
        standing=standing,
        decks=[Deck("board", variant.boards, gift="A seat is dealt it in place of a random one.")],
        cards_for=cards_for,
        has_strong_policy=True,
        caveat=_CAVEAT,
    )


def _giving(variant: Variant, board: str) -> Callable[[int], dict[str, Any]]:
    """The other seats' boards are drawn as before, from those that are left."""
    seats = range(variant.num_players)
    return lambda seat: {"boards": [board if other == seat else ANY_BOARD for other in seats]}
