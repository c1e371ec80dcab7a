"""`future-energy play`"""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from future_energy_env.cli import common, records
from future_energy_env.core.registry import load_game
from future_energy_env.core.user_rules.code import load_code
from future_energy_env.io.errors import OptionError, require_extra
from future_energy_env.table import Table, play_in_terminal
from future_energy_env.table.seating import DEFAULT_AGENT, DEFAULT_NAME
from future_energy_env.table.server_state import ServerState


def play(
    against: Annotated[
        list[str] | None,
        typer.Option(help="An agent for all rivals, or one for each, clockwise. By default mcts."),
    ] = None,
    game: common.GameName = common.DEFAULT_GAME,
    players: common.Players = None,
    components: common.ComponentFile = None,
    settings: common.Settings = None,
    seed: Annotated[int | None, typer.Option(help="The deal. By default a new one.")] = None,
    seat: Annotated[int | None, typer.Option(help="Your seat. By default 0.")] = None,
    name: Annotated[str | None, typer.Option(help="What to call you.")] = None,
    hint: Annotated[str, typer.Option(help="The agent that gives hints.")] = DEFAULT_AGENT,
    resume: Annotated[Path | None, typer.Option(help="A game record to go on with.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Where the game is kept. By default under runs/table.")
    ] = None,
    terminal: Annotated[bool, typer.Option("--terminal", help="Play in text.")] = False,
    port: records.Port = 0,
    browser: records.Browser = True,
    move: Annotated[
        int | None, typer.Option(help="With --resume: play on after so many moves, in a new file.")
    ] = None,
) -> None:
    """Play against bots, by clicking the board in a local page or in text."""
    if not terminal:
        require_extra("table", "The browser table (unlike --terminal)", "flask")
    own_rules = common.own_rules(game, settings)
    if resume is None:
        if move is not None:
            raise OptionError("--move: name the record with --resume")
        arguments = common.game_arguments(game, players, components, settings)
        if against and len(against) > 1:
            arguments.setdefault("num_players", len(against) + 1)
        table = Table.new(
            load_game(game, **arguments),
            against or DEFAULT_AGENT,
            seat=seat or 0,
            seed=seed,
            name=DEFAULT_NAME if name is None else name,
            hint=hint,
            file=out,
        )
    else:
        if given := common.dealing_flags(game, players, components, settings, seed=seed):
            raise OptionError(f"{given}: with --resume, the record decides this")
        table = Table.resume(
            resume,
            against or (),
            seat=seat,
            name=name,
            hint=hint,
            file=out,
            move=move,
            game=own_rules,
        )

    is_new = resume is None or table.file != resume.expanduser()
    if resume is not None and is_new:
        print(f'"{resume}" stays as it is. This game is kept in "{table.file}".')
    if terminal:
        with table, contextlib.suppress(KeyboardInterrupt):
            play_in_terminal(table, common.console())
    else:
        server_state = ServerState(table, records.reviewer())
        try:
            records.serve(server_state, port, browser)
        except OptionError:
            if is_new:
                # No move was made, and the file would block a second try with this --out.
                table.file.unlink()
            raise
        table = server_state.table or table
    _print_next_steps(table, own_rules, game)


def _print_next_steps(table: Table, own_rules: list[str], game: str) -> None:
    """A record never runs code by itself, so each command names the user's own rules again."""
    file = f'"{table.file}"' + "".join(
        f' --game "{load_code(each).reference}"' for each in own_rules
    )
    resumed = file if game in own_rules else file.replace('--game "', '--set "house_rule=')
    if table.finished_file:
        print(f'\nThe finished game stays in "{table.finished_file}".')
    if table.save_problem:
        print(f"\nThe last moves were not saved: {table.save_problem}")
    elif table.is_over:
        print(f"\nTo watch it: future-energy replay {file} --html replay.html")
        print(f"To review it: future-energy review {file}")
    elif table.file.exists():
        print(f"\nTo go on: future-energy play --resume {resumed}")
