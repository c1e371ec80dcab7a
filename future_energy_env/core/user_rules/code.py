"""`RuleCode`: a user's class of rules, with its options, its digest and a way to other processes.

Code runs only if the user names it, to `load_code`. A game's description refers to its code by a
`CodeText`. That keeps the code while it is copied or sent to a worker, and is mere text once it has
been in a file. So `stored_code` can tell what the user named from what a file names.
"""

import datetime
import inspect
import math
import os
import pickle
import pkgutil
import re
import sys
import typing
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import pydantic

from future_energy_env.core.user_rules.digest import Reach, package_digest
from future_energy_env.io.errors import (
    DataError,
    OptionError,
    RuleError,
    printable,
)
from future_energy_env.io.installed import is_installed_class
from future_energy_env.io.schema import Schema, Whole, fold
from future_energy_env.io.user_files import explained, run_afresh

# The arguments of `load_game` that every game has, so that no option can have these names.
SHARED_SETTINGS = "components", "overrides", "reward", "on_illegal", "observe_rules", "house_rule"
_ARGUMENTS = *SHARED_SETTINGS, "name", "render_mode"  # nor these, which options are given beside
_FILE = re.compile(r"(?P<file>.+\.py)(?::(?P<name>\w*))?", re.IGNORECASE | re.DOTALL)
_IMPORTED = re.compile(r"[\w.]+:\w+")


class UserRules:
    """The base of `GameRules` and `HouseRule`. A subclass's annotated fields are its options."""


class RuleCode:
    """Made by `load_code`. Its pickle holds the class itself, unless that is installed.

    Attributes:
        kind: The class.
        digest: Changes with any edit to the user's files that the class reaches.
        title: For messages, as "nim.py:Nim".
        reference: The same with the file's path, by which it can be loaded again.
        fields: The type and default of each option.
        classes: The user's own classes and functions by name, which a saved value may refer to.
    """

    # So that a process has one copy of each class, however often it receives it.
    _copies: ClassVar[weakref.WeakValueDictionary[Any, "RuleCode"]] = weakref.WeakValueDictionary()

    def __init__(self, kind: type) -> None:
        file = getattr(sys.modules.get(kind.__module__), "__file__", None)
        self.kind, self.reference = kind, f"{file or kind.__module__}:{kind.__name__}"
        self.title = f"{Path(file).name}:{kind.__name__}" if file else kind.__name__
        self.fields: dict[str, tuple[Any, Any]] = {}
        self.classes: dict[str, Any] = {}
        self._files: set[str] = set()
        self._pickled = b""
        if not issubclass(kind, UserRules):  # a `Ruleset`, which travels by its module's name
            self.digest = package_digest(kind.__module__)
            return
        reach = Reach(kind)
        self.digest, self.classes, self._files = reach.digest, reach.classes, set(reach.sources)
        self.fields = _option_fields(kind, self.title)
        if not is_installed_class(kind):
            self._pickled = _pickle_by_value(vars(self), reach.modules, self.title)

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._pickled:
            return RuleCode, (self.kind,)
        self._copies[self._pickled] = self
        return RuleCode._unpickle, (self._pickled,)

    @staticmethod
    def _unpickle(pickled: bytes) -> "RuleCode":
        if (code := RuleCode._copies.get(pickled)) is None:
            RuleCode._copies[pickled] = code = object.__new__(RuleCode)
            vars(code).update(pickle.loads(pickled), _pickled=pickled)
        return code

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    @property
    def stamp(self) -> "CodeText":
        """How a stored file names it, as "Nim@3fa9c2d41b07e6a8"."""
        return CodeText(f"{self.kind.__name__}@{self.digest}", self)

    def options_schema(self, base: type[Schema] = Schema, **more: tuple[Any, Any]) -> Any:
        """A subclass of `base` with the options, and `more`, each as (type, default)."""
        for name in self.fields.keys() & {*_ARGUMENTS, *base.model_fields, *more}:
            raise RuleError(f"{self.title}: an option cannot be called {name!r}; rename it")
        try:
            fields: dict[str, Any] = more | {
                name: (
                    Annotated[Whole if kind is int else kind, pydantic.AfterValidator(_storable)],
                    pydantic.Field(default, validate_default=True),
                )
                for name, (kind, default) in self.fields.items()
            }
            schema = pydantic.create_model("Options", __base__=base, **fields)
            schema.model_json_schema()
        except (TypeError, NameError, ValueError, pydantic.PydanticUserError) as error:
            raise RuleError(
                f"{self.title}: an option must be a number, a text, true or false, or a list or "
                f"table of those. Remove the annotation from any other field ({error!s:.100})"
            ) from None
        return schema

    def instance(self, options: Mapping[str, Any]) -> Any:
        """An object of the class. The options are its attributes before its `__init__` runs."""
        rules: Any = object.__new__(self.kind)
        vars(rules).update(options)
        try:
            rules.__init__()
        except Exception as error:
            raise self.error(error, "while it was being set up") from error
        return rules

    def error(self, error: Exception, when: str) -> RuleError:
        """For an exception in the user's code: its file and line, and `when`, as "at move 7"."""
        if isinstance(error, RuleError):
            return error
        return RuleError(f"{explained(error, self._files, self.title)} ({when})")

    def __repr__(self) -> str:
        return f"<RuleCode {self.title}, {self.digest}>"


