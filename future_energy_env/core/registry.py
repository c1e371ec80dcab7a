"""Finding a game by name, and making a variant of it."""

import contextlib
import functools
import importlib.metadata
import json
import os
import pkgutil
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from future_energy_env.core.boards import StableRandom
from future_energy_env.core.definition import SOURCE_DIGEST
from future_energy_env.core.game import BUILT_IN_GAMES, Game
from future_energy_env.core.house_rules.rule import HOUSE_RULE, HouseRule
from future_energy_env.core.house_rules.ruleset import under_house_rule
from future_energy_env.core.plain.rules import GameRules
from future_energy_env.core.plain.ruleset import plain_ruleset
from future_energy_env.core.ruleset import Ruleset
from future_energy_env.core.seeds import MAX_SEED
from future_energy_env.core.user_rules.code import (
    SHARED_SETTINGS,
    CodeText,
    RuleCode,
    load_code,
    names_code,
    stored_code,
)
from future_energy_env.io.checks import check_whole
from future_energy_env.io.components import ComponentSource, load_components
from future_energy_env.io.errors import DataError, OptionError, RuleError, listing, unknown
from future_energy_env.io.files import errors_from
from future_energy_env.io.schema import fold, validate
from future_energy_env.migrations.descriptions import options_from_0_1

GAMES_GROUP = "future_energy_env.games"  # the entry points of other packages' games
_SETTINGS = ("components", "reward", "observe_rules", HOUSE_RULE)  # in `--set`, for any game


@functools.cache
def _ruleset_paths() -> Mapping[str, str]:
    """Each game's "module:Class" by id. Games are plug-ins to `core`, found by name."""
    paths = dict(pkgutil.resolve_name(f"{BUILT_IN_GAMES}:RULESETS"))
    for entry in sorted(importlib.metadata.entry_points(group=GAMES_GROUP)):
        name = _as_id(entry.name)
        paths.setdefault(name if re.search(r"_v\d+$", name) else f"{name}_v0", entry.value)
    return paths


def _as_id(name: str) -> str:
    return fold(name).replace("-", "_").replace(" ", "_")


def game_ids() -> list[str]:
    """The ids of all installed games. The first is the default of every command."""
    return list(_ruleset_paths())


def find_ruleset(name: str) -> type[Ruleset]:
    """The class of the game with that name or id, which is imported only now.

    It never runs a file, so the name may come from anywhere. See `game_named`.
    """
    if isinstance(name, CodeText):
        return _ruleset_of(name.code)
    wanted, paths = _as_id(name), _ruleset_paths()
    wanted = wanted if wanted in paths else f"{wanted}_v0"
    if wanted not in paths:
        raise OptionError(f"{unknown('game', name, paths)}; or your own, as FILE.py:Class")
    if not paths[wanted].startswith(f"{BUILT_IN_GAMES}."):
        return _installed_ruleset(wanted, paths[wanted])
    ruleset: type[Ruleset] = pkgutil.resolve_name(paths[wanted])
    return ruleset


@functools.cache
def _installed_ruleset(game_id: str, path: str) -> type[Ruleset]:
    ruleset = _ruleset_of(load_code(path, (GameRules, Ruleset)))
    if ruleset.game_id() != game_id:
        raise RuleError(f"{path} is installed as {game_id}, but calls itself {ruleset.game_id()}")
    return ruleset


@functools.lru_cache(maxsize=64)
def _ruleset_of(code: RuleCode) -> type[Ruleset]:
    if issubclass(code.kind, GameRules):
        ruleset: type[Ruleset] = plain_ruleset(code)
    elif issubclass(code.kind, Ruleset):
        if missing := sorted(code.kind.__abstractmethods__):
            raise RuleError(f"{code.title}: write {listing(missing)}")
        ruleset = type(
            code.kind.__name__, (code.kind,), {"code": code, "__doc__": code.kind.__doc__}
        )
    else:
        raise OptionError(f"{code.title} is no game; give a house rule as the option house_rule")
    if _ruleset_paths().get(ruleset.game_id(), "").startswith(f"{BUILT_IN_GAMES}."):
        raise RuleError(f"{code.title}: a built-in game has the name {ruleset.name}; take another")
    return ruleset


