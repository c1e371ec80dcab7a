"""Help for the browser table: the legend, a log that describes each card, and the score sheet."""

from collections.abc import Sequence
from typing import Any

from future_energy_env.compiled import has
from future_energy_env.compiled.ruleset import fields
from future_energy_env.core.ruleset import seat_name
from future_energy_env.drawing import Guide, LegendEntry, LoggedEvent, ScoreLine
from future_energy_env.games.future_energy.engine.terms import (
    ACTION_LAYOUT,
    Phase,
    Tile,
    fuels_paid,
)
from future_energy_env.games.future_energy.setup.components import FUELS
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.games.future_energy.show.drawing.legend import legend
from future_energy_env.games.future_energy.show.narration import (
    describe_contract,
    describe_effect,
    describe_public,
)

_BUILDS = "takes the {icon} plant from {card}"
_PLANT_DEEDS = {
    "return_plant": "returns the {icon} plant of {card} to the supply",
    "shift_plant": "picks up the {icon} plant of {card}",
    "double_oil": "adds a second plant under the oil of {card}",
}
_SITE_DEEDS = {"free_step": "moves the crew to {} for free", "swap_tiles": "swaps the tile in {}"}
_SCORING = {
    "contracts": "Completed contracts",
    "public_contracts": "Public contracts",
    "grounds": "New grounds",
    "empty_spaces": "Empty spaces on open contracts",
    "certificates": "CO₂ certificates",
    "regions": "Regions linked",
    "largest_grid": "Largest grid",
}


class FutureEnergyGuide(Guide):
    def __init__(self, variant: Variant) -> None:
        self._variant = variant

    def key(self) -> list[LegendEntry]:
        return legend(self._variant)

    def retell(self, events: Sequence[LoggedEvent]) -> list[str]:
        variant, lines = self._variant, []
        effect, card = ("", 0), 0  # the effect in progress, and the public contract last used
        for place, event in enumerate(events):
            line = event.text
            if event.kind == "contract_shown":
                line += f" ({describe_contract(variant, event.subject)})"
            elif event.kind in ("public_shown", "public_drawn"):
                line += f" ({describe_public(variant, event.subject)})"
            elif event.kind == "decision":
                kind, _, part, _ = ACTION_LAYOUT[event.subject]
                card = part if kind == "use" else card
                builds = any(each.kind == "plant_built" for each in events[place + 1 : place + 2])
                line = self._decision(event, ("", 0) if builds else effect, card)
            else:
                effect = self._effect_after(event, effect)
            lines.append(line)
        return lines

    def _effect_after(self, event: LoggedEvent, before: tuple[str, int]) -> tuple[str, int]:
        variant = self._variant
        match event.kind:
            case "public_used":
                public = variant.public_contracts[event.subject]
                return public.effect, public.amount
            case "new_ground":
                ground = variant.new_grounds[event.subject]
                return ground.effect, ground.amount
            case "tile_taken":
                oil = "oil_extras", variant.components.limits.oil_extras
                tiles = {Tile.COAL: ("return_plant", 1), Tile.NUCLEAR: ("lines", 1), Tile.OIL: oil}
                return tiles.get(Tile(event.subject), ("", 0))
            case "offer":
                return "offer", 0
            case "round" | "revenue" | "crew_stays":
                return "", 0
        return before

    def _decision(self, event: LoggedEvent, effect: tuple[str, int], card: int) -> str:
        variant, who = self._variant, seat_name(event.player or 0)
        kind, _, part, which = ACTION_LAYOUT[event.subject]
        match kind:
            case "contract":
                return f"{event.text} ({describe_contract(variant, part)})"
            case "public" | "use":
                return f"{event.text} ({describe_public(variant, part)})"
            case "pay":
                paid, tiles = fuels_paid(event.subject), variant.public_contracts[card].tiles
                if replaced := [tile for tile in tiles if not has(paid, FUELS.index(tile))]:
                    return f"{event.text}, and a substitute for {' and for '.join(replaced)}"
            case "plant":
                deed, icon = (
                    _PLANT_DEEDS.get(effect[0], _BUILDS),
                    variant.contracts[part].icons[which],
                )
                return f"{who} {deed.format(icon=icon, card=variant.cards[part])}"
            case "site" if effect[0] in _SITE_DEEDS:
                return f"{who} {_SITE_DEEDS[effect[0]].format(variant.spaces[part])}"
            case "decline" if effect[0] == "offer":
                return f"{event.text} the joint build"
            case "decline" if effect[0]:
                return f"{event.text} to {describe_effect(*effect)}"
        return event.text

    def purse(self, position: Any) -> str:
        state = fields(position)
        return f"€{state.money[state.player]}"

    def score_sheet(self, position: Any, items: dict[str, list[int]]) -> list[ScoreLine]:
        variant, state = self._variant, fields(position)
        # A game that is given up has no final scoring.
        majority = state.majority[: variant.num_players] * (state.phase == Phase.OVER)
        is_used = {
            "public_contracts": variant.has_public_contracts,
            "grounds": variant.has_new_grounds,
            "largest_grid": "largest_grid" in variant.options.modules,
        }
        lines = []
        for key, points in items.items():
            if key == "majorities":
                regions = enumerate(variant.board.regions)
                lines += [(f"Majority: {name}", majority[:, r].tolist()) for r, name in regions]
            elif is_used.get(key, True):
                lines.append((_SCORING[key], points))
        return lines

    def tie_breaks(self, position: Any) -> list[ScoreLine]:
        return [("Money", fields(position).money[: self._variant.num_players].tolist())]
