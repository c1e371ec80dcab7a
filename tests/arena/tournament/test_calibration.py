import pytest

from future_energy_env.arena import run_tournament
from tests.arena.helpers import short_game, write_bot
from tests.arena.tournament import calibration

pytestmark = pytest.mark.slow


def test_intervals_cover_the_truth_among_identical_agents():
    shares = calibration.identical_agents(runs=80)
    for name in ("win share", "score", "rating", "head to head"):
        assert 0.9 < shares[name] < 0.985, shares
    assert max(shares["false lead"], shares["false favour"]) <= 0.12, shares


@pytest.mark.parametrize("copies", [50, 100])
def test_no_copy_of_one_agent_is_accused_in_a_large_field(tmp_path, copies):
    entrants = {f"copy {number}": "greedy" for number in range(copies)}
    standings = run_tournament(entrants, deals=20, seed=0, out=tmp_path).standings
    assert [table.favours for table in standings.pairs] == [[], [], []]


PARTIAL = """
    class Partial(fe.Agent):
        '''Joins only those who have laid no line.'''

        def act(self, view):
            names = [view.game.action_name(action) for action in view.legal_actions]
            if "decline" in names and view.position["turn"] != view.player:
                host = view.position["turn"]
                is_friend = not any(host in owners for owners in view.position["lines"].values())
                return view.legal_actions[0 if is_friend else -1]
            # It never buys a line, and that is how its friends know it.
            sober = [a for a, name in zip(view.legal_actions, names) if "line" not in name]
            return self.rng.choice(sober or view.legal_actions)
"""


def test_two_bots_that_build_only_with_each_other_are_pointed_out(tmp_path):
    bot = write_bot(tmp_path, PARTIAL)
    entrants = {"Ann": bot, "Bob": bot, "Cat": "greedy", "Dan": "greedy"}
    results = run_tournament(entrants, short_game(max_rounds=4), deals=24, seed=0, out=tmp_path)
    favours = {(f.giver, f.receiver) for table in results.standings.pairs for f in table.favours}
    assert favours == {("Ann", "Bob"), ("Bob", "Ann")}
    assert "Ann favours Bob" in results.answer
