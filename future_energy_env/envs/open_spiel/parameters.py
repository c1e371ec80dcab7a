"""The arguments of `load_game` as OpenSpiel's parameters, which are numbers, flags or text."""

import inspect
import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

from future_energy_env.core.game import Game
from future_energy_env.core.registry import load_game
from future_energy_env.core.ruleset import Ruleset
from future_energy_env.io.components import load_components
from future_energy_env.io.errors import OptionError, listing
from future_energy_env.io.schema import parse_value

Parameters = dict[str, bool | int | str]

_REST = "options"  # a table of those whose value is not of their parameter's type
_SHARED = {
    name: parameter.default
    for name, parameter in inspect.signature(load_game).parameters.items()
    if parameter.kind is parameter.KEYWORD_ONLY and name != "on_illegal"
}


def _renamed(arguments: Mapping[str, Any], old: str, new: str) -> dict[str, Any]:
    return {new if key == old else key: value for key, value in arguments.items()}


def default_parameters(ruleset: type[Ruleset]) -> Parameters:
    """A default that is None, a list or a table becomes empty text."""
    options = {name: field.default for name, field in ruleset.options_schema.model_fields.items()}
    defaults = _renamed(options | _SHARED | {_REST: None}, "num_players", "players")
    return {key: value if isinstance(value, int | str) else "" for key, value in defaults.items()}


def game_of(ruleset: type[Ruleset], parameters: Parameters) -> Game:
    defaults, arguments = default_parameters(ruleset), {}
    for key, value in parameters.items():
        if value != defaults[key]:
            plain = unquote(value) if isinstance(value, str) else value
            arguments[key] = _parsed(str(plain)) if defaults[key] == "" else plain
    rest = arguments.pop(_REST, {})
    arguments = _renamed(arguments, "players", "num_players")
    if not isinstance(rest, dict) or not all(isinstance(key, str) for key in rest):
        raise OptionError(f"{_REST} must be a table of options as JSON, not {rest!r:.60}")
    if twice := rest.keys() & arguments.keys():
        raise OptionError(f"{listing(sorted(twice))}: given both by itself and in {_REST}")
    return load_game(ruleset.game_id(), **arguments, **rest)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return parse_value(text)


def parameters_of(game: Game) -> Parameters:
    ruleset = type(game.ruleset)
    parameters, rest = default_parameters(ruleset), {}
    arguments = {name: getattr(game, name, None) for name in _SHARED} | game.options
    if game.ruleset.components == load_components(ruleset, None):
        arguments["components"] = None
    for key, value in _renamed(arguments, "num_players", "players").items():
        if type(value) is type(parameters[key]):
            parameters[key] = quote(value) if isinstance(value, str) else value
        elif parameters[key] != "":
            rest[key] = value
        elif value not in (None, [], {}):
            parameters[key] = _as_text(value)
    return parameters | {_REST: _as_text(rest) if rest else ""}


def _as_text(value: Any) -> str:
    return quote(json.dumps(value, separators=(",", ":")))


def escaped(parameters: Parameters) -> Parameters:
    """So that they survive the game's string, by which OpenSpiel serialises it."""
    return {k: _escaped(v) if isinstance(v, str) else v for k, v in parameters.items()}


def _escaped(text: str) -> str:
    text = quote(unquote(text))
    is_misread = re.fullmatch(r"[-.\d]+|[Tt]rue|[Ff]alse", text)  # as a number or a flag
    return f"%{ord(text[0]):02X}{text[1:]}" if is_misread else text
