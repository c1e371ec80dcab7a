"""`check_game` names each planted fault, with a seed and moves that lead to it."""

import ast
import random
import re

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.core.user_rules.code import load_code
from tests.house_rules import rules as house
from tests.plain.games import KITES, Kuhn, Nim, Pig, Roshambo

Kites = load_code(KITES).kind
TABLE = {"left": 15, "turn": 0, "last": None}


class SecretInObservation(Kites):
    def observe(self, position, seat):
        return [*super().observe(position, seat), position["deck"][-1] / 12]


class SecretInLegalMoves(Kites):
    def legal(self, position):
        legal = sorted(super().legal(position))
        return legal[:1] if position["deck"][0] > 7 else legal


class SecretInText(Kites):
    def text(self, position, seat):
        return f"Hands: {position['hands']}"


class ResampleChangesOwnHand(Kites):
    def resample(self, position, seat, rng):
        super().resample(position, seat, rng)
        super().resample(position, seat - 1, rng)


class ResampleKeepsRivalsHands(Kites):
    def resample(self, position, seat, rng):
        rng.shuffle(position["deck"])


class ResampleKeepsTheDeck(Kites):
    hand: int = 8  # so many that no two deals look alike

    def resample(self, position, seat, rng):
        rng.shuffle(position["hands"][1 - seat])


class ResampleKeepsTheSealedMove(Roshambo):
    def resample(self, position, seat, rng):
        pass


class ClaimsPerfectInformation(Kuhn):
    perfect_information, resample = True, fe.GameRules.resample

    def text(self, position, seat):
        return f"Your card: {position['cards'][seat]}"


class GlobalChance(Pig):
    def play(self, position, action, rng):
        super().play(position, action, rng)
        position["pot"] += random.randrange(3)


class SharedPosition(Nim):
    def deal(self, rng):
        TABLE.update(left=15)
        return TABLE


class StateOnSelf(Nim):
    def deal(self, rng):
        self.taken = 0
        return super().deal(rng)

    def play(self, position, action, rng):
        self.taken += 1
        super().play(position, action, rng)

    def observe(self, position, seat):
        return [self.taken / 1000]


class NoLegalMove(Nim):
    def legal(self, position):
        return range(min(3, position["left"] - 1))


class NoEnd(Nim):
    max_moves = 300

    def play(self, position, action, rng):
        position["turn"] = 1 - position["turn"]


class ObservationChangesSize(Nim):
    def observe(self, position, seat):
        return [1] * position["left"]


class ObservationLeavesRange(Nim):
    def observe(self, position, seat):
        return [(position["left"] - 2) / self.stones]


class Raises(Nim):
    def play(self, position, action, rng):
        super().play(position, action, rng)
        position["share"] = 1 / position["left"]


FAULTS = {
    SecretInObservation: r"a secret in the observation.* position\['deck'\]",
    SecretInLegalMoves: "a secret in the legal moves",
    SecretInText: r"a secret in the text.* position\['hands'\]",
    ResampleChangesOwnHand: r"a resample that changes what the seat sees.*\['hands'\]\[0\]",
    ResampleKeepsRivalsHands: r"a resample that keeps the secret.* position\['hands'\]",
    ResampleKeepsTheDeck: r"a resample that keeps the secret.* position\['deck'\]",
    ResampleKeepsTheSealedMove: r"a resample that keeps the secret.* position.shown\[0\]",
    ClaimsPerfectInformation: "a secret in a game of perfect_information",
    GlobalChance: r"chance that does not come from rng.* position\['pot'\]",
    SharedPosition: "a position that its copy shares",
    StateOnSelf: "a position that its copy shares.* on self",
    NoLegalMove: "no legal move",
    NoEnd: "no end: .* 300 moves",
    ObservationChangesSize: "the observation changes size",
    ObservationLeavesRange: "the observation leaves its range",
    Raises: r"test_check_game.py, line \d+: ZeroDivisionError.*at move \d+, 'take \d' by seat",
}
# It takes the full check to find these, or else to be sure of them.
PASS_WHEN_LOADED = ResampleKeepsRivalsHands, ResampleKeepsTheDeck, ClaimsPerfectInformation


@pytest.mark.parametrize("rules", FAULTS, ids=lambda rules: rules.__name__)
def test_a_planted_fault_is_named(rules):
    with pytest.raises(fe.RuleError, match=FAULTS[rules]) as raised:
        fe.check_game(rules) if rules in PASS_WHEN_LOADED else fe.load_game(rules)
    assert re.search(r"deal seed \d+ for 2 seats and play the moves \[", str(raised.value))


