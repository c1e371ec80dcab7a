"""Validating data with pydantic, with errors that name the place, and parsing KEY=VALUE."""

import functools
import itertools
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

import numpy as np
import pydantic
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from future_energy_env.io.errors import DataError, InputError, OptionError, unknown
from future_energy_env.io.notations import parse_toml

Value = TypeVar("Value")
Model = TypeVar("Model", bound=BaseModel)

MAX_NAME_LENGTH = 40
MAX_VALUES = 100_000
MAX_DEPTH = 32
MAX_TEXT_LENGTH = 10_000
MAX_COORDINATE = 100_000
_MAX_BITS = 1024
_MAX_CACHED_LENGTH = 200
_MAX_PROBLEMS = 5
UNION_TAGS = ("", "[]")  # for a union's members; an error's dotted key leaves them out

_TOKEN = re.compile(r"""(?<!\w)(?:"(?:[^"\\]|\\.)*"|'[^']*')|.""", re.DOTALL)
_NEXT_SETTING = re.compile(r" +[\w .-]+=")


def fold(name: object) -> str:
    """Case folding: the form in which names are compared, whatever their case and spacing."""
    text = str(name)
    # A bot could fill the cache with gigabytes of long names.
    return _folded(text) if len(text) <= _MAX_CACHED_LENGTH else _folded.__wrapped__(text)


@functools.lru_cache(maxsize=8192)  # a run loads the same names hundreds of times
def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


class Names(Generic[Value]):
    """A lookup by name that ignores case and spacing. Aliases work, but errors do not list them."""

    def __init__(
        self,
        what: str,
        entries: Iterable[tuple[str, Value]],
        aliases: Iterable[tuple[str, Value]] = (),
    ) -> None:
        self._what = what
        self._aliases = {fold(name): value for name, value in aliases}
        self._entries: dict[str, tuple[str, Value]] = {}
        for name, value in entries:
            if fold(name) in self._entries:
                raise DataError(f"the {what} {name!r} occurs twice")
            self._entries[fold(name)] = (name, value)

    def __call__(self, name: object, place: str = "") -> Value:
        if (folded := fold(name)) in self._entries:
            return self._entries[folded][1]
        if folded in self._aliases:
            return self._aliases[folded]
        known = (spelling for spelling, _ in self._entries.values())
        raise DataError((f"{place}: " if place else "") + unknown(self._what, name, known))

    def faults(self, name: object, place: str) -> Iterator[str]:
        """The message that looking the name up would raise, if any."""
        try:
            self(name, place)
        except DataError as error:
            yield str(error)


def numbered(
    what: str, names: Iterable[str], aliases: Iterable[tuple[str, int]] = ()
) -> Names[int]:
    """A lookup from each name to its index."""
    return Names(what, ((name, number) for number, name in enumerate(names)), aliases)


