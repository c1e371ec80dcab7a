"""What is counted in each game, as its ruleset's `Study` asks."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.balance import card_kernels
from future_energy_env.arena.runs import tally_kernels
from future_energy_env.arena.runs.conditions import TallyBlock, tally_slices
from future_energy_env.arena.runs.tally_kernels import NUM_NOTES, PAIR_AMOUNTS, PAIRS, SUBJECTS
from future_energy_env.compiled import NONE
from future_energy_env.compiled.engine import Engine
from future_energy_env.compiled.jit.unit import Unit
from future_energy_env.core.balance_hooks import Offer
from future_energy_env.core.game import Game
from future_energy_env.core.runner import Runner

ACTIONS_TITLE = "Moves by kind"
REFUSAL_NAMES = ("taker", "maker", "accepted")
_CARD_SECTIONS = ("card offered", "card round", "card price", "card held")


class Tallied(NamedTuple):
    """One row for each game."""

    moves: NDArray[np.int32]  # a row's end is of no meaning
    counts: NDArray[np.int32]
    seat_moves: NDArray[np.int64]
    notes: NDArray[np.int64]


def refusable_offer(game: Game) -> Offer | None:
    return next((offer for offer in game.ruleset.study().offers if offer.refusal is not None), None)


def tally_blocks(game: Game, role: str) -> tuple[TallyBlock, ...]:
    """A match between entrants keeps what passes between seats; a study of the rules keeps all."""
    study, seats = game.ruleset.study(), range(game.num_players)
    pairs = tuple(f"{player} to {other}" for player in seats for other in seats)
    blocks = [TallyBlock("exchange", exchange.title, pairs) for exchange in study.exchanges]
    for offer in study.offers:
        blocks += [TallyBlock(part, offer.title, pairs) for part in ("offered", "accepted")]
    if role == "refusal" and (refused := refusable_offer(game)):
        blocks.append(TallyBlock("refusal", refused.title, REFUSAL_NAMES))
    if role in ("baseline", "variant", "trial"):
        kinds = tuple(group.kind for group in game.action_layout.groups)
        blocks.append(TallyBlock("action", ACTIONS_TITLE, kinds))
        blocks += [TallyBlock("use", use.title, tuple(use.names)) for use in study.uses]
        sources = game.new_state(0).score_items()[0]
        blocks += [TallyBlock("points", source, tuple(map(str, seats))) for source in sources]
    return tuple(blocks)


def card_blocks(game: Game) -> tuple[TallyBlock, ...]:
    """By card: its offers, the sums of the rounds and prices at which it went, and to whom."""
    blocks = []
    for deck in (deck for deck in game.ruleset.study().decks if deck.names):
        held = [f"{name} by {seat}" for name in deck.names for seat in range(game.num_players)]
        for section, names in zip(_CARD_SECTIONS, [*[deck.names] * 3, held], strict=True):
            blocks.append(TallyBlock(section, deck.group, tuple(names)))
    return tuple(blocks)


@functools.cache
def _kernels(engine: Engine, template: str, rule: Callable[..., Any]) -> Unit:
    bindings = {"game": engine.decisions, "heuristic": rule}
    return engine.unit(template, "tallies", [Path(inspect.getfile(rule))], bindings)


class Tallier:
    def __init__(self, game: Game, blocks: tuple[TallyBlock, ...]) -> None:
        study = game.ruleset.study()
        self._game = game
        self._kernel = _kernels(game.engine, tally_kernels.__name__, study.standing).tally_games
        self._width = sum(len(block.names) for block in blocks)
        self._points = tally_slices(blocks, "points")

        wanted = [("use", use.title, use.kind, SUBJECTS, use.first) for use in study.uses]
        for exchange in study.exchanges:
            mode = PAIR_AMOUNTS if exchange.by_amount else PAIRS
            wanted.append(("exchange", exchange.title, exchange.kind, mode, 0))
        for offer in study.offers:
            wanted.append(("offered", offer.title, offer.made, PAIRS, 0))
            wanted.append(("accepted", offer.title, offer.accepted, PAIRS, 0))
        watches = [
            (kind, mode, place.start, first, place.stop - place.start)
            for section, title, kind, mode, first in wanted
            if (place := tally_slices(blocks, section).get(title))
        ]
        self._watches = np.array(watches, np.int64).reshape(-1, 5)

        places = [tally_slices(blocks, section) for section in _CARD_SECTIONS]
        decks = [
            [deck.taken, deck.first, len(deck.names), deck.paid, deck.is_paid_on_the_way]
            + [place[deck.group].start if deck.names else 0 for place in places]
            for deck in (study.decks if places[0] else ())
        ]
        self._decks, self._cards_for = np.array(decks, np.int64), study.cards_for

        self._kind_of_action = np.full(game.num_actions, NONE, np.int64)
        if place := tally_slices(blocks, "action").get(ACTIONS_TITLE):
            sizes = [group.count for group in game.action_layout.groups]
            self._kind_of_action[:] = np.arange(place.start, place.stop).repeat(sizes)

    def tally(
        self, runner: Runner, accepted: int = NONE, chosen_offers: NDArray[np.int64] | None = None
    ) -> Tallied:
        """Count the events of finished games, and note one `accepted` event in each."""
        game, size = self._game, len(runner.states)
        tallied = Tallied(
            runner.moves[:, : max(1, runner.num_moves.max())].copy(),
            np.zeros((size, self._width), np.int32),
            np.zeros((size, game.num_players), np.int64),
            np.zeros((size, NUM_NOTES), np.int64),
        )
        self._kernel(
            game.rules,
            runner.states.positions,
            np.zeros(1, game.engine.position_dtype),
            runner.seeds,
            tallied.moves,
            self._watches,
            self._kind_of_action,
            int(accepted),
            np.zeros(size, np.int64) if chosen_offers is None else chosen_offers,
            tallied.counts,
            tallied.seat_moves,
            tallied.notes,
        )
        if len(self._decks):
            follow = _kernels(game.engine, card_kernels.__name__, self._cards_for).follow_cards
            spare = np.zeros(1, game.engine.position_dtype)
            follow(game.rules, spare, runner.seeds, tallied.moves, self._decks, tallied.counts)
        if self._points:
            first = next(iter(self._points.values())).start
            for row in range(size):
                items = game.ruleset.score_items(runner.states.positions[row : row + 1])
                points = [seat[source] for source in self._points for seat in items]
                tallied.counts[row, first : first + len(points)] = points
        return tallied
