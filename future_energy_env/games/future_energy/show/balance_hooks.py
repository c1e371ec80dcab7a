"""What tournaments and balance experiments watch in Future Energy."""

from collections.abc import Iterator
from typing import Any

from future_energy_env.compiled import (
    DECISION,
    NONE,
    bit,
    is_legal,
    members,
    only_if,
    rule,
    shift_right,
)
from future_energy_env.core.balance_hooks import (
    BalanceHooks,
    Deck,
    EventCount,
    Exchange,
    Glossary,
    Intervention,
    MoveKind,
    Offer,
    Places,
    adding,
)
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.scoring import certificate_points, public_score
from future_energy_env.games.future_energy.engine.terms import (
    MAX_CONTRACTS,
    START,
    Act,
    EventKind,
    Tile,
)
from future_energy_env.games.future_energy.setup.components import SIZED_EFFECTS
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.io.schema import fold

_STARTING, _TILES, _CONTRACTS, _PUBLIC, _GROUNDS = range(5)  # the decks
_KEYS_OF_MODULES = {
    "largest_grid": ["points.largest_grid"],
    "public_contracts": [
        "public_contracts",
        "prices.public_contract",
        "supply.wildcards",
        "cards_before_purchase",
    ],
    "new_grounds": ["new_grounds", "limits.nuclear_board"],
}
_CAVEAT = (
    "The boards and cards that come with this package are stand-ins for the published ones. "
    "Results hold for the components that were played."
)
_MOVES = (
    MoveKind("line", "laying lines one at a time"),
    MoveKind("two_lines", "buying two lines at once"),
    MoveKind("contract", "buying a contract while holding another"),
    MoveKind("end_planning", "leaving an engineer idle"),
    MoveKind("step", "choosing the crew's route link by link"),
    MoveKind("joint_build", "joining a rival's build", ["plant"], "offer"),
    MoveKind("decline", "skipping a tile's action", phase="effect"),
)
_MOVES_OF_MODULES = {
    "public_contracts": (
        MoveKind("public", "buying a public contract", ["public", "public_stack"]),
        MoveKind("use", "using a public contract"),
    ),
    "new_grounds": (MoveKind("pass", "spending a nuclear tile as a pass"),),
}
_GLOSSARY = Glossary(
    settings={
        "prices.one_line": ("a line's price", "€{}"),
        "prices.two_lines": ("the price of two lines", "€{}"),
        "prices.display": ("the contracts' prices", "€{}"),
        "prices.public_contract": ("a public contract's price", "€{}"),
        "prices.joint_build": ("the price of joining a build", "€{}"),
        "tolls.bank": ("the toll to the bank", "€{}"),
        "tolls.rival": ("the toll to a rival", "€{}"),
        "supply.money": ("starting money", "€{}"),
        "supply.lines": ("each player's lines", "{}"),
        "supply.plants": ("each player's plants", "{}"),
        "supply.engineers": ("the engineers at the start", "{}"),
        "revenue.base": ("the income each turn", "€{}"),
        "revenue.per_investor": ("an investor's income", "€{}"),
        "payouts.ground": ("a ground's payout", "€{}"),
        "payouts.completion": ("the payout for a contract", "€{}"),
        "limits.investors": ("the limit on a player's investors", "{}"),
        "limits.engineers": ("the limit on a player's engineers", "{}"),
        "limits.plants_per_site": ("the limit on a player's plants on one site", "{}"),
        "limits.oil_extras": ("the extra plants that an oil tile allows", "{}"),
        "limits.nuclear_board": ("the limit on nuclear passes", "{}"),
        "limits.alike_at_start": ("the limit on like tiles next to the start", "{}"),
        "supply.wildcards": ("the number of wildcards", "{}"),
        "certificates": ("the certificates' points", "{}"),
        "players.*.majority": ("the points for a region's majority", "{}"),
        "players.*.contracts_removed": ("the contracts left out", "{}"),
        "points.regions": ("the points for regions linked", "{}"),
        "points.largest_grid": ("the points for each plant in the largest grid", "{}"),
        "points.empty_space": ("the points for an empty space", "{}"),
        "contracts.*.points": ("the points of {}", "{}"),
        "starting_contracts.*.points": ("the points of {}", "{}"),
        "public_contracts.*.points": ("the points of {}", "{}"),
        "tiles.*": ("the number of {} tiles", "{}"),
        "joint_building": ("joint building", "{}"),
        "max_rounds": ("the limit on rounds", "{}"),
        "modules": ("the modules", "{}"),
    },
    counts={
        "moves.line": "lay {} lines",
        "moves.two_lines": "buy {} pairs of lines",
        "moves.contract": "take {} contracts",
        "moves.public": "buy {} public contracts",
        "moves.use": "use {} public contracts",
        "joint_builds": "make {} joint builds",
        "tolls_paid": "pay €{} in tolls",
    },
    sources={
        "contracts": "completed contracts",
        "empty_spaces": "empty spaces on open contracts",
        "majorities": "majorities in regions",
        "regions": "regions linked",
        "grounds": "new grounds",
    },
    endings={
        "last_line": "when a player's lines run out",
        "last_contract": "when the contracts run out",
        "round_limit": "at the limit on rounds",
    },
)


