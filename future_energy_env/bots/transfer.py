"""Taking an entrant to another machine, or into a sandbox, with the files that it needs."""

import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from future_energy_env.bots.belongings import code_files, named_files, option_files
from future_energy_env.bots.entrants import Entrant
from future_energy_env.bots.folders import BotFolder
from future_energy_env.bots.unpacking import MAX_SIZE
from future_energy_env.core.specs import parse_agent
from future_energy_env.io.errors import AgentError
from future_energy_env.io.files import MEGABYTE, read_bytes

_OPTIONS_FOLDER = ".options"


class Luggage(NamedTuple):
    """One entrant's files, by their paths in its new folder."""

    files: dict[str, bytes | None]  # None for a folder
    main: str | None = None
    options: dict[str, str] = {}  # noqa: RUF012 (those that name a file)


def pack(entrant: Entrant) -> Luggage:
    if entrant.pickled:
        return Luggage({})
    if folder := entrant.folder:
        inside = {path.relative_to(folder.path).as_posix(): path for path in folder.path.rglob("*")}
        return Luggage({n: None if p.is_dir() else p.read_bytes() for n, p in inside.items()})
    spec = parse_agent(entrant.agent)
    code = code_files(spec.path)
    paths = {path.relative_to(code[0].parent).as_posix(): path for path in code + named_files(code)}
    options = {}
    for number, (key, path) in enumerate(option_files(spec.options).items()):
        options[key] = f"{_OPTIONS_FOLDER}/{number}/{path.name}"
        paths[options[key]] = path
    if sum(path.stat().st_size for path in paths.values()) > MAX_SIZE:
        raise AgentError(
            f"{entrant.name}: its files are larger than the {MAX_SIZE // MEGABYTE} MB "
            "that can be sent to a cluster or a sandbox"
        )
    main = code[0].name if code else None
    return Luggage(
        {name: read_bytes(path, MAX_SIZE) for name, path in paths.items()}, main, options
    )


def unpack_all(
    entrants: Iterable[Entrant], luggage: Iterator[Luggage], folder: Path
) -> list[Entrant]:
    pairs = enumerate(zip(entrants, luggage, strict=True))
    return [unpack(entrant, files, folder / str(number)) for number, (entrant, files) in pairs]


def unpack(entrant: Entrant, luggage: Luggage, folder: Path) -> Entrant:
    """Write the files to the folder, and return the entrant pointed at them."""
    files, main, options = luggage
    for name, content in files.items():
        (folder / name if content is None else (folder / name).parent).mkdir(0o777, True, True)
        if content is not None:
            (folder / name).write_bytes(content)
    if entrant.folder:
        copy = BotFolder(folder)
        return dataclasses.replace(entrant, folder=copy, home=copy.path)
    if not files:
        return entrant
    paths = {key: str(folder / name) for key, name in options.items()}
    agent = parse_agent(entrant.agent).moved(folder / main if main else None, paths)
    return dataclasses.replace(entrant, agent=agent, home=folder)
