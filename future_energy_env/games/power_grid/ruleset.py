"""Power Grid as the shared code sees it."""

import functools
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from future_energy_env.compiled import NOBODY, count
from future_energy_env.compiled.ruleset import CompiledRuleset, PositionArray, fields
from future_energy_env.core.backend import RawEvent
from future_energy_env.core.balance_hooks import BalanceHooks
from future_energy_env.core.layouts import Board
from future_energy_env.drawing import Canvas, Choice, Guide
from future_energy_env.games.power_grid import engine
from future_energy_env.games.power_grid.engine.features import OBSERVATION_LAYOUT
from future_energy_env.games.power_grid.engine.fuel import token_price
from future_energy_env.games.power_grid.engine.rounds import adjusted_points, money_then_cities
from future_energy_env.games.power_grid.engine.terms import (
    ACTION_LAYOUT,
    MAX_PLAYERS,
    Act,
    EndCause,
    EventKind,
    Phase,
)
from future_energy_env.games.power_grid.saved.loading import check_position, load_position
from future_energy_env.games.power_grid.saved.saving import (
    DerivedFacts,
    save_position,
    visible_position,
)
from future_energy_env.games.power_grid.setup.components import Components
from future_energy_env.games.power_grid.setup.inventory import take_inventory
from future_energy_env.games.power_grid.setup.options import DIFFERENCES, Options
from future_energy_env.games.power_grid.setup.rules_record import fill_rules
from future_energy_env.games.power_grid.setup.variant import Variant
from future_energy_env.games.power_grid.show import narration
from future_energy_env.games.power_grid.show.balance_hooks import balance_hooks
from future_energy_env.games.power_grid.show.drawing.choices import describe_choice
from future_energy_env.games.power_grid.show.drawing.scene import Scene
from future_energy_env.games.power_grid.show.guide import PowerGridGuide
from future_energy_env.games.power_grid.show.narration import action_names
from future_energy_env.games.power_grid.show.rules_text import rules_text, table_notes
from future_energy_env.games.power_grid.show.text import render_text
from future_energy_env.io.errors import OptionError
from future_energy_env.io.per_seat import amounts
from future_energy_env.io.schema import fold