class CodeText(str):
    """Text that stands for a `RuleCode`, and carries it as `code` until it is stored as JSON."""

    code: RuleCode

    def __new__(cls, text: str, code: RuleCode) -> Self:
        made = super().__new__(cls, text)
        made.code = code
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return CodeText, (str(self), self.code)


def names_code(given: object) -> bool:
    """Whether `load_code` would take this, rather than look it up among the games' names."""
    if type(given) is str:
        return bool(_FILE.fullmatch(given.strip()) or _IMPORTED.fullmatch(given.strip()))
    return isinstance(given, type | RuleCode | CodeText | os.PathLike)


def load_code(given: Any, base: type | tuple[type, ...] = UserRules) -> RuleCode:
    """The code that the user names. Never pass it text from a stored file: see `stored_code`.

    Args:
        given: A class, "file.py:Class", "file.py" if that has one such class, or "module:Class".
            A `RuleCode` or a `CodeText` stands for itself.
        base: What it must be a subclass of.
    """
    expected = (base if isinstance(base, tuple) else (base,))[0].__name__
    expected = expected.replace(UserRules.__name__, "GameRules or HouseRule")
    if isinstance(given, CodeText):
        given = given.code
    elif isinstance(given, str | os.PathLike):
        text = os.fspath(given).strip()
        if match := _FILE.fullmatch(text):
            with run_afresh(path := Path(match["file"]), RuleError) as modules:
                code = RuleCode(modules.find_class(path, match["name"], base, expected))
            return RuleCode._copies.setdefault((modules.file, code.digest), code)
        if _IMPORTED.fullmatch(text):
            try:
                given = pkgutil.resolve_name(text)
            except Exception as error:
                raise OptionError(f"{text} cannot be imported: {error}") from error
    kind = given.kind if isinstance(given, RuleCode) else given
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise OptionError(f"expected a subclass of {expected}, or FILE.py:Class, not {kind!r:.80}")
    return given if isinstance(given, RuleCode) else RuleCode(kind)


def stored_code(stamp: object, named: Any, how: str) -> RuleCode:
    """The code that a description stands for. This runs nothing but what the user has `named`.

    Args:
        stamp: From a description: a `RuleCode.stamp`, or whatever a stored file has in its place.
        named: What `load_code` takes, a `Game` with such code, a list of those, or None.
        how: Tells the user how to name it, as "--game FILE.py:Class".
    """
    if isinstance(stamp, CodeText):
        return stamp.code
    name, _, digest = printable(str(stamp), 100).partition("@")
    listed = named if isinstance(named, list | tuple) else [named]
    given = [each.ruleset.code if hasattr(each, "ruleset") else each for each in listed]
    given = [each.code if isinstance(each, CodeText) else each for each in given]
    codes = [each if isinstance(each, RuleCode) else load_code(each) for each in given if each]
    if not codes:
        raise DataError(
            f"it was played by the rules {name}, which are not installed. A stored file never "
            f"runs code by itself, so name them: {how}"
        )
    for code in codes:
        if code.digest == digest:
            return code
    raise DataError(
        f"it was played by the rules {name} with the digest {digest or 'missing'}, but "
        f"{codes[0].title} has {codes[0].digest}. Those rules have been edited, or are others"
    )


def _storable(option: Any) -> Any:
    """Refuses what a record's JSON would not give back as it was."""
    if isinstance(option, float) and not math.isfinite(option):
        raise ValueError(f"should be a finite number, not {option}")
    if isinstance(option, datetime.date | datetime.time):
        raise ValueError("cannot be a date or a time; put it in quotes")
    if isinstance(option, set | frozenset):
        raise ValueError("cannot be a set, whose order differs between processes; use a list")
    if isinstance(option, dict | list | tuple):
        for part in option.values() if isinstance(option, dict) else option:
            _storable(part)
    return option


def _option_fields(kind: type, title: str) -> dict[str, tuple[Any, Any]]:
    own = [each for each in kind.__mro__ if not each.__module__.startswith("future_energy_env.")]
    ours = {name for each in set(kind.__mro__) - set(own) for name in inspect.get_annotations(each)}
    fields = {}
    for each in reversed(own):
        try:
            hints = inspect.get_annotations(each, eval_str=True)
        except Exception as error:
            raise RuleError(f"{title}: an annotation cannot be read: {error}") from None
        for name, hint in hints.items():
            if name in ours or name[0] == "_" or ClassVar in (hint, typing.get_origin(hint)):
                continue
            if not hasattr(kind, name):
                raise RuleError(f"{title}: the option {name} needs a default, as in {name} = 3")
            if fold(name) != name:
                raise RuleError(f"{title}: write the option {name} in lower case")
            fields[name] = hint, getattr(kind, name)
    return fields


def _pickle_by_value(value: Any, modules: Iterable[str], title: str) -> bytes:
    """A pickle that needs none of these modules. Workers and sandboxes cannot import them."""
    from future_energy_env.io import pickling  # slow to import

    with pickling.by_value(modules):
        try:
            return pickling.dumps(value)
        except Exception as error:
            raise RuleError(
                f"{title} refers to something that cannot be sent to another process: {error}"
            ) from error
