"""The part of `check_game` that looks for secrets which reach a seat.

Nobody tells it which parts of a position are secret. It compares positions that a seat cannot tell
apart: whatever differs between those, and matters later in the game, is a secret.
"""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import Any

from future_energy_env.core.backend import NOBODY
from future_energy_env.core.plain.backend import PlainBackend, PlainPosition, stream_of
from future_energy_env.core.plain.leaves import Path, differing, grafted, leaves_of, spelt
from future_energy_env.core.plain.rules import defines
from future_energy_env.io.errors import RuleError

_REDRAWS = 12  # on each of two positions, so a sound `resample` is blamed once in 2**24 times
_MOST_PAIRS = 3
_MOST_PATHS = 40
_PLAYOUTS, _PLAYOUT_MOVES = 4, 200

Sight = dict[str, Any]
Pair = tuple[PlainPosition, PlainPosition]


def sight_of(backend: PlainBackend, position: PlainPosition, seat: int) -> Sight:
    """All that the seat is shown, by what a message calls each part."""
    rules = backend.rules
    sight = {
        "observation": backend.observation(position, seat).tobytes(),
        "seat to move": position.player,
        "legal moves": position.legal if position.player == seat else None,
        "round": backend.round(position),
    }
    for part, method in ("text", "text"), ("drawing", "draw"):
        if defines(rules, method):
            sight[part] = backend.ask(position, getattr(rules, method), seat)
            if not isinstance(sight[part], str):
                raise backend.broken(position, f"{method} must return a str")
    return sight


