"""A folder of submissions, in which each folder, zip, Python file and policy is an entrant."""

import warnings
from pathlib import Path

from future_energy_env.bots.unpacking import MANIFEST, is_litter
from future_energy_env.io.errors import AgentError, listing

_FILES = (".zip", ".py", ".onnx")


def submissions_in(folder: Path) -> list[Path] | None:
    """None unless it is a folder of submissions, rather than one bot's."""
    try:
        if not folder.expanduser().is_dir():
            return None
        inside = sorted(folder.expanduser().iterdir())
    except OSError as error:
        raise AgentError(f"{folder}: cannot be read: {error.strerror}") from None
    if any(path.name.lower() == MANIFEST for path in inside):
        return None
    inside = [path for path in inside if not is_litter(path.name) and path.name[0] != "."]
    found = [path for path in inside if path.is_dir() or path.suffix.lower() in _FILES]
    if found and (others := [path.name for path in inside if path not in found]):
        warnings.warn(
            f"In {folder}, these are no folder, zip, Python file or policy, and do not enter: "
            f"{listing(others)}",
            stacklevel=5,
        )
    return found or None