def game_named(given: Any) -> str:
    """A name that `find_ruleset` takes, for a game as the user gives it. This may run a file."""
    if isinstance(given, CodeText) or not names_code(given):
        return given.name if isinstance(given, Game) else given
    bases = (GameRules, Ruleset) if isinstance(given, type | RuleCode) else GameRules
    return _ruleset_of(load_code(given, bases)).game_id()


def _under(ruleset: type[Ruleset], house_rule: Any) -> type[Ruleset]:
    """The game under the house rule that the user names, if any. This may run a file."""
    if house_rule is None or (type(house_rule) is str and fold(house_rule) == "none"):
        return ruleset
    code = load_code(house_rule, HouseRule)
    meant = code.kind.game  # type: ignore[attr-defined]
    meant = list(map(str, meant if isinstance(meant, tuple | list) else [meant]))
    if meant and not {ruleset.name, ruleset.game_id()} & set(map(_as_id, meant)):
        raise OptionError(f"{code.title} is for {listing(meant)}, not for {ruleset.name}")
    return under_house_rule(ruleset, code)


def load_game(
    name: Any,
    *,
    components: ComponentSource = None,
    overrides: Mapping[str, Any] | None = None,
    reward: str | None = None,
    on_illegal: str = "raise",
    observe_rules: bool = False,
    house_rule: Any = None,
    **options: Any,
) -> Game:
    """Make a game.

    Args:
        name: Such as "future_energy_v0". Without a version it means `_v0`, for good. Your own
            game is its `GameRules` class, or "file.py:Class".
        components: A component file, or its content as a dict. By default the shipped one.
        overrides: Changes to the components by dotted key, as `{"prices.one_line": 2}`.
        reward: "win" (the default), "rank", "margin" or "score" (the only one for solo play).
        on_illegal: In a batch or environment, "raise" or "forfeit".
        observe_rules: Append `rule_vector` to every observation, as the block "rules".
        house_rule: A subclass of `HouseRule`, or "file.py:Class".
        options: The game's own, such as `num_players`, and the house rule's.
    """
    ruleset = _under(plain := find_ruleset(game_named(name)), house_rule)
    known = [*ruleset.options_schema.model_fields, *SHARED_SETTINGS]
    for key in options:
        if key not in known:
            raise OptionError(unknown("option", key, known))
    checked = validate(ruleset.options_schema, options, OptionError)
    own = None if _is_shipped(plain, components) else components
    parts = load_components(plain, own, overrides, checked.num_players)
    game = Game(ruleset(checked, parts), reward, on_illegal, observe_rules)
    if components is not None:
        game.source = (
            Path(components).name if isinstance(components, str | os.PathLike) else "your own"
        )
    return game


def _is_shipped(ruleset: type[Ruleset], components: ComponentSource) -> bool:
    """Every pickle of a game holds its components, and checking them would double its load time."""
    with contextlib.suppress(TypeError, ValueError, RecursionError):
        return type(components) is dict and json.dumps(components) == _shipped_json(ruleset)
    return False


@functools.cache
def _shipped_json(ruleset: type[Ruleset]) -> str:
    return json.dumps(load_components(ruleset, None).model_dump(mode="json"))


def generate_components(game: str, seed: int = 0) -> dict[str, Any]:
    """Components with other stand-in boards and cards, for `load_game(components=...)`.

    All that is printed or inferred stays. A seed gives the same ones in every release.
    """
    ruleset = find_ruleset(game)
    return load_components(ruleset, None, drawn_stand_ins(game, seed)).model_dump(mode="json")


def drawn_stand_ins(game: str, seed: int) -> dict[str, Any]:
    """What `generate_components` changes, as overrides of the shipped components."""
    ruleset, chance = find_ruleset(game), StableRandom(check_whole("seed", seed, 0, MAX_SEED))
    if ruleset.component_file is None:
        raise OptionError(
            f"{ruleset.title} has no components to generate. To compare boards, add an option "
            "that chooses one, and give its values to --vary"
        )
    if (draw := ruleset.draw_stand_ins) is None:
        raise OptionError(f"{ruleset.title} has its real components, so no stand-ins to generate")
    return draw(load_components(ruleset, None).model_dump(mode="json"), chance)


