"""What the results files of releases 0.1 and 0.2 say of an entrant, as today's files say it.

A version of an entrant is a dict. Today's has `agent`, `code`, `parts` and `read`; an older one
lacks `read`, and its `code` was made in another way. That cannot be converted, but it can be
checked: where today's files give the old digest, they are unchanged and get today's digest.
"""

import contextlib
import hashlib
import inspect
import itertools
import math
import pickle
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

Version = dict[str, Any]

# Its files have changed since, but all agents except `guided` play the same moves as they did.
_OUR_PACKAGE = "the package future_energy_agents"
_OBJECT_PART = "what it holds and calls"
_MOST_TRIES = 100_000


def is_old(version: Mapping[str, Any]) -> bool:
    return "read" not in version


def prepared(version: Version, is_hosted: bool, written: float) -> Version:
    """An old version with its agent named as today, and the time its file was last `written`."""
    if not is_old(version) or "written" in version:
        return version
    version = {**version, "written": written}
    name, colon, options = version["agent"].strip().partition(":")
    name = "" if is_hosted else name.strip().lower()
    if name == "guided":  # another search, so its games must not be mixed with today's
        return {**version, "code": None}
    if name != "ppo" or re.search(r"\bpath\s*=", options):
        return version
    agent = ("ppo_v1" if "parts" in version else "ppo_v0") + colon + options
    return {**version, "agent": agent, "was": version["agent"]}


def of_package_or_folder(version: Mapping[str, Any]) -> Version:
    parts = {name: each for name, each in version.get("parts", {}).items() if name != _OUR_PACKAGE}
    return {**version, "parts": parts, "read": {}}


def of_file(version: Mapping[str, Any], code: str, file: Path, options: Sequence[Path]) -> Version:
    """The old `code` covered the file, the modules beside it that it imported, and `options`.

    The `parts` were the files that it named in a string.
    """
    modules = _modules_in(version["code"], file, options)
    read = {name: _digest(text) for name, text in (modules or {}).items()}
    read |= version.get("parts", {})
    return {**version, "code": None if modules is None else code, "parts": {}, "read": read}


def _modules_in(old: str, file: Path, options: Sequence[Path]) -> dict[str, bytes] | None:
    """Which modules those were is not stored, so look for the sequence that gives the digest."""
    folder = file.parent
    packages = [marker.parent for marker in sorted(folder.glob("*/__init__.py"))]
    paths = [*sorted(folder.glob("*.py")), *(p for each in packages for p in each.rglob("*.py"))]
    texts = {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p != file}
    first, last = file.read_bytes(), b"".join(path.read_bytes() for path in options)
    orders = (o for size in range(len(texts) + 1) for o in itertools.permutations(texts, size))
    for order in itertools.islice(orders, max(1, _MOST_TRIES // (1 + len(last) // 10_000))):
        if _digest(b"".join([first, *(texts[name] for name in order), last])) == old:
            return {name: texts[name] for name in order}
    return None


def object_evidence(kind: type, attributes: Mapping[str, Any]) -> tuple[str, float]:
    """An object's old `code`, and when a Python file beside its class was last edited."""
    pieces, edited = [pickle.dumps(list(attributes))], math.inf
    with contextlib.suppress(OSError, TypeError, ValueError):
        pieces.insert(0, inspect.getsource(kind).encode())
        edited = max(p.stat().st_mtime for p in Path(inspect.getfile(kind)).parent.glob("*.py"))
    for value in attributes.values():
        with contextlib.suppress(Exception):
            pieces.append(pickle.dumps(value))
    return _digest(b"".join(pieces)), edited


def of_object(version: Mapping[str, Any], code: str, evidence: tuple[str, float]) -> Version:
    """Release 0.2 also hashed the code that an object could reach. That digest cannot be made
    any more, so the code counts as unchanged only if none of it was edited since the last game.
    """
    old, edited = evidence
    files = dict(version.get("parts", {}))
    is_ours = files.pop(_OUR_PACKAGE, None) is not None
    is_unsure = files.pop(_OBJECT_PART, None) and edited > version.get("written", -math.inf)
    is_same = old == version["code"] and (is_ours or not is_unsure)
    return {**version, "code": code if is_same else None, "parts": {}, "read": files}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