class PowerGrid(CompiledRuleset):
    name = "power_grid"
    title = "Power Grid"
    player_counts = range(2, MAX_PLAYERS + 1)
    options_schema = Options
    components_schema = Components
    component_file = Path(__file__).parent / "setup" / "data" / "components.toml"
    engine_package: ClassVar[ModuleType] = engine
    writes_bytes = True
    observation_layout = OBSERVATION_LAYOUT
    action_layout = ACTION_LAYOUT
    event_kinds = EventKind
    take_inventory = staticmethod(take_inventory)
    phases = Phase.labels()
    seat_keys = (
        *("to_move", "order.*", "waiting.*", "houses.*.*"),
        *("auction.chooser", "auction.leader", "auction.bidders.*"),
    )
    keys_by_seat = ("players",)
    currency = "{} Elektro"
    chance_events = frozenset([EventKind.PLANT_DRAWN, EventKind.PLANT_REMOVED])

    def __init__(self, options: Options, components: Components) -> None:
        super().__init__(options, components)
        self.variant = Variant(options, components)
        self._action_names = action_names(self.variant)

    def fill_rules(self, rules: Any) -> None:
        fill_rules(self.variant, rules)

    def options_in_force(self) -> dict[str, Any]:
        readings = {option: self.variant.options.in_force(option) for option in DIFFERENCES}
        return {"map": fold(self.variant.map_name), **readings}

    def board(self) -> Board:
        return Board(self.variant.cities, tuple(link[:2] for link in self.variant.links))

    def action_names(self) -> Sequence[str]:
        return self._action_names

    def max_score(self) -> int:
        return max(amounts(self.variant.components.supply.houses))

    def max_decisions(self) -> int:
        parts, players = self.variant.components, self.variant.num_players
        rounds, tokens = self.variant.options.max_rounds, int(self.rules["fuel_total"].sum())
        # Each raise adds to a price that somebody pays.
        raises = max(amounts(parts.supply.money)) + rounds * max(parts.prices.payout)
        each_round = players + 2 * tokens + self.variant.setup.max_plants + len(Act)
        return players * (raises + rounds * each_round + self.max_score())

    def redraw_unseen(self, position: PositionArray, seed: int) -> None:
        for option in "deck", "deck_after_step3":
            if getattr(self.options, option):
                raise OptionError(f"{option}: a given order of the plants leaves nothing to chance")
        self.backend.resample(position, 0, seed)  # no seat has secrets

    def turn(self, position: PositionArray) -> int | None:
        chooser: int = position["chooser"].item()
        return None if chooser == NOBODY else chooser

    def committed_money(self, position: PositionArray, seat: int) -> int:
        """The highest bid, and a raise in progress, must remain payable."""
        state = fields(position)
        if state.phase == Phase.RAISE and seat == state.player:
            return int(state.price) + 1
        return int(state.price) if seat == state.leader else 0

    def adjust(self, position: PositionArray, seat: int, money: int, points: int) -> None:
        super().adjust(position, seat, money, points)
        if position["phase"].item() == Phase.OVER:
            position["tiebreak"][0, seat] = money_then_cities(fields(position), seat)

    def adjusted_points(self, position: PositionArray, seat: int) -> int:
        return int(adjusted_points(fields(self.rules), fields(position), seat))

    def rules_text(self) -> str:
        return rules_text(self.variant)

    def table_notes(self, position: PositionArray, viewer: int | None) -> list[str]:
        return table_notes(self.visible_position(position, viewer))

    def _derived_facts(self, position: PositionArray) -> DerivedFacts:
        powerable = np.empty(self.variant.num_players, np.int64)
        prices = np.empty(len(self.variant.cities), np.int64)
        current = self.engine().queries.derived_facts(self.rules, position, powerable, prices)
        rules, state = fields(self.rules), fields(position)
        fuel_prices = [
            int(token_price(rules, state, fuel)) if tokens else None
            for fuel, tokens in enumerate(state.fuel_market)
        ]
        return DerivedFacts(current, powerable.tolist(), prices.tolist(), fuel_prices)

    def prompt(self, position: PositionArray) -> str:
        return narration.prompt(self.variant, fields(position))

    def why_illegal(self, position: PositionArray, action: int) -> str:
        derived, name = self._derived_facts(position), self._action_names[action]
        return narration.why_illegal(self.variant, fields(position), derived, action, name)

    def describe_event(self, event: RawEvent) -> str:
        if event.kind == EventKind.DECISION:
            return narration.describe_decision(event, self._action_names[event.subject])
        return narration.describe_event(self.variant, event)

    def visible_events(
        self, events: Sequence[RawEvent], position: PositionArray, viewer: int | None
    ) -> Sequence[RawEvent]:
        return events

    def save_position(self, position: PositionArray) -> dict[str, Any]:
        return self.with_adjusted_points(save_position(self.variant, fields(position)), position)

    def load_position(self, data: Any, position: PositionArray) -> None:
        load_position(self.variant, data, fields(position))
        next_in_order = self.engine().queries.derive_fields(self.rules, position)
        check_position(self.variant, fields(position), next_in_order)

    def visible_position(self, position: PositionArray, viewer: int | None) -> dict[str, Any]:
        seen = visible_position(self.variant, fields(position), self._derived_facts(position))
        return self.with_adjusted_points(seen, position)

    def render_text(self, position: PositionArray, viewer: int | None) -> str:
        seen = self.visible_position(position, viewer)
        return render_text(self.variant, seen, self.prompt(position))

    @functools.cached_property
    def _scene(self) -> Scene:
        return Scene(self.variant)

    def draw(self, canvas: Canvas, position: PositionArray, viewer: int | None) -> None:
        canvas.status = f"is to {self.prompt(position)}"
        self._scene.draw(canvas, self.visible_position(position, viewer))

    def choices(self, position: PositionArray, actions: Sequence[int]) -> list[Choice]:
        facts = self.variant, fields(self.rules), fields(position), self._derived_facts(position)
        foresee = functools.partial(self.foresee, position)
        return [describe_choice(*facts, foresee, action) for action in actions]

    def score_items(self, position: PositionArray) -> list[dict[str, int]]:
        state = fields(position)
        networks = map(count, state.network[: self.variant.num_players])
        return [
            {"connected": cities, "unpowered": points - self.adjusted_points(position, n) - cities}
            for n, (cities, points) in enumerate(zip(networks, state.points.tolist(), strict=False))
        ]

    def end_cause(self, position: PositionArray) -> str:
        return EndCause(fields(position).end_cause).label

    def guide(self) -> Guide:
        return PowerGridGuide(self.variant)

    def balance_hooks(self) -> BalanceHooks:
        return balance_hooks(self.variant)
