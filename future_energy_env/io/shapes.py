"""A simple description of a schema's types, from which workbooks and rule vectors are laid out."""

import functools
import types
import typing
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo


@dataclass(frozen=True, kw_only=True)
class Hint:
    """Metadata for an `Annotated` type: what `shape_of` cannot learn from its validators."""

    choices: tuple[str, ...] = ()
    slots: int = 0  # a list's greatest length, or else how many entries the rule vector holds
    for_each_seat: bool = False
    columns: tuple[str, ...] = ()  # a workbook's headings for a tuple's members
    # For a name that the file defines elsewhere: those places, each as a sheet and a heading.
    refers_to: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Shape(Hint):
    """A value's type. `kind` is int, float, bool, str, list, tuple, dict or `BaseModel`."""

    kind: type
    # A list's entry, a tuple's members, or a dict's key and value.
    parts: tuple["Shape", ...] = ()
    fields: dict[str, "Shape"] = field(default_factory=dict)
    is_optional: bool = False


@functools.cache
def shape_of(schema: type[BaseModel]) -> Shape:
    fields = {
        key: replace(_shape(info.annotation, info.metadata), is_optional=not info.is_required())
        for key, info in schema.model_fields.items()
    }
    return Shape(BaseModel, fields=fields)


def _shape(annotation: Any, metadata: list[Any]) -> Shape:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        inner = [m.metadata if isinstance(m, FieldInfo) else [m] for m in arguments[1:]]
        return _shape(arguments[0], [*metadata, *(item for group in inner for item in group)])
    if origin in (typing.Union, types.UnionType):  # describe the first member, the usual form
        return _shape(arguments[0], metadata)
    if origin is typing.Literal:
        return Shape(str, choices=tuple(map(str, arguments)))
    if isinstance(annotation, type) and origin is None and issubclass(annotation, BaseModel):
        return shape_of(annotation)

    def hinted(name: str, default: Any) -> Any:
        return next(filter(None, (getattr(item, name, None) for item in metadata)), default)

    return Shape(
        kind=list if ... in arguments else origin or annotation,
        parts=tuple(_shape(part, []) for part in arguments if part is not ...),
        choices=hinted("choices", ()),
        slots=hinted("slots", hinted("max_length", 0)),
        for_each_seat=hinted("for_each_seat", False),
        columns=hinted("columns", ()),
        refers_to=hinted("refers_to", ()),
    )
