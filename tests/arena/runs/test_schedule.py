from collections import Counter

import numpy as np
import pytest

from future_energy_env.arena.runs.schedule import schedule

TABLES = [(1, 1), (3, 1), (1, 4), (2, 4), (3, 4), (4, 4), (5, 4), (7, 2), (4, 6), (30, 6)]


@pytest.mark.parametrize(("entrants", "seats"), TABLES)
def test_every_entrant_plays_every_seat_of_every_deal_once(entrants, seats):
    plan = schedule(7, np.arange(20), entrants, seats)
    by_deal = np.sort(plan.seating.reshape(20, entrants, seats), axis=1)
    assert (by_deal == np.arange(entrants)[:, None]).all()
    assert (plan.seeds.reshape(20, entrants) == plan.seeds[::entrants, None]).all()
    assert len(set(plan.seeds)) == 20
    assert plan.games.tolist() == list(range(20 * entrants))


@pytest.mark.parametrize(("entrants", "seats"), TABLES)
def test_a_table_is_shared_as_evenly_as_can_be(entrants, seats):
    for table in schedule(7, np.arange(30), entrants, seats).seating:
        assert np.ptp(np.bincount(table, minlength=entrants)) <= 1


@pytest.mark.parametrize(("entrants", "cycle", "seatings"), [(2, 3, 6), (4, 6, 24), (5, 24, 120)])
def test_a_cycle_of_deals_holds_every_seating_once(entrants, cycle, seatings):
    seen = Counter(map(tuple, schedule(3, np.arange(cycle, 2 * cycle), entrants, 4).seating))
    assert len(seen) == seatings
    assert set(seen.values()) == {1}


def test_a_large_field_has_everyone_beside_everyone_about_as_often():
    seating = schedule(1, np.arange(3000), 30, 4).seating
    neighbours = Counter(zip(seating[:, 0], seating[:, 1], strict=True))
    assert len(neighbours) == 30 * 29
    assert 70 < min(neighbours.values()) <= max(neighbours.values()) < 140


@pytest.mark.parametrize("entrants", [3, 30])
def test_a_deal_does_not_depend_on_which_others_are_played_with_it(entrants):
    whole, part = (schedule(5, deals, entrants, 4) for deals in (np.arange(50), np.array([7, 41])))
    for all_rows, some_rows in zip(whole, part, strict=True):
        assert (all_rows[np.isin(whole.deals, [7, 41])] == some_rows).all()


def test_no_two_seats_get_the_same_seed_and_none_gets_a_deals():
    plan = schedule(0, np.arange(50), 4, 4)
    assert len(set(plan.agent_seeds.ravel()) - set(plan.seeds)) == plan.agent_seeds.size
