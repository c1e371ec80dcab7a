"""Changes to a game's rules: reading them from text, and making the variants they describe."""

import itertools
import json
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from future_energy_env.arena.runs.conditions import digest_of
from future_energy_env.core.balance_hooks import Intervention
from future_energy_env.core.game import Game
from future_energy_env.core.registry import load_game, split_settings
from future_energy_env.io.errors import InputError, OptionError, printable, unknown
from future_energy_env.io.schema import (
    fold,
    parse_value,
    show_value,
    split_assignments,
    split_outside_brackets,
)

MAX_VARIANTS = 256

_LONGEST_LABEL = 1000
_COMPONENTS = "components"
_RANGE = re.compile(r"\s*(-?\d{1,9})\s*\.\.\s*(-?\d{1,9})\s*")

Choices = Mapping[str, Iterable[Any]]


class Variant(NamedTuple):
    label: str
    changes: dict[str, Any]
    game: Game


def parse_choices(texts: Iterable[str]) -> dict[str, Sequence[Any]]:
    """From "KEY=1,2,3" or "KEY=1..3". Commas inside brackets or quotes separate nothing."""
    choices: dict[str, Sequence[Any]] = {}
    for text in split_assignments(texts):
        key, _, values = (part.strip() for part in text.partition("="))
        if not key or not values:
            raise OptionError(f"expected KEY=VALUE,VALUE or KEY=LOW..HIGH, not {text!r:.80}")
        if fold(key) in map(fold, choices):
            raise OptionError(f"{key} is given twice; list its values together, as {key}=A,B")
        if match := _RANGE.fullmatch(values):
            choices[key] = range(int(match[1]), int(match[2]) + 1)
        else:
            parts = split_outside_brackets(values)
            choices[key] = [parse_value(part) for part in parts if part.strip()]
    return choices


def check_choices(choices: Choices) -> dict[str, Sequence[Any]]:
    """Each key's values as a range or as a list of JSON data."""
    checked: dict[str, Sequence[Any]] = {}
    for key, values in choices.items():
        if isinstance(values, str | os.PathLike | Mapping) or not isinstance(values, Iterable):
            values = [values]
        if not isinstance(values, range):
            values = json.loads(json.dumps(list(values), default=_plain))
        if not values:
            raise OptionError(f"{key}: no values are given")
        checked[str(key)] = values
    return checked


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else str(value)


def apply_changes(game: Game, changes: Mapping[str, Any]) -> Variant:
    """Options, dotted keys of the components, or `components` for another file."""
    label = ", ".join(f"{key}={show_value(value)}" for key, value in changes.items())
    # A run knows its variants by their labels, so those that are cut must still differ.
    tail = f" ({digest_of({'label': label})[:8]})" if len(label) > _LONGEST_LABEL else ""
    label = printable(label, _LONGEST_LABEL) + tail
    others = {key: value for key, value in changes.items() if fold(key) != _COMPONENTS}
    files = [value for key, value in changes.items() if fold(key) == _COMPONENTS]
    arguments = {**game.options, _COMPONENTS: files[0] if files else game.ruleset.components}
    arguments["observe_rules"] = game.observe_rules
    # A dotted key changes one entry of such an option, and must keep the rest.
    tables = {key: value for key, value in game.options.items() if isinstance(value, dict)}
    try:
        changed = load_game(game.name, **arguments | split_settings(game.name, tables | others))
    except InputError as error:
        raise type(error)(f"{label}: {error}") from None
    return Variant(label, dict(changes), changed)


def combinations(choices: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(choices, row, strict=True)) for row in itertools.product(*choices.values())]


def variants(game: Game, choices: Mapping[str, Sequence[Any]], separately: bool) -> list[Variant]:
    """Every combination, or each value alone, less those that change nothing or repeat another."""
    sizes = [len(values) for values in choices.values()]
    if (count := sum(sizes) if separately else math.prod(sizes)) > MAX_VARIANTS:
        raise OptionError(f"that makes {count} variants; the most in one run is {MAX_VARIANTS}")
    alone = [{key: value} for key, values in choices.items() for value in values]
    found, seen = [], [game.describe()]
    for changes in alone if separately else combinations(choices):
        variant = apply_changes(game, changes)
        if (rules := variant.game.describe()) not in seen:
            seen.append(rules)
            found.append(variant)
    if not found:
        raise OptionError("every value given is the one already in force, so nothing would change")
    return found


def interventions(game: Game, names: Iterable[str]) -> list[Intervention]:
    """Those named, singly or by group, or all of the game's for "all"."""
    study = game.ruleset.study()
    if not (known := study.interventions):
        raise OptionError(f"{game.ruleset.title} has nothing to deal to one seat; vary a component")
    spellings = [("all", i.name, i.group, f"{i.group}s", label_of(i)) for i in known]
    wanted = set()
    for name in names:
        matching = [n for n, own in enumerate(spellings) if _spelt(name) in map(_spelt, own)]
        if not matching:
            for thing, remedy in study.out_of_play.items():
                if f" {_spelt(name)}".endswith((f" {_spelt(thing)}", f" {_spelt(thing)}s")):
                    raise OptionError(f"{name} is not in play; {remedy}")
            choices = ["all", *dict.fromkeys(i.group for i in known), *(i.name for i in known)]
            raise OptionError(unknown("thing to deal", name, choices))
        # A name that several groups have means the first; its label tells the others.
        is_one = all(_spelt(known[n].name) == _spelt(name) for n in matching)
        wanted.update(matching[:1] if is_one else matching)
    return [known[number] for number in sorted(wanted)]


def _spelt(name: str) -> str:
    return fold(name).replace("_", " ").replace("-", " ")


def cards(game: Game) -> dict[str, Intervention]:
    """Those of the interventions that deal a card or a tile, by label."""
    study = game.ruleset.study()
    groups = {deck.group for deck in study.decks}
    if not (found := {label_of(i): i for i in study.interventions if i.group in groups}):
        raise OptionError(f"with these options, {game.ruleset.title} has no card to deal to a seat")
    return found


def giving(game: Game, thing: Intervention) -> list[Game]:
    """For each seat, the game in which that seat is given it."""
    return [apply_changes(game, thing.changes(seat)).game for seat in range(game.num_players)]


def label_of(intervention: Intervention) -> str:
    return f"{intervention.group} {intervention.name}"