class Schema(BaseModel):
    """Keys may be in any letter case; an unknown one is an error with the nearest match."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: Any, handler: pydantic.GetCoreSchemaHandler
    ) -> Any:
        return _with_fail_fast(handler(source))

    @pydantic.model_validator(mode="before")
    @classmethod
    def _match_keys(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        for key in data:
            if fold(key) not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
        return with_folded_keys(data)


def with_folded_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """Raises ValueError if two keys are spellings of one."""
    folded: dict[str, Any] = {}
    for key, value in table.items():
        if fold(key) in folded:
            raise ValueError(f"the key {key!r} occurs twice")
        folded[fold(key)] = value
    return folded


def _with_fail_fast(schema: Any) -> Any:
    """Stop each list and dict at its first bad entry. Describing a million takes minutes."""
    if isinstance(schema, dict) and schema.get("type") in ("list", "tuple", "dict"):
        schema["fail_fast"] = True
    if isinstance(schema, dict | list):
        for part in schema.values() if isinstance(schema, dict) else schema:
            _with_fail_fast(part)
    return schema


def _as_python_int(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a whole number")
    return value.item() if isinstance(value, np.integer) else value


def _check_name(name: str) -> str:
    tidy = " ".join(unicodedata.normalize("NFC", name).split())
    if not tidy or len(tidy) > MAX_NAME_LENGTH or not tidy.isprintable():
        raise ValueError(
            f"a name needs 1 to {MAX_NAME_LENGTH} printable characters, not {name!r:.60}"
        )
    return tidy


def _keys_as_text(table: Any) -> Any:
    return {str(key): value for key, value in table.items()} if isinstance(table, dict) else table


Whole = Annotated[int, BeforeValidator(_as_python_int)]
Name = Annotated[str, AfterValidator(_check_name)]
Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
UNPLACED = math.nan  # a coordinate's default, until a layout fills it in
# For a table keyed by numbers, which TOML and JSON spell as text but a caller's dict may not.
KEYS_AS_TEXT = BeforeValidator(_keys_as_text)


def within(least: int, most: int) -> Any:
    """For `Annotated[Whole, within(0, 9)]`."""

    def check(value: int) -> int:
        if not least <= value <= most:
            raise ValueError(f"must be from {least:,} to {most:,}, not {value!r:.60}")
        return value

    return AfterValidator(check)


def sized(least: int, most: int) -> Any:
    """For `Annotated[list[Name], sized(1, 5)]`."""
    return Field(min_length=least, max_length=most)


@dataclass(frozen=True)
class _OneOf(AfterValidator):
    choices: tuple[str, ...]  # for `shape_of`


def one_of(what: str, choices: Iterable[str]) -> Any:
    """For `Annotated[str, one_of("icon", ICONS)]`: one of the choices, in any letter case."""
    names = tuple(choices)
    return _OneOf(Names(what, zip(names, names, strict=True)).__call__, names)


def require(condition: object, place: str, expectation: str) -> None:
    """Raise a DataError unless the condition holds. For what a schema cannot check."""
    if not condition:
        raise DataError(f"{place}: {expectation}")


def refuse(faults: Iterable[str]) -> None:
    """In a schema's validator: raise with all of these messages, if there are any."""
    if found := list(faults):
        raise DataError("\n".join(found))


class Problem(NamedTuple):
    place: tuple[Any, ...]  # the keys and indices that lead to the value
    text: str

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.place))}: {self.text}" if self.place else self.text


def problems_in(model: type[BaseModel], data: Any) -> list[Problem]:
    """What `validate` would raise for."""
    if excess := _size_problem(model, data):
        return [Problem((), excess)]
    try:
        model.model_validate(data)
    except pydantic.ValidationError as failure:
        return list(_problems(failure))
    return []


def validate(
    model: type[Model], data: Any, error: type[InputError] = DataError, place: str = ""
) -> Model:
    """The data as that model, or an `error` that names each problem by its dotted key."""
    if excess := _size_problem(model, data):
        raise error(f"{place}.{excess}" if place else excess)
    try:
        return model.model_validate(data)
    except pydantic.ValidationError as failure:
        problems = itertools.islice(_problems(failure, place), _MAX_PROBLEMS)
        raise error("; ".join(map(str, problems))) from None


def _size_problem(model: type[BaseModel], data: Any) -> str | None:
    """A message if the data is too large or too deep to be validated quickly, or else None."""
    count, fields = 0, model.model_fields
    for key, value in data.items() if isinstance(data, Mapping) else ():
        field = fields.get(fold(str(key)[:MAX_NAME_LENGTH]))
        if field and field.annotation == list[str] and isinstance(value, list):
            # A list of strings, such as a record's moves, is quick to check at any length.
            value = [item for item in value if type(item) is not str or item[MAX_TEXT_LENGTH:]]
        level = [key, value]
        for _ in range(MAX_DEPTH):
            if (count := count + len(level)) > MAX_VALUES:
                return f"{key!s:.60}: goes over the limit of {MAX_VALUES:,} keys and values"
            inner: list[Any] = []
            for item in level:
                if isinstance(item, str) and len(item) > MAX_TEXT_LENGTH:
                    return f"{key!s:.60}: a text is over the limit of {MAX_TEXT_LENGTH:,} letters"
                if isinstance(item, int) and item.bit_length() > _MAX_BITS:
                    return f"{key!s:.60}: a number is far over any limit"
                if isinstance(item, dict | list | tuple) and len(inner) <= MAX_VALUES:
                    inner += [*item, *item.values()] if isinstance(item, dict) else item
            if not (level := inner):
                break
        else:
            return f"{key!s:.60}: is nested deeper than the limit of {MAX_DEPTH} levels"
    return None


