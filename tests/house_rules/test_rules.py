"""What a house rule can do to a game, and what happens when it is wrong."""

import json
import pickle
import random
import re

import numpy as np
import pytest

import future_energy_env as fe
from tests.house_rules import rules
from tests.house_rules.rules import AUCTION, OFFERS, SHORT
from tests.support import ROOT, finished, varied_action, walk


def both(name, rule, **options):
    options = SHORT[name] | options
    return fe.load_game(name, **options), fe.load_game(name, house_rule=rule, **options)


def play(state, *names):
    for name in names:
        state.apply(state.game.parse_action(name))
    return state


def legal_names(state):
    return [state.game.action_name(action) for action in state.legal_actions()]


@pytest.mark.parametrize("rule", [rules.Empty, rules.Idle])
@pytest.mark.parametrize("name", SHORT)
def test_an_empty_rule_gives_the_same_games_as_none(name, rule):
    plain, ruled = both(name, rule)
    for one, other in zip(walk(plain, 1), walk(ruled, 1), strict=True):
        assert (one.current_player, one.legal_actions()) == (
            other.current_player,
            other.legal_actions(),
        )
        seat = one.num_events % plain.num_players
        assert (one.observation(seat) == other.observation(seat)).all()
        assert (one.action_mask(seat) == other.action_mask(seat)).all()
        assert one.seen_events(seat) == other.seen_events(seat)
    assert one.full_history() == other.full_history()
    assert (one.payoffs(), one.end_cause) == (other.payoffs(), other.end_cause)
    assert np.array_equal(plain.playouts(3, 5).scores, ruled.playouts(3, 5).scores)


@pytest.mark.parametrize("agent", ["random", "greedy", "mcts:simulations=8", "ppo_v0"])
@pytest.mark.parametrize("name", SHORT)
def test_agents_play_the_same_games_under_an_empty_rule(name, agent):
    plain, ruled = (game.states(2, seed=3) for game in both(name, rules.Empty))
    for states in plain, ruled:
        states.play_out(agent, 4, decisions=80)
    assert np.array_equal(plain.observation(), ruled.observation())


@pytest.mark.parametrize("name", SHORT)
def test_players_who_changed_seats_see_everything_under_their_own_numbers(name):
    plain, ruled = both(name, rules.Rotated)
    count = plain.num_players

    def moved(match):
        return f"player_{(int(match[1]) + 1) % count}"

    for one, other in zip(walk(plain, 2), walk(ruled, 2), strict=True):
        seat = one.current_player or 0
        player = (seat + 1) % count
        assert other.is_terminal or other.current_player == player
        assert (one.observation(seat) == other.observation(player)).all()
        assert one.scores() == np.roll(other.scores(), -1).tolist()
        if one.num_events % 7 == 0:
            own, seen = one.view(seat).position, other.view(player).position
            assert seen["players"][player] == own["players"][seat]
            assert seen["to_move"] == other.current_player
            assert re.sub(r"player_(\d)", moved, one.render(seat)) == other.render(player)
    movers = [[e.player for e in s.full_history() if e.kind == "decision"] for s in (one, other)]
    assert [(seat + 1) % count for seat in movers[0]] == movers[1]
    assert [(seat + 1) % count for seat in one.winners()] == other.winners()
    assert one.score_items()[0] | {"adjustments": 0} == other.score_items()[1]


def test_a_question_comes_first_and_adds_actions_and_features():
    plain, game = both("future_energy", rules.Loan)
    assert (game.num_actions, game.observation_size) == (
        plain.num_actions + 2,
        plain.observation_size + 1,
    )
    state = play(game.new_state(0), "abstain")
    assert (state.current_player, state.phase, state.turn) == (1, "house_rule", 0)
    assert state.action_mask().nonzero()[0].tolist() == [plain.num_actions, plain.num_actions + 1]
    with pytest.raises(fe.IllegalActionError, match="asks for one of its answers"):
        play(state, "end planning")
    play(state, "borrow", "abstain", "abstain")
    block = game.observation_layout["house_rule"]
    assert [block.of(state.observation(seat)).item() for seat in range(4)] == [0, 1, 0, 0]
    told = [event.text for event in state.history()]
    assert told[-4:-2] == ['player_1 answers "borrow"', "player_1 gains 3 points by a house rule"]
    assert state.legal_actions() == plain.new_state(0).legal_actions()


@pytest.mark.parametrize("agent", ["random", "greedy", "mcts:simulations=8", "ppo_v0"])
def test_agents_keep_to_what_is_allowed(agent):
    plain, game = both("future_energy", rules.OddOnly)
    states = game.states(2, seed=0)
    states.play_out(agent)
    assert states.done.all()
    assert (states.forfeiter == -1).all()
    state, player = game.new_state(0), fe.make_agent(agent)
    player.start(game, 0, 0)
    assert state.legal_actions() == [a for a in plain.new_state(0).legal_actions() if a % 2]
    assert player.act(state.view(0)) in player.rate(state.view(0))
    assert list(player.rate(state.view(0))) == state.legal_actions()