def test_the_seed_and_moves_lead_to_the_fault():
    class Rare(Pig):
        def observe(self, position, seat):
            return [position["pot"] / 14, 0]

    game = fe.load_game(Rare, turns=1)
    with pytest.raises(fe.RuleError, match="leaves its range") as raised:
        fe.check_game(game, games=500)
    seed, moves = re.search(r"deal seed (\d+) .* moves (.*)", str(raised.value)).groups()
    state = game.new_state(int(seed))
    for name in ast.literal_eval(moves):
        state.apply(game.parse_action(name))
    assert state.observation(0)[0] > 1


def test_a_position_may_hold_a_huge_range():
    class Ranged(Nim):
        def deal(self, rng):
            return TABLE | {"stakes": range(10**18)}

    assert str(10**18) in fe.load_game(Ranged).new_state(0).render(0)


def test_a_game_that_differs_between_processes_is_named():
    class OrderOfASet(Nim):
        def observe(self, position, seat):
            return [int(word) / 20 for word in {str(number) for number in range(20)}]

    with pytest.raises(fe.RuleError, match=r"another process.* order of a set"):
        fe.check_game(OrderOfASet, games=1)


@pytest.mark.slow
def test_a_file_that_is_read_during_play_is_named(tmp_path):
    (tmp_path / "stones.txt").write_text("9")
    (file := tmp_path / "late.py").write_text(
        "import numpy\nfrom tests.plain.games import Nim\nclass Late(Nim):\n"
        "    def deal(self, rng):\n"
        "        left = int(numpy.loadtxt(__file__.replace('late.py', 'stones.txt')))\n"
        "        return {**super().deal(rng), 'left': left}"
    )
    with pytest.raises(fe.RuleError, match=r"a file that is read during play: .*stones.txt"):
        fe.check_game(file, games=1)


class CountsOnSelf(fe.HouseRule):
    def start(self, state, memory):
        self.moves = 0

    def after(self, state, memory, seat, action):
        self.moves += 1

    def observe(self, state, memory, seat):
        return [self.moves / 10_000]


class RollsByItself(fe.HouseRule):
    def start(self, state, memory):
        memory["luck"] = random.random()


class ShowsTheCoin(house.Sealed):
    def text(self, state, memory, seat):
        return str(memory)

    def resample(self, state, memory, seat, rng):
        if seat != 0 and len(memory) == 1:
            memory[0] = "heads" if memory[0] == "tails" else "tails"


class FollowsASet(fe.HouseRule):
    def observe(self, state, memory, seat):
        return [int(word) / 20 for word in {str(number) for number in range(20)}]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (CountsOnSelf, "(?s)CountsOnSelf: a position that its copy shares.* on self.* deal seed 0"),
        (RollsByItself, "chance that does not come from the game's seed"),
        (ShowsTheCoin, "a secret in the text"),
        pytest.param(FollowsASet, "another process.* order of a set", marks=pytest.mark.slow),
    ],
)
def test_a_fault_in_a_house_rule_is_named(rule, message):
    game = fe.load_game("future_energy", house_rule=rule, num_players=2, max_rounds=2)
    with pytest.raises(fe.RuleError, match=message):
        fe.check_game(game, games=1)


@pytest.mark.slow
@pytest.mark.parametrize("rule", [house.OFFERS, house.Sealed], ids=["offers", "sealed"])
def test_sound_house_rules_pass(rule):
    assert fe.check_game(fe.load_game("future_energy", house_rule=rule, max_rounds=3), games=2) > 0


@pytest.mark.parametrize(
    "rules",
    [
        KITES,
        "powerline",
        *(pytest.param(g, marks=pytest.mark.slow) for g in (Nim, Kuhn, Roshambo, Pig)),
    ],
    ids=str,
)
def test_sound_games_pass(rules):
    assert fe.check_game(rules, games=1 if rules == "powerline" else 5) > 0


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"perfect_information": False}, "define resample"),
        ({"scores": fe.GameRules.scores}, "write scores"),
        ({"name": "powerline"}, "a built-in game has the name"),
        ({"player_counts": 2}, "player_counts must be a tuple"),
        ({"actions": ("a", "A", "b")}, "occurs twice"),
        ({"legal": lambda self, position: ["take 1"]}, "not ids from 0 to 2"),
        ({"player": lambda self, position: -1}, "player gave -1"),
        ({"player": lambda self, position: np.arange(2)}, "player gave array"),
        ({"scores": lambda self, position: [0.5, 0]}, "a whole number for each"),
        ({"deal": lambda self, rng: None}, "deal must return"),
        ({"__annotations__": {"reward": int}, "reward": 1}, "cannot be called 'reward'"),
        ({"__annotations__": {"size": int}}, "needs a default"),
    ],
)
def test_a_slip_in_the_class_is_explained(members, message):
    with pytest.raises(fe.RuleError, match=message):
        fe.load_game(type("Slip", (Nim,), members))
