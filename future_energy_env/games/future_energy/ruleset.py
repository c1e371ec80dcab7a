"""Future Energy as the shared code sees it."""

import bisect
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from future_energy_env.compiled import members
from future_energy_env.compiled.ruleset import CompiledRuleset, PositionArray, fields
from future_energy_env.core.backend import RawEvent
from future_energy_env.core.balance_hooks import BalanceHooks
from future_energy_env.core.layouts import Board
from future_energy_env.drawing import Canvas, Choice, Guide
from future_energy_env.games.future_energy import engine
from future_energy_env.games.future_energy.engine.features import OBSERVATION_LAYOUT
from future_energy_env.games.future_energy.engine.terms import (
    ACTION_LAYOUT,
    ADJUSTED,
    CONTRACT_SPACES,
    MAX_PLAYERS,
    Act,
    EndCause,
    EventKind,
    Phase,
)
from future_energy_env.games.future_energy.saved.loading import load_position
from future_energy_env.games.future_energy.saved.saving import save_position, visible_position
from future_energy_env.games.future_energy.setup.components import Components
from future_energy_env.games.future_energy.setup.generator import draw_stand_ins
from future_energy_env.games.future_energy.setup.inventory import take_inventory
from future_energy_env.games.future_energy.setup.options import Options
from future_energy_env.games.future_energy.setup.rules_record import fill_rules
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.games.future_energy.show import narration
from future_energy_env.games.future_energy.show.balance_hooks import balance_hooks
from future_energy_env.games.future_energy.show.drawing.choices import ChoiceDescriber
from future_energy_env.games.future_energy.show.drawing.scene import Scene
from future_energy_env.games.future_energy.show.guide import FutureEnergyGuide
from future_energy_env.games.future_energy.show.narration import action_names, reversed_link_actions
from future_energy_env.games.future_energy.show.rules_text import rules_text, table_notes
from future_energy_env.games.future_energy.show.text import render_text
from future_energy_env.io.per_seat import amounts

_FINAL_ITEMS = ("empty_spaces", "certificates", "majorities", "regions", "largest_grid")
_OTHER_DECISIONS = 20  # more than a turn takes to plan, pay, build, offer and end


