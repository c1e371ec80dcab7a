"""Changed rules: the variants of `--vary` and `--tune`, and the gifts of `--worth` and `--cards`.

A gift is an `Intervention`: a card, tile or place that one seat is given, to measure its worth.
"""

import contextlib
import itertools
import json
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from future_energy_env.arena.runs.conditions import digest_of
from future_energy_env.core.balance_hooks import Intervention
from future_energy_env.core.game import Game
from future_energy_env.core.house_rules.rule import HOUSE_RULE, HouseRule
from future_energy_env.core.house_rules.ruleset import rule_options, without_house_rule
from future_energy_env.core.plain.ruleset import PlainRuleset
from future_energy_env.core.registry import load_game, split_settings
from future_energy_env.core.restrictions import (
    Restriction,
    place_restrictions,
    plain_name,
    unknown_name,
)
from future_energy_env.core.user_rules.code import load_code
from future_energy_env.io.errors import InputError, OptionError, printable
from future_energy_env.io.schema import (
    differences,
    fold,
    parse_value,
    show_value,
    split_assignments,
    split_outside_brackets,
)

MAX_VARIANTS = 256
COMPONENTS = "components"  # the key whose values are other component files

_ADD_GIFTS = (
    "add an option that gives a seat something, and a method gifts(self, seat) that returns "
    '{"its name": {"that_option": seat}}'
)
_LONGEST_LABEL = 1000
_RANGE = re.compile(r"\s*(-?\d{1,9})\s*\.\.\s*(-?\d{1,9})\s*")
_BOOKKEEPING = ("numbering", "format")  # keys of a component file that are no part of the game

Choices = Mapping[str, Iterable[Any]]  # the values to try, by option or dotted component key
ChangedValue = tuple[str, Any, Any]  # a dotted key, with its value before and after


class RuleVariant(NamedTuple):
    label: str  # such as "prices.one_line=2"
    changes: dict[str, Any]
    game: Game


def parse_choices(texts: Iterable[str]) -> dict[str, Sequence[Any]]:
    """Read "KEY=1,2,3" or "KEY=1..3". A comma inside brackets or quotes is part of a value."""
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
        if fold(key) == HOUSE_RULE:  # a class goes by its stamp, which JSON would strip of it
            values = [load_code(v).stamp if isinstance(v, type) else _as_name(v) for v in values]
        elif not isinstance(values, range):
            values = json.loads(json.dumps(list(values), default=_as_json))
        if not values:
            raise OptionError(f"{key}: no values are given")
        checked[str(key)] = values
    return checked


def _as_name(house_rule: Any) -> str:
    return house_rule if isinstance(house_rule, str) else str(house_rule or "none")


def _as_json(value: Any) -> Any:
    """For NumPy's numbers and for paths."""
    return value.item() if hasattr(value, "item") else str(value)


def apply_changes(game: Game, changes: Mapping[str, Any]) -> RuleVariant:
    """The game with other options, dotted component keys, or another file under "components"."""
    label = ", ".join(f"{key}={show_value(value)}" for key, value in changes.items())
    # A run finds its variants by label, so two that are shortened must still differ.
    tail = f" ({digest_of({'label': label})[:8]})" if len(label) > _LONGEST_LABEL else ""
    label = printable(label, _LONGEST_LABEL) + tail
    others = {key: value for key, value in changes.items() if fold(key) != COMPONENTS}
    files = [value for key, value in changes.items() if fold(key) == COMPONENTS]
    options = game.options
    if HOUSE_RULE in map(fold, changes):  # the options of the rule in force go with it
        options = without_house_rule(game).options
    arguments = {**options, COMPONENTS: files[0] if files else game.ruleset.components}
    arguments["observe_rules"] = game.observe_rules
    # A dotted key changes one entry of an option that is a table, and keeps the other entries.
    tables = {key: value for key, value in options.items() if isinstance(value, dict)}
    try:
        arguments |= split_settings(game.name, tables | others, options.get(HOUSE_RULE))
        changed = load_game(game.name, **arguments)
    except InputError as error:
        raise type(error)(f"{label}: {error}") from None
    return RuleVariant(label, dict(changes), changed)


