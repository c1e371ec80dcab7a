import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import future_energy_env as fe
from tests.games.future_energy.soak import MODULE_SETS, first_fault, soak
from tests.support import run_python

small = st.integers(0, 6)
EDITS = {
    **dict.fromkeys(["prices.one_line", "prices.two_lines", "prices.joint_build"], small),
    **dict.fromkeys(["tolls.bank", "tolls.rival", "revenue.base"], small | st.just(1000)),
    **dict.fromkeys(["limits.oil_extras", "limits.investors", "supply.wildcards"], small),
    "limits.plants_per_site": st.integers(1, 4),
    "limits.nuclear_board": st.integers(0, 3),
    "limits.alike_at_start": st.integers(1, 3),
    "supply.lines": st.integers(1, 100),
    "supply.plants": st.integers(6, 100),
    "tiles.coal": st.integers(5, 50),
    "certificates": st.lists(st.integers(0, 5), max_size=16),
    "contracts.C01.icons": st.lists(st.sampled_from(["oil", "coal"]), min_size=1, max_size=5),
}
edited_games = st.fixed_dictionaries(
    {
        "num_players": st.integers(2, 4),
        "modules": st.sampled_from(MODULE_SETS),
        "routes": st.sampled_from(["free", "cheapest"]),
        "max_rounds": st.integers(1, 60),
        "overrides": st.fixed_dictionaries({}, optional=EDITS),
        "given_tiles": st.dictionaries(
            st.just(0), st.sampled_from(["coal", "nuclear", "ground", "oil"])
        ),
        "extra_contracts": st.dictionaries(st.just(1), st.just("C01")),
    }
)


def test_pieces_and_money_add_up_in_every_variant():
    assert soak(2400) == 2400


@settings(max_examples=60)
@given(options=edited_games, seed=st.integers(0, 2**62))
def test_pieces_and_money_add_up_under_edited_rules(options, seed):
    try:
        game = fe.load_game("future_energy", **options)
    except fe.OptionError:
        assume(False)
    assert first_fault(game, range(seed, seed + 20)) is None


def test_the_checks_notice_a_supply_that_runs_negative():
    game = fe.load_game("future_energy")
    game.backend.rules = game.backend.rules.copy()
    game.backend.rules["supply"]["plants"] = 3
    game.backend.rules.flags.writeable = False
    assert first_fault(game, [7]) == (7, "plants")


@pytest.mark.slow
def test_bounds_checks_pass_real_games_and_catch_a_planted_overrun():
    code = """
import pytest
import future_energy_env as fe
from tests.games.future_energy.soak import soak

assert soak(12_000)
state = fe.load_game("future_energy").new_state(0)
state.position["crew"] = 60
with pytest.raises(IndexError):
    state.observation(0)
print("checked")
"""
    assert run_python(code, NUMBA_BOUNDSCHECK="1").stdout == "checked\n"
