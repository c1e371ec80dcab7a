"""What tournaments and balance experiments watch in Powerline."""

from collections.abc import Callable
from typing import Any

from future_energy_env.compiled import NONE, bit, members, rule
from future_energy_env.core.balance_hooks import (
    BalanceHooks,
    Deck,
    EventCount,
    Glossary,
    Intervention,
    MoveKind,
    Places,
)
from future_energy_env.drawing import between
from future_energy_env.games.powerline.engine.records import Position, Rules
from future_energy_env.games.powerline.engine.terms import MAX_LINES, NUM_WORKERS, EventKind
from future_energy_env.games.powerline.setup.options import ANY_BOARD
from future_energy_env.games.powerline.setup.variant import Variant

_CAVEAT = (
    "The player boards that come with this package are stand-ins for the published ones. "
    "Results hold for the components that were played."
)
_MOVES = (
    MoveKind("island", "sending a worker to the island"),
    MoveKind("finish", "stopping while another worker could be placed"),
    MoveKind("vacation", "taking the vacation"),
    MoveKind("build", "building on a line"),
)
_GLOSSARY = Glossary(
    settings={
        "supply.points": ("the points at the start", "{}"),
        "supply.jokers": ("the jokers at the start", "{}"),
        "island.cost": ("the island's cost in points", "{}"),
        "lines.*.points": ("the points of {}", "{}"),
        "stations.*.points": ("the points of {}", "{}"),
        "scoring_tiles": ("the scoring tiles", "{}"),
    },
    counts={"moves.build": "build {} sections", "moves.island": "send {} workers to the island"},
    sources={"start": "the starting score", "island": "the island"},
    endings={"last_round": "after its last round"},
)


@rule
def standing(rules: Rules, state: Position, player: int) -> float:
    """The player's points, plus unfinished lines' city points in proportion to what is built."""
    points = float(state.points[player])
    for line in members(state.unfinished[player]):
        points += rules.line_points[line] * state.tokens[player, line] / rules.line_sections[line]
    return points


@rule
def cards_for(rules: Rules, state: Position, deck: int, player: int) -> int:
    return bit(state.board[player])


def balance_hooks(variant: Variant) -> BalanceHooks:
    uses = [
        EventCount("Cities supplied", EventKind.CITY, variant.lines),
        EventCount("Stations connected", EventKind.STATION, variant.stations),
        EventCount(
            "Workers in a round", EventKind.WORKER_TILE, [str(n + 1) for n in range(NUM_WORKERS)], 1
        ),
    ]
    blue, piles = variant.options.blue_seats, variant.options.tile_piles
    handicap = Intervention("handicap", "blue side", lambda seat: {"blue_side": [*blue, seat]})
    boards = [Intervention("board", name, _giving(variant, name)) for name in variant.boards]
    interventions = [] if blue else [handicap]
    if variant.options.boards is None:
        interventions += boards
    return BalanceHooks(
        uses=uses,
        interventions=interventions,
        standing=standing,
        decks=[Deck("board", variant.boards, gift="A seat is dealt it in place of a random one.")],
        cards_for=cards_for,
        setup=f"the scoring tiles {', '.join(piles)}" if len("".join(piles)) == len(piles) else "",
        unused_keys=_unused_keys(variant),
        caveat=_CAVEAT,
        moves=_MOVES,
        places=_places(variant),
        glossary=_GLOSSARY,
    )


def _places(variant: Variant) -> Places:
    stations = [(station.x, station.y) for station in variant.components.stations.values()]
    links = [[stations[end] for end in ends] for ends in variant.line_ends]
    actions = {name: [line, line + MAX_LINES] for line, name in enumerate(variant.lines)}
    points = {name: between(a, b) for name, (a, b) in zip(variant.lines, links, strict=True)}
    return Places("line", "lines", "build on it", actions, points, links)


def _unused_keys(variant: Variant) -> dict[str, str]:
    options, unused = variant.options, {}
    for letter in variant.components.tiles:
        if letter not in "".join(options.tile_piles):
            unused[f"tiles.{letter}"] = "scoring_tiles=any_with_special"
        elif options.edition != "english":
            unused[f"tiles.{letter}.english_points"] = "edition=english"
    if not options.blue_seats:
        unused["charts.blue"] = "blue_side=true"
    if len(options.blue_seats) == variant.num_players:
        unused["charts.green"] = "blue_side=false"
    if options.uses_side_b:
        unused["jokers.side_a"] = "side_b=false"
    else:
        unused["jokers.side_b"] = "side_b=true"
    if not options.adventure_island:
        unused["island.most_per_token"] = "adventure_island=true"
    if variant.given_boards and NONE not in variant.given_boards:
        others = (name for n, name in enumerate(variant.boards) if n not in variant.given_boards)
        unused |= {f"boards.{name}": "boards=None" for name in others}
    return unused


def _giving(variant: Variant, board: str) -> Callable[[int], dict[str, Any]]:
    """The options that deal this board to a seat. The other seats draw from the rest as usual."""
    seats = range(variant.num_players)
    return lambda seat: {"boards": [board if other == seat else ANY_BOARD for other in seats]}
