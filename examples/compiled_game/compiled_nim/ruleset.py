"""What the rest of the product sees. Words and pictures are left to their defaults."""

from typing import Annotated

from compiled_nim import MOST_STONES, MOST_TAKEN, engine, heuristic
from future_energy_env.compiled import NOBODY
from future_energy_env.compiled.ruleset import CompiledRuleset, fields
from future_energy_env.core.layouts import ActionGroup, ActionLayout, Block, ObservationLayout
from future_energy_env.core.ruleset import BaseOptions
from future_energy_env.io.schema import Schema, Whole, require, validate, within


class Options(BaseOptions):
    num_players: Annotated[Whole, within(2, 3)] = 2
    stones: Annotated[Whole, within(1, MOST_STONES)] = 15


class SavedPosition(Schema):
    left: Annotated[Whole, within(0, MOST_STONES)]
    round: Annotated[Whole, within(1, MOST_STONES)]
    player: Annotated[Whole, within(NOBODY, 2)]
    points: list[Annotated[Whole, within(0, 1)]]


class CompiledNim(CompiledRuleset):
    """Take one to three stones. Whoever takes the last one wins."""

    name, title = "compiled_nim", "Nim"
    player_counts = range(2, 4)
    options_schema = Options
    engine_package, heuristic = engine, heuristic
    observation_layout = ObservationLayout(Block("heap", 1, ("left",)))
    action_layout = ActionLayout([ActionGroup("take", 0, MOST_TAKEN, variants=MOST_TAKEN)])
    chance_events = frozenset()

    def fill_rules(self, rules):
        rules.stones = self.options.stones

    def action_names(self):
        return [f"take {count + 1}" for count in range(MOST_TAKEN)]

    def max_score(self):
        return 1

    def max_decisions(self):
        return self.options.stones

    def redraw_unseen(self, position, seed):
        pass

    def visible_events(self, events, position, viewer):
        return events

    def save_position(self, position):
        state = fields(position)
        points = state.points[: self.options.num_players].tolist()
        return {"left": state.left, "round": state.round, "player": state.player, "points": points}

    def load_position(self, data, position):
        saved, state, seats = (
            validate(SavedPosition, data),
            fields(position),
            self.options.num_players,
        )
        require(saved.player < seats == len(saved.points), "player", f"expected {seats} seats")
        state.left, state.round, state.player = saved.left, saved.round, saved.player
        state.points[:seats] = saved.points
