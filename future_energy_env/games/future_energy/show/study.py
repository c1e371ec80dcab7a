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
    Deck,
    Exchange,
    Intervention,
    Offer,
    Study,
    Use,
    adding,
)
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.scoring import (
    certificate_points,
    open_standing,
)
from future_energy_env.games.future_energy.engine.terms import MAX_CONTRACTS, Act, Event, Tile
from future_energy_env.games.future_energy.setup.components import SIZED_EFFECTS
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.io.schema import fold

_STARTING, _TILES, _CONTRACTS, _PUBLIC, _GROUNDS = range(5)  # the decks
_CAVEAT = (
    "The boards and cards that come with this package are stand-ins for the published ones. "
    "Results hold for the components that were played."
)


@rule
def standing(rules: Rules, state: Position, player: int) -> float:
    """The player's score if the game ended now."""
    return open_standing(rules, state, player) + certificate_points(rules, state, player)


@rule
def cards_for(rules: Rules, state: Position, deck: int, player: int) -> int:
    """A tile is on offer if the crew can be moved to one."""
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


def study(variant: Variant) -> Study:
    components = variant.components
    uses = [
        Use("Tiles taken", Event.TILE_TAKEN, Tile.labels()),
        Use("Contracts taken", Event.DECISION, list(components.contracts), Act.CONTRACT),
        Use("Contracts completed", Event.COMPLETION, variant.cards),
        Use("Sites built on", Event.PLANT_BUILT, variant.spaces),
    ]
    if variant.has_public_contracts:
        uses.append(Use("Public contracts used", Event.PUBLIC_USED, variant.publics))
    if variant.has_new_grounds:
        uses.append(Use("New grounds used", Event.NEW_GROUND, variant.grounds))
    decks, out_of_play = _decks(variant), dict[str, str]()
    for deck, names, module in (
        (decks[_PUBLIC], variant.publics, "public_contracts"),
        (decks[_GROUNDS], variant.grounds, "new_grounds"),
    ):
        if not deck.names:
            out_of_play |= dict.fromkeys([deck.group, *names], f"add --set modules={module}")
    return Study(
        uses=uses,
        exchanges=[Exchange("Tolls paid", Event.TOLL, by_amount=True)],
        offers=[Offer("Joint builds", Event.OFFER, Event.JOINT_BUILD, Act.DECLINE)],
        interventions=list(_interventions(variant, decks)),
        standing=standing,
        decks=decks,
        cards_for=cards_for,
        out_of_play=out_of_play,
        has_strong_policy=True,
        caveat=_CAVEAT,
    )


def _decks(variant: Variant) -> list[Deck]:
    parts, extra = variant.components, "A seat starts with it as an extra card, for nothing."
    by_toll: dict[str, Any] = {"paid": Event.TOLL, "is_paid_on_the_way": True}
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
            Event.TILE_TAKEN,
            gift="Its action opens a seat's first turn; oil's follows the first build.",
            **by_toll,
        ),
        Deck(
            "contract",
            list(parts.contracts),
            DECISION,
            Act.CONTRACT,
            Event.PURCHASE,
            cost_unit="spaces",
            gift=extra,
        ),
        Deck(
            "public contract",
            variant.publics if variant.has_public_contracts else (),
            DECISION,
            Act.PUBLIC,
            Event.PURCHASE,
            cost_unit="tiles",
            gift=extra,
        ),
        Deck(
            "new ground",
            variant.grounds if variant.has_new_grounds else (),
            Event.NEW_GROUND,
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
        # Each is a kind of its own, and the first turn suits some far better than others.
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
