"""Tolls: what the crew's crossing of one link costs, and who is paid."""

from typing import NamedTuple

from future_energy_env.compiled import bit, only_if, rule
from future_energy_env.games.future_energy.engine.records import Position, Rules


class Exits(NamedTuple):
    """A space's neighbours as four sets, by whose lines lie on the link to each."""

    own_line: int  # with or without a rival's beside it
    no_line: int
    one_rival: int
    two_rivals: int


class Toll(NamedTuple):
    to_bank: int
    to_each_rival: int
    rivals: int


@rule
def exits_from(rules: Rules, state: Position, player: int, space: int, towards: int) -> Exits:
    """Sort the space's neighbours that are in `towards` by the toll that the player would owe."""
    own, once, twice = state.wired[player, space], state.wired_once[space], state.wired_twice[space]
    tolled = towards & ~own
    return Exits(
        towards & own,
        tolled & rules.neighbours[space] & ~once,
        tolled & once & ~twice,
        tolled & twice,
    )


@rule
def toll_without_own_line(rules: Rules, rival_lines: int) -> Toll:
    """Each rival with a line on the link is paid; where there is none, the bank is."""
    return Toll(only_if(rival_lines == 0, rules.tolls.bank), rules.tolls.rival, rival_lines)


@rule
def toll(rules: Rules, state: Position, player: int, here: int, there: int) -> Toll:
    """The toll for the link between two neighbours. The player's own line makes it free."""
    exits = exits_from(rules, state, player, here, bit(there))
    due = toll_without_own_line(rules, (exits.one_rival != 0) + 2 * (exits.two_rivals != 0))
    is_due = exits.own_line == 0
    return Toll(only_if(is_due, due.to_bank), only_if(is_due, due.to_each_rival), due.rivals)


@rule
def price_of(due: Toll) -> int:
    return due.to_bank + due.rivals * due.to_each_rival
