"""Tolls: what the crew's crossing of one link costs, and who is paid."""

from typing import NamedTuple

from future_energy_env.compiled import bit, only_if, rule
from future_energy_env.games.future_energy.engine.records import Position, Rules


class Ways(NamedTuple):
    """A space's neighbours as four sets, by whose lines lie on the link to them."""

    own_line: int  # whoever else has one there
    no_line: int
    one_rival: int
    two_rivals: int


class Toll(NamedTuple):
    to_bank: int
    to_each_rival: int
    rivals: int


@rule
def ways_from(rules: Rules, state: Position, player: int, space: int, towards: int) -> Ways:
    """Only the neighbours that are in `towards`."""
    own, once, twice = state.wired[player, space], state.wired_once[space], state.wired_twice[space]
    tolled = towards & ~own
    return Ways(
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
    """For the link between two neighbours. One's own line makes it free."""
    ways = ways_from(rules, state, player, here, bit(there))
    due = toll_without_own_line(rules, (ways.one_rival != 0) + 2 * (ways.two_rivals != 0))
    is_due = ways.own_line == 0
    return Toll(only_if(is_due, due.to_bank), only_if(is_due, due.to_each_rival), due.rivals)


@rule
def price_of(due: Toll) -> int:
    return due.to_bank + due.rivals * due.to_each_rival
