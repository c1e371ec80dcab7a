"""Reading a saved position. Compiled rules check no bounds, so a bad one is refused here."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import StrictBool

from future_energy_env.compiled import NOBODY, NONE, members
from future_energy_env.compiled.ruleset import MAX_TOTAL, set_of
from future_energy_env.games.future_energy.engine import terms
from future_energy_env.games.future_energy.engine.records import Position
from future_energy_env.games.future_energy.engine.terms import (
    Effect,
    EndCause,
    Phase,
    PlanningAction,
    Tile,
)
from future_energy_env.games.future_energy.saved.saving import MOVING_LINES, PICKING_PLANTS
from future_energy_env.games.future_energy.setup.components import FUELS, ICONS, Amount, Pieces
from future_energy_env.games.future_energy.setup.options import MAX_ROUNDS, Seat
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.io.per_seat import of_seat
from future_energy_env.io.schema import (
    Name,
    Names,
    Schema,
    Whole,
    one_of,
    require,
    validate,
    within,
)

Total = Annotated[Whole, within(0, MAX_TOTAL)]
Points = Annotated[Whole, within(-MAX_TOTAL, MAX_TOTAL)]
Held = Annotated[Whole, within(0, terms.MAX_SPACES)]


class SavedPlayer(Schema):
    money: Total
    points: Points
    adjusted_points: Points = 0
    plants: Pieces
    lines: Pieces
    investors: Pieces
    engineers: Annotated[Whole, within(1, len(PlanningAction))]
    nuclear_board: Pieces
    contracts: dict[Name, list[Annotated[Whole, within(0, 2)]]]
    completed: list[Name]
    certificates: list[Amount]
    public_contracts: list[Name]
    tiles: dict[Annotated[str, one_of("fuel", FUELS)], Held]
    substitutes: Amount


class Pending(Schema):
    phase: Annotated[str, one_of("phase", Phase.labels())]
    window: Annotated[str, one_of("window", ["plan", "build", "close"])]
    plans_taken: list[Annotated[str, one_of("planning action", PlanningAction.labels())]]
    lines_only: StrictBool
    passes: Pieces
    visited: list[Name]
    tile: Name | None
    icon: Annotated[str, one_of("icon", ICONS)] | None
    contract: Name | None
    effect: Annotated[str, one_of("effect", Effect.labels()[Effect.LINES :])] | None
    amount: Amount
    optional: StrictBool
    picked: str | None
    ground_points: list[Total]


class SavedPosition(Schema):
    round: Annotated[Whole, within(1, MAX_ROUNDS)]
    turn: Seat
    to_move: Seat | None
    end_cause: Annotated[str, one_of("end cause", EndCause.labels())] | None
    crew: Name
    tiles: dict[Name, Name]
    plants: dict[Name, list[Pieces]]
    lines: dict[str, list[Seat]]
    display: list[Name]
    stack: list[Name]
    removed: list[Name]
    certificates: list[Amount]
    sold_certificates: list[Amount]
    public_display: list[Name]
    public_stack: list[Name]
    wildcards: Pieces
    players: list[SavedPlayer]
    pending: Pending


def _at_most_once(place: str, numbers: Iterable[int], names: tuple[str, ...]) -> set[int]:
    counts = Counter(numbers)
    for number, times in counts.items():
        require(times == 1, place, f"{names[number]} occurs {times} times")
    return set(counts)


def load_position(variant: Variant, data: Any, state: Position) -> None:
    """Fill in all but the derived fields."""
    saved = validate(SavedPosition, data)
    seats = variant.num_players
    require(len(saved.players) == seats, "players", f"expected {seats}")
    require(len(saved.pending.ground_points) == seats, "pending.ground_points", f"expected {seats}")
    require(max(saved.turn, saved.to_move or 0) < seats, "turn", f"there are only {seats} seats")
    require(saved.round <= variant.options.max_rounds, "round", "is beyond max_rounds")
    state.round, state.turn = saved.round, saved.turn
    state.player = NOBODY if saved.to_move is None else saved.to_move
    state.end_cause = NONE if saved.end_cause is None else EndCause[saved.end_cause.upper()]
    _load_board(variant, saved, state)
    _load_contracts(variant, saved, state)
    _load_public_contracts(variant, saved, state)
    _load_certificates(variant, saved, state)
    for seat in range(seats):
        _load_player(variant, saved, seat, state)
    _load_pending(variant, saved, state)


def _open_space(variant: Variant, name: str, place: str) -> int:
    space = variant.space_number(name, place)
    require(space in variant.neighbours, place, f"{name} is closed")
    return space


def _tile(variant: Variant, name: str, place: str) -> tuple[int, int]:
    number = variant.tile_number(name, place)
    ground = number - terms.NUM_TILES if number >= terms.NUM_TILES else NONE
    if number >= Tile.GROUND:
        fits = (ground != NONE) == variant.has_new_grounds
        require(fits, place, f"{name} is not a tile of these modules")
    return min(number, Tile.GROUND), ground


def _load_board(variant: Variant, saved: SavedPosition, state: Position) -> None:
    for space in range(terms.MAX_SPACES):
        state.tile[space] = state.ground[space] = NONE
    for name, tile in saved.tiles.items():
        site = _open_space(variant, name, "tiles")
        require(site != terms.START, "tiles", "the start takes no tile")
        state.tile[site], state.ground[site] = _tile(variant, tile, f"tiles.{name}")
    _at_most_once("tiles", (g for g in state.ground if g != NONE), variant.grounds)
    state.crew = _open_space(variant, saved.crew, "crew")
    require(state.tile[state.crew] == NONE, "crew", "stands on a tile")

    limit = variant.components.limits.plants_per_site
    for name, counts in saved.plants.items():
        space, place = _open_space(variant, name, "plants"), f"plants.{name}"
        require(len(counts) == variant.num_players, place, "needs a number for each seat")
        require(max(counts) <= limit, place, f"more than {limit} plants of one player")
        require(state.tile[space] == NONE or not any(counts), place, "plants stand on a tile")
        for seat, plants in enumerate(counts):
            state.plants[seat, space] = plants
    for name, owners in saved.lines.items():
        link, place = variant.link_number(name, "lines"), f"lines.{name}"
        require(link in variant.open_links, place, "the link is closed")
        require(len(set(owners)) == len(owners) <= 2, place, "takes lines of at most two players")
        for seat in owners:
            require(seat < variant.num_players, place, f"there is no seat {seat}")
            state.lines[seat, terms.word_of(link)] |= terms.bit_of(link)
    _at_most_once("lines", map(variant.link_number, saved.lines), variant.links)


def _load_contracts(variant: Variant, saved: SavedPosition, state: Position) -> None:
    def numbers(place: str, names: Iterable[str]) -> list[int]:
        return [variant.card_number(name, place) for name in names]

    display = numbers("display", saved.display)
    hidden = sorted(numbers("removed", saved.removed)) + numbers("stack", saved.stack)[::-1]
    held = [c for p in saved.players for c in numbers("players", [*p.contracts, *p.completed])]
    present = _at_most_once("contracts", display + hidden + held, variant.cards)
    ordinary, removed = len(variant.components.contracts), variant.setup.contracts_removed
    for card in range(ordinary):
        require(card in present, "contracts", f"{variant.cards[card]} is nowhere")
    require(max(display + hidden, default=0) < ordinary, "stack", "holds a starting contract")
    require(len(saved.removed) == removed, "removed", f"expected {removed} contracts")
    least = terms.DISPLAY_SIZE if saved.stack else 0
    require(least <= len(display) <= terms.DISPLAY_SIZE, "display", "has the wrong size")
    state.display_size, state.stack_top = len(display), len(hidden)
    for place, card in enumerate(display):
        state.display[place] = card
    for place, card in enumerate(hidden):
        state.stack[place] = card


def _load_public_contracts(variant: Variant, saved: SavedPosition, state: Position) -> None:
    hands = [name for player in saved.players for name in player.public_contracts]
    names = [*saved.public_display, *saved.public_stack, *hands]
    present = (variant.public_number(name, "public contracts") for name in names)
    _at_most_once("public contracts", present, variant.publics)
    is_on = variant.has_public_contracts
    require(is_on or not (names or saved.wildcards), "public contracts", "the module is off")
    require(len(saved.public_display) <= terms.DISPLAY_SIZE, "public_display", "is too long")
    state.public_display = set_of(map(variant.public_number, saved.public_display))
    state.public_stack_size = len(saved.public_stack)
    for place, name in enumerate(reversed(saved.public_stack)):
        state.public_stack[place] = variant.public_number(name)
    state.wildcards = saved.wildcards


def _load_certificates(variant: Variant, saved: SavedPosition, state: Position) -> None:
    held = [value for player in saved.players for value in player.certificates]
    expected = sorted(variant.components.certificates)
    found = sorted([*saved.certificates, *saved.sold_certificates, *held])
    require(found == expected, "certificates", f"held, sold and stacked must make {expected}")
    state.certificate_stack_size = len(saved.certificates)
    for place, value in enumerate(reversed(saved.certificates)):
        state.certificate_stack[place] = variant.value_number(value)
    for value in saved.sold_certificates:
        state.sold_certificates[variant.value_number(value)] += 1
    for seat, player in enumerate(saved.players):
        for value in player.certificates:
            state.certificates[seat, variant.value_number(value)] += 1


def _load_player(variant: Variant, saved: SavedPosition, seat: int, state: Position) -> None:
    player, place, parts = saved.players[seat], f"players.{seat}", variant.components
    for key in ("investors", "engineers", "nuclear_board"):
        limit = getattr(parts.limits, key)
        require(getattr(player, key) <= limit, f"{place}.{key}", f"the limit is {limit}")
        getattr(state, key)[seat] = getattr(player, key)
    state.money[seat], state.points[seat] = player.money, player.points
    state.points[terms.ADJUSTED + seat] = player.adjusted_points
    state.tiebreak[seat] = player.money if saved.pending.phase == Phase.OVER.label else 0
    state.ground_points[seat] = saved.pending.ground_points[seat]
    state.plant_supply[seat], state.line_supply[seat] = player.plants, player.lines
    state.substitutes[seat] = player.substitutes
    state.public_hand[seat] = set_of(map(variant.public_number, player.public_contracts))
    state.completed[seat] = set_of(map(variant.card_number, player.completed))
    state.contracts[seat] = set_of(map(variant.card_number, player.contracts))
    for fuel, held in player.tiles.items():
        state.collection[seat, variant.tile_number(fuel)] = held
    for name, counts in player.contracts.items():
        card = variant.card_number(name)
        size = len(variant.contracts[card].icons)
        require(len(counts) == size, f"{place}.contracts.{name}", f"has {size} spaces")
        require(any(counts), f"{place}.contracts.{name}", "is empty, so it belongs in completed")
        for space, plants in enumerate(counts):
            state.on_contract[card, space] = plants

    plants = player.plants + sum(map(sum, player.contracts.values()))
    plants += sum(int(state.plants[seat, space]) for space in variant.neighbours)
    lines = player.lines + sum(seat in owners for owners in saved.lines.values())
    for key, total in ("plants", plants), ("lines", lines):
        supply = of_seat(getattr(parts.supply, key), seat)
        require(total == supply, f"{place}.{key}", f"the {key} add up to {total}, not {supply}")


def _load_pending(variant: Variant, saved: SavedPosition, state: Position) -> None:
    pending = saved.pending
    state.phase, state.window = Phase[pending.phase.upper()], Phase[pending.window.upper()]
    state.plans_taken = set_of(PlanningAction[plan.upper()] for plan in pending.plans_taken)
    state.owes_contract = pending.lines_only or state.phase == Phase.MUST_BUY
    state.passes, state.amount, state.optional = pending.passes, pending.amount, pending.optional
    state.visited = set_of(_open_space(variant, n, "pending.visited") for n in pending.visited)
    state.effect = Effect[pending.effect.upper()] if pending.effect else NONE
    state.built_tile, state.built_ground = (
        _tile(variant, pending.tile, "pending.tile") if pending.tile else (NONE, NONE)
    )
    state.built_icon = variant.tile_number(pending.icon) if pending.icon else NONE
    state.built_from = (
        variant.card_number(pending.contract, "pending.contract") if pending.contract else NONE
    )
    _check_turn(saved, state)
    state.picked = NONE if pending.picked is None else _picked(variant, saved, state)


def _check_turn(saved: SavedPosition, state: Position) -> None:
    pending, phase, player = saved.pending, Phase(state.phase), saved.players[state.turn]
    windows = {
        Phase.BUILD: ["build"],
        Phase.OFFER: ["build"],
        Phase.CLOSE: ["close"],
        Phase.OVER: ["close"],
        Phase.PAY: ["plan", "close"],
        Phase.EFFECT: ["build"]
        if state.effect == Effect.OIL_EXTRAS
        else ["plan", "build", "close"],
    }
    is_building = pending.window == "build"
    has_built = is_building and phase != Phase.BUILD
    is_over = phase == Phase.OVER or state.forfeiter != NOBODY
    fits = {
        "window": pending.window in windows.get(phase, ["plan"]),
        "tile": (pending.tile is not None) == is_building,
        "icon": (pending.icon is not None) == has_built,
        "contract": (pending.contract is not None) == has_built,
        "effect": (pending.effect is not None) == (phase == Phase.EFFECT),
        "amount": phase == Phase.EFFECT or not pending.amount,
        "picked": phase != Phase.PAY or pending.picked is not None,
        "visited": (phase == Phase.MOVE or not pending.visited)
        and all(state.tile[space] == NONE for space in members(state.visited)),
        "passes": pending.passes <= (player.nuclear_board if phase == Phase.MOVE else 0),
        "plans_taken": len(set(pending.plans_taken)) <= player.engineers,
    }
    for key, fit in fits.items():
        require(fit, f"pending.{key}", f"does not fit the phase {pending.phase}")
    is_answering = saved.to_move not in (None, saved.turn)
    require((saved.to_move is None) == is_over, "to_move", "is null exactly when the game is over")
    require(is_over or is_answering == (phase == Phase.OFFER), "to_move", "does not fit the phase")
    require(phase != Phase.OVER or saved.end_cause, "end_cause", "is missing")
    if state.effect == Effect.FREE_STEP:
        require(not is_building and pending.amount == 1, "pending.effect", "does not fit the turn")
    if phase == Phase.BUILD or (phase == Phase.OFFER and not is_over):
        has_built_here = state.plants[
            state.turn if phase == Phase.BUILD else state.player, state.crew
        ]
        require(not has_built_here, "plants", "the player to move has already built at the crew")


def _picked(variant: Variant, saved: SavedPosition, state: Position) -> int:
    """The first of two choices, which must be one that the player could have made."""
    player = saved.players[state.turn]
    choices: list[tuple[str, int]] = []
    aliases: list[tuple[str, int]] = []
    if state.phase == Phase.PAY:
        choices = [(name, variant.public_number(name)) for name in player.public_contracts]
    elif state.effect in MOVING_LINES:
        own = (name for name, owners in saved.lines.items() if state.turn in owners)
        links = set(map(variant.link_number, own))
        choices = [(variant.links[link], link) for link in sorted(links)]
        aliases = [(name, link) for name, link in variant.reversed_links.items() if link in links]
    elif state.effect in PICKING_PLANTS:
        choices = [
            (f"{name}.{space + 1}", variant.card_number(name) * terms.CONTRACT_SPACES + space)
            for name, counts in player.contracts.items()
            for space, plants in enumerate(counts)
            if plants
        ]
    elif state.effect == Effect.SWAP_TILES:
        sites = range(len(variant.spaces))
        choices = [(variant.spaces[s], s) for s in sites if terms.is_fuel(state.tile[s])]
    return Names("choice", choices, aliases)(saved.pending.picked, "pending.picked")
