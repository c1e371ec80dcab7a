"""Powerline as the shared code sees it."""

from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from future_energy_env.compiled.ruleset import CompiledRuleset, PositionArray, fields
from future_energy_env.core.backend import RawEvent
from future_energy_env.core.balance_hooks import BalanceHooks
from future_energy_env.core.layouts import Board
from future_energy_env.core.seeds import child_seed
from future_energy_env.drawing import Canvas, Choice, Guide
from future_energy_env.games.powerline import engine
from future_energy_env.games.powerline.engine.features import OBSERVATION_LAYOUT
from future_energy_env.games.powerline.engine.terms import (
    ACTION_LAYOUT,
    MAX_PLAYERS,
    MAX_SECTIONS,
    NUM_WORKERS,
    TILE_LETTERS,
    TILES_IN_PLAY,
    EventKind,
    ScoreSource,
    Stream,
    Tile,
)
from future_energy_env.games.powerline.saved.loading import load_position
from future_energy_env.games.powerline.saved.saving import (
    save_position,
    sees_plan,
    visible_position,
)
from future_energy_env.games.powerline.setup.components import Components
from future_energy_env.games.powerline.setup.generator import draw_stand_ins
from future_energy_env.games.powerline.setup.inventory import take_inventory
from future_energy_env.games.powerline.setup.options import TILE_DRAWS, Options
from future_energy_env.games.powerline.setup.rules_record import fill_rules
from future_energy_env.games.powerline.setup.variant import Variant
from future_energy_env.games.powerline.show import narration
from future_energy_env.games.powerline.show.balance_hooks import balance_hooks
from future_energy_env.games.powerline.show.drawing.choices import describe_choice
from future_energy_env.games.powerline.show.drawing.scene import Scene
from future_energy_env.games.powerline.show.guide import PowerlineGuide
from future_energy_env.games.powerline.show.rules_text import rules_text
from future_energy_env.games.powerline.show.text import render_text
from future_energy_env.io.per_seat import amounts


