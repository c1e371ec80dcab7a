"""The protocol's `simulate`: what it answers, what it refuses, and that it gives nothing away."""

import itertools
import json
import math

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.arena import check_entrant, evaluate, run_tournament
from future_energy_env.bots.limits import Clock, Fault
from future_energy_env.bots.simulation import MOST_ROLLOUTS, QueryError, Simulator
from future_energy_env.core.seeds import child_seed
from tests.arena.helpers import STARTERS, logs_of, need, short_game, write_program
from tests.contract.variants import every_game, load
from tests.house_rules.rules import Sealed
from tests.plain.games import Kuhn, Roshambo
from tests.support import one_of_each_decision, walk

GAME = short_game(num_players=2)
SEED = 5
# For `write_program`: `ask` sends a query, and returns the answer.
ASKING = """
    def ask(query):
        print(json.dumps(query), flush=True)
        return json.loads(sys.stdin.readline())
"""


def answer(state, rollouts, seed=SEED, **more):
    view, query = state.view(state.current_player), {"simulate": rollouts, **more}
    return Simulator(state.game).answer(view, seed, query, Clock(math.inf, "a move"))


def some_rollouts(state):
    names = [state.game.action_name(action) for action in state.legal_actions()]
    return [
        {"moves": moves, "world": world, "then": then}
        for world, then in enumerate([None, "random", "greedy", None])
        for moves in ([], names[:1], [names[-1], names[0], names[-1]])
    ]


def on_one_state(view, moves, world, then):
    """The same rollout, with the engine's own interface."""
    state, played = view.sample_state(seed := child_seed(SEED, world)), 0
    for action in map(view.game.parse_action, moves):
        if action not in state.legal_actions():
            break
        state.apply(action)
        played += 1
    if then:
        (states := fe.States.of([state])).play_out(then, seed)
        (state,) = states
    return {
        "played": played,
        "done": state.is_terminal,
        "to_move": state.current_player,
        "legal": list(map(view.game.action_name, state.legal_actions())),
        "scores": state.scores(),
        "winners": state.winners(),
        "position": state.view(view.player).position,
    }


@every_game
def test_each_rollout_is_the_engines_and_hidden_facts_change_none(variant):
    check_rollouts(one_of_each_decision(load(variant), [0]))


@pytest.mark.parametrize("rules", [Kuhn, Roshambo])
def test_the_same_holds_for_a_users_own_game(rules):
    check_rollouts([state.clone() for state in walk(fe.load_game(rules), seed=1)])


def test_the_same_holds_under_a_house_rule_with_a_secret():
    states = walk(short_game(num_players=2, max_rounds=1, house_rule=Sealed), seed=1)
    check_rollouts([state.clone() for state in itertools.islice(states, 3)])


def check_rollouts(states):
    cut_short = 0
    for state in states:
        if (seat := state.current_player) is None:
            continue
        rollouts = some_rollouts(state)
        results = answer(state, rollouts, positions=True)
        assert results == [on_one_state(state.view(seat), **each) for each in rollouts]
        twin = state.sample(seat, seed=11)
        assert twin.to_dict() != state.to_dict()
        assert answer(twin, rollouts, positions=True) == results
        cut_short += sum(
            r["played"] < len(q["moves"]) for r, q in zip(results, rollouts, strict=True)
        )
    assert cut_short


def test_a_rollout_depends_on_its_world_and_the_seed_but_not_on_its_company():
    state = GAME.new_state(0)
    rollouts = [{"moves": [], "world": world, "then": "random"} for world in range(MOST_ROLLOUTS)]
    results = answer(state, rollouts)
    assert answer(state, rollouts[:500:-7]) == results[:500:-7]
    assert len({tuple(result["scores"]) for result in results}) > 3
    assert answer(state, rollouts[:50], seed=SEED + 1) != results[:50]
    assert "position" not in results[0] and answer(state, []) == []


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"simulate": {"moves": []}}, "simulate: expected a list .* found an object"),
        ({"simulate": ["end turn"]}, r'simulate\[0\]: expected an object .* found "end turn"'),
        ({"simulate": [{"move": [], "world": 0}]}, r"\[0\]\.moves: .* found nothing"),
        ({"simulate": [{"moves": "end turn", "world": 0}]}, r"\.moves: expected a list"),
        ({"simulate": [{"moves": [3], "world": 0}]}, "actions' names, found 3"),
        ({"simulate": [{"moves": ["end trun"], "world": 0}]}, "'end trun' .*mean 'end turn'"),
        *(
            ({"simulate": [{"moves": [], "world": world}]}, r"\.world: expected a whole number")
            for world in ("3", True, 0.5, 1e-10, -1, 2**64, math.nan, None, [1])
        ),
        (
            {"simulate": [{"moves": [], "world": 0, "then": "mcts"}]},
            'expected random or greedy, found "mcts',
        ),
        ({"simulate": [{"moves": [], "world": 0, "then": []}]}, r"\.then: .* found a list"),
        ({"simulate": [{"moves": [], "world": 0, "than": "greedy"}]}, "'than' .*mean 'then'"),
        ({"simulate": [], "positions": "yes"}, "positions: expected true or false"),
        ({"simulate": [{}] * 1001}, "1,001 rollouts are more than the limit of 1,000"),
    ],
)
def test_a_bad_query_is_told_the_cause(query, cause):
    with pytest.raises(QueryError, match=cause):
        answer(GAME.new_state(0), query["simulate"], positions=query.get("positions"))


