"""Each legal action in words, with its cost and the part of the picture that it belongs to."""

import functools
from typing import Any

import numpy as np

from future_energy_env.core.drawing import Choice
from future_energy_env.core.kit import count, has, members
from future_energy_env.core.kit.engine import Engine
from future_energy_env.core.kit.ruleset import PositionArray, fields, seat_name
from future_energy_env.games.future_energy.engine.planning import is_purchase, purchase_price
from future_energy_env.games.future_energy.engine.routes import PAYEES
from future_energy_env.games.future_energy.engine.terms import (
    ACTION_LAYOUT,
    MAX_SPACES,
    Effect,
    Phase,
    fuels_paid,
)
from future_energy_env.games.future_energy.setup.components import FUELS
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.games.future_energy.show.drawing import parts
from future_energy_env.games.future_energy.show.narration import describe_effect

_PLANT_VERBS = {
    Effect.RETURN_PLANT: "Return",
    Effect.SHIFT_PLANT: "Shift",
    Effect.DOUBLE_OIL: "Double",
}
_SITE_VERBS = {Effect.FREE_STEP: "Move the crew to", Effect.SWAP_TILES: "Swap the tile in"}


class Chooser:
    """Describes the legal actions of one position."""

    def __init__(
        self, variant: Variant, engine: Engine, rules: Any, position: PositionArray
    ) -> None:
        self._variant, self._engine, self._rules = variant, engine, rules
        self._position, self._state = position, fields(position)

    def describe(self, action: int) -> Choice:
        variant, state = self._variant, self._state
        kind, _, part, which = ACTION_LAYOUT[action]
        choice = functools.partial(Choice, action)
        match kind:
            case "line":
                label = f"Lay a line on {variant.links[part]}"
                return choice(label, parts.link_part(part), self._price(action))
            case "lift":
                return choice(f"Pick up the line on {variant.links[part]}", parts.link_part(part))
            case "move" | "step" | "pass":
                return self._crew_move(action, kind, part)
            case "site":
                verb = _SITE_VERBS.get(state.effect, "Build in")
                return choice(f"{verb} {variant.spaces[part]}", parts.site_part(part))
            case "contract":
                label = f"Take the contract {variant.cards[part]}"
                return choice(label, parts.card_part(part), self._price(action))
            case "plant":
                return self._plant(action, part, which)
            case "public" | "use":
                public = variant.public_contracts[part]
                effect = describe_effect(public.effect, public.amount)
                label = f"{'Use' if kind == 'use' else 'Buy'} {variant.publics[part]}: {effect}"
                cost = "" if kind == "use" else self._price(action)
                return choice(label, parts.public_part(part), cost)
            case "public_stack":
                return choice(
                    "Buy the top public contract", parts.PUBLIC_STACK, self._price(action)
                )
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

    def _price(self, action: int) -> str:
        """Nothing where an effect gives the thing, or it has been paid for."""
        if not is_purchase(self._state, action):
            return "€0"
        return f"€{purchase_price(fields(self._rules), self._state, action)}"

    def _crew_move(self, action: int, kind: str, space: int) -> Choice:
        """A destination belongs to its site, and a single step to its link."""
        route, owed = np.zeros(MAX_SPACES, np.int64), np.zeros(PAYEES, np.int64)
        length, by_pass = self._engine.queries.route_of(
            self._rules, self._position, action, route, owed
        )
        stops = route[:length].tolist()
        links = tuple(
            parts.link_part(self._variant.link_between[frozenset((here, there))])
            for here, there in zip([self._state.crew, *stops], stops, strict=False)
        )
        payees = [*map(seat_name, range(PAYEES - 1)), "the bank"]
        terms = [f"€{toll} to {payee}" for payee, toll in zip(payees, owed, strict=True) if toll]
        if passes := count(by_pass):
            terms.append("a nuclear pass" if passes == 1 else f"{passes} nuclear passes")
        details = f"{self._variant.spaces[space]}: {', '.join(terms) or 'no toll'}"
        cost, site = f"€{owed.sum()}", parts.site_part(space)
        if kind == "move":
            return Choice(action, f"Move to {details}", site, cost, links)
        return Choice(action, f"Walk one link to {details}", links[0], cost, (site,))

    def _plant(self, action: int, card: int, space: int) -> Choice:
        variant, state = self._variant, self._state
        plant = f"the {variant.contracts[card].icons[space]} plant of {variant.cards[card]}"
        part, site = parts.slot_part(card, space), (parts.site_part(state.crew),)
        if state.phase == Phase.OFFER:
            fee = f"€{variant.components.prices.joint_build}"
            return Choice(action, f"Join with {plant}", part, fee, site)
        if state.phase == Phase.BUILD or state.effect == Effect.OIL_EXTRAS:
            return Choice(action, f"Build {plant}", part, trail=site)
        return Choice(action, f"{_PLANT_VERBS.get(state.effect, 'Build')} {plant}", part)

    def _payment(self, action: int, fuels: int) -> Choice:
        public = self._variant.public_contracts[self._state.picked]
        label = f"Hand in {', '.join(FUELS[fuel] for fuel in members(fuels))}"
        replaced = [tile for tile in public.tiles if not has(fuels, FUELS.index(tile))]
        if replaced:
            label += f", with a substitute for {' and '.join(replaced)} and no points"
        return Choice(action, label, trail=(parts.public_part(self._state.picked),))
