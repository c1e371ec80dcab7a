"""Playing at a table in text."""

import itertools
from collections.abc import Callable, Sequence

from rich.columns import Columns
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from future_energy_env.core.picture import with_names
from future_energy_env.core.ruleset import seat_name
from future_energy_env.drawing import Choice
from future_energy_env.io.errors import AgentError, IllegalActionError, InputError
from future_energy_env.table.pages import hint_data, log_data, offered_choices, result_data
from future_energy_env.table.table import Table

_HELP = "Type a move's number or name, or: rules, hint, undo, redo, save, show, quit."


def play_in_terminal(
    table: Table, console: Console | None = None, read: Callable[[str], str] = input
) -> None:
    """Play as text. Returns when the game is over, or the person quits or ends the input."""
    _Terminal(table, console or Console(), read).run()


class _Terminal:
    def __init__(self, table: Table, console: Console, read: Callable[[str], str]) -> None:
        self._table, self._console, self._read = table, console, read
        self._printed: Sequence[tuple[str, str]] = ()
        self._warned_of: tuple[str, Choice] | None = None
        self._shown_version = ""

    def run(self) -> None:
        table = self._table
        seats = ", ".join(f"{seat_name(seat)} is {name}" for seat, name in enumerate(table.names))
        self._console.print(Text(f"{seats}. {_HELP}"))
        while True:
            self._print_new_events()
            if table.is_over:
                self._show_result()
                return
            if not table.is_persons_turn:
                self._advance()
                continue
            if self._shown_version != table.version:
                self._show_table()
            try:
                typed = " ".join(self._read("> ").split())
            except EOFError:
                return
            if typed.lower() in ("quit", "exit", "q"):
                return
            try:
                self._run_command(typed)
            except InputError as error:
                self._print(str(error))

    def _advance(self) -> None:
        try:
            self._table.advance()
        except AgentError as error:
            # Play ends here, so the cause can no longer give anything away.
            raise AgentError(f"{error}: {error.__cause__}") from error.__cause__

    def _print(self, text: str) -> None:
        self._console.print(Text(with_names(text, self._table.names)), soft_wrap=True)

    def _print_new_events(self) -> None:
        history = log_data(self._table.game, self._table.view().history)
        pairs = zip(self._printed, history, strict=False)
        known = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
        for _, text in history[known:]:
            self._print(f"  {text}")
        self._printed = history

    def _show_table(self) -> None:
        table = self._table
        self._shown_version = table.version
        self._print(f"\n{table.view().render()}\n")
        entries = []
        for _, run in itertools.groupby(enumerate(offered_choices(table), 1), _line_key):
            (number, choice), *others = run
            entry = f"{number:3d}. {choice.text}"
            if others:
                entry += f" … {others[-1][0]}. {others[-1][1].text}"
            entries.append(Text(with_names(entry, table.names)))
        self._console.print(Columns(entries, column_first=True, padding=(0, 2)))
        if table.save_problem:
            self._print(f"Not saved: {table.save_problem}")

    def _run_command(self, typed: str) -> None:
        table = self._table
        match typed.lower():
            case "" | "help" | "?":
                self._print(_HELP)
            case "rules":
                self._print(table.game.rules_text())
            case "show":
                self._show_table()
            case "undo":
                table.undo()
            case "redo":
                table.redo()
            case "save":
                self._console.print(Text(f"Saved as {table.save_copy()}"), soft_wrap=True)
            case "hint":
                choices = table.choices()
                for choice, percent in hint_data(table):
                    self._print(f"{percent:4d}%  {choices.index(choice) + 1}. {choice.text}")
            case _:
                self._play(self._choice_of(typed))

    def _play(self, choice: Choice) -> None:
        if choice.warning and self._warned_of != (self._table.version, choice):
            self._warned_of = self._table.version, choice
            self._print(f"{choice.warning} Enter the move again to make it.")
        else:
            file = self._table.file
            self._table.play(choice.action, choice.then)
            if self._table.file != file:
                kept = f"The finished game stays in {file}. This one is in {self._table.file}."
                self._console.print(Text(kept), soft_wrap=True)

    def _choice_of(self, typed: str) -> Choice:
        """By its number, by its label and amount as in "bid 25", or by its action's name."""
        choices = offered_choices(self._table)
        known = {f"{c.label} {c.amount}".lower(): c for c in choices if c.amount is not None}
        known |= {str(number): choice for number, choice in enumerate(choices, 1)}
        if typed.lower() in known:
            return known[typed.lower()]
        if typed.isdecimal():
            raise IllegalActionError(f"the moves are numbered 1 to {len(choices)}")
        action = self._table.game.parse_action(typed)
        return next((each for each in choices if each.action == action), Choice(action, typed))

    def _show_result(self) -> None:
        table = self._table
        result = result_data(table.state)
        assert result is not None
        grid = RichTable("")
        for name in table.names:
            grid.add_column(Text(name), justify="right")
        for label, points in result["items"]:
            grid.add_row(Text(label), *map(str, points))
        grid.add_section()
        grid.add_row("Total", *map(str, result["scores"]))
        for label, values in result["tieBreaks"]:
            grid.add_row(f"Tie-break: {label}", *("" if v is None else str(v) for v in values))
        if len(table.names) > 1:
            grid.add_row("Place", *map(str, result["places"]))
        self._console.print(grid)
        if result["rating"]:
            self._print(f"Rating: {result['rating']}")
        if len(table.names) > 1:
            self._print(f"Won by {' and '.join(map(seat_name, result['winners']))}.")


def _line_key(entry: tuple[int, Choice]) -> object:
    """A key that is equal for choices that differ only in their amount. They share a line."""
    number, choice = entry
    return number if choice.amount is None else (choice.part, choice.label)
