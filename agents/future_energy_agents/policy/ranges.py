"""Whether a game is within what a policy was trained for, by the settings that its file records."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from future_energy_env import Game, InputError, generate_components, load_game
from future_energy_env.core.house_rules.rule import HOUSE_RULE
from future_energy_env.core.registry import split_settings
from future_energy_env.io.schema import differences

Options = dict[str, Any]  # arguments of `load_game`


def untrained_for(game: Game, settings: Any, on_shipped_components: bool) -> list[str]:
    """The options and component keys at which the game is outside a training run's ranges.

    Args:
        settings: The run's settings, from a policy file. Without them nothing can be told.
        on_shipped_components: Whether the run is known to have had no component file. Settings
            leave that out, so otherwise only options, overrides and `ranges` can be checked.
    """
    try:
        # The file's own text is never loaded as a house rule, since that would run code.
        rule = game.options.get(HOUSE_RULE)
        listed: list[Options] = [
            o | {HOUSE_RULE: rule} for o in _variant_options(settings) if o.get(HOUSE_RULE) == rule
        ]
        if not listed:
            return [HOUSE_RULE]
        variants = [(each, load_game(game.name, **each)) for each in listed]
        ranges = {str(key): tuple(ends) for key, ends in settings.get("ranges", {}).items()}
    except (InputError, AttributeError, KeyError, TypeError):  # not the trainer's settings
        return []
    variants = [each for each in variants if each[1].num_players == game.num_players]
    if not variants:
        return ["num_players"]
    (options, usual), trained = variants[0], [variant for _, variant in variants]
    outside = _rules_outside(game, trained)
    for key, ends in ranges.items():
        if any(_overlap(key, name) for name in outside):
            trained += _with_each(game.name, options, key, ends)
    outside = [re.sub(r"=.*|\.\d+$", "", name) for name in _rules_outside(game, trained)]
    if on_shipped_components:
        outside += _other_tables(game, usual, bool(settings.get("boards")))
    else:
        stated = (*game.options, *ranges, *(options.get("overrides") or ()))
        outside = [name for name in outside if any(_overlap(name, key) for key in stated)]
    return list(dict.fromkeys(outside))


def _variant_options(settings: Mapping[str, Any]) -> Iterator[Options]:
    yield (common := settings["game_options"])
    for variant in settings.get("variants", ()):
        base = common | {"overrides": None} if variant.get("replaces_overrides") else common
        yield _merged(base, variant["options"])


def _merged(base: Options, changes: Options) -> Options:
    overrides = (base.get("overrides") or {}) | (changes.get("overrides") or {})
    return base | changes | {"overrides": overrides}


def _with_each(name: str, options: Options, key: str, values: tuple[Any, ...]) -> list[Game]:
    """The variant with that option or component key at each value that can be played."""
    games = []
    for value in values:
        with contextlib.suppress(InputError):
            changes = split_settings(name, {key: value}, options[HOUSE_RULE])
            games.append(load_game(name, **_merged(options, changes)))
    return games


def _rules_outside(game: Game, trained: list[Game]) -> list[str]:
    vectors = np.array([each.rule_vector for each in trained])
    is_outside = (game.rule_vector < vectors.min(0)) | (game.rule_vector > vectors.max(0))
    return [game.rule_names[index] for index in np.flatnonzero(is_outside)]


def _other_tables(game: Game, usual: Game, has_met_generated: bool) -> list[str]:
    """The tables of boards and cards that differ in a way that training never varied."""
    changed = [
        key
        for key, _, _ in differences(usual.components, game.components)
        if not any(_overlap(key, name) for name in ("numbering", *game.rule_names))
    ]
    if changed and has_met_generated:
        generated = generate_components(game.name)
        varied = {_field(key) for key, _, _ in differences(usual.components, generated)}
        changed = [key for key in changed if _field(key) not in varied]
    return [key.partition(".")[0] for key in changed]


def _field(key: str) -> tuple[str, ...]:
    """A key's table and field, without the entry: contracts and icons, of contracts.A.icons.0."""
    parts = key.split(".")
    return parts[0], *parts[2:3]


def _overlap(key: str, other: str) -> bool:
    """Whether two dotted keys are the same, or one lies within the other."""
    return f"{key}.".startswith(f"{other}.") or f"{other}.".startswith(f"{key}.")
