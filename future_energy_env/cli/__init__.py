"""The `future-energy` command. Each subcommand is a thin layer over a documented function."""

import io
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from future_energy_env.arena.runs.provenance import release
from future_energy_env.cli import (
    balance,
    check,
    components,
    dataset,
    demo,
    evaluate,
    exploit,
    play,
    replay,
    review,
    tournament,
    train,
)
from future_energy_env.io.errors import InputError

app = typer.Typer(
    help="Train, evaluate, rank and watch agents on board games.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(exploit.exploit)
app.command()(tournament.tournament)
app.command()(check.check)
app.command()(balance.balance)
app.command()(play.play)
app.command()(replay.replay)
app.command()(review.review)
app.command()(dataset.dataset)
app.add_typer(components.app, name="components")


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(release())
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the release.")
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output may have an encoding that lacks a name's letters or a true minus sign.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_: print(f"Warning: {text}", file=sys.stderr)
            app(arguments, prog_name="future-energy")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