@rule
def standing(rules: Rules, state: Position, player: int) -> float:
    """The player's score if the game ended now."""
    return public_score(rules, state, player) + certificate_points(rules, state, player)


@rule
def cards_for(rules: Rules, state: Position, deck: int, player: int) -> int:
    """The deck's cards that are on offer to the player. A tile is if the crew can move to one."""
    if deck == _STARTING:
        return shift_right(state.contracts[player], rules.num_contracts)
    found = 0
    if deck == _CONTRACTS or deck == _PUBLIC:
        first = Act.CONTRACT if deck == _CONTRACTS else Act.PUBLIC
        for card in range(MAX_CONTRACTS if deck == _CONTRACTS else rules.num_public_contracts):
            found |= only_if(is_legal(state, first + card), bit(card))
        return found
    for site in members(state.tiled):
        card = state.tile[site] if deck == _TILES else state.ground[site]
        if card >= 0 and is_legal(state, Act.MOVE + site):
            found |= bit(card)
    return found


def balance_hooks(variant: Variant) -> BalanceHooks:
    components = variant.components
    uses = [
        EventCount("Tiles taken", EventKind.TILE_TAKEN, Tile.labels()),
        EventCount("Contracts taken", EventKind.DECISION, list(components.contracts), Act.CONTRACT),
        EventCount("Contracts completed", EventKind.COMPLETION, variant.cards),
        EventCount("Sites built on", EventKind.PLANT_BUILT, variant.spaces),
    ]
    if variant.has_public_contracts:
        uses.append(EventCount("Public contracts used", EventKind.PUBLIC_USED, variant.publics))
    if variant.has_new_grounds:
        uses.append(EventCount("New grounds used", EventKind.NEW_GROUND, variant.grounds))
    decks, unused_gifts = _decks(variant), dict[str, str]()
    for deck, names, module in (
        (decks[_PUBLIC], variant.publics, "public_contracts"),
        (decks[_GROUNDS], variant.grounds, "new_grounds"),
    ):
        if not deck.names:
            unused_gifts |= dict.fromkeys([deck.group, *names], f"modules={module}")
    return BalanceHooks(
        uses=uses,
        exchanges=[Exchange("Tolls paid", EventKind.TOLL, by_amount=True)],
        offers=[Offer("Joint builds", EventKind.OFFER, EventKind.JOINT_BUILD, Act.DECLINE)],
        interventions=list(_interventions(variant, decks)),
        standing=standing,
        decks=decks,
        cards_for=cards_for,
        unused_gifts=unused_gifts,
        setup=f"the {_board_name(variant, str(variant.num_players))} board",
        unused_keys=_unused_keys(variant),
        caveat=_CAVEAT,
        moves=[
            *_MOVES,
            *(m for own in variant.options.modules for m in _MOVES_OF_MODULES.get(own, ())),
        ],
        places=_places(variant),
        glossary=_GLOSSARY,
    )


