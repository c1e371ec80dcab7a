"""Taking a job to another machine, with the files that its entrants need."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

from future_energy_env.arena.belongings import code_files, named_files, option_files
from future_energy_env.arena.entrants import Entrant
from future_energy_env.arena.playing.referee import Job
from future_energy_env.core.input.errors import AgentError
from future_energy_env.core.input.files import MEGABYTE, read_bytes
from future_energy_env.core.seats.names import parse_agent

MAX_SHIPPED = 256 * MEGABYTE  # for each entrant
_OPTIONS_FOLDER = ".options"


class Luggage(NamedTuple):
    """One entrant's files, by their paths in its folder on the other machine."""

    files: dict[str, bytes]
    main: str | None
    options: dict[str, str]  # the options that name a file


def pack(entrant: Entrant) -> Luggage:
    if entrant.pickled:
        return Luggage({}, None, {})
    spec = parse_agent(entrant.agent)
    code = code_files(spec.path)
    paths = {path.relative_to(code[0].parent).as_posix(): path for path in code + named_files(code)}
    options = {}
    for number, (key, path) in enumerate(option_files(spec.options).items()):
        options[key] = f"{_OPTIONS_FOLDER}/{number}/{path.name}"
        paths[options[key]] = path
    if sum(path.stat().st_size for path in paths.values()) > MAX_SHIPPED:
        raise AgentError(
            f"{entrant.name}: its files are larger than the {MAX_SHIPPED // MEGABYTE} MB "
            "that can be sent to a cluster"
        )
    files = {name: read_bytes(path, MAX_SHIPPED) for name, path in paths.items()}
    return Luggage(files, code[0].name if code else None, options)


def unpack(job: Job, luggage: list[Luggage], root: Path) -> Job:
    """Write the files under `root`, and return the job with its entrants pointed at them."""
    entrants, folders = list(job.entrants), {}
    for number, (files, main, options) in enumerate(luggage):
        if not files:
            continue
        folder = root / str(number)
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        spec = parse_agent(entrants[number].agent)
        paths = {key: str(folder / name) for key, name in options.items()}
        agent = spec.moved(folder / main if main else None, paths)
        entrants[number] = dataclasses.replace(entrants[number], agent=agent)
        folders[number] = str(folder)
    return dataclasses.replace(job, entrants=entrants, folders=folders)
