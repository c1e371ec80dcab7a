"""`Boards`: an experiment's deals, shared out among generated stand-ins."""

from collections.abc import Iterator
from typing import Any

from future_energy_env.core.game import Game
from future_energy_env.core.registry import drawn_stand_ins, load_game
from future_energy_env.core.seeds import child_seed
from future_energy_env.io.errors import OptionError
from future_energy_env.io.schema import differences

MAX_BOARDS = 1000
_FIRST_CHILD = 2**61  # of the run's seed, whose low children are the deals
_SEEDS = 10**9  # short enough to type


def check_redrawable(games: list[Game]) -> None:
    """A generated board would silently replace what the user has put in its place."""
    drawn, shipped = drawn_stand_ins(games[0].name, 0), load_game(games[0].name).components
    for game in games:
        for key, _, _ in differences(shipped, game.components):
            if any(f"{key}.".startswith(f"{own}.") or own.startswith(f"{key}.") for own in drawn):
                raise OptionError(
                    f"--boards draws the stand-ins afresh, and so would undo the change to {key}; "
                    "leave out one of the two"
                )


class Boards:
    """With a count of 0, every deal is played on the game's own components."""

    def __init__(self, count: int, seed: int, first: int = 0) -> None:
        children = range(_FIRST_CHILD + first, _FIRST_CHILD + first + count)
        self._seeds = [child_seed(seed, child) % _SEEDS for child in children]
        self._drawn: dict[int, dict[str, Any]] = {}

    def share(self, game: Game, deals: range) -> Iterator[tuple[Game, range, dict[str, int]]]:
        """Each board's game, its deals and a condition's details. A deal keeps to one board."""
        if not self._seeds:
            yield game, deals, {}
        for number, seed in enumerate(self._seeds[: len(deals)]):
            if seed not in self._drawn:
                self._drawn[seed] = drawn_stand_ins(game.name, seed)
            parts: dict[str, Any] = {
                "components": game.ruleset.components,
                "overrides": self._drawn[seed],
            }
            redrawn = load_game(
                game.name, observe_rules=game.observe_rules, **parts, **game.options
            )
            yield redrawn, deals[number :: len(self._seeds)], {"board": seed}
