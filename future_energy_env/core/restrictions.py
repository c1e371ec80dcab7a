"""`Restriction`: one player may not make some kind of move, or must, whenever there is a choice.

This is restricted play, from Jaffe and others, "Evaluating Competitive Game Balance with Restricted
Play" (2012). Balance experiments measure what a restriction costs, and training can adapt to one.
"""

import difflib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.core.balance_hooks import MoveKind
from future_energy_env.core.definition import GameDefinition
from future_energy_env.core.states import States
from future_energy_env.io.checks import Numbers
from future_energy_env.io.errors import IllegalActionError, OptionError, listing
from future_energy_env.io.schema import fold

WITHOUT, ALWAYS = "without", "always"

Flags = NDArray[np.bool_]


class Restriction(NamedTuple):
    how: str  # WITHOUT or ALWAYS
    move: str
    actions: Sequence[int]
    phase: str = ""  # if given, it holds only in that `State.phase`

    @property
    def label(self) -> str:
        return f"{self.how} {self.move}"


def plain_name(name: str) -> str:
    return fold(name).replace("_", " ").replace("-", " ")


def unknown_name(what: str, name: str, known: Iterable[str], groups: Iterable[str]) -> OptionError:
    """For a name among hundreds: the nearest ones, and then the groups that can be named."""
    spelt = {plain_name(each): each for each in known}
    wanted = plain_name(name[:100])
    near = difflib.get_close_matches(wanted, spelt, 5)
    near += [each for each in spelt if wanted in each and each not in near][: 5 - len(near)]
    hint = f" (did you mean {listing(repr(spelt[each]) for each in near)}?)" * bool(near)
    return OptionError(f"unknown {what} {name!r:.100}{hint}; allowed: {listing(groups)}, or a name")


def move_kinds(game: GameDefinition) -> Sequence[MoveKind]:
    """The kinds of move that a player can favour or avoid: the game's list, or else all."""
    return game.ruleset.balance_hooks().moves or _kinds_of_action(game)


def _kinds_of_action(game: GameDefinition) -> list[MoveKind]:
    kinds = dict.fromkeys(group.kind for group in game.action_layout.groups)
    return [MoveKind(kind, f"playing “{kind.replace('_', ' ')}”") for kind in kinds]


def find_restriction(game: GameDefinition, how: str, move: str) -> Restriction:
    """`move` is a kind of move, or the name of one action."""
    kinds = [*move_kinds(game), *_kinds_of_action(game)]
    for kind in (kind for kind in kinds if plain_name(kind.name) == plain_name(move)):
        groups = (g for g in game.action_layout.groups if g.kind in (kind.kinds or [kind.name]))
        actions = [action for g in groups for action in range(g.first, g.first + g.count)]
        return Restriction(how, kind.name, actions, kind.phase)
    try:
        action = game.parse_action(move)
    except IllegalActionError:
        names = dict.fromkeys(kind.name for kind in kinds)
        raise unknown_name("move", move, [*names, *game.ruleset.action_names()], names) from None
    return Restriction(how, game.action_name(action), [action])


def parse_restriction(game: GameDefinition, label: str) -> Restriction:
    """Reads what `Restriction.label` writes."""
    how, _, move = " ".join(label.split()).partition(" ")
    if fold(how) not in (WITHOUT, ALWAYS):
        raise OptionError(
            f"a restriction is '{WITHOUT} MOVE' or '{ALWAYS} MOVE', not {label!r:.60}"
        )
    return find_restriction(game, fold(how), move)


def place_restrictions(game: GameDefinition) -> list[Restriction]:
    """For each place on the board, the restriction that denies it."""
    places = game.ruleset.balance_hooks().places.actions
    return [Restriction(WITHOUT, name, list(map(int, own))) for name, own in places.items()]


class RestrictionTable:
    """Some restrictions as arrays, to apply them to many games at once."""

    def __init__(self, game: GameDefinition, restrictions: Sequence[Restriction]) -> None:
        self.members = np.zeros((len(restrictions), game.num_actions), bool)
        for members, restriction in zip(self.members, restrictions, strict=True):
            members[list(restriction.actions)] = True
        self.is_always = np.array([each.how == ALWAYS for each in restrictions], bool)
        self._phases = np.array([each.phase for each in restrictions], str)
        self._columns = self.members.T.astype(np.float32)

    def is_a_choice(self, states: States, rows: Numbers) -> Flags:
        """Rows × restrictions: where the mover could make that kind of move, or another."""
        masks = legal_masks(states, rows)
        of_the_kind = masks.astype(np.float32) @ self._columns
        found: Flags = (of_the_kind > 0) & (of_the_kind < masks.sum(axis=1, keepdims=True))
        asked = np.flatnonzero((found & (self._phases != "")).any(axis=1))
        found[asked] &= (self._phases == "") | (
            self._phases == _phases(states, rows[asked])[:, None]
        )
        return found

    def allowed(self, states: States, rows: Numbers, masks: Flags, which: Numbers) -> Flags:
        """Each row's mask under its restriction. It is unchanged where nothing else is legal."""
        kept = masks & (self.members[which] == self.is_always[which, None])
        applies = kept.any(axis=1) & (kept != masks).any(axis=1)
        asked = np.flatnonzero(applies & (self._phases[which] != ""))
        applies[asked] = self._phases[which[asked]] == _phases(states, rows[asked])
        return np.where(applies[:, None], kept, masks)


def legal_masks(states: States, rows: Numbers) -> Flags:
    masks = np.empty((len(rows), states.game.num_actions), np.int8)
    states.game.backend.mask_rows(states.positions, rows, masks)
    return masks.view(bool)


def _phases(states: States, rows: Numbers) -> NDArray[np.str_]:
    phase, row_of = states.game.ruleset.phase, states.game.backend.row
    return np.array([phase(row_of(states.positions, row)) for row in rows.tolist()], str)
