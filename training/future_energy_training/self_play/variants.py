"""The rules and boards that a run's games are drawn from."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from future_energy_env import Game, InputError, OptionError, generate_components, load_game
from future_energy_env.core.registry import split_settings
from future_energy_env.core.seeds import child_seed
from future_energy_training.settings import TrainingSettings, merged_options

_UNSEEN_BOARDS = 4
_BOARDS_CHILD = 1 << 43
_MOST_TRIES = 100


class Variants:
    """Making one checks the ranges and the boards.

    Attributes:
        listed: The base game, and the variants that the settings list.
        unseen: The base game on generated boards that are never trained on.
    """

    def __init__(self, settings: TrainingSettings) -> None:
        self._settings, self._options = settings, settings.variant_options()
        self.listed = settings.make_variants()
        self.base = self.listed[0]
        self._boards: dict[int, Any] = {}
        self._ends: list[Game] = []
        for name, ends in settings.ranges.items():
            try:
                self._ends += [self._load(self._options[0], {name: end}) for end in ends]
            except InputError as error:
                raise OptionError(f"ranges: {name} from {ends[0]} to {ends[1]}: {error}") from None
        if settings.boards and any(each.get("components") for each in self._options):
            raise OptionError(
                "boards: generated ones would replace your components; "
                "give your changes as overrides, or your files as variants"
            )
        unseen = range(settings.boards, settings.boards + _UNSEEN_BOARDS * bool(settings.boards))
        self.unseen = [self._load(self._options[0] | self._board(number), {}) for number in unseen]

    def rules_to_read(self) -> set[str]:
        """The rule numbers that the network needs as inputs: those that differ among its games.

        None are needed where only the number of players differs, which observations show.
        """
        if self._options[0].get("observe_rules"):
            return set(self.base.rule_names)
        changed = {key for variant in self._settings.variants for key in variant.options}
        if not self._ends and changed <= {"num_players"}:
            return set()
        spans = np.ptp([game.rule_vector for game in (*self.listed, *self._ends)], axis=0)
        return {name for name, span in zip(self.base.rule_names, spans, strict=True) if span}

    def draw(self, rng: np.random.Generator) -> Game:
        settings = self._settings
        number = rng.choice(len(self.listed), p=settings.variant_chances())
        if not (settings.ranges or settings.boards) or rng.random() >= settings.varied_share:
            return self.listed[number]
        options = self._options[number]
        if settings.boards and (not settings.ranges or rng.random() < 0.5):
            options = options | self._board(int(rng.integers(settings.boards)))
        # Designers change a few numbers more often than all of them.
        chance = rng.random() ** 1.5
        for _ in range(_MOST_TRIES):
            drawn = {
                name: int(rng.integers(least, most + 1))
                for name, (least, most) in settings.ranges.items()
                if rng.random() < chance
            }
            try:
                return self._load(options, drawn)
            except InputError as error:  # numbers may be possible alone, but not together
                problem = error
        raise OptionError(f"ranges: hardly any of their combinations can be played: {problem}")

    def _board(self, number: int) -> dict[str, Any]:
        if number not in self._boards:
            seed = child_seed(child_seed(self._settings.seed, _BOARDS_CHILD), number)
            self._boards[number] = generate_components(self._settings.game, seed=seed)
        return {"components": self._boards[number]}

    def _load(self, options: Mapping[str, Any], numbers: Mapping[str, int]) -> Game:
        name = self._settings.game
        return load_game(
            name,
            **merged_options(options, split_settings(name, numbers, options.get("house_rule"))),
        )