class FutureEnergy(CompiledRuleset):
    name = "future_energy"
    title = "Future Energy"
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
    seat_keys = ("turn", "to_move", "lines.*.*")
    keys_by_seat = ("players", "plants.*", "pending.ground_points")
    currency = "€{}"
    chance_events = frozenset(
        [
            EventKind.CONTRACT_SHOWN,
            EventKind.PUBLIC_SHOWN,
            EventKind.PUBLIC_DRAWN,
            EventKind.CERTIFICATE,
        ]
    )
    draw_stand_ins = staticmethod(draw_stand_ins)

    def __init__(self, options: Options, components: Components) -> None:
        super().__init__(options, components)
        self.variant = Variant(options, components)
        self._action_names = action_names(self.variant)

    def fill_rules(self, rules: Any) -> None:
        fill_rules(self.variant, rules)

    def board(self) -> Board:
        return Board(self.variant.spaces, tuple(self.variant.link_ends))

    def action_names(self) -> Sequence[str]:
        return self._action_names

    def other_action_names(self) -> Mapping[str, int]:
        return reversed_link_actions(self.variant)

    def max_score(self) -> int:
        variant, parts = self.variant, self.variant.components
        empty_spaces = CONTRACT_SPACES * parts.points.empty_space
        return (
            sum(max(contract.points, empty_spaces) for contract in variant.contracts)
            + sum(public.points for public in variant.public_contracts)
            + sum(ground.amount for ground in variant.new_grounds if ground.effect == "points")
            + sum(parts.certificates)
            + len(variant.board.regions) * max(variant.setup.majority, default=0)
            + max(parts.points.regions)
            + max(amounts(parts.supply.plants)) * parts.points.largest_grid
        )

    def max_decisions(self) -> int:
        variant, supply = self.variant, self.variant.components.supply
        effect = max(amounts(supply.lines)) + 2 * max(amounts(supply.plants)) + _OTHER_DECISIONS
        turns = variant.options.max_rounds * variant.num_players
        return turns * (len(variant.spaces) + effect) + len(variant.public_contracts) * effect

    def redraw_unseen(self, position: PositionArray, seed: int) -> None:
        state = fields(position)
        held = state.certificates.copy()
        stack = np.sort(state.certificate_stack[: state.certificate_stack_size])
        self.backend.resample(position, max(0, state.player), seed)
        state.certificates = held
        state.certificate_stack[: len(stack)] = np.random.default_rng(seed).permutation(stack)

    def turn(self, position: PositionArray) -> int:
        return int(position["turn"].item())

    def committed_money(self, position: PositionArray, seat: int) -> int:
        """What it takes to join a build on offer, buy the owed contract, or finish a route."""
        state = fields(position)
        if seat != state.player:
            return 0
        if state.phase == Phase.OFFER:
            return int(fields(self.rules).prices.joint_build)
        if state.phase == Phase.MUST_BUY:
            return self._least_money_for(position, range(Act.CONTRACT, Act.PLANT))
        if state.phase == Phase.MOVE and state.visited:
            return self._least_money_for(position, range(Act.MOVE, Act.STEP))
        return 0

    def _least_money_for(self, position: PositionArray, actions: range) -> int:
        """The least money with which the seat to move could play one of these actions."""
        state = fields(trial := self.backend.copy(position))

        def suffices(money: int) -> bool:
            state.money[state.player] = money
            self.backend.refresh(trial)
            return any(action in actions for action in self.backend.legal(trial))

        return bisect.bisect_left(range(state.money[state.player]), True, key=suffices)

    def adjust(self, position: PositionArray, seat: int, money: int, points: int) -> None:
        super().adjust(position, seat, money, points)
        position["points"][0, ADJUSTED + seat] += points
        if position["phase"].item() == Phase.OVER:
            position["tiebreak"][0, seat] += money

    def adjusted_points(self, position: PositionArray, seat: int) -> int:
        return int(position["points"][0, ADJUSTED + seat])

    def rules_text(self) -> str:
        return rules_text(self.variant)

    def table_notes(self, position: PositionArray, viewer: int | None) -> list[str]:
        return table_notes(self.variant, self.visible_position(position, viewer))

    def prompt(self, position: PositionArray) -> str:
        return narration.prompt(self.variant, fields(position))

    def why_illegal(self, position: PositionArray, action: int) -> str:
        name = self._action_names[action]
        return narration.why_illegal(
            self.variant, fields(self.rules), fields(position), action, name
        )

    def describe_event(self, event: RawEvent) -> str:
        if event.kind == EventKind.DECISION:
            return narration.describe_decision(event, self._action_names[event.subject])
        return narration.describe_event(self.variant, event)

    def visible_events(
        self, events: Sequence[RawEvent], position: PositionArray, viewer: int | None
    ) -> Sequence[RawEvent]:
        certificate = int(EventKind.CERTIFICATE)
        return [
            event._replace(amount=narration.SECRET)
            if event.kind == certificate and event.player != viewer
            else event
            for event in events
        ]

    def save_position(self, position: PositionArray) -> dict[str, Any]:
        return self.with_adjusted_points(save_position(self.variant, fields(position)), position)

    def load_position(self, data: Any, position: PositionArray) -> None:
        load_position(self.variant, data, fields(position))
        self.engine().queries.derive_fields(self.rules, position)

    def visible_position(self, position: PositionArray, viewer: int | None) -> dict[str, Any]:
        return visible_position(self.variant, fields(position), viewer)

    def render_text(self, position: PositionArray, viewer: int | None) -> str:
        seen = self.visible_position(position, viewer)
        return render_text(self.variant, seen, self.prompt(position))

    @functools.cached_property
    def _scene(self) -> Scene:
        return Scene(self.variant, self.engine(), self.rules)

    def draw(self, canvas: Canvas, position: PositionArray, viewer: int | None) -> None:
        self._scene.draw(canvas, position, viewer)

    def choices(self, position: PositionArray, actions: Sequence[int]) -> list[Choice]:
        describer = ChoiceDescriber(self.variant, self.engine(), self.rules, position, self.foresee)
        return [describer.describe(action) for action in actions]

    def score_items(self, position: PositionArray) -> list[dict[str, int]]:
        state, items = fields(position), []
        for seat in range(self.variant.num_players):
            final = dict.fromkeys(_FINAL_ITEMS, 0)
            if state.phase == Phase.OVER:
                points = self.engine().queries.final_points(self.rules, position, seat)
                final = dict(zip(_FINAL_ITEMS, points, strict=True))
            cards = members(state.completed[seat])
            contracts = sum(self.variant.contracts[card].points for card in cards)
            grounds = int(state.ground_points[seat])
            public = int(state.points[seat]) - contracts - grounds - sum(final.values())
            public -= self.adjusted_points(position, seat)
            items.append(
                {"contracts": contracts, "public_contracts": public, "grounds": grounds, **final}
            )
        return items

    def end_cause(self, position: PositionArray) -> str:
        return EndCause(fields(position).end_cause).label

    def guide(self) -> Guide:
        return FutureEnergyGuide(self.variant)

    def balance_hooks(self) -> BalanceHooks:
        return balance_hooks(self.variant)
