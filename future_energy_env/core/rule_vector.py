"""`Game.rule_vector`: a variant's rule numbers and options, scaled for a network's input.

The game's schemas decide the entries, so all its variants have the same ones. Two things are left
out: named cards and boards, which the observation describes, and options that fix the set-up,
which would leak it.
"""

from collections.abc import Iterator
from typing import Any

from future_energy_env.core.ruleset import Ruleset
from future_energy_env.io.components import BaseComponents, load_components
from future_energy_env.io.shapes import Shape, shape_of


def scaled_rules(ruleset: Ruleset) -> dict[str, float]:
    """Each entry by name, in an order that is the same for all variants of the game."""
    options = ruleset.options.model_dump(mode="json") | ruleset.options_in_force()
    defaults = ruleset.options_schema.model_validate({}).model_dump(mode="json")
    tables = {key for key, _ in ruleset.components if key not in BaseComponents.model_fields}
    parts = ruleset.components.model_dump(mode="json", include=tables)
    shipped = load_components(type(ruleset), None).model_dump(mode="json", include=tables)

    def slots(shape: Shape, name: str, value: Any, usual: Any) -> Iterator[tuple[str, float]]:
        if shape.for_each_seat:
            seated = value if isinstance(value, list) else [value] * ruleset.options.num_players
            for seat in range(max(ruleset.player_counts)):
                yield f"{name}.{seat}", _scaled(_entry(seated, seat), usual)
        elif choices := shape.choices or (shape.kind is list and _part(shape, 0).choices):
            chosen = list(map(str, value if isinstance(value, list) else [value]))
            yield from ((f"{name}={choice}", float(choice in chosen)) for choice in choices)
        elif shape.kind in (int, bool, float):
            yield name, _scaled(value, usual)
        for key, part in _children(shape):
            nearest = min(key, len(usual) - 1) if usual and isinstance(key, int) else key
            yield from slots(part, f"{name}.{key}", _entry(value, key), _entry(usual, nearest))

    return {
        name: number
        for data, usual, schema in (
            (options, defaults, ruleset.options_schema),
            (parts, shipped, ruleset.components_schema),
        )
        for key, value in data.items()
        for name, number in slots(shape_of(schema).fields[key], key, value, usual[key])
    }


def _children(shape: Shape) -> list[tuple[Any, Shape]]:
    """The keys and shapes in a table, list or model, as far as the schema fixes them."""
    if shape.kind is dict:
        return [(key, _part(shape, 1)) for key in _part(shape, 0).choices]
    if shape.kind is list:
        return [(index, _part(shape, 0)) for index in range(shape.slots)]
    return list(shape.fields.items())


def _part(shape: Shape, index: int) -> Shape:
    """A user's option may be a bare `list` or `dict`."""
    return shape.parts[index] if shape.parts else Shape(object)


def _entry(container: Any, key: Any) -> Any:
    if isinstance(container, list):
        return container[key] if key < len(container) else None
    return (container or {}).get(key)


def _scaled(value: object, usual: object) -> float:
    """The shipped number maps to 0.5, where changes show most. Only a missing number maps to 0."""
    if isinstance(value, bool) or not isinstance(value, int | float):  # as in `int | str`
        return float(value is True)
    usual = usual if isinstance(usual, int | float) else 0
    if min(value, usual) < 0:  # only a user's own option can be
        return 0.5 + 0.5 * (value - usual) / (abs(value - usual) + abs(usual) + 1)
    return (value + 1) / (value + 1 + usual + 1)
