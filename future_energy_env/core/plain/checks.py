"""Plays a `GameRules` at random, and raises for the first promise that it breaks."""

import math
import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from future_energy_env.core.backend import NOBODY
from future_energy_env.core.plain.backend import PlainBackend, PlainPosition, stream_of
from future_energy_env.core.plain.leaves import differing, leaves_of, spelt
from future_energy_env.core.plain.rules import defines
from future_energy_env.core.plain.secrets import SecretFinder, sight_of
from future_energy_env.io.errors import RuleError

_MOST_MOVES_SHOWN = 200
_OUTSIDE = "or the game keeps something outside the position, such as on self"


class Effort(NamedTuple):
    games: int
    positions: int  # about so many of each game's first ones are examined, and ever fewer later
    outcomes: int  # how many deals, or results of one move, are compared
    is_thorough: bool  # also raise for what is likely to be a fault, but need not be


QUICK = Effort(games=3, positions=4, outcomes=12, is_thorough=False)


class Findings(NamedTuple):
    """What a check has learnt about a game that passes."""

    largest_score: int
    has_secret_scores: bool
    secret_actions: frozenset[int]
    moves: int  # how many it played


def with_moves(message: str, seed: int, seats: int, names: Sequence[str]) -> RuleError:
    """The error for a broken promise, with the way to the position in which it shows."""
    rest = f" and {len(names) - _MOST_MOVES_SHOWN:,} more" * (len(names) > _MOST_MOVES_SHOWN)
    return RuleError(
        f"{message}\nTo get there, deal seed {seed} for {seats} seats "
        f"and play the moves {names[:_MOST_MOVES_SHOWN]}{rest}"
    )