def _places(variant: Variant) -> Places:
    points = [(space.x, space.y) for space in (variant.board.start, *variant.board.sites)]
    sites = {variant.spaces[site]: site for site in sorted(variant.neighbours) if site != START}
    return Places(
        "site",
        "sites",
        "go there",
        {name: [Act.MOVE + site, Act.STEP + site, Act.PASS + site] for name, site in sites.items()},
        {name: points[site] for name, site in sites.items()},
        [[points[end] for end in variant.link_ends[link]] for link in variant.open_links],
    )


def _board_name(variant: Variant, count: str) -> str:
    """As the table `boards` spells it."""
    parts = variant.components
    return next(name for name in parts.boards if fold(name) == fold(parts.players[count].board))


def _unused_keys(variant: Variant) -> dict[str, str]:
    parts, options, own = variant.components, variant.options, str(variant.num_players)
    unused = {f"boards.{name}": f"players.{own}.board={name}" for name in parts.boards}
    for count in (count for count in parts.players if count != own):
        unused[f"players.{count}"] = f"num_players={count}"
    for count in parts.players:
        unused[f"boards.{_board_name(variant, count)}"] = f"num_players={count}"
    del unused[f"boards.{_board_name(variant, own)}"]
    for module, keys in _KEYS_OF_MODULES.items():
        if module not in options.modules:
            unused |= dict.fromkeys(keys, f"modules={module}")
    if not options.joint_building:
        unused["prices.joint_build"] = "joint_building=true"
    return unused


def _decks(variant: Variant) -> list[Deck]:
    parts, extra = variant.components, "A seat starts with it as an extra card, for nothing."
    by_toll: dict[str, Any] = {"paid": EventKind.TOLL, "is_paid_on_the_way": True}
    return [
        Deck(
            "starting contract",
            list(parts.starting_contracts),
            cost_unit="spaces",
            gift="A seat is dealt it in place of a random one.",
        ),
        Deck(
            "tile",
            Tile.labels(),
            EventKind.TILE_TAKEN,
            gift="A seat gets its action for free in its first turn; oil's, with its first build.",
            **by_toll,
        ),
        Deck(
            "contract",
            list(parts.contracts),
            DECISION,
            Act.CONTRACT,
            EventKind.PURCHASE,
            cost_unit="spaces",
            gift=extra,
        ),
        Deck(
            "public contract",
            variant.publics if variant.has_public_contracts else (),
            DECISION,
            Act.PUBLIC,
            EventKind.PURCHASE,
            cost_unit="tiles",
            gift=extra,
        ),
        Deck(
            "new ground",
            variant.grounds if variant.has_new_grounds else (),
            EventKind.NEW_GROUND,
            gift="Its action follows a seat's first build.",
            **by_toll,
        ),
    ]


def _interventions(variant: Variant, decks: list[Deck]) -> Iterator[Intervention]:
    parts = variant.components

    def giving(deck: int, option: str, name: str, cost: int, value: str) -> list[Intervention]:
        given = getattr(variant.options, option)
        if deck != _TILES and fold(name) in map(fold, given.values()):
            return []
        # A starting contract always takes the place of another.
        swap = lambda seat: {option: {**given, seat: name}}  # noqa: E731
        changes = swap if deck == _STARTING else adding(option, given, name)
        return [Intervention(decks[deck].group, name, changes, cost, value)]

    for name, card in parts.starting_contracts.items():
        value = f"starting_contracts.{name}.points"
        yield from giving(_STARTING, "given_contracts", name, len(card.icons), value)
    for name in decks[_TILES].names:
        # Tiles are not compared with each other: some suit a first turn far better than others.
        yield from giving(_TILES, "given_tiles", name, NONE, "")
    for name, card in parts.contracts.items():
        value = f"contracts.{name}.points"
        yield from giving(_CONTRACTS, "extra_contracts", name, len(card.icons), value)
    for name in decks[_PUBLIC].names:
        tiles, value = parts.public_contracts[name].tiles, f"public_contracts.{name}.points"
        yield from giving(_PUBLIC, "extra_public_contracts", name, len(tiles), value)
    for name in decks[_GROUNDS].names:
        is_sized = parts.new_grounds[name].effect in SIZED_EFFECTS
        yield from giving(_GROUNDS, "given_tiles", name, 0, f"new_grounds.{name}.amount" * is_sized)