def _problems(failure: pydantic.ValidationError, place: str = "") -> Iterator[Problem]:
    for problem in failure.errors():
        where = tuple(part for part in (place, *problem["loc"]) if part not in UNION_TAGS)
        text = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if problem["type"] == "missing":
            text = "is missing"
        elif problem["type"] != "value_error" and not isinstance(problem["input"], dict | list):
            text += f", not {problem['input']!r:.60}"
        yield from (Problem(where, line) for line in text.split("\n"))


def split_outside_brackets(text: str, separators: str = ",") -> list[str]:
    """Split at the separators, except for those inside brackets or quotes."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("[", "{", "(")) - (token in ("]", "}", ")"))
        if depth == 0 and token in separators:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def parse_value(text: str, depth: int = 0) -> Any:
    """The value of a setting, spelt as in TOML, JSON or Python. A word needs no quotes."""
    text = text.strip()
    if text.lower() in ("true", "false", "null"):
        return json.loads(text.lower())
    try:
        (value,) = parse_toml(f"value = {text}").values()
    except ValueError:
        brackets = text[:1] + text[-1:] if depth < MAX_DEPTH else ""
        items = [item for item in split_outside_brackets(text[1:-1]) if item.strip()]
        if brackets in ("[]", "()"):
            return [parse_value(item, depth + 1) for item in items]
        pairs = [split_outside_brackets(item, ":=") for item in items]
        if brackets == "{}" and all(len(pair) == 2 for pair in pairs):
            table = {str(parse_value(k, MAX_DEPTH)): parse_value(v, depth + 1) for k, v in pairs}
            return table if len(table) == len(pairs) else text
        return text
    return value


def show_value(value: Any) -> str:
    """The plainest spelling that `parse_value` reads back."""
    if isinstance(value, list):
        return f"[{', '.join(map(show_value, value))}]"
    is_bare = isinstance(value, str) and re.fullmatch(r"(?!-?\d+ *\.\.)[\w .:/\\~+@-]+", value)
    return (
        value if is_bare and parse_value(value) == value else json.dumps(value, ensure_ascii=False)
    )


def split_assignments(texts: Iterable[str]) -> list[str]:
    """Split "a=1, b=2", so that a variant's name can be pasted from a report. "a=1,2" is one."""
    found: list[str] = []
    for text in texts:
        first, *rest = split_outside_brackets(text)
        found.append(first)
        for part in rest:
            found += [part] if _NEXT_SETTING.match(part) else [f"{found.pop()},{part}"]
    return found


def parse_settings(texts: Iterable[str] | None) -> dict[str, Any]:
    """KEY=VALUE texts as a dict. Settings apply in order, so a repeated key moves to the end."""
    settings: dict[str, Any] = {}
    for key, value in map(parse_assignment, split_assignments(texts or ())):
        settings.pop(key, None)
        settings[key] = value
    return settings


def parse_assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise OptionError(f"expected KEY=VALUE, not {text!r:.80}")
    return key.strip(), parse_value(value)


def differences(before: Any, after: Any, place: str = "") -> Iterator[tuple[str, Any, Any]]:
    """The dotted key and both values, wherever two pieces of JSON data differ."""
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        before, after = dict(enumerate(before)), dict(enumerate(after))
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            inner = f"{place}.{key}" if place else str(key)
            yield from differences(before.get(key), after.get(key), inner)
    elif before != after:
        yield place, before, after
