"""Each legal action in words, with its cost and the part of the picture that it belongs to."""

import functools
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from future_energy_env.compiled import NONE, count, has, members
from future_energy_env.compiled.engine import Engine
from future_energy_env.compiled.ruleset import PositionArray, fields
from future_energy_env.core.backend import RawEvent
from future_energy_env.core.ruleset import seat_name
from future_energy_env.drawing import Choice
from future_energy_env.games.future_energy.engine.planning import is_purchase, purchase_price
from future_energy_env.games.future_energy.engine.public_contracts import fuels_held
from future_energy_env.games.future_energy.engine.routes import PAYEES
from future_energy_env.games.future_energy.engine.terms import (
    ACTION_LAYOUT,
    MAX_SPACES,
    Act,
    Effect,
    EventKind,
    Phase,
    Tile,
    fuels_paid,
)
from future_energy_env.games.future_energy.setup.components import FUELS
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.games.future_energy.show.drawing import pieces
from future_energy_env.games.future_energy.show.drawing.legend import tile_action
from future_energy_env.games.future_energy.show.narration import (
    describe_contract,
    describe_effect,
    replaced_tiles,
)

_PLANT_VERBS = {
    Effect.RETURN_PLANT: "Return",
    Effect.SHIFT_PLANT: "Shift",
    Effect.DOUBLE_OIL: "Double",
}
_SITE_VERBS = {Effect.FREE_STEP: "Move the crew to", Effect.SWAP_TILES: "Swap the tile in"}