class CountingClock(Clock):
    """It runs out at its tenth reading."""

    readings = 0

    @property
    def used(self):
        self.readings += 1
        return math.inf if self.readings >= 10 else 0


@pytest.mark.parametrize(("then", "positions"), [("greedy", False), (None, True)])
def test_a_query_is_dropped_as_soon_as_the_time_is_up(then, positions):
    game = fe.load_game("future_energy")
    rollouts = [{"moves": [], "world": n, "then": then} for n in range(MOST_ROLLOUTS)]
    query, view = {"simulate": rollouts, "positions": positions}, game.new_state(0).view(0)
    with pytest.raises(Fault, match="more than 1 s for a move"):
        Simulator(game).answer(view, 0, query, CountingClock(1, "a move"))


@pytest.mark.slow
def test_a_confined_program_gets_answers_and_refusals_and_plays_on(tmp_path):
    need("bwrap")
    moving = """rollout = {"moves": message["legal"][:1], "world": 1.0}
        for rollouts in ([rollout], [rollout] * 50_000, [{"moves": ["fly"], "world": 0}]):
            moves == 1 and print(json.dumps(ask({"simulate": rollouts})), file=sys.stderr)"""
    bot = write_program(tmp_path / "bot", ASKING, moving)
    results = run_tournament([bot, "random"], GAME, deals=1, move_time=60, out=tmp_path)
    assert not results.standings.forfeits
    for log in logs_of(results):
        told = [json.loads(line) for line in log.splitlines() if line[0] == "{"]
        assert [each["type"] for each in told] == ["simulated", "error", "error"]
        assert told[0]["results"][0]["played"] == 1
        assert "1,000 rollouts" in told[1]["error"] and "unknown action 'fly'" in told[2]["error"]
        assert log.count("[A query was refused: simulate") == 2


@pytest.mark.slow
@pytest.mark.parametrize("query", ['[{"moves": [], "world": 0, "then": "greedy"}] * 1000', "0"])
def test_endless_queries_cost_a_bot_its_move_and_no_more(tmp_path, query):
    bot = write_program(tmp_path, ASKING, f'while True: ask({{"simulate": {query}}})')
    found = check_entrant(bot, "future_energy", deals=1, move_time=0.5)
    assert len(found.problems) == 4 and found.slowest_move < 20
    assert all("the time of its queries counts" in problem for problem in found.problems)


class FlatMonteCarlo(fe.Agent):
    """The JavaScript starter's search, on `States` and in the worlds that the starter gets."""

    def start(self, game, player, seed):
        super().start(game, player, seed)
        self.seed, self.first_world = seed % 2**31, 0

    def act(self, view):
        legal = view.legal_actions
        worlds = max(1, 64 // len(legal))
        seeds = [child_seed(self.seed, self.first_world + n) for n in range(worlds)] * len(legal)
        self.first_world += worlds
        states = view.sample_states(len(seeds), seeds)
        states.apply(np.repeat(legal, worlds))
        states.play_out("greedy", seeds)
        scores = states.scores()
        margins = scores[:, view.player] - np.delete(scores, view.player, axis=1).max(axis=1)
        return legal[margins.reshape(-1, worlds).sum(axis=1).argmax()]


@pytest.mark.slow
def test_the_javascript_search_plays_as_the_same_search_in_python_does():
    need("node")
    game = short_game(num_players=2, max_rounds=4)
    bots = STARTERS / "javascript", FlatMonteCarlo(), "random"
    theirs, ours, aimless = (evaluate(game, bot, "greedy", deals=2).score for bot in bots)
    assert theirs == ours and theirs.mean > aimless.mean