@pytest.mark.parametrize("agent", ["greedy", "mcts:simulations=8", "ppo_v0"])
@pytest.mark.parametrize(("interest", "best"), [(30, "abstain"), (-30, "borrow")])
def test_agents_answer_by_what_an_answer_brings_at_the_end(agent, interest, best):
    game = fe.load_game("future_energy", house_rule=rules.Loan, interest=interest, max_rounds=1)
    assert {game.action_name(a) for a in game.states(3, 0).act(agent, 0)} == {best}
    player = fe.make_agent(agent)
    player.start(game, 0, 0)
    assert player.rate(game.new_state(0).view(0))[game.parse_action(best)] > 0.99


def test_a_secret_reaches_no_rival():
    game = fe.load_game("powerline", num_players=2, house_rule=rules.Sealed)
    pairs = [[play(game.new_state(n), side) for side in ("heads", "tails")] for n in range(12)]
    for heads, tails in pairs:
        assert heads.view(1).to_message() == tails.view(1).to_message()
        assert (heads.render(1), heads.history()) == (tails.render(1), tails.history())
        assert heads.view(0).history[-1].text == 'player_0 answers "heads"'
    guesses = [
        fe.States.of(states).act("greedy", 0).tolist() for states in zip(*pairs, strict=True)
    ]
    assert guesses[0] == guesses[1]


def test_a_view_tells_nothing_of_a_rivals_plan():
    game, rng = fe.load_game("powerline", num_players=2, house_rule=rules.Empty), random.Random(0)
    messages, lengths = set(), set()
    for _ in range(10):
        state = game.new_state(0)
        while state.current_player == 0:
            state.apply(varied_action(state, rng))
        messages.add(repr(state.view(1).to_message()))
        lengths.add(len(state.moves()))
    assert len(messages) == 1 < len(lengths)


def test_rolls_follow_from_the_deal_and_are_hidden_from_views():
    game = fe.load_game("powerline", num_players=4, house_rule=rules.Dice)

    def rolls(state):
        return [event.amount for event in state.history() if event.kind == "roll"]

    first = rolls(finished(game, 0))
    assert (
        first == rolls(fe.Record.from_state(finished(game, 0)).replay()) != rolls(finished(game, 1))
    )
    assert set(first) == {1, 2, 3, 4}
    assert len({game.new_state(seed).view(0).redrawn.stream for seed in range(3)}) == 1


@pytest.mark.parametrize("rule", [OFFERS, AUCTION, rules.Loan, rules.Sealed])
def test_a_state_is_saved_copied_and_sent_whole(rule):
    game = fe.load_game("future_energy", house_rule=rule, max_rounds=2)
    for state in walk(game, 1):
        if state.phase not in ("house_rule", "offer", "over"):
            continue
        given_up = state.clone()
        given_up.is_terminal or given_up.forfeit()
        assert given_up.forfeiter == state.current_player
        for each in state, given_up:
            saved = json.loads(json.dumps(each.to_dict()))
            assert game.state_from_dict(saved).to_dict() == saved
    assert pickle.loads(pickle.dumps(state)).to_dict() == state.to_dict()
    states = game.states(2, 0)
    assert np.array_equal(pickle.loads(pickle.dumps(states)).observation(), states.observation())


@pytest.mark.parametrize(
    "damage",
    [{"players": [0, 0, 1, 2]}, {"seat": 7}, {"legal": ["end turn"]}, {"legal": []}, {"memory": 3}],
)
def test_a_damaged_state_is_refused(damage):
    game = fe.load_game("future_energy", house_rule=rules.Loan)
    saved = game.new_state(0).to_dict()
    saved["position"]["house_rule"] |= damage
    with pytest.raises(fe.DataError, match="house_rule"):
        game.state_from_dict(saved)


def test_an_edited_state_has_the_legal_actions_of_its_new_position():
    plain, game = (fe.load_game("future_energy", house_rule=r) for r in (None, rules.Empty))
    saved, other = game.new_state(0).to_dict(), plain.new_state(1)
    saved["position"] |= other.to_dict()["position"]
    legal = game.state_from_dict(saved).legal_actions()
    assert legal == other.legal_actions() != game.new_state(0).legal_actions()


def test_an_option_cannot_take_the_name_of_an_argument():
    class Named(fe.HouseRule):
        name: str = "mine"

    with pytest.raises(fe.RuleError, match="cannot be called 'name'"):
        fe.load_game("future_energy", house_rule=Named)


def test_the_examples_are_short():
    for example in (ROOT / "examples" / "house_rules").glob("*.py"):
        assert len(example.read_text().splitlines()) < 80