class Powerline(CompiledRuleset):
    name = "powerline"
    title = "Powerline"
    player_counts = range(1, MAX_PLAYERS + 1)
    options_schema = Options
    components_schema = Components
    component_file = Path(__file__).parent / "setup" / "data" / "components.toml"
    engine_package: ClassVar[ModuleType] = engine
    writes_bytes = True
    observation_layout = OBSERVATION_LAYOUT
    action_layout = ACTION_LAYOUT
    event_kinds = EventKind
    take_inventory = staticmethod(take_inventory)
    chance_events = frozenset([EventKind.DICE])
    draw_stand_ins = staticmethod(draw_stand_ins)
    simultaneous = True
    keys_by_seat = ("players",)

    def __init__(self, options: Options, components: Components) -> None:
        super().__init__(options, components)
        self.variant = Variant(options, components)
        self._scene = Scene(self.variant)

    def fill_rules(self, rules: Any) -> None:
        fill_rules(self.variant, rules)

    def options_in_force(self) -> dict[str, Any]:
        options, tiles = self.variant.options, self.variant.options.scoring_tiles
        return {
            "blue_side": [seat in options.blue_seats for seat in range(options.num_players)],
            "side_b": options.uses_side_b,
            "scoring_tiles": tiles if tiles in TILE_DRAWS else list(tiles),
        }

    def board(self) -> Board:
        return Board(self.variant.stations, tuple(self.variant.line_ends))

    def action_names(self) -> Sequence[str]:
        return self.variant.action_names

    def max_score(self) -> int:
        parts = self.variant.components
        jokers = (
            max(amounts(parts.supply.jokers))
            + parts.jokers.lone_worker * max(chart.tiles[0] for _, chart in parts.charts)
            + max(sum(parts.jokers.side_a), sum(parts.jokers.side_b))
        )
        most_counted = max(MAX_SECTIONS, NUM_WORKERS * self.variant.num_rounds)
        tiles = sorted(
            sum(map(max, self.variant.tile_points(letter)))
            * ((jokers if tile == Tile.JOKERS else most_counted) if parts.tiles[letter].each else 1)
            for tile, letter in enumerate(TILE_LETTERS)
        )
        network = sum(line.points for line in parts.lines.values())
        network += sum(station.points for station in parts.stations.values())
        return max(amounts(parts.supply.points)) + network + sum(tiles[-TILES_IN_PLAY:])

    def max_decisions(self) -> int:
        """A plan is its start, its workers and its finish."""
        return self.variant.num_rounds * self.variant.num_players * (NUM_WORKERS + 2)

    def redraw_unseen(self, position: PositionArray, seed: int) -> None:
        fields(position).streams[Stream.DICE] = child_seed(seed, Stream.DICE)

    def adjusted_points(self, position: PositionArray, seat: int) -> int:
        state, start = fields(position), fields(self.rules).supply.points[seat]
        return int(state.points[seat] - state.earned[seat].sum() - start)

    def rules_text(self) -> str:
        return rules_text(self.variant)

    def solo_rating(self, score: float) -> str:
        return self.variant.solo_rating(score)

    def prompt(self, position: PositionArray) -> str:
        return narration.prompt(fields(position))

    def why_illegal(self, position: PositionArray, action: int) -> str:
        return narration.why_illegal(self.variant, fields(position), action)

    def describe_event(self, event: RawEvent) -> str:
        return narration.describe_event(self.variant, event)

    def visible_events(
        self, events: Sequence[RawEvent], position: PositionArray, viewer: int | None
    ) -> Sequence[RawEvent]:
        """Planning causes no events, so the decisions since the last one are the open round's.

        A house rule's answers and adjustments may lie among them, and are no part of a plan.
        """
        revealed = len(events)
        while revealed and not 0 < events[revealed - 1].kind < len(EventKind):
            revealed -= 1

        def is_visible(event: RawEvent) -> bool:
            is_plan = event.kind == EventKind.DECISION and event.subject < len(ACTION_LAYOUT)
            return not is_plan or sees_plan(self.variant, viewer, event.player)

        return [*events[:revealed], *filter(is_visible, events[revealed:])]

    def save_position(self, position: PositionArray) -> dict[str, Any]:
        return save_position(self.variant, fields(position))

    def load_position(self, data: Any, position: PositionArray) -> None:
        load_position(self.variant, data, position, self.rules, self.engine().queries)

    def visible_position(self, position: PositionArray, viewer: int | None) -> dict[str, Any]:
        return visible_position(self.variant, fields(position), viewer)

    def render_text(self, position: PositionArray, viewer: int | None) -> str:
        seen = self.visible_position(position, viewer)
        return render_text(self.variant, seen, self._open_prompt(position, viewer))

    def draw(self, canvas: Canvas, position: PositionArray, viewer: int | None) -> None:
        canvas.status = f"is to {self._open_prompt(position, viewer)}"
        self._scene.draw(canvas, self.visible_position(position, viewer), viewer)

    def _open_prompt(self, position: PositionArray, viewer: int | None) -> str:
        """The full prompt would tell a rival how far the plan has come."""
        is_open = sees_plan(self.variant, viewer, fields(position).player)
        return self.prompt(position) if is_open else "make a plan"

    def choices(self, position: PositionArray, actions: Sequence[int]) -> list[Choice]:
        rules, state = fields(self.rules), fields(position)
        return [describe_choice(self.variant, rules, state, action) for action in actions]

    def score_items(self, position: PositionArray) -> list[dict[str, int]]:
        state, items = fields(position), []
        for seat in range(self.variant.num_players):
            earned = dict(zip(ScoreSource.labels(), state.earned[seat].tolist(), strict=True))
            items.append({"start": int(fields(self.rules).supply.points[seat]), **earned})
        return items

    def end_cause(self, position: PositionArray) -> str:
        return "last_round"

    def guide(self) -> Guide:
        return PowerlineGuide(self.variant)

    def balance_hooks(self) -> BalanceHooks:
        return balance_hooks(self.variant)