class ChoiceDescriber:
    """Describes the legal actions of one position."""

    def __init__(
        self,
        variant: Variant,
        engine: Engine,
        rules: Any,
        position: PositionArray,
        foresee: Callable[[PositionArray, int], list[RawEvent]],
    ) -> None:
        self._foresee = functools.partial(foresee, position)
        self._variant, self._engine, self._rules = variant, engine, rules
        self._position, self._state = position, fields(position)

    def describe(self, action: int) -> Choice:
        variant, state = self._variant, self._state
        kind, _, part, which = ACTION_LAYOUT[action]
        choice = functools.partial(Choice, action)
        match kind:
            case "line":
                return self._line(action, part)
            case "lift":
                return choice(f"Pick up the line on {variant.links[part]}", pieces.link_part(part))
            case "move" | "step" | "pass":
                return self._crew_move(action, kind, part)
            case "site":
                verb = _SITE_VERBS.get(state.effect, "Build in")
                return choice(f"{verb} {variant.spaces[part]}", pieces.site_part(part))
            case "contract":
                label = f"Take the contract {variant.cards[part]}"
                detail = describe_contract(variant, part)
                return choice(label, pieces.card_part(part), self._price(action), detail=detail)
            case "plant":
                return self._plant(action, part, which)
            case "public" | "use":
                return self._public(action, kind, part)
            case "public_stack":
                return choice(
                    "Buy the top public contract", pieces.PUBLIC_STACK, self._price(action)
                )
            case "end_planning":
                return choice("End planning", warning=self._warning_of_staying(action))
            case "two_lines":
                return choice("Buy two lines", cost=self._price(action))
            case "pay":
                return self._payment(action, fuels_paid(action))
            case "sell":
                return choice(f"Sell a certificate worth {variant.certificate_values[which]}")
            case "shift":
                return choice(f"Shift it {('left', 'right')[which]}")
            case "nuclear":
                return choice(
                    ("Put it on the nuclear board", "Keep it for public contracts")[which]
                )
        return choice(kind.replace("_", " ").capitalize())

    def _line(self, action: int, link: int) -> Choice:
        variant, state, ends = self._variant, self._state, self._variant.link_ends[link]
        regions = ["no region", *(variant.board.regions[r] for r in variant.board.site_regions())]
        near = ["at the crew"] * (state.crew in ends)
        near += ["joins your lines"] * any(has(state.touched[state.player], end) for end in ends)
        detail = "; ".join([*near, " to ".join(dict.fromkeys(regions[end] for end in ends))])
        label, part = f"Lay a line on {variant.links[link]}", pieces.link_part(link)
        return Choice(action, label, part, self._price(action), detail=detail, is_near=bool(near))

    def _price(self, action: int) -> str:
        """The action's price, which is €0 if an effect gives it or it is already paid for."""
        if not is_purchase(self._state, action):
            return "€0"
        return f"€{purchase_price(fields(self._rules), self._state, action)}"

    def _crew_move(self, action: int, kind: str, space: int) -> Choice:
        """A whole move is offered on its destination, and a single step on its link."""
        route, owed = np.zeros(MAX_SPACES, np.int64), np.zeros(PAYEES, np.int64)
        length, by_pass = self._engine.queries.route_of(
            self._rules, self._position, action, route, owed
        )
        stops = route[:length].tolist()
        links = tuple(
            pieces.link_part(self._variant.link_between[frozenset((here, there))])
            for here, there in zip([self._state.crew, *stops], stops, strict=False)
        )
        payees = [*map(seat_name, range(PAYEES - 1)), "the bank"]
        terms = [f"€{toll} to {payee}" for payee, toll in zip(payees, owed, strict=True) if toll]
        if passes := count(by_pass):
            terms.append("a nuclear pass" if passes == 1 else f"{passes} nuclear passes")
        details = f"{self._variant.spaces[space]}: {', '.join(terms) or 'no toll'}"
        cost, site, tile = f"€{owed.sum()}", pieces.site_part(space), self._tile_on(space)
        if kind == "move":
            return Choice(action, f"Move to {details}", site, cost, links, detail=tile)
        return Choice(action, f"Walk one link to {details}", links[0], cost, (site,), detail=tile)

    def _tile_on(self, space: int) -> str:
        tile, ground = self._state.tile[space], self._state.ground[space]
        if tile == NONE:
            return ""
        does = tile_action(self._variant, self._variant.tile_name(tile, ground))
        return f"{Tile(tile).label}: {does}"

    def _warning_of_staying(self, action: int) -> str:
        kinds = [event.kind for event in self._foresee(action)]
        is_stuck = kinds[:3] == [EventKind.DECISION, EventKind.DECISION, EventKind.CREW_STAYS]
        return "The crew can reach no matching tile, so you will build nothing." * is_stuck

    def _public(self, action: int, kind: str, card: int) -> Choice:
        public, part = self._variant.public_contracts[card], pieces.public_part(card)
        label = f"{self._variant.publics[card]}: {describe_effect(public.effect, public.amount)}"
        detail = f"for {', '.join(public.tiles)}; {public.points} points"
        if kind == "public":
            return Choice(action, f"Buy {label}", part, self._price(action), detail=detail)
        warnings = []
        if lacking := replaced_tiles(
            self._variant, card, fuels_held(self._state, self._state.turn)
        ):
            spent = "a substitute" if len(lacking) == 1 else f"{len(lacking)} substitutes"
            warnings.append(
                f"This spends {spent}, for {' and '.join(lacking)}, and scores nothing."
            )
        if any(
            used.kind == EventKind.PUBLIC_USED
            and (then.kind, then.subject) == (EventKind.DECISION, Act.DECLINE)
            for used, then in pairwise(self._foresee(action)[:4])
        ):
            warnings.append("Its effect can do nothing now.")
        return Choice(action, f"Use {label}", part, detail=detail, warning=" ".join(warnings))

    def _plant(self, action: int, card: int, space: int) -> Choice:
        variant, state = self._variant, self._state
        plant = f"the {variant.contracts[card].icons[space]} plant of {variant.cards[card]}"
        part, site = pieces.slot_part(card, space), (pieces.site_part(state.crew),)
        if state.phase == Phase.OFFER:
            fee = f"€{variant.components.prices.joint_build}"
            return Choice(action, f"Join with {plant}", part, fee, site)
        if state.phase == Phase.BUILD or state.effect == Effect.OIL_EXTRAS:
            return Choice(action, f"Build {plant}", part, trail=site)
        return Choice(action, f"{_PLANT_VERBS.get(state.effect, 'Build')} {plant}", part)

    def _payment(self, action: int, fuels: int) -> Choice:
        label = f"Hand in {', '.join(FUELS[fuel] for fuel in members(fuels))}"
        if replaced := replaced_tiles(self._variant, self._state.picked, fuels):
            label += f", with a substitute for {' and '.join(replaced)} and no points"
        return Choice(action, label, trail=(pieces.public_part(self._state.picked),))