class Checker:
    """One check of a game.

    `hidden` has the actions that the history hides. It is None for the quick check on loading,
    which is what decides them.
    """

    def __init__(
        self, backend: PlainBackend, effort: Effort, hidden: frozenset[int] | None = None
    ) -> None:
        self._backend, self._rules, self._effort = backend, backend.rules, effort
        self._seats, self._hidden = range(backend.num_players), hidden
        self._chance = random.Random(0)
        self._finder = SecretFinder(backend, self._chance)
        self._has_secrets = defines(self._rules, "resample")
        self._secret_actions: set[int] = set()
        self._unredrawn: RuleError | None = None  # counts only if `resample` never does anything
        self._seed = 0
        self._played: list[int] = []

    def run(self, first_seed: int = 0) -> Findings:
        largest = moves = 0
        for seed in range(first_seed, first_seed + self._effort.games):
            self._seed = seed
            try:
                scores = self._check_game(is_first=self._seed == first_seed)
            except RuleError as error:
                raise self._with_moves(str(error)) from error.__cause__
            largest, moves = max(largest, *map(abs, scores)), moves + len(self._played)
        if self._unredrawn and not self._finder.has_redrawn:
            raise self._unredrawn
        secret_scores = self._finder.has_secret_scores
        return Findings(largest, secret_scores, frozenset(self._secret_actions), moves)

    def _with_moves(self, message: str) -> RuleError:
        names = [self._backend.names[action] for action in self._played]
        return with_moves(message, self._seed, len(self._seats), names)

    def _require(self, position: PlainPosition, broken: str) -> None:
        if broken:
            raise self._backend.broken(position, broken)

    def _deal(self, seed: int) -> PlainPosition:
        return self._backend.deal(seed, bytearray())

    def _after(self, position: PlainPosition, action: int, stream: int) -> PlainPosition:
        (twin := position.copy()).stream = stream
        self._backend.play(twin, action, bytearray())
        return twin

    def _check_game(self, is_first: bool) -> list[int]:
        self._played = []
        position, effort = self._deal(self._seed), self._effort
        dealt = self._snapshot(position)
        twin = self._deal(self._seed)
        self._require_same(position, dealt, self._snapshot(twin), "one seed gave two deals")
        if is_first:
            self._check_deals(position)
        while position.player != NOBODY:
            action = self._chance.choice(position.legal)
            if self._chance.random() * position.moves < effort.positions:
                self._check_position(position)
                self._check_move(position, action)
            elif effort.is_thorough:
                self._check_observations(position)
            self._played.append(action)
            self._backend.play(position, action, bytearray())
        self._check_position(position)
        self._require_unshared(position, dealt, self._snapshot(twin), "another deal")
        return self._backend.scores(position)

    def _snapshot(self, position: PlainPosition) -> tuple[Any, Any]:
        """Its parts, and what the rules say of it when they are asked afresh."""
        leaves, backend = leaves_of(position), self._backend
        backend.refresh(position)
        sights = [sight_of(backend, position, seat) for seat in self._seats]
        return leaves, [sights, backend.true_scores(position)]

    def _require_same(self, position: PlainPosition, one: Any, other: Any, what: str) -> None:
        if one != other:
            place = "".join(f" in {spelt(path)}" for path in differing(one[0], other[0])[:1])
            broken = f"chance that does not come from rng, {_OUTSIDE}: {what} that differ{place}"
            self._require(position, broken)

    def _require_unshared(self, position: PlainPosition, one: Any, other: Any, whom: str) -> None:
        if one != other:
            place = "".join(f"{spelt(path)} of " for path in differing(one[0], other[0])[:1])
            broken = f"a position that its copy shares, {_OUTSIDE}: playing changed {place}{whom}"
            self._require(position, broken)

    def _check_observations(self, position: PlainPosition) -> None:
        seen = np.empty(self._backend.observation_size, np.float32)
        for seat in self._seats:
            self._backend.observe(position, seat, seen)
            for index in np.flatnonzero(~((seen >= 0) & (seen <= 1))):
                entry = f"entry {index} is {seen[index]:g} for seat {seat}"
                self._require(position, f"the observation leaves its range of 0 to 1: {entry}")

    def _check_position(self, position: PlainPosition) -> None:
        backend, before = self._backend, self._snapshot(position)
        self._check_observations(position)
        for action in position.legal[:8] if defines(self._rules, "rate") else ():
            rating = backend.ask(position, self._rules.rate, action)
            if not isinstance(rating, int | float | np.number | np.bool_) or math.isnan(rating):
                self._require(position, f"rate must return a number, not {rating!r:.60}")
        again = self._snapshot(position)
        for path in differing(before[0], again[0]):
            self._require(position, f"only play may change the position, but {spelt(path)} changed")
        self._require_same(position, before, again, "one position gave two answers")
        backend.to_bytes(position)
        for seat in self._seats if self._has_secrets and position.player != NOBODY else ():
            self._require(position, self._finder.shown_secret(position, seat, tries=2))
        is_shown = self._hidden is not None and not backend.has_secret_scores
        if self._finder.has_secret_scores and is_shown:
            broken = "a secret in the scores: resample changed them. Count secrets only at the end"
            self._require(position, broken)

    def _check_move(self, position: PlainPosition, action: int) -> None:
        before, name = self._snapshot(position), repr(self._backend.names[action])
        self._played.append(action)
        first = self._after(position, action, position.stream)
        result = self._snapshot(first)
        self._require_unshared(first, before, self._snapshot(position), "the original")
        second = self._snapshot(self._after(position, action, position.stream))
        self._require_same(first, result, second, f"{name} gave two results")
        if first.stream != position.stream and self._has_secrets:
            streams = map(stream_of, range(self._effort.outcomes // 2))
            self._check_outcomes([self._after(position, action, stream) for stream in streams])
        self._played.pop()
        if self._has_secrets:
            self._check_history(position)

    def _check_deals(self, position: PlainPosition) -> None:
        seeds = range(self._seed + 1, self._seed + self._effort.outcomes)
        deals = [position, *map(self._deal, seeds)]
        # Without secrets, an agent may know more than the observation shows.
        if self._has_secrets or self._effort.is_thorough:
            self._check_outcomes(deals)
        for seat in self._seats if self._effort.is_thorough else ():
            self._require(position, self._finder.unshown_secret(deals, seat))

    def _check_outcomes(self, outcomes: Sequence[PlainPosition]) -> None:
        for seat in self._seats:
            self._require(outcomes[0], self._finder.kept_secret(outcomes, seat))

    def _check_history(self, position: PlainPosition) -> None:
        """The history names each move, which must not tell a rival more than the game does."""
        actions = self._chance.sample(position.legal, min(4, len(position.legal)))
        outcomes = {}
        for action in actions:
            self._played.append(action)
            outcomes[action] = self._after(position, action, position.stream)
            self._played.pop()
        names, declared = self._backend.names, self._rules.secret_actions
        sealed = [outcomes[action] for action in actions if names[action] in (declared or ())]
        for rival in (seat for seat in self._seats if seat != position.player):
            self._require(position, self._finder.kept_secret(sealed, rival))
            if not (self._finder.has_redrawn or self._unredrawn) and (
                broken := self._finder.kept_secret(list(outcomes.values()), rival)
            ):
                self._unredrawn = self._with_moves(str(self._backend.broken(position, broken)))
            if declared is None and self._finder.is_secret_move(
                position, list(outcomes.values()), rival
            ):
                self._secret_actions.update(actions)
                if self._hidden is not None and not self._hidden:
                    self._require(
                        position,
                        f"a secret in the history: seat {rival} is not shown which of "
                        f"{[names[action] for action in actions]} is played. List the secret "
                        "moves in secret_actions, or set that to () if there are none",
                    )
