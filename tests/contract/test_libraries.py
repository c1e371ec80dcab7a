"""The RL libraries' own checks."""

import warnings

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test, state_test
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

import future_energy_env as fe
from future_energy_env.envs.registration import gymnasium_id
from tests.contract.variants import TYPICAL, VARIANTS, every_game, every_variant, load

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def aec_env(variant, **settings):
    name, options = VARIANTS[variant]
    return getattr(fe, f"{name}_v0").env(**options, **settings)


def gymnasium_env(variant):
    name, options = VARIANTS[variant]
    return gymnasium.make(f"future_energy_env:{gymnasium_id(name + '_v0')}", **options).unwrapped


def test_every_registered_game_is_covered():
    assert {load(variant).name for variant in TYPICAL} == set(fe.game_ids())


@every_variant
def test_pettingzoo_api(variant):
    api_test(aec_env(variant), num_cycles=60)


@every_variant
def test_pettingzoo_seeding(variant):
    seed_test(lambda: aec_env(variant), num_cycles=20)


@every_game
def test_pettingzoo_state(variant):
    parallel = turn_based_aec_to_parallel(aec_env(variant, on_illegal="forfeit"))
    state_test(aec_env(variant, on_illegal="forfeit"), parallel)


@every_variant
def test_gymnasium_check(variant):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check_env(gymnasium_env(variant), skip_render_check=True)
    assert [str(w.message) for w in caught if "forfeit" not in str(w.message)] == []


@every_variant
def test_stable_baselines_check(variant):
    pytest.importorskip("stable_baselines3.common.env_checker").check_env(gymnasium_env(variant))
