"""What a schema says about its values, for code that lays them out rather than checks them."""

import functools
import types
import typing
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo


@dataclass(frozen=True)
class Hint:
    """In an `Annotated`, tells `shape_of` what the validators beside it do not."""

    choices: tuple[str, ...] = ()
    slots: int = 0  # for a list of any length, how many entries the rule vector holds
    for_each_seat: bool = False
    columns: tuple[str, ...] = ()  # what a workbook calls a tuple's members


@dataclass(frozen=True)
class Shape:
    """`kind` is int, float, bool, str, list, tuple, dict, or `BaseModel` for fixed keys."""

    kind: type
    # A list's entry, a tuple's members, or a dict's key and value.
    parts: tuple["Shape", ...] = ()
    fields: dict[str, "Shape"] = field(default_factory=dict)
    choices: tuple[str, ...] = ()
    slots: int = 0  # a list's greatest length, if it has one
    for_each_seat: bool = False
    columns: tuple[str, ...] = ()
    is_optional: bool = False


@functools.cache
def shape_of(schema: type[BaseModel]) -> Shape:
    fields = {
        key: replace(_shape(info.annotation, info.metadata), is_optional=not info.is_required())
        for key, info in schema.model_fields.items()
    }
    return Shape(BaseModel, fields=fields)


def _shape(annotation: Any, marks: list[Any]) -> Shape:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        inner = [m.metadata if isinstance(m, FieldInfo) else [m] for m in arguments[1:]]
        return _shape(arguments[0], [*marks, *(mark for group in inner for mark in group)])
    if origin in (typing.Union, types.UnionType):  # the first member is the plain form
        return _shape(arguments[0], marks)
    if origin is None and issubclass(annotation, BaseModel):
        return shape_of(annotation)

    def marked(name: str, default: Any) -> Any:
        return next(filter(None, (getattr(mark, name, None) for mark in marks)), default)

    return Shape(
        kind=list if ... in arguments else origin or annotation,
        parts=tuple(_shape(part, []) for part in arguments if part is not ...),
        choices=marked("choices", ()),
        slots=marked("slots", marked("max_length", 0)),
        for_each_seat=marked("for_each_seat", False),
        columns=marked("columns", ()),
    )
