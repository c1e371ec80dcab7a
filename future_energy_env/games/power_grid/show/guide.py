"""Help for a person: what each decision is for, the clock, high bids, and the score sheet."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from future_energy_env.compiled import NONE, count, is_legal, members
from future_energy_env.compiled.ruleset import fields
from future_energy_env.core.text import counted
from future_energy_env.drawing import (
    BOLT,
    Choice,
    Gain,
    Guide,
    LegendEntry,
    LoggedEvent,
    Purpose,
    ScoreLine,
    TieBreak,
)
from future_energy_env.drawing.guide import RawEvents, ending, total_of
from future_energy_env.games.power_grid.engine.terms import (
    ACTION_LAYOUT,
    MAX_RAISE,
    Act,
    EventKind,
    Fuel,
    Phase,
    suits_hybrids,
)
from future_energy_env.games.power_grid.setup.components import FUELS
from future_energy_env.games.power_grid.setup.variant import Variant
from future_energy_env.games.power_grid.show import rules_text as rules
from future_energy_env.games.power_grid.show.drawing.choices import bidding, opening
from future_energy_env.games.power_grid.show.drawing.pieces import HOUSE, draw_link_cost, draw_token
from future_energy_env.games.power_grid.show.narration import (
    cities_text,
    describe_end,
    describe_plant,
)

_TOKENS = {fuel: fuel.capitalize() for fuel in FUELS} | {
    "hybrid": "Coal or oil",
    "none": "Needs no fuel",
}


def _raises(price: int, money: int) -> Iterator[tuple[int, list[int]]]:
    """Each bid above the price, with the `raise` actions that make it."""
    for bid in range(price + 1, money + 1):
        whole, rest = divmod(bid - price - 1, MAX_RAISE)
        yield bid, [int(Act.RAISE_MORE)] * whole + [Act.RAISE + rest]


class PowerGridGuide(Guide):
    def __init__(self, variant: Variant) -> None:
        self._variant = variant
        self.primer, self.rulebook = rules.primer(variant), rules.rulebook(variant)

    def clock(self, position: Any) -> str:
        variant, state = self._variant, fields(position)
        if state.end_cause != NONE:
            return ending(state.phase == Phase.OVER, describe_end(state.end_cause))
        end, limit = variant.length.end_cities, variant.options.max_rounds
        if state.largest_network >= end or state.round >= limit:
            return f"Last round: when all have built, the game ends {rules.reading(variant, 'end')}"
        most = f"the most so far is {state.largest_network}"
        return f"Ends when someone has {cities_text(end)} ({most}), or in round {limit}"

    def key(self) -> list[LegendEntry]:
        token = partial(draw_token, x=0, y=0, radius=11)
        return [
            *(LegendEntry(label, partial(token, fuel=fuel)) for fuel, label in _TOKENS.items()),
            LegendEntry(
                "Cities: that a plant powers, or that a player has connected",
                lambda canvas: canvas.glyph(HOUSE, 0, 0, 11),
            ),
            LegendEntry(
                "Cities that the fuel in hand powers, of what the plants could",
                lambda canvas: canvas.glyph(BOLT, 0, 0, 11),
            ),
            LegendEntry("What a connection costs", partial(draw_link_cost, x=0, y=0, cost=7)),
        ]

    def retell(self, events: Sequence[LoggedEvent]) -> list[str]:
        lines = []
        for event in events:
            plant = event.subject if event.kind in ("sale", "plant_drawn") else None
            if event.kind == "decision" and ACTION_LAYOUT[event.subject].block == "plant":
                _, _, plant, _ = ACTION_LAYOUT[event.subject]
            about = "" if plant is None else f" ({describe_plant(self._variant, plant)})"
            lines.append(event.text + about)
        return lines

    def news(self, events: Sequence[LoggedEvent], seat: int) -> list[str]:
        kinds = "sale", "income", "city_built", "step"
        return [event.text for event in events if event.kind in kinds][-2:]

    def purpose(self, position: Any) -> Purpose:
        state = fields(position)
        cities, capacity = count(state.network[state.player]), state.capacity[state.player]
        have = f"You have {cities_text(cities)}, and plants for {capacity}."
        match state.phase:
            case Phase.FUEL:
                burns = zip(Fuel.labels()[: Fuel.NONE], state.burn[state.player], strict=False)
                loads = (f"{n} {_TOKENS[fuel].lower()}" for fuel, n in burns if n)
                text = f"Running all your plants takes {', '.join(loads) or 'no fuel'}. {have}"
                return Purpose(text, rules.FUEL)
            case Phase.BUILD:
                return Purpose(f"A city earns income only if you power it. {have}", rules.BUILDING)
            case Phase.POWER:
                return Purpose("The more cities you power, the more you earn.", rules.POWERING)
            case Phase.SCRAP:
                most = counted(self._variant.setup.max_plants, "plant")
                return Purpose(f"You may keep only {most}. {have}", rules.AUCTIONS)
            case Phase.DISCARD:
                return Purpose("Your plants cannot store all of your fuel.", rules.FUEL)
        text = "Plants power your cities. Keep money for fuel and building."
        rivals = max(n for seat, n in enumerate(state.capacity) if seat != state.player)
        return Purpose(f"{text} {have} A rival has plants for {rivals}.", rules.AUCTIONS)

    def purse(self, position: Any) -> str:
        state = fields(position)
        return f"{state.money[state.player]} Elektro"

    def standing_actions(self, position: Any) -> list[int]:
        """While fuel is bought: buying each kind that the seat's plants burn."""
        state = fields(position)
        burn = state.burn[state.player]
        return [
            Act.BUY + fuel
            for fuel in range(len(FUELS) * (state.phase == Phase.FUEL))
            if burn[fuel] or (suits_hybrids(fuel) and burn[Fuel.HYBRID])
        ]

    def shortcuts(self, position: Any) -> list[Choice]:
        """Each bid that takes more than one action: above face value, or by a large raise."""
        variant, state, bids = self._variant, fields(position), []
        money = state.money[state.player]
        if state.phase in (Phase.BID, Phase.RAISE):
            for bid, (first, *then) in _raises(state.price, money):
                if then:
                    bids.append(bidding(variant, state, first, bid)._replace(then=tuple(then)))
        for plant in members(state.market):
            if is_legal(state, action := Act.OFFER_HIGHER + plant):
                bids += [
                    opening(variant, plant, action, bid)._replace(then=tuple(then))
                    for bid, then in _raises(variant.numbers[plant], money)
                ]
        return bids

    def is_mid_move(self, position: Any) -> bool:
        return bool(fields(position).phase == Phase.RAISE)

    def score_sheet(
        self, position: Any, items: dict[str, list[int]], events: Sequence[LoggedEvent]
    ) -> list[ScoreLine]:
        variant, state = self._variant, fields(position)
        cities = items["connected"]
        money = [f"{state.money[seat]} Elektro left" for seat in range(variant.num_players)]
        if state.phase != Phase.OVER or variant.options.follows_summary("winner"):
            counts = [f"{cities_text(n)} and {left}" for n, left in zip(cities, money, strict=True)]
            return [ScoreLine("Cities connected", cities, counts, "Each city counts 1.")]
        powered = [own + lost for own, lost in zip(cities, items["unpowered"], strict=True)]
        counts = [
            f"{money[seat]}; has {cities_text(cities[seat])}, plants for {state.capacity[seat]}, "
            f"and the fuel to power {own}"
            for seat, own in enumerate(powered)
        ]
        rule = "Each of your cities counts 1 if you can power it. Money only breaks ties."
        return [ScoreLine("Cities powered", powered, counts, rule)]

    def tie_breaks(self, position: Any) -> list[TieBreak]:
        state, seats = fields(position), self._variant.num_players
        cities = [int(count(network)) for network in state.network[:seats]]
        return [("Elektro", state.money[:seats].tolist()), ("Cities connected", cities)]

    def gains(self, position: Any, events: RawEvents, seat: int) -> list[Gain]:
        state, total = fields(position), partial(total_of, events, seat=seat)
        cities = [count(network) for network in state.network]
        return [
            Gain("pays {} Elektro less for plants", -total(EventKind.SALE), 0.8),
            Gain("saves {} Elektro on fuel", -total(EventKind.FUEL_BOUGHT), 0.8),
            Gain("earns {} Elektro more", total(EventKind.INCOME), 1),
            Gain("leaves {} Elektro more in hand", state.money[seat], 0.6),
            Gain("connects {} more city(s)", cities[seat], 15),
            Gain("leaves the rivals {} fewer city(s)", cities[seat] - sum(cities), 8),
            Gain("has plants for {} more city(s)", state.capacity[seat], 8),
            Gain("powers {} more city(s) at the end", total(EventKind.FINAL_POWER), 20),
        ]
