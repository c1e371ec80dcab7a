"""Before PPO: normalising the network's inputs and, if asked, behaviour cloning of a teacher."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from future_energy_agents.policy.inputs import inputs_for
from future_energy_env import Game
from future_energy_env.arena.datasets.decisions import Columns, decisions_of
from future_energy_env.arena.evaluation.match import MAX_DEALS_IN_PROCESS
from future_energy_env.core.seeds import child_seed
from future_energy_training.network.distribution import distribution_of
from future_energy_training.network.layout import LayoutNetwork
from future_energy_training.settings import SELF, TrainingSettings

_CALIBRATION_DEALS = 32
_BATCH_SIZE = 256
_SHUFFLE_SIZE = 24_000  # decisions that are shuffled together
_LEARNING_RATE = 3e-3
# Keeps the moves that the teacher never makes within PPO's reach.
_ENTROPY_WEIGHT = 0.1
_VALUE_WEIGHT = 0.25


def calibrate(
    network: LayoutNetwork, games: Sequence[Game], settings: TrainingSettings, seed: int
) -> None:
    """Centre and scale the trunk's inputs on positions from scripted games.

    Greedy's are the more typical, but a run by self-play alone must owe nothing to it.
    """
    is_alone = set(settings.opponents) == {SELF} and not settings.imitation_steps
    players = ["random"] if is_alone else ["greedy", "greedy", "random"]
    observations = [
        inputs_for(game, columns["observation"][::4], network.structure.rules)
        for game in games
        for columns in decisions_of(game, players, _CALIBRATION_DEALS, seed)
    ]
    network.calibrate(torch.as_tensor(np.concatenate(observations), device=network.mean.device))


def imitate(
    network: nn.Module,
    rules: tuple[str, ...],
    settings: TrainingSettings,
    seed: int,
    progress: Callable[[int], object],
) -> None:
    """Learn the teacher's moves, and its games' outcomes, seeing each decision once."""
    optimizer = torch.optim.Adam(network.parameters(), _LEARNING_RATE, fused=True)
    # Under "score" the outcome includes points already paid out, so it is not the value.
    value_weight = 0.0 if settings.training_reward() == "score" else _VALUE_WEIGHT
    scale, seen, device = settings.scale(), 0, next(network.parameters()).device
    for batch in _batches(settings, rules, seed):
        observation, mask, action, outcome = (column.to(device) for column in batch)
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - seen / settings.imitation_steps)
        distribution, values = distribution_of(network, observation, mask)
        loss = -(distribution.log_prob(action) + _ENTROPY_WEIGHT * distribution.entropy()).mean()
        loss += value_weight * functional.mse_loss(values[:, 0], outcome * scale)
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        seen += len(action)
        progress(seen)
        if seen >= settings.imitation_steps:
            return


def _batches(
    settings: TrainingSettings, rules: tuple[str, ...], seed: int
) -> Iterator[tuple[Tensor, ...]]:
    rng, games = np.random.default_rng(seed), settings.make_variants()
    sources = [
        decisions_of(game, [settings.teacher], MAX_DEALS_IN_PROCESS, child_seed(seed, number))
        for number, game in enumerate(games)
    ]
    while True:
        chunks: list[Columns] = []
        while sum(len(chunk["action"]) for chunk in chunks) < min(
            _SHUFFLE_SIZE, settings.imitation_steps
        ):
            chunk = next(sources[number := rng.choice(len(games), p=settings.variant_chances())])
            inputs = inputs_for(games[number], chunk["observation"], rules)
            chunks.append(chunk | {"observation": inputs})
        columns = [
            torch.from_numpy(np.concatenate([chunk[key] for chunk in chunks]))
            for key in ("observation", "action_mask", "action", "outcome")
        ]
        for chosen in torch.split(torch.from_numpy(rng.permutation(len(columns[0]))), _BATCH_SIZE):
            yield tuple(column.index_select(0, chosen) for column in columns)
