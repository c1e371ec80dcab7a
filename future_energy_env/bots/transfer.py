"""Taking an entrant to another machine, or into a sandbox, with the files that it declares."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from future_energy_env.bots.entrants import Entrant
from future_energy_env.bots.fingerprints import files_among
from future_energy_env.bots.folders import BotFolder
from future_energy_env.bots.unpacking import MAX_SIZE
from future_energy_env.core.specs import weights_beside
from future_energy_env.io.errors import AgentError
from future_energy_env.io.files import MEGABYTE, read_bytes
from future_energy_env.io.installed import OUR_PACKAGES

_OPTIONS_FOLDER = ".options"


class BotFiles(NamedTuple):
    """One entrant's files, by their paths in its new folder."""

    files: dict[str, bytes | None]  # None for a folder
    main: str | None = None  # the one that its spec names
    options: Mapping[str, str] = {}  # those that its options name, by option


def pack(entrant: Entrant) -> BotFiles:
    """A confined bot gets its own file or folder and the files in its options, and no others."""
    if entrant.spec is None:
        return BotFiles({})
    if folder := entrant.folder:
        inside = {path.relative_to(folder.path).as_posix(): path for path in folder.path.rglob("*")}
        return BotFiles({n: None if p.is_dir() else p.read_bytes() for n, p in inside.items()})
    paths, main, options = {}, None, {}
    if entrant.source:
        file = entrant.source.expanduser().resolve()
        paths[main := file.name] = file
        if entrant.spec.is_user_code and not (entrant.confined or entrant.is_submission):
            paths |= {p.relative_to(file.parent).as_posix(): p for p in _modules_in(file.parent)}
    for number, (key, path) in enumerate(files_among(entrant.spec.options).items()):
        options[key] = f"{_OPTIONS_FOLDER}/{number}/{path.name}"
        paths[options[key]] = path
    paths |= {f"{name}.data": each for name, path in paths.items() for each in weights_beside(path)}
    if sum(path.stat().st_size for path in paths.values()) > MAX_SIZE:
        raise AgentError(
            f"{entrant.name}: its files are larger than the {MAX_SIZE // MEGABYTE} MB "
            "that can be sent to a cluster or a sandbox"
        )
    return BotFiles({name: read_bytes(p, MAX_SIZE) for name, p in paths.items()}, main, options)


def _modules_in(folder: Path) -> Iterator[Path]:
    """All that a script in this folder can import from it: modules, and packages' modules."""
    for path in sorted(folder.iterdir()):
        if path.suffix == ".py" and path.is_file():
            yield path
        elif path.name not in OUR_PACKAGES and any(path.glob("__init__.py")):
            yield from sorted(file for file in path.rglob("*.py") if file.is_file())


def unpack_all(
    entrants: Iterable[Entrant], packed: Iterator[BotFiles], folder: Path
) -> list[Entrant]:
    pairs = enumerate(zip(entrants, packed, strict=True))
    return [unpack(entrant, files, folder / str(number)) for number, (entrant, files) in pairs]


def unpack(entrant: Entrant, packed: BotFiles, folder: Path) -> Entrant:
    """Write the files to the folder, and return the entrant pointed at them."""
    files, main, options = packed
    for name, content in files.items():
        path = folder / name
        if content is None:
            path.mkdir(parents=True, exist_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    if entrant.folder:
        copy = BotFolder(folder)
        return dataclasses.replace(entrant, folder=copy, home=copy.path)
    if not (files and entrant.spec):
        return entrant
    paths = {key: str(folder / name) for key, name in options.items()}
    spec = entrant.spec.moved(folder / main if main else None, paths)
    return dataclasses.replace(entrant, agent=spec.text, spec=spec, home=folder)
