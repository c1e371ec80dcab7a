"""The `future-energy` command. Start at the file that has a subcommand's name.

Each is a thin layer over a documented function. `common.py` has the flags that most share,
`runs.py` those of tournaments and experiments, and `records.py` what concerns a recorded game.
"""

import io
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from future_energy_env.arena.runs.provenance import release
from future_energy_env.cli import (
    balance,
    benchmark,
    check,
    check_game,
    common,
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
from future_energy_env.io.errors import InputError, Notice

app = typer.Typer(
    help="Train, evaluate, rank and watch agents on board games.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command(cls=common.Command)(demo.demo)
app.command(cls=common.Command)(train.train)
app.command(cls=common.Command)(evaluate.evaluate)
app.command(cls=common.Command)(benchmark.benchmark)
app.command(cls=common.Command)(benchmark.crossplay)
app.command(cls=common.Command)(exploit.exploit)
app.command(cls=common.Command)(tournament.tournament)
app.command(cls=common.Command)(check.check)
app.command(cls=common.Command)(check_game.check_game)
app.command(cls=common.Command)(balance.balance)
app.command(cls=common.Command)(play.play)
app.command(cls=common.Command)(replay.replay)
app.command(cls=common.Command)(review.review)
app.command(cls=common.Command)(dataset.dataset)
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
            warnings.showwarning = lambda text, kind, *_: print(
                f"{'Note' if kind is Notice else 'Warning'}: {text}", file=sys.stderr
            )
            app(arguments, prog_name="future-energy")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
