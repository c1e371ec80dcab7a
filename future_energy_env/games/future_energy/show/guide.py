"""Help for a person: what each decision is for, the clock, a detailed log, and a review's terms."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from future_energy_env.compiled import NONE, count, members
from future_energy_env.compiled.ruleset import fields
from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.text import commas, counted
from future_energy_env.drawing import (
    Gain,
    Guide,
    LegendEntry,
    LoggedEvent,
    Purpose,
    ScoreLine,
    TieBreak,
)
from future_energy_env.drawing.guide import RawEvents, ending, rounds_since, total_of
from future_energy_env.games.future_energy.engine.planning import idle_engineers
from future_energy_env.games.future_energy.engine.scoring import certificates_held
from future_energy_env.games.future_energy.engine.terms import (
    ACTION_LAYOUT,
    Effect,
    EventKind,
    Phase,
    Tile,
    fuels_paid,
)
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.games.future_energy.show import rules_text as rules
from future_energy_env.games.future_energy.show.drawing.legend import legend
from future_energy_env.games.future_energy.show.narration import (
    describe_contract,
    describe_effect,
    describe_end,
    describe_public,
    replaced_tiles,
)
from future_energy_env.games.future_energy.show.score_sheet import score_sheet

_BUILDS = "takes the {icon} plant from {card}"
_PLANT_DEEDS = {
    "return_plant": "returns the {icon} plant of {card} to the supply",
    "shift_plant": "picks up the {icon} plant of {card}",
    "double_oil": "adds a second plant under the oil of {card}",
}
_SITE_DEEDS = {"free_step": "moves the crew to {} for free", "swap_tiles": "swaps the tile in {}"}
_OWN_NEWS, _RIVALS_NEWS = ("revenue", "completion"), ("plant_built", "completion")
_LINES = "Your lines save you tolls, and a grid of them scores for the regions that it reaches."
_PLANTS = "Each plant built brings its contract nearer, and counts for the region's majority."
_EFFECT_PURPOSES = {
    Effect.LINES: _LINES,
    Effect.BOUGHT_LINES: _LINES,
    Effect.RETURN_PLANT: "That empties its space, which may complete a contract.",
    Effect.OIL_EXTRAS: _PLANTS,
    Effect.JOINT_PLANTS: _PLANTS,
    Effect.EXTRA_PLANT: _PLANTS,
    Effect.STORE_NUCLEAR: "On the board it waives a toll each turn; kept, it pays for a card.",
}


class FutureEnergyGuide(Guide):
    def __init__(self, variant: Variant) -> None:
        self._variant = variant
        self.primer, self.rulebook = rules.primer(variant), rules.rulebook(variant)

    def clock(self, position: Any) -> str:
        variant, state = self._variant, fields(position)
        if state.end_cause != NONE:
            return ending(state.phase == Phase.OVER, describe_end(state.end_cause))
        if state.round >= (last := variant.options.max_rounds):
            return f"Last round: the limit is {counted(last, 'round')}"
        stack = state.stack_top - variant.setup.contracts_removed
        lines = state.line_supply[: variant.num_players].min()
        return (
            f"Ends when the contract stack ({stack} left) or anyone's lines (fewest: {lines}) run "
            f"out, or in round {last}"
        )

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

    def news(self, events: Sequence[LoggedEvent], seat: int) -> list[str]:
        def is_news(event: LoggedEvent) -> bool:
            return event.kind in _OWN_NEWS if event.player == seat else event.kind in _RIVALS_NEWS

        return [event.text for event in events if is_news(event)][-3:]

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
                if replaced := replaced_tiles(variant, card, fuels_paid(event.subject)):
                    return f"{event.text}, and a substitute for {' and for '.join(replaced)}"
            case "plant":
                deed = _PLANT_DEEDS.get(effect[0], _BUILDS)
                icon = variant.contracts[part].icons[which]
                return f"{who} {deed.format(icon=icon, card=variant.cards[part])}"
            case "site" if effect[0] in _SITE_DEEDS:
                return f"{who} {_SITE_DEEDS[effect[0]].format(variant.spaces[part])}"
            case "decline" if effect[0] == "offer":
                return f"{event.text} the joint build"
            case "decline" if effect[0]:
                return f"{event.text} to {describe_effect(*effect)}"
        return event.text

    def purpose(self, position: Any) -> Purpose:
        state = fields(position)
        waiting = Counter(
            icon
            for card in members(state.contracts[state.player])
            for icon, plants in zip(
                self._variant.contracts[card].icons, state.on_contract[card], strict=False
            )
            if plants
        )
        icons = commas(f"{spaces} {icon}" for icon, spaces in waiting.items())
        needs = f"Your contracts need {icons or 'nothing'}."
        match state.phase:
            case Phase.MUST_BUY:
                text = "You can build only on tiles whose icons are on your contracts."
                return Purpose(text, rules.PLANNING)
            case Phase.PLAN:
                left = counted(int(idle_engineers(state)), "purchase")
                text = "Lines save tolls and link regions; contracts score when built."
                return Purpose(f"{left} left, then the crew moves. {text} {needs}", rules.PLANNING)
            case Phase.MOVE:
                text = "You build a plant where the crew stops, and get that tile's action."
                return Purpose(f"{text} {needs}", rules.MOVING)
            case Phase.BUILD:
                return Purpose(_PLANTS, rules.BUILDING)
            case Phase.OFFER:
                return Purpose(f"You use the builder's icon, out of turn. {_PLANTS}", rules.JOINING)
            case Phase.EFFECT if state.effect == Effect.BOUGHT_LINES:
                return Purpose(_LINES, rules.PLANNING)
            case Phase.EFFECT:
                is_tile = state.window == Phase.BUILD or not self._variant.has_public_contracts
                source = "the tile that you took" if is_tile else "your card"
                text = _EFFECT_PURPOSES.get(state.effect, f"This is the action of {source}.")
                return Purpose(text, rules.TILES if is_tile else rules.PUBLIC_CONTRACTS)
        text = "A public contract scores only if you hand in its own tiles, with no substitute."
        return Purpose(text, rules.PUBLIC_CONTRACTS)

    def purse(self, position: Any) -> str:
        state = fields(position)
        return f"€{state.money[state.player]}"

    def anchor(self, position: Any) -> str:
        return "crew"

    def score_sheet(
        self, position: Any, items: dict[str, list[int]], events: Sequence[LoggedEvent]
    ) -> list[ScoreLine]:
        return score_sheet(self._variant, fields(position), items, events)

    def tie_breaks(self, position: Any) -> list[TieBreak]:
        return [("Money", fields(position).money[: self._variant.num_players].tolist())]

    def gains(self, position: Any, events: RawEvents, seat: int) -> list[Gain]:
        variant, state = self._variant, fields(position)
        completed = rounds_since(events, EventKind.COMPLETION, seat, EventKind.ROUND)
        tolls = [(to, paid) for kind, _, to, _, paid in events if kind == EventKind.TOLL]
        plants = state.region_plants.sum(1)
        return [
            *(
                Gain(f"completes {variant.cards[card]} {{}} round(s) sooner", rounds, 2.5)
                for card, rounds in completed.items()
            ),
            Gain("saves €{} in tolls", -total_of(events, EventKind.TOLL, seat), 0.8),
            Gain("earns €{} more in tolls", sum(paid for to, paid in tolls if to == seat), 0.8),
            Gain("leaves €{} more in hand", state.money[seat], 0.4),
            Gain("builds {} more plant(s)", plants[seat], 3),
            Gain("leaves the rivals {} fewer plant(s)", plants[seat] - plants.sum(), 2),
            Gain("reaches {} more region(s)", count(state.grid_regions[seat]), 3),
            Gain("holds {} more point(s) in majorities", state.majority[seat].sum(), 1),
            Gain("draws {} more certificate(s)", certificates_held(state, seat), 3),
            Gain("gains {} more engineer(s)", state.engineers[seat], 2),
            Gain("gains {} more investor(s)", state.investors[seat], 2),
            Gain("holds {} more contract(s) to build on", count(state.contracts[seat]), 1.5),
            Gain(
                "scores {} more point(s) on public contracts",
                total_of(events, EventKind.PUBLIC_USED, seat),
                1,
            ),
            Gain(
                "joins {} more plant(s) in one grid",
                state.grid_plants[seat] * ("largest_grid" in variant.options.modules),
                variant.components.points.largest_grid,
            ),
        ]