def split_settings(
    name: str, settings: Mapping[str, Any], house_rule: Any = None
) -> dict[str, Any]:
    """`load_game`'s arguments for `--set` pairs, which mix options and dotted component keys.

    `house_rule` is the one in force, whose options they may set, unless they name another.
    """
    house_rule = {fold(key): value for key, value in settings.items()}.get(HOUSE_RULE, house_rule)
    ruleset = _under(find_ruleset(name), house_rule)
    options = [*ruleset.options_schema.model_fields, *_SETTINGS]
    sections = [key for key in ruleset.components_schema.model_fields if key != "numbering"]
    arguments: dict[str, Any] = {}
    for key, value in settings.items():
        head, dot, rest = fold(key).partition(".")
        if head in options and not (dot and head in sections):
            entries = arguments.get(head, {})
            if dot and not isinstance(entries, Mapping):
                raise OptionError(f"{key}: {head} is set to {entries!r:.60}, which has no keys")
            arguments[head] = {**entries, rest: value} if dot else value
            field = ruleset.options_schema.model_fields.get(head)
            if field and field.default is None and value == "None":  # as the manual spells it
                arguments[head] = None
        elif f"num_{head}" in options and not dot and isinstance(value, int):
            raise OptionError(f"{key}: did you mean 'num_{head}'?")
        elif head in sections:
            arguments.setdefault("overrides", {})[key] = value
        elif homes := _sections_with(ruleset, head):
            raise OptionError(f"{key}: name its table too, as in {homes[0]}.{key}")
        else:
            raise OptionError(unknown("option or component key", head, options + sections))
    return arguments


def _sections_with(ruleset: type[Ruleset], key: str) -> list[str]:
    shipped = load_components(ruleset, None).model_dump(mode="json", exclude={"numbering"})
    return [name for name, table in shipped.items() if isinstance(table, dict) and key in table]


def game_from_stamp(name: str, digest: object, named: Any) -> str:
    """A stored game's name, with its code if that is not built in and is still as it was."""
    if isinstance(name, CodeText):
        return name
    is_installed = not {_as_id(name), f"{_as_id(name)}_v0"}.isdisjoint(_ruleset_paths())
    installed = find_ruleset(name).code if is_installed else None
    if installed is None and digest is None:
        return name
    given = [*(named if isinstance(named, list | tuple) else [named]), installed]
    code = stored_code(f"{name}@{digest or ''}", given, "--game FILE.py:Class, or game= in Python")
    return _ruleset_of(code).game_id()


def game_from_description(
    data: Mapping[str, Any], named: Any = None, *, first_release: bool = False, **settings: Any
) -> Game:
    """The game that `Game.describe` described, as embedded in states, records and results.

    It runs a user's code only if that is installed, or `named` by the user: see `stored_code`.
    With `first_release` the description is of format 1, and keeps 0.1's reading of the rules.
    """
    for key, kind in (("game", str), ("options", Mapping), ("components", Mapping)):
        if not isinstance(data.get(key), kind):
            raise DataError(f"{key}: is missing or damaged")
    with errors_from("game"):
        ruleset = find_ruleset(game_from_stamp(data["game"], data.get(SOURCE_DIGEST), named))
    plain, stored = ruleset, dict(data["options"])
    if HOUSE_RULE in stored:
        how = "--house-rule FILE.py:Class, or game= in Python"
        ruleset = _under(plain, stored_code(stored.pop(HOUSE_RULE), named, how))
    options = validate(schema := ruleset.options_schema, stored, place="options")
    if first_release:
        given = options.model_dump(exclude_unset=True)
        options = validate(schema, options_from_0_1(ruleset.game_id(), given))
    if not isinstance(observe_rules := data.get("observe_rules", False), bool):
        raise DataError("observe_rules: should be true or false")
    parts = load_components(plain, data["components"])
    return Game(ruleset(options, parts), observe_rules=observe_rules, **settings)
