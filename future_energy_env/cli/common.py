"""The flags that several commands share, and their ways of printing."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Protocol

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from typer.core import TyperCommand, TyperOption

from future_energy_env.core.game import Game
from future_energy_env.core.registry import game_ids, game_named, load_game, split_settings
from future_energy_env.core.user_rules.code import names_code
from future_energy_env.io.errors import DataError, OptionError
from future_energy_env.io.files import MAX_RECORD_FILE, read_text, write_json
from future_energy_env.io.schema import parse_settings

DEFAULT_GAME = game_ids()[0]
INTERRUPTED = 130  # the exit status after Ctrl-C
_SAVED_GAME = re.compile(r'"kind"\s*:\s*"\s*(record|state)\s*"', re.IGNORECASE)

GameName = Annotated[
    str,
    typer.Option(
        "--game",
        callback=lambda name: name and game_named(name),  # so that a file is run only once
        help=f"One of: {', '.join(game_ids())}; or your own, as FILE.py:Class.",
    ),
]
Players = Annotated[int | None, typer.Option("--players", help="The number of players.")]
Seed = Annotated[int, typer.Option("--seed", help="The same seed gives the same deals.")]
ComponentFile = Annotated[
    Path | None, typer.Option("--components", help="A component file: .toml, .xlsx or .ods.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="An option of the game, or a dotted key of its component file. May be repeated.",
    ),
]
DealCount = Annotated[int, typer.Option("--deals", help="How many deals to play.")]
Out = Annotated[Path | None, typer.Option("--out", help="Also write the result to this file.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an existing file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


class Command(TyperCommand):
    """Refuses a repeated flag that takes one value. Click would keep the last and drop the rest."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            if isinstance(option, TyperOption) and not option.multiple and given.count(option) > 1:
                names = " or ".join(option.opts + option.secondary_opts)
                raise OptionError(f"{names} is given {given.count(option)} times; give it once")
        return super().parse_args(ctx, args)


def console(stderr: bool = False) -> Console:
    """Prints users' text as it is, brackets included."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(text: str, stderr: bool = False) -> None:
    """Print without wrapping, so that a path stays in one piece."""
    console(stderr).print(text, soft_wrap=True)


def game_arguments(
    name: str, players: int | None, components: Path | None, settings: Sequence[str] | None
) -> dict[str, Any]:
    """The shared flags as keyword arguments of `load_game`."""
    arguments = split_settings(name, parse_settings(settings))
    for flag, key, value in (
        ("--players", "num_players", players),
        ("--components", "components", components),
    ):
        if value is not None:
            if str(arguments.get(key, value)) != str(value):
                raise OptionError(f"{flag} {value} contradicts --set {key}={arguments[key]}")
            arguments[key] = value
    return arguments


def dealing_flags(
    name: str,
    players: int | None,
    components: Path | None,
    settings: Sequence[str] | None,
    **more: Any,
) -> str:
    """Name the flags that the user gave, among those that choose the variant and `more`.

    Those that name the user's own rules are left out, since a stored file needs them.
    """
    settings = [each for each in settings or () if not own_rules("", [each])]
    flags = {"game": None if name == DEFAULT_GAME or names_code(name) else name, "players": players}
    values = flags | {"components": components, "set": settings or None, **more}
    given = [f"--{flag}" for flag, value in values.items() if value is not None]
    return ", ".join(given)


def own_rules(name: str, settings: Sequence[str] | None) -> list[Any]:
    """For opening a stored file: the code that --game and --set house_rule=... name."""
    return list(filter(names_code, [name, parse_settings(settings).get("house_rule")]))


def make_game(
    name: str, players: int | None, components: Path | None, settings: Sequence[str] | None
) -> Game:
    return load_game(name, **game_arguments(name, players, components, settings))


def refuse_to_replace(out: Path, force: bool) -> None:
    if out.expanduser().exists() and not force:
        raise OptionError(f"{out} exists; choose another name, or replace it with --force")


def refuse_to_lose(flag: str, out: Path, or_else: str = "") -> None:
    """Refuse to write a report over anything but an earlier report."""
    path = out.expanduser()
    if not path.is_file() or not path.stat().st_size:
        return
    if path.suffix.lower() in (".toml", ".py"):
        raise OptionError(f"{flag} {out}: that holds settings or code; name another file{or_else}")
    try:
        text = read_text(path, MAX_RECORD_FILE)
    except DataError:
        holds = "something other than a report"
    else:
        # Not parsed, so that a damaged one is kept too.
        is_game = text.lstrip().startswith("{") and _SAVED_GAME.search(text)
        if not is_game and (flag != "--html" or text.lstrip().startswith("<")):
            return
        holds = "a saved game" if is_game else "something other than a page"
    raise OptionError(f"{flag} {out}: that holds {holds}; name another file{or_else}")


class ShowProgress(Protocol):
    def __call__(self, done: int, total: int | None = None, /, label: str = ...) -> None: ...


@contextlib.contextmanager
def progress_bar(label: str, total: int | None = None) -> Iterator[ShowProgress]:
    """A bar on standard error, if that is a terminal. Its total and label may change on the way."""
    errors = console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task(label.replace("[", r"\["), total=total)
        first = bar.tasks[0].description

        def show(done: int, total: int | None = None, /, label: str = first) -> None:
            if label != bar.tasks[0].description:  # other work, at another pace
                bar.reset(task, description=label)
            bar.update(task, completed=done, total=total)

        yield show


def report(data: Any, readable: Any, as_json: bool, out: Path | None = None) -> None:
    """Print a result as JSON or for reading, and write the JSON to `out` if that is given.

    Check `out` with `refuse_to_lose` first, before the work is done.
    """
    if as_json:
        print(json.dumps(data, indent=1))
    else:
        console().print(readable, soft_wrap=isinstance(readable, str), crop=False)
    if out is not None:
        write_json(out, data)
