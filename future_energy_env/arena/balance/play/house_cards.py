"""What `card_kernels.py` counts, in plain Python, for a game under a house rule."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.balance.play import card_kernels as names
from future_energy_env.compiled import NONE, bit, members
from future_energy_env.compiled.backend import compiled_backend
from future_energy_env.compiled.ruleset import fields
from future_energy_env.core.backend import unpacked
from future_energy_env.core.house_rules.backend import HouseBackend
from future_energy_env.core.runner import Runner
from future_energy_env.io.checks import Numbers


def follow_cards(
    runner: Runner, decks: Numbers, cards_for: Callable[..., int], counts: NDArray[np.int32]
) -> None:
    """Add each finished game's figures to its row of `counts`."""
    backend = runner.game.backend
    assert isinstance(backend, HouseBackend)
    rules, seats = fields(compiled_backend(backend.plain).rules), backend.num_players
    for row, out in enumerate(counts):
        moves, steps, log = runner.moves[row, : runner.num_moves[row]].tolist(), [], bytearray()
        for position in backend.replay(int(runner.seeds[row]), moves, log):
            if position.is_question:
                continue
            table = fields(position.table)
            for number, deck in enumerate(decks) if not position.moves else ():
                for seat in range(seats) if deck[names.TAKEN] == NONE else ():  # they are dealt
                    for card in members(cards_for(rules, table, number, seat)):
                        if card < deck[names.SIZE]:
                            names.count_taken(deck, card, position.players[seat], seats, 0, 0, out)
            on_offer = [cards_for(rules, table, n, position.seat) for n in range(len(decks))]
            steps.append((len(log), table.round, backend.player(position), on_offer))
        for number, deck in enumerate(decks):
            if deck[names.SIZE] and deck[names.TAKEN] != NONE:
                _follow_deck(number, deck, steps, log, seats, out)


def _follow_deck(
    number: int, deck: Numbers, steps: list[Any], log: bytearray, seats: int, out: Any
) -> None:
    """A step is where its events begin in the log, its round, its mover, and each deck's cards."""
    last_round, ends = NONE, [*(step[0] for step in steps[1:]), len(log)]
    for (start, round_, mover, on_offer), end in zip(steps, ends, strict=True):
        if round_ != last_round:
            seen, paid, last_round = [0] * seats, [0] * seats, round_
        paid = paid if deck[names.ON_THE_WAY] else [0] * seats
        names.count_available(deck, on_offer[number], mover, seen, out)
        events = list(unpacked(log[start:end]))
        for event in (event for event in events if event.kind == deck[names.PAID]):
            paid[event.player] += event.amount
        for kind, player, _, subject, _ in events:
            card = int(subject - deck[names.FIRST])
            if kind == deck[names.TAKEN] and 0 <= card < deck[names.SIZE]:
                names.count_available(deck, bit(card), player, seen, out)
                names.count_taken(deck, card, player, seats, round_, paid[player], out)
