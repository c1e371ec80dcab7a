"""The errors that bad input raises. The command line prints these without a traceback."""

import difflib
import importlib.util
from collections.abc import Iterable

_MAX_LISTED = 24


class InputError(ValueError):
    """Something given to the library cannot be used; the message says what and why."""


class IllegalActionError(InputError):
    """The action cannot be played, and the game is unchanged."""


class OptionError(InputError):
    """An option, setting, seat or seed is unknown or out of range."""


class DataError(InputError):
    """Components, a state, a record, results or a policy are damaged or do not fit."""


class AgentError(InputError):
    """An agent cannot be found or made, or cannot play this game."""


class RuleError(InputError):
    """Your own game or house rule raised an exception, or broke one of its promises."""


class Notice(UserWarning):
    """News that the user should have, though nothing is wrong."""


class MissingExtraError(InputError, ImportError):
    """A feature needs an optional dependency."""


def listing(names: Iterable[object]) -> str:
    """The names, separated by commas, and cut short if there are many."""
    shown = [str(name) for name in names]
    rest = len(shown) - _MAX_LISTED
    return ", ".join(shown[:_MAX_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def printable(text: str, limit: int) -> str:
    """Untrusted text as one line that is safe to store and to print."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * limit]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def unknown(what: str, name: object, known: Iterable[object]) -> str:
    """The message for a name that is not among the known ones, with the nearest match."""
    choices = {str(choice).casefold(): str(choice) for choice in known}
    nearest = difflib.get_close_matches(str(name)[:100].casefold(), choices, n=1)
    hint = f" (did you mean {choices[nearest[0]]!r}?)" if nearest else ""
    return f"unknown {what} {name!r:.100}{hint}; allowed: {listing(choices.values()) or 'none'}"


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise MissingExtraError, with the install line, unless the modules are installed."""
    missing = [module for module in modules if importlib.util.find_spec(module) is None]
    if missing:
        raise MissingExtraError(
            f"{purpose} needs {listing(missing)}. "
            f'In a checkout of future-energy-env, run: pip install ".[{extra}]"'
        )