def test_a_priced_offer_goes_to_the_chosen_partner_at_the_price_asked():
    game, prices = fe.load_game("future_energy", house_rule=OFFERS), set()
    for state in (state for seed in range(4) for state in walk(game, seed)):
        if "ask 0" not in legal_names(state):
            continue
        builder = state.current_player
        for name in legal_names(state):
            asked, price = play(state.clone(), name), int(name[4:])
            partner, since = asked.current_player, asked.num_events
            assert partner != builder
            assert f"player_{builder} asks €{price}" in asked.view(partner).prompt()
            refused = play(asked.clone(), "refuse").full_history(since)
            assert "joint_build" not in [event.kind for event in refused]
            play(asked, "accept")
            if asked.phase == "offer":  # it still chooses which of its plants to build
                asked.apply(asked.legal_actions()[0])
            news = asked.full_history(since)
            [joined] = [event for event in news if event.kind == "joint_build"]
            extra = sum(
                e.amount for e in news if e.kind == "money_adjusted" and e.player == builder
            )
            assert (joined.player, joined.other, joined.amount + extra) == (partner, builder, price)
            past = game.observation_layout["house_rule"].of
            assert (
                past(asked.observation(0))[0, :12].sum() > past(state.observation(0))[0, :12].sum()
            )
            prices.add(price)
    assert prices == set(range(7))


def test_the_auction_sells_the_seats_for_points():
    game = fe.load_game("future_energy", num_players=3, house_rule=AUCTION)
    state = play(game.new_state(0), "raise", "pass", "raise", "pass")  # player 2 buys the first
    play(state, "raise", "pass")  # and player 1 keeps the second
    assert (state.current_player, state.scores()) == (2, [0, -1, -2])
    assert state.view(0).position["house_rule"]["seating"] == [2, 1, 0]
    plain = fe.load_game("future_energy", num_players=3).new_state(0)
    assert state.legal_actions() == plain.legal_actions()


def write_rule(folder, body):
    (path := folder / "mine.py").write_text(
        f"import future_energy_env as fe\nclass Mine(fe.HouseRule):\n    {body}\n"
    )
    return f"{path}:Mine"


ASKS = "actions = ('a', 'b')\n    def question(self, state, memory): return "


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def after(self, *_): 1 / 0", r"mine.py, line 3: ZeroDivisionError.*at move 1, '\w+"),
        ("def start(self, state, memory): memory['x']", "line 3: KeyError.*seed 0"),
        ("def start(self, state, _): state.adjust(1, money=-9)", "line 3.*cannot pay 9"),
        ("def start(self, state, _): state.apply(0)", "cannot play a move"),
        ("def start(self, state, _): state.reseat([0, 0, 1, 2])", "each seat once"),
        ("def after(self, state, *_): state.reseat([1, 0, 2, 3])", "before the game's first move"),
        ("def allow(self, state, *_): state.adjust(0, 1)", "adjust works only in"),
        ("def allow(self, *_): return []", "allow left no action"),
        ("def allow(self, *_): pass", "allow returned None"),
        ("def allow(self, *_): return ['decline']", "allow gave 'decline'"),
        ("def observe(self, *_): return [2]", r"gave 2 at index 0, outside \[0, 1\]"),
        ("def observe(self, *_): return [float('nan')]", "outside"),
        ("def observe(self, *_): return [[0]]", "flat list"),
        ("def observe(self, state, *_): return [0] * state.round", "2 numbers, but 1"),
        (ASKS + "0, ['a']", "more than 10000 moves"),
        (ASKS + "0, ['a', 'b']", "more than 10000 moves"),
        (ASKS + "0, ['c']", "unknown action 'c'"),
        (ASKS + "0, []", "no answers"),
        (ASKS + "9, ['a']", "a seat and a list of names"),
        (ASKS + "0, 'a'", "a seat and a list of names"),
        ("actions = 'ask'", "must be a tuple"),
        ("actions = ('Decline',)", "already one called"),
        ("game = 'powerline'", "is for powerline"),
        ("lookahead = 0", "lookahead"),
        ("modules: int = 1", "cannot be called 'modules'"),
    ],
)
def test_a_broken_rule_is_reported(tmp_path, body, message):
    with pytest.raises(fe.InputError, match=message):
        game = fe.load_game("future_energy", house_rule=write_rule(tmp_path, body))
        for state in walk(game, 0):
            state.observation(0)


def test_a_stored_game_runs_only_the_named_and_unchanged_rule(tmp_path):
    rule = write_rule(tmp_path, "gift: int = 1\n    def start(s, t, m): t.adjust(0, points=s.gift)")
    state = finished(fe.load_game("powerline", house_rule=rule, gift=4))
    fe.Record.from_state(state).save(record := tmp_path / "record.json")
    state.save(saved := tmp_path / "state.json")
    assert fe.load_record(record, rule).replay().scores() == state.scores()
    assert fe.load_state(saved, rule).scores() == state.scores()
    for load, path in (fe.load_record, record), (fe.load_state, saved):
        with pytest.raises(fe.DataError, match="never runs code"):
            load(path)

    forged = json.loads(record.read_text())
    forged["options"]["house_rule"] = write_rule(tmp_path, f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(fe.DataError, match="never runs code"):
        fe.Record.from_dict(forged)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(fe.DataError, match="edited"):
        fe.load_record(record, write_rule(tmp_path, "gift: int = 1"))