class SecretFinder:
    """Each of its methods returns a broken promise in words, or "".

    Attributes:
        has_redrawn: Whether `resample` has been seen to change anything.
        has_secret_scores: Whether it has been seen to change the scores.
    """

    def __init__(self, backend: PlainBackend, chance: random.Random) -> None:
        self._backend, self._chance = backend, chance
        self.has_redrawn = self.has_secret_scores = False

    def _redrawn(self, position: PlainPosition, seat: int, seed: int) -> PlainPosition:
        self._backend.resample(twin := position.copy(), seat, seed)
        return twin

    def shown_secret(self, position: PlainPosition, seat: int, tries: int) -> str:
        """Whether anything that the seat is shown changes with what `resample` redraws."""
        backend, before = self._backend, leaves_of(position)
        sight, scores = sight_of(backend, position, seat), backend.true_scores(position)
        for seed in (self._chance.getrandbits(32) for _ in range(tries)):
            world = self._redrawn(position, seat, seed)
            if (after := leaves_of(world)) != leaves_of(self._redrawn(position, seat, seed)):
                return "chance that does not come from rng: resample gave two results for one rng"
            changed = differing(before, after)
            self.has_redrawn |= bool(changed)
            self.has_secret_scores |= backend.true_scores(world) != scores
            for part, seen in sight_of(backend, world, seat).items():
                if seen != sight[part]:
                    culprits = (p for p in changed if self._shows(position, world, [p], seat))
                    return (
                        f"a secret in the {part}, or a resample that changes what the seat sees: "
                        f"resample redrew {spelt(next(culprits, (changed or [()])[0]))} for "
                        f"seat {seat}, and its {part} changed"
                    )
        return ""

    def _graft(
        self, position: PlainPosition, donor: PlainPosition, paths: list[Path]
    ) -> PlainPosition:
        self._backend.refresh(twin := grafted(position, donor, paths))
        return twin

    def _shows(
        self, position: PlainPosition, donor: PlainPosition, paths: list[Path], seat: int
    ) -> bool:
        """Whether the seat would notice if those parts were the donor's."""
        try:
            twin = self._graft(position, donor, paths)
            return sight_of(self._backend, twin, seat) != sight_of(self._backend, position, seat)
        except (RuleError, TypeError, AttributeError):  # the parts do not fit together
            return True

    def lookalikes(self, positions: Sequence[PlainPosition], seat: int) -> Iterator[Pair]:
        """A few pairs of unfinished positions that look the same to the seat."""
        first: dict[str, PlainPosition] = {}
        for position in (each for each in positions if each.player != NOBODY):
            twin = first.setdefault(repr(sight_of(self._backend, position, seat)), position)
            if twin is not position:
                yield twin, position

    def _kept(self, pair: Pair, seat: int) -> list[Path]:
        """The parts that differ between the two, and that `resample` changes in neither."""
        leaves = [leaves_of(position) for position in pair]
        kept = differing(*leaves)
        for seed, side in itertools.product(range(_REDRAWS), (0, 1)):
            after = leaves_of(self._redrawn(pair[side], seat, seed)) if kept else {}
            kept = [path for path in kept if after.get(path) == leaves[side].get(path)]
        return kept

    def _matters(self, pair: Pair, paths: list[Path]) -> bool:
        """Whether the game can go differently if those parts of the first are the second's."""
        backend, seats = self._backend, range(self._backend.num_players)
        for playout in range(_PLAYOUTS):
            try:
                games = pair[0].copy(), self._graft(*pair, paths)
                games[0].stream = games[1].stream = stream_of(playout)
                for _ in range(_PLAYOUT_MOVES):
                    one, other = (
                        [game.final, *(sight_of(backend, game, seat) for seat in seats)]
                        for game in games
                    )
                    if one != other:
                        return True
                    if games[0].player == NOBODY:
                        break
                    action = self._chance.choice(games[0].legal)
                    for game in games:
                        backend.play(game, action, bytearray())
            except (RuleError, TypeError, AttributeError):  # the parts do not fit together
                return False
        return False

    def kept_secret(self, outcomes: Sequence[PlainPosition], seat: int) -> str:
        """Whether `resample` keeps what tells apart outcomes that look the same to the seat."""
        for pair in itertools.islice(self.lookalikes(outcomes, seat), _MOST_PAIRS):
            if (kept := self._kept(pair, seat)) and self._matters(pair, kept):
                return self._blame(pair, kept, seat)
        return ""

    def unshown_secret(self, deals: Sequence[PlainPosition], seat: int) -> str:
        """The same for a game with so many deals that no two look the same."""
        if next(self.lookalikes(deals, seat), None):
            return ""
        first, *donors = deals[:8]
        kept = self._kept(pair := (first, donors[0]), seat)
        for path in self._chance.sample(kept, min(len(kept), _MOST_PATHS)):
            is_shown = any(self._shows(first, donor, [path], seat) for donor in donors)
            if not is_shown and self._matters(pair, [path]):
                return self._blame(pair, [path], seat)
        return ""

    def _blame(self, pair: Pair, kept: list[Path], seat: int) -> str:
        path = next((path for path in kept[:_MOST_PATHS] if self._matters(pair, [path])), kept[0])
        fact = f"seat {seat} is not shown {spelt(path)}"
        if not defines(self._backend.rules, "resample"):
            return (
                f"a secret in a game of perfect_information: {fact}. "
                "Show it in observe or text, or else define resample"
            )
        return (
            f"a resample that keeps the secret: {fact}, but resample leaves it as it is. "
            "Draw it again there, or else show it in observe or text"
        )

    def is_secret_move(
        self, before: PlainPosition, outcomes: Sequence[PlainPosition], seat: int
    ) -> bool:
        """Given the outcomes of several moves: whether the game hides which was played.

        A card that is played face up changes a secret hand too. So the move must either make a new
        secret, as a sealed bid does, or only rearrange secrets, as a face-down discard does.
        """
        for pair in itertools.islice(self.lookalikes(outcomes, seat), _MOST_PAIRS):
            leaves = [leaves_of(position) for position in pair]
            if not (redrawn := set(differing(*leaves)) - set(self._kept(pair, seat))):
                continue
            one, other = (sorted(side.get(path, "") for path in redrawn) for side in leaves)
            earlier = leaves_of(before)
            for seed in range(4 * _REDRAWS):
                if redrawn:
                    redrawn -= {*differing(earlier, leaves_of(self._redrawn(before, seat, seed)))}
            if redrawn or one == other:
                return True
        return False
