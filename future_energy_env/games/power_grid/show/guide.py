"""Help for the browser table: the legend, a detailed log, high bids, and the score sheet."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from future_energy_env.compiled import count
from future_energy_env.compiled.ruleset import fields
from future_energy_env.drawing import BOLT, Choice, Guide, LegendEntry, LoggedEvent, ScoreLine
from future_energy_env.games.power_grid.engine.terms import ACTION_LAYOUT, MAX_RAISE, Act, Phase
from future_energy_env.games.power_grid.setup.components import FUELS
from future_energy_env.games.power_grid.setup.variant import Variant
from future_energy_env.games.power_grid.show.drawing.choices import bidding
from future_energy_env.games.power_grid.show.drawing.pieces import HOUSE, draw_link_cost, draw_token
from future_energy_env.games.power_grid.show.narration import describe_plant

_TOKENS = {fuel: fuel.capitalize() for fuel in FUELS} | {
    "hybrid": "Coal or oil",
    "none": "Needs no fuel",
}


class PowerGridGuide(Guide):
    def __init__(self, variant: Variant) -> None:
        self._variant = variant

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

    def purse(self, position: Any) -> str:
        state = fields(position)
        return f"{state.money[state.player]} Elektro"

    def shortcuts(self, position: Any) -> list[Choice]:
        """Each bid that is too high for one `raise` action, as a sequence of them."""
        state, bids = fields(position), []
        if state.phase in (Phase.BID, Phase.RAISE):
            for bid in range(state.price + MAX_RAISE + 1, state.money[state.player] + 1):
                whole, rest = divmod(bid - state.price - 1, MAX_RAISE)
                first, *then = [int(Act.RAISE_MORE)] * whole + [Act.RAISE + rest]
                bids.append(bidding(self._variant, state, first, bid)._replace(then=tuple(then)))
        return bids

    def score_sheet(self, position: Any, items: dict[str, list[int]]) -> list[ScoreLine]:
        return [("Cities connected", items["connected"]), ("Not powered", items["unpowered"])]

    def tie_breaks(self, position: Any) -> list[ScoreLine]:
        state, seats = fields(position), self._variant.num_players
        cities = [int(count(network)) for network in state.network[:seats]]
        return [("Elektro", state.money[:seats].tolist()), ("Cities connected", cities)]
