"""`ismcts`: OpenSpiel's information-set search, a baseline with no knowledge of these games."""

import functools
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from future_energy_env import OptionError, States
from future_energy_env.envs.open_spiel import BotAgent
from future_energy_env.io.schema import Schema, Whole, validate, within


class _Settings(Schema):
    simulations: Annotated[Whole, within(2, 1_000_000)]  # the first only makes the root
    rollouts: Annotated[Whole, within(1, 10_000)]
    exploration: Annotated[float, Field(ge=0, le=1000)]


class _RandomRollouts:
    """What OpenSpiel's `RandomRolloutEvaluator` gives, with the games played by compiled code."""

    def __init__(self, rollouts: int, seed: int) -> None:
        self._streams = np.random.default_rng(seed).integers(2**63, size=rollouts, dtype=np.uint64)

    def prior(self, state: Any) -> list[tuple[int, float]]:
        actions = state.legal_actions()
        return [(action, 1 / len(actions)) for action in actions]

    def evaluate(self, state: Any) -> Any:
        games = States.of([state.game_state]).take(np.zeros(len(self._streams), int))
        games.game.backend.play_randomly(games.positions, self._streams)
        return games.payoffs().mean(axis=0).tolist()


def _make_bot(settings: _Settings, game: Any, player: int, seed: int) -> Any:
    from open_spiel.python.algorithms import ismcts

    rng = np.random.RandomState(seed)
    bot = ismcts.ISMCTSBot(
        game,
        _RandomRollouts(settings.rollouts, seed),
        settings.exploration,
        settings.simulations,
        random_state=rng,
        # With as many moves as simulations, visits would all be level.
        final_policy_type=ismcts.ISMCTSFinalPolicyType.MAX_VALUE,
    )
    # Its own resampler cannot be seeded.
    bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, rng.uniform))
    return bot


class IsmctsAgent(BotAgent):
    """OpenSpiel's Python `ISMCTSBot`, with random rollouts. It needs the extra `openspiel`.

    Args:
        simulations: For each decision.
        rollouts: The random games whose mean payoff is a new node's value.
        exploration: UCT's constant, in the unit of the game's reward.
    """

    def __init__(self, simulations: int = 100, rollouts: int = 8, exploration: float = 1.0) -> None:
        given = {"simulations": simulations, "rollouts": rollouts, "exploration": exploration}
        super().__init__(functools.partial(_make_bot, validate(_Settings, given, OptionError)))
