"""What a balance experiment counts in each game, beyond what every run does."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.balance.play import (
    card_kernels,
    course,
    endgames,
    house_cards,
    restricted,
)
from future_energy_env.arena.runs.conditions import Condition, TallyBlock, tally_slices
from future_energy_env.arena.runs.players import substitute_for
from future_energy_env.arena.runs.schedule import Schedule
from future_energy_env.arena.runs.tallies import (
    ACTIONS_TITLE,
    Tallied,
    Tallier,
    bound_kernels,
    exchange_blocks,
)
from future_energy_env.arena.runs.tally_kernels import OFFER_MAKER, OFFER_MOVE, OFFER_TAKER
from future_energy_env.compiled.backend import compiled_backend
from future_energy_env.compiled.ruleset import no_cards
from future_energy_env.core.backend import NONE
from future_energy_env.core.balance_hooks import Offer
from future_energy_env.core.game import Game
from future_energy_env.core.house_rules.backend import HouseBackend
from future_energy_env.core.restrictions import WITHOUT, Restriction, find_restriction, move_kinds
from future_energy_env.core.runner import Runner
from future_energy_env.core.seeds import child_seeds

_REFUSAL_NAMES = ("taker", "maker", "accepted")
_CARD_SECTIONS = ("card offered", "card round", "card price", "card held")
_CHOICE_CHILD = 999  # the child of a deal's seed that picks the offer to refuse


def make_condition(
    role: str, label: str, game: Game, lineup: Sequence[int], deals: range, **details: Any
) -> Condition:
    """A condition whose games are tallied as its role needs."""
    blocks = (*exchange_blocks(game), *_tally_blocks(game, role, details))
    return Condition(role, label, game.describe(), tuple(lineup), deals, blocks, details)


def refusable_offer(game: Game) -> Offer | None:
    """The kind of offer whose gains a health check measures."""
    offers = game.ruleset.balance_hooks().offers
    return next((offer for offer in offers if offer.refusal is not None), None)


def _restrictions(details: Mapping[str, Any]) -> list[Restriction]:
    return [Restriction(*each) for each in details.get("restrictions", ())]


def _tally_blocks(game: Game, role: str, details: Mapping[str, Any]) -> Iterator[TallyBlock]:
    hooks, seats = game.ruleset.balance_hooks(), tuple(map(str, range(game.num_players)))
    if role == "refusal" and (offer := refusable_offer(game)):
        yield TallyBlock("refusal", offer.title, _REFUSAL_NAMES)
    if role in ("baseline", "variant", "trial"):
        yield TallyBlock("action", ACTIONS_TITLE, tuple(g.kind for g in game.action_layout.groups))
        yield from (TallyBlock("use", use.title, tuple(use.names)) for use in hooks.uses)
        sources = game.new_state(0).score_items()[0]
        yield from (TallyBlock("points", source, seats) for source in sources)
    if details.get("cards"):
        # For each card: how often it could be taken, in which rounds, at what prices and by whom.
        for deck in (deck for deck in hooks.decks if deck.names):
            held = [f"{name} by {seat}" for name in deck.names for seat in seats]
            for section, names in zip(_CARD_SECTIONS, [*[deck.names] * 3, held], strict=True):
                yield TallyBlock(section, deck.group, tuple(names))
    if details.get("standings") and game.num_players > 1:
        yield from (TallyBlock("standing", stage, seats) for stage in course.STAGES)
    if details.get("style"):
        yield from (TallyBlock("style", k.name, course.MOVE_COUNTERS) for k in move_kinds(game))
        yield TallyBlock("opening", "first move", seats)
    if role == "adapted":
        yield TallyBlock("adapted", "bound", ("any",))
    elif role == "endgame":
        yield TallyBlock("endgame", "kingmaker", endgames.COUNTERS)
    else:
        for each in _restrictions(details):
            yield TallyBlock("restriction", each.label, restricted.COUNTERS)


class BalanceTallier(Tallier):
    """Also counts cards and the sources of points, and plays games again in other ways."""

    def __init__(self, game: Game, condition: Condition) -> None:
        super().__init__(game, condition)
        hooks, blocks = game.ruleset.balance_hooks(), condition.tallies
        self._condition, self._points = condition, tally_slices(blocks, "points")
        places = [tally_slices(blocks, section) for section in _CARD_SECTIONS]
        decks = [
            [deck.taken, deck.first, len(deck.names), deck.paid, deck.is_paid_on_the_way]
            + [place[deck.group].start if deck.names else 0 for place in places]
            for deck in (hooks.decks if places[0] else ())
        ]
        self._decks, self._cards_for = np.array(decks, np.int64), hooks.cards_for or no_cards

    def play(self, runner: Runner, schedule: Schedule) -> Tallied:
        condition, game = self._condition, self._game
        restrictions, own = _restrictions(condition.details), None
        if condition.role == "adapted" and restrictions:
            own = restricted.restrict_first_entrant(runner, schedule, restrictions[0])
        runner.play(runner.states.rows, schedule.seating, schedule.agent_seeds)
        if condition.role == "refusal":
            return _refuse_one_offer(runner, self, condition, schedule)
        tallied = self.tally(runner)

        def note(section: str, counts: NDArray[Any]) -> None:
            """Fill that section's blocks, which lie side by side."""
            first = next(iter(condition.slices(section).values())).start
            flat = counts.reshape(len(counts), -1)
            tallied.counts[:, first : first + flat.shape[1]] = flat

        if own:
            note("adapted", own.bound)
        if condition.slices("standing"):
            note("standing", course.count_standings(runner))
        if names := condition.slices("style"):
            kinds = [find_restriction(game, WITHOUT, name) for name in names]
            moves, openings = course.count_moves(runner, kinds)
            note("style", moves)
            note("opening", openings)
        if condition.slices("restriction"):
            note("restriction", restricted.count_restrictions(runner, schedule, restrictions))
        if condition.slices("endgame"):
            finisher = substitute_for(game) if condition.details["finisher"] else runner.deciders[0]
            note("endgame", endgames.find_kingmakers(runner, finisher))
        return tallied

    def tally(
        self, runner: Runner, accepted: int = NONE, chosen_offers: NDArray[np.int64] | None = None
    ) -> Tallied:
        game, size = self._game, len(runner.states)
        tallied = super().tally(runner, accepted, chosen_offers)
        if len(self._decks) and isinstance(game.backend, HouseBackend):
            house_cards.follow_cards(runner, self._decks, self._cards_for, tallied.counts)
        elif len(self._decks):
            backend = compiled_backend(game)
            unit = bound_kernels(backend.engine, card_kernels.__name__, self._cards_for)
            spare = np.zeros(1, backend.engine.position_dtype)
            unit.follow_cards(
                backend.rules, spare, runner.seeds, tallied.moves, self._decks, tallied.counts
            )
        if self._points:
            first = next(iter(self._points.values())).start
            for row in range(size):
                items = runner.states.score_items(row)
                points = [seat[source] for source in self._points for seat in items]
                tallied.counts[row, first : first + len(points)] = points
        return tallied


