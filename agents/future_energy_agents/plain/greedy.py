"""`greedy` for a plain game: by the game's `rate`, or else by looking one move ahead."""

import random
from collections.abc import Sequence

from future_energy_env.core.backend import Streams
from future_energy_env.core.plain.backend import PlainBackend, PlainPosition
from future_energy_env.core.plain.rules import defines
from future_energy_env.core.splitmix import STRIDE

_WORLDS = 8
_WIN = 10**9  # outweighs any lead in points


def chance_from(stream: Streams) -> random.Random:
    """The random numbers of one decision. The seat's stream moves on by one draw."""
    stream += STRIDE
    return random.Random(int(stream[0]))


def shares(ratings: Sequence[float]) -> list[float]:
    """Weights that sum to 1. They go by rank, since ratings come in no known unit."""
    levels = sorted(set(ratings), reverse=True)
    weights = [1 / (1 + levels.index(rating)) ** 2 for rating in ratings]
    return [weight / sum(weights) for weight in weights]


def win_shares(scores: Sequence[int]) -> list[float]:
    best = max(scores)
    return [(score == best) / scores.count(best) for score in scores]


def own_ratings(backend: PlainBackend, position: PlainPosition) -> list[float]:
    """The game's `rate` of each legal action."""
    rate, legal = backend.rules.rate, position.legal
    ratings: list[float] = backend.ask(
        position, lambda value: [float(rate(value, a)) for a in legal]
    )
    return ratings


def sampled_world(
    backend: PlainBackend, position: PlainPosition, chance: random.Random
) -> PlainPosition:
    """A copy in which all that the mover cannot know is drawn afresh."""
    backend.resample(world := position.copy(), position.player, chance.getrandbits(62))
    if (world.player, world.legal) != (position.player, position.legal):
        raise backend.broken(position, "resample changed the legal moves; run check_game")
    return world


def mean_ratings(
    backend: PlainBackend, position: PlainPosition, chance: random.Random
) -> list[float]:
    """For each legal action, its rating averaged over sampled worlds."""
    has_secrets, has_rate = defines(backend.rules, "resample"), defines(backend.rules, "rate")
    rows = []
    for _ in range(_WORLDS):
        world = sampled_world(backend, position, chance)
        ratings, has_dice = (
            (own_ratings(backend, world), False) if has_rate else _tried(backend, world)
        )
        rows.append(ratings)
        if not (has_secrets or has_dice):
            break
    return [sum(column) / len(rows) for column in zip(*rows, strict=True)]


def _tried(backend: PlainBackend, world: PlainPosition) -> tuple[list[float], bool]:
    """The mover's lead after each action, and whether any of them drew from `rng`."""
    seat, ratings, has_dice = world.player, [], False
    for action in world.legal:
        backend.play(after := world.copy(), action, bytearray())
        has_dice |= after.stream != world.stream
        scores = backend.true_scores(after)
        lead: float = scores[seat] - max(scores[:seat] + scores[seat + 1 :], default=0)
        if after.final is not None:
            lead += _WIN * (win_shares(scores)[seat] - 1 / len(scores))
        ratings.append(lead)
    return ratings, has_dice


def best_of(actions: Sequence[int], ratings: Sequence[float], chance: random.Random) -> int:
    """With ties broken at random."""
    top = max(ratings)
    best = [action for action, rating in zip(actions, ratings, strict=True) if rating == top]
    return chance.choice(best or actions)