def combinations(choices: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(choices, row, strict=True)) for row in itertools.product(*choices.values()))


def _each_rule_with_its_options(choices: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    """`combinations`, in which a house rule's option is left out under the other rules."""
    key = next((key for key in choices if fold(key) == HOUSE_RULE), HOUSE_RULE)
    rules = [rule for rule in choices.get(key, ()) if fold(rule) != "none"]
    own = {rule: set(rule_options(load_code(rule, HouseRule))) for rule in rules}
    for changes in combinations(choices):
        foreign = set().union(*own.values()) - own.get(changes.get(key), set())
        yield {k: value for k, value in changes.items() if fold(k).partition(".")[0] not in foreign}


def make_variants(
    game: Game, choices: Mapping[str, Sequence[Any]], separately: bool
) -> list[RuleVariant]:
    """Every combination, or each value alone, without duplicates of the game or of each other."""
    sizes = [len(values) for values in choices.values()]
    if (count := sum(sizes) if separately else math.prod(sizes)) > MAX_VARIANTS:
        raise OptionError(f"that makes {count} variants; the most in one run is {MAX_VARIANTS}")
    alone = [{key: value} for key, values in choices.items() for value in values]
    unchanged, found, seen = apply_changes(game, {}).game, [], []
    for changes in alone if separately else _each_rule_with_its_options(choices):
        variant = apply_changes(game, changes)
        rules = variant.game.describe()
        if rules not in seen and not _plays_alike(unchanged, variant.game):
            seen.append(rules)
            found.append(variant)
    for key, values in choices.items():
        others = {} if separately else {k: v for k, v in choices.items() if k != key}
        for value in values:
            refuse_if_unused(game, key, [value], others)
    if not found:
        raise OptionError("every value given plays as the one in force, so nothing would change")
    return found


def refuse_if_unused(
    game: Game, key: str, values: Sequence[Any], others: Mapping[str, Sequence[Any]]
) -> None:
    """Refuse values that touch only what is out of play, whichever of `others` they go with."""
    # The unchanged game may lack what another file adds, so there --set would not do.
    refusal, flag = None, "--vary" if fold(key) == COMPONENTS else "--set"
    for context in itertools.islice(combinations(others), MAX_VARIANTS):
        for value in values:
            try:
                before = apply_changes(game, context).game
                after = apply_changes(game, {**context, key: value}).game
            except InputError:  # they work only together, or playing them will give the error
                return
            if not _plays_alike(before, after):
                return
            for unused, setting in unused_changes(before, after).items():
                refusal = OptionError(
                    f"{key}={show_value(value):.80} changes nothing in play: {unused} is used only "
                    f"with {setting}. Add that with {flag}"
                )
    if refusal:
        raise refusal


def changed_values(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[ChangedValue]:
    """Where two games' components, or their options, differ."""
    return [each for each in differences(before, after) if not each[0].startswith(_BOOKKEEPING)]


def _changed_keys(before: Game, after: Game) -> list[str]:
    both = ({**game.components, **game.options} for game in (before, after))
    return [key for key, _, _ in changed_values(*both)]


def is_under(key: str, table: str) -> bool:
    """Whether a dotted key is that table, or lies inside it."""
    return f"{key}.".startswith(f"{table}.")


def unused_changes(before: Game, after: Game) -> dict[str, str]:
    """What differs but is out of play in `after`, with the setting that would bring each in."""
    keys = _changed_keys(before, after)
    unused = after.ruleset.balance_hooks().unused_keys
    return {
        table: setting
        for table, setting in unused.items()
        if any(is_under(key, table) for key in keys)
    }


def changes_in_play(before: Game, after: Game, keys: Iterable[str]) -> list[str]:
    """Those of these changed keys that the games use."""
    hooks = [game.ruleset.balance_hooks() for game in (before, after)]
    # What `after` has dropped is unused if it was so before.
    dropped = {
        key for key, _, new in differences(before.components, after.components) if new is None
    }
    unused = [*hooks[1].unused_keys, *(dropped & hooks[0].unused_keys.keys())]
    return [key for key in keys if not any(is_under(key, table) for table in unused)]


def _plays_alike(before: Game, after: Game) -> bool:
    with contextlib.suppress(OptionError):
        before.require_same(after)  # also sees through other spellings of the same rules
        return True
    keys = _changed_keys(before, after)
    # The order of a file's tables can choose another board without changing any value.
    setups = {game.ruleset.balance_hooks().setup for game in (before, after)}
    return bool(keys) and len(setups) == 1 and not changes_in_play(before, after, keys)


def split_off_places(game: Game, names: Iterable[str]) -> tuple[list[str], list[Restriction]]:
    """The names that stand for gifts, and a restriction for each place among the others."""
    hooks, places = game.ruleset.balance_hooks(), place_restrictions(game)
    of_gifts = {name for gift in hooks.interventions for name in _spellings(gift)}
    noun, groups = hooks.places.noun, ("places", hooks.places.plural)
    gifts, wanted = [], set()
    for name in names:
        matching = {
            place.move
            for place in places
            if plain_name(name) in map(plain_name, (place.move, f"{noun} {place.move}", *groups))
        }
        if matching and plain_name(name) not in of_gifts:
            wanted |= matching
        else:
            gifts.append(name)
    return gifts, [place for place in places if place.move in wanted]


def _spellings(gift: Intervention) -> set[str]:
    return set(map(plain_name, ["all", gift.name, gift.group, f"{gift.group}s", gift.label]))


def find_gifts(game: Game, names: Iterable[str]) -> list[Intervention]:
    """The gifts with these names or in these groups, or all of the game's for "all"."""
    hooks = game.ruleset.balance_hooks()
    if not (known := hooks.interventions):
        is_own = isinstance(game.ruleset, PlainRuleset)
        remedy = f"{_ADD_GIFTS}. Then run --worth all" if is_own else "vary a component"
        raise OptionError(f"{game.ruleset.title} has nothing to deal to one seat; {remedy}")
    wanted = set()
    for name in names:
        typed = plain_name(name)
        matching = [n for n, gift in enumerate(known) if typed in _spellings(gift)]
        if not matching:
            for unused, setting in hooks.unused_gifts.items():
                if f" {typed}".endswith((f" {plain_name(unused)}", f" {plain_name(unused)}s")):
                    raise OptionError(f"{name} is not in play; add --set {setting}")
            groups = ["all", *dict.fromkeys(i.group for i in known), hooks.places.plural]
            choices = [*groups, *(i.name for i in known), *hooks.places.actions]
            raise unknown_name("card, tile or place", name, choices, groups)
        # A name that several groups share means the first. The others need their full label.
        is_one = all(plain_name(known[n].name) == typed for n in matching)
        wanted.update(matching[:1] if is_one else matching)
    return [known[number] for number in sorted(wanted)]


def card_gifts(game: Game) -> dict[str, Intervention]:
    """The gifts that are cards or tiles, by label. In a user's own game, all of them are."""
    hooks, title = game.ruleset.balance_hooks(), game.ruleset.title
    groups, is_own = {deck.group for deck in hooks.decks}, isinstance(game.ruleset, PlainRuleset)
    if found := {i.label: i for i in hooks.interventions if is_own or i.group in groups}:
        return found
    if is_own:
        raise OptionError(f"--cards knows no cards in {title}; to judge them, {_ADD_GIFTS}")
    raise OptionError(f"with these options, {title} has no card to deal to a seat")


def games_with_gift(game: Game, gift: Intervention) -> list[Game]:
    """For each seat, the game in which that seat gets the gift."""
    return [apply_changes(game, gift.changes(seat)).game for seat in range(game.num_players)]