def _refuse_one_offer(
    runner: Runner, tallier: Tallier, condition: Condition, schedule: Schedule
) -> Tallied:
    """Replay each game up to a random one of its accepted offers, refuse that, and play on."""
    offer = refusable_offer(runner.game)
    assert offer is not None
    place = condition.slices("accepted")[offer.title]
    accepted = tallier.tally(runner).counts[:, place].sum(axis=1)
    chosen = child_seeds(schedule.seeds, _CHOICE_CHILD) % accepted.clip(1)
    original = tallier.tally(runner, offer.accepted, chosen)
    rows, offer_moves = np.flatnonzero(accepted), original.notes[:, OFFER_MOVE]

    runner.deal(rows, schedule.seeds[rows])
    for move in range(offer_moves.max()):
        before = rows[move < offer_moves[rows]]
        runner.apply(before, original.moves[before, move].astype(np.int64))
    refusals = np.full(len(rows), offer.refusal, np.int64)
    runner.states.refuse_illegal(rows, refusals)
    runner.apply(rows, refusals)
    runner.play(rows, schedule.seating[rows], schedule.agent_seeds[rows])

    tallied = tallier.tally(runner)
    noted = (original.notes[:, OFFER_TAKER], original.notes[:, OFFER_MAKER], accepted)
    tallied.counts[:, condition.slices("refusal")[offer.title]] = np.column_stack(noted)
    return tallied
