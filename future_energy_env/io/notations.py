"""Parsing TOML and JSON as people type and paste them, within limits that keep it quick."""

import json
import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Callable
from typing import Any

from future_energy_env.io.errors import DataError

MAX_TOML_VALUES = 100_000
MAX_JSON_VALUES = 1_000_000
MAX_KEY_PARTS = 32
_MAX_TOML_DEPTH = 100

_QUOTED = r'"(?:[^"\\\n]++|\\.)*+"?'
_TOML_TEXT = (  # strings of all four kinds, and comments
    rf'"""(?:[^"\\]++|\\(?s:.)|"(?!""))*+"*+|{_QUOTED}'
    r"|'''(?:[^']++|'(?!''))*+'*+|'[^'\n]*+'?|#.*"
)
# What word processors and web pages put in the place of plain punctuation.
_CURLY = r"[“”„](?P<double>[^“”„\"\n]*+)[“”]|[‘’](?P<single>[^‘’'\n]*+)[‘’]"
_LOOKALIKES = {
    **dict.fromkeys("\u00a0\u202f\u205f\u3000", " "),
    **dict.fromkeys(map(chr, range(0x2000, 0x200B)), " "),
    **dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff", ""),
    **dict.fromkeys("\u2010\u2011\u2013\u2212", "-"),
}
_MAX_MENDED = 1 << 20  # characters; replacing them in a longer text would take seconds
_DEEP_KEY = re.compile(rf"\.(?:[ \t\w-]++\.){{{MAX_KEY_PARTS - 1}}}")
_PLACE = re.compile(r"line (\d+),? column (\d+)")
_EXCERPT_REACH = 30  # characters on each side of a syntax error


def parse_toml(text: str) -> dict[str, Any]:
    text = _with_plain_punctuation(text, _TOML_TEXT)
    bare = re.sub(_TOML_TEXT, "_", text)
    _check_count(bare, ",=.[]", MAX_TOML_VALUES)
    if deep := _DEEP_KEY.search(bare):  # tomllib takes quadratic time over those
        raise DataError(f"a key has more than the limit of {MAX_KEY_PARTS} parts: …{deep[0]:.40}…")
    parsed: dict[str, Any] = _parse(tomllib.loads, text, "not valid TOML")
    level: list[Any] = [parsed]
    for _ in range(_MAX_TOML_DEPTH):  # dotted keys nest deeper than the parser itself recurses
        parts = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [e for part in parts for e in part if isinstance(e, dict | list)]):
            return parsed
    raise DataError("not valid TOML: it is nested too deeply")


def parse_json(text: str) -> Any:
    _check_count(text, ",:[{", MAX_JSON_VALUES)
    decoder = json.JSONDecoder(object_pairs_hook=_dict_without_duplicates)
    return _parse(
        decoder.decode, _with_plain_punctuation(text, _QUOTED), "not valid JSON, or cut off"
    )


def _check_count(text: str, separators: str, most: int) -> None:
    if sum(map(text.count, separators)) > most:
        raise DataError(f"holds more than the limit of {most:,} keys and values")


def _with_plain_punctuation(text: str, verbatim: str) -> str:
    """Replace typographic spaces, quotes and minus signs, except where `verbatim` matches."""
    if len(text) > _MAX_MENDED or not any(sign in text for sign in (*_LOOKALIKES, *"“”‘’")):
        return text

    def mend(found: re.Match[str]) -> str:
        if found.lastgroup:
            quote = '"' if found.lastgroup == "double" else "'"
            return f"{quote}{found[found.lastgroup]}{quote}"
        return _LOOKALIKES.get(found[0], found[0])

    return re.sub(f"{verbatim}|{_CURLY}|[{''.join(_LOOKALIKES)}]", mend, text)


def _dict_without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(table := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise DataError(f"the key {key!r:.60} occurs twice")
    return table


def _parse(parse: Callable[[str], Any], text: str, failure: str) -> Any:
    try:
        return parse(text)
    except DataError:
        raise
    except RecursionError:
        raise DataError(f"{failure}: it is nested too deeply") from None
    except ValueError as error:
        raise DataError(f"{failure}: {error!s:.200}{_excerpt(text, str(error))}") from None


def _excerpt(text: str, error: str) -> str:
    """The text around a syntax error, and its likely cause, such as an invisible character."""
    if not (place := _PLACE.search(error)):
        return ""
    number, column = int(place[1]) - 1, int(place[2]) - 1
    rest = text.split("\n", number)[-1]
    line = rest.partition("\n")[0]
    excerpt = f", in {line[max(0, column - _EXCERPT_REACH) : column + _EXCERPT_REACH].strip()!r}"
    sign = line[column : column + 1]
    if sign and not (sign.isascii() and sign.isprintable()):
        name = unicodedata.name(sign, "a control character").lower()
        excerpt += f"; U+{ord(sign):04X} ({name}) cannot stand there"
    elif line[column:].startswith(("//", "/*")):
        excerpt += "; such a comment is not allowed"
    elif sign in ("]", "}") and text[: len(text) - len(rest) + column].rstrip().endswith(","):
        excerpt += "; no comma may follow the last entry"
    elif "\\" in line[max(0, column - 10) : column + 1]:
        excerpt += "; in a path, write / for each backslash"
    return excerpt
