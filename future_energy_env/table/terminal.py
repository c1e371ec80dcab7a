"""Playing at a table in text."""

import itertools
from collections.abc import Callable, Sequence

from rich.columns import Columns
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from future_energy_env.core.drawing import Choice
from future_energy_env.core.input.errors import AgentError, IllegalActionError, InputError
from future_energy_env.core.kit.ruleset import seat_name
from future_energy_env.core.play.history import Event
from future_energy_env.core.play.picture import with_names
from future_energy_env.table.content import result_data
from future_energy_env.table.live import Table

_HELP = "Type a move's number or name, or: hint, undo, save, show, quit."
_HINTS_SHOWN = 5


def play_in_terminal(
    table: Table, console: Console | None = None, read: Callable[[str], str] = input
) -> None:
    """Play as text. Returns when the game is over, or the person quits or ends the input."""
    _Terminal(table, console or Console(), read).run()


class _Terminal:
    def __init__(self, table: Table, console: Console, read: Callable[[str], str]) -> None:
        self._table, self._console, self._read = table, console, read
        self._told: Sequence[Event] = ()
        self._shown = ""  # the version on the screen

    def run(self) -> None:
        table = self._table
        seats = ", ".join(f"{seat_name(seat)} is {name}" for seat, name in enumerate(table.names))
        self._console.print(Text(f"{seats}. {_HELP}"))
        while True:
            self._tell_news()
            if table.is_over:
                self._show_result()
                return
            if not table.is_persons_turn:
                self._advance()
                continue
            if self._shown != table.version:
                self._show_table()
            try:
                typed = " ".join(self._read("> ").split())
            except EOFError:
                return
            if typed.lower() in ("quit", "exit", "q"):
                return
            try:
                self._obey(typed)
            except InputError as error:
                self._say(str(error))

    def _advance(self) -> None:
        try:
            self._table.advance()
        except AgentError as error:
            # Play ends here, so the cause can no longer give anything away.
            raise AgentError(f"{error}: {error.__cause__}") from error.__cause__

    def _say(self, text: str) -> None:
        self._console.print(Text(with_names(text, self._table.names)), soft_wrap=True)

    def _tell_news(self) -> None:
        history = self._table.view().history
        pairs = zip(self._told, history, strict=False)
        known = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
        for event in history[known:]:
            self._say(f"  {event}")
        self._told = history

    def _show_table(self) -> None:
        table = self._table
        self._shown = table.version
        self._say(f"\n{table.view().render()}\n")
        entries = []
        for _, run in itertools.groupby(enumerate(table.choices(), 1), _picker_of):
            (number, choice), *others = run
            entry = f"{number:3d}. {choice.text}"
            if others:
                entry += f" … {others[-1][0]}. {others[-1][1].text}"
            entries.append(Text(with_names(entry, table.names)))
        self._console.print(Columns(entries, column_first=True, padding=(0, 2)))
        if table.save_problem:
            self._say(f"Not saved: {table.save_problem}")

    def _obey(self, typed: str) -> None:
        table = self._table
        match typed.lower():
            case "" | "help" | "?":
                self._say(_HELP)
            case "show":
                self._show_table()
            case "undo":
                table.undo()
            case "save":
                self._console.print(Text(f"Saved as {table.save_copy()}"), soft_wrap=True)
            case "hint":
                choices = table.choices()
                for choice, share in table.hint()[:_HINTS_SHOWN]:
                    self._say(f"{share:5.0%}  {choices.index(choice) + 1}. {choice.text}")
            case _:
                table.play(self._action_of(typed))

    def _action_of(self, typed: str) -> int:
        choices = {str(n): choice.action for n, choice in enumerate(self._table.choices(), 1)}
        if typed.isdecimal() and typed not in choices:
            raise IllegalActionError(f"the moves are numbered 1 to {len(choices)}")
        return choices[typed] if typed in choices else self._table.game.parse_action(typed)

    def _show_result(self) -> None:
        table = self._table
        result = result_data(table.state)
        assert result is not None
        grid = Grid("")
        for name in table.names:
            grid.add_column(Text(name), justify="right")
        for label, points in result["items"]:
            grid.add_row(Text(label), *map(str, points))
        grid.add_section()
        grid.add_row("Total", *map(str, result["scores"]))
        self._console.print(grid)
        if len(table.names) > 1:
            self._say(f"Won by {' and '.join(map(seat_name, result['winners']))}.")


def _picker_of(entry: tuple[int, Choice]) -> object:
    """Equal for the choices of one number picker, which share a line."""
    number, choice = entry
    return number if choice.amount is None else (choice.part, choice.label)
