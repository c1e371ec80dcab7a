"""Nash averaging and cycles, on matrices whose answers are known."""

import numpy as np
import pytest

from future_energy_env.arena.evaluation.crossplay import summarise
from future_energy_env.arena.evaluation.nash import cycles, nash_averages, tiers

ROCK_PAPER_SCISSORS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], float)


def antisymmetric(upper):
    upper = np.triu(np.array(upper, float), 1)
    return upper - upper.T


def test_unequal_stakes_give_the_known_equilibrium():
    """Each agent's weight is in proportion to the stake between the other two."""
    average, weight = nash_averages(antisymmetric([[0, -0.1, 0.2], [0, 0, -0.7], [0, 0, 0]]))
    assert weight == pytest.approx([0.7, 0.2, 0.1]) and not average.any()


def test_of_several_equilibria_the_one_with_most_entropy_is_taken():
    # 0 and 1 tie. Any mix of them that gives 0 at least three quarters holds off 2.
    advantage = antisymmetric([[0, 0, 0.1], [0, 0, -0.3], [0, 0, 0]])
    assert nash_averages(advantage).weight == pytest.approx([0.75, 0.25, 0], abs=1e-5)
    advantage = antisymmetric([[0, 0, 0.1], [0, 0, 0.3], [0, 0, 0]])
    assert nash_averages(advantage).average == pytest.approx([0, 0, -0.2], abs=1e-5)


@pytest.mark.parametrize("levels", [2, 1000], ids=["many ties", "no ties"])
def test_copies_of_any_agent_change_no_average_and_no_rank(levels):
    rng = np.random.default_rng(0)
    for _ in range(12):
        advantage = antisymmetric(rng.integers(-levels, levels + 1, (5, 5)) / levels)
        average, weight = nash_averages(advantage)
        assert weight.sum() == pytest.approx(1) and (advantage @ weight < 1e-6).all()
        entered = [*range(5), *[rng.integers(5)] * 3]
        larger = advantage[np.ix_(entered, entered)]
        assert nash_averages(larger).average == pytest.approx(average[entered], abs=1e-6)
        assert [[a for a in tier if a < 5] for tier in tiers(larger)] == list(
            map(list, tiers(advantage))
        )


def test_agents_that_always_lose_to_the_best_are_ranked_among_themselves():
    advantage = antisymmetric([[0, 1, 1], [0, 0, -0.2], [0, 0, 0]])
    assert list(map(list, tiers(advantage))) == [[0], [2], [1]]


def test_a_longer_cycle_is_found_and_an_order_has_none():
    assert cycles(np.roll(np.eye(4, dtype=bool), 1, axis=1)) == [(0, 1, 2, 3)]
    assert cycles(np.triu(np.ones((4, 4), bool), 1)) == []


def test_noise_is_no_cycle_but_a_small_real_one_is():
    noise = np.random.default_rng(0).binomial(2, 0.5, (6, 6, 200)) / 2
    assert summarise(list("abcdef"), noise, 0.5, {}).cycles == ()
    chances = 0.5 + 0.1 * ROCK_PAPER_SCISSORS[..., None]
    planted = np.random.default_rng(0).binomial(2, chances, (3, 3, 200)) / 2
    assert summarise(list("rps"), planted, 0.5, {}).cycles == (("r", "s", "p"),)
