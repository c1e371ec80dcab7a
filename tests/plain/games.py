"""Small games with known answers."""

import dataclasses
import enum
from pathlib import Path

import future_energy_env as fe

KITES = f"{Path(__file__).parents[2] / 'examples' / 'kites.py'}:Kites"


class Nim(fe.GameRules):
    """Take one to three stones. Whoever takes the last one wins."""

    name = "nim"
    player_counts = (2, 3)
    actions = ("take 1", "take 2", "take 3")
    perfect_information = True

    stones: int = 15

    def deal(self, rng):
        return {"left": self.stones, "turn": 0, "last": None}

    def player(self, position):
        return position["turn"] if position["left"] else None

    def legal(self, position):
        return range(min(3, position["left"]))

    def play(self, position, action, rng):
        position["left"] -= action + 1
        position["last"] = position["turn"]
        position["turn"] = (position["turn"] + 1) % self.num_players

    def observe(self, position, seat):
        return [position["left"] / self.stones]

    def scores(self, position):
        seats = range(self.num_players)
        return [int(not position["left"] and position["last"] == seat) for seat in seats]


class Kuhn(fe.GameRules):
    """Kuhn poker. With best play, the first seat loses 1/18 of a chip a game."""

    actions = ("pass", "bet")
    max_score = 4

    def deal(self, rng):
        return {"cards": rng.permutation(3).tolist(), "bets": ""}

    def player(self, position):
        return len(position["bets"]) % 2 if position["bets"] in ("", "p", "b", "pb") else None

    def legal(self, position):
        return 0, 1

    def play(self, position, action, rng):
        position["bets"] += "pb"[action]

    def observe(self, position, seat):
        card, bets = position["cards"][seat], position["bets"]
        return [card == each for each in range(3)] + [bets == each for each in ("p", "b", "pb")]

    def scores(self, position):
        cards, bets = position["cards"], position["bets"]
        showdown = (1 if cards[0] > cards[1] else -1) * (1 + bets.endswith("bb"))
        won = {"bp": 1, "pbp": -1}.get(bets, showdown)
        return won, -won

    def resample(self, position, seat, rng):
        if rng.random() < 0.5:
            cards = position["cards"]
            cards[1 - seat], cards[2] = cards[2], cards[1 - seat]


class Sign(enum.IntEnum):
    ROCK, PAPER, SCISSORS = range(3)


@dataclasses.dataclass
class Hands:
    shown: list


class Roshambo(fe.GameRules):
    """The first move is secret, and the position is made of classes of its own."""

    actions = ("rock", "paper", "scissors")

    def deal(self, rng):
        return Hands([])

    def player(self, position):
        return len(position.shown) if len(position.shown) < 2 else None

    def legal(self, position):
        return list(Sign)

    def play(self, position, action, rng):
        position.shown.append(Sign(action))

    def observe(self, position, seat):
        return [len(position.shown) / 2]

    def scores(self, position):
        first, second = position.shown if len(position.shown) == 2 else (0, 0)
        return [(first - second) % 3 == 1, (second - first) % 3 == 1]

    def resample(self, position, seat, rng):
        if seat == 1 and position.shown:
            position.shown[0] = Sign(rng.integers(3))


class Pig(fe.GameRules):
    """Roll for points, and hold before a one loses them. It can be played alone."""

    player_counts = (2, 1)
    actions = ("roll", "hold")
    perfect_information = True

    turns: int = 3

    def deal(self, rng):
        return {"turn": 0, "pot": 0, "points": [0] * self.num_players}

    def player(self, position):
        turn = position["turn"]
        return turn % self.num_players if turn < self.turns * self.num_players else None

    def legal(self, position):
        return 0, 1

    def play(self, position, action, rng):
        if action == 0 and (die := int(rng.integers(1, 7))) > 1:
            position["pot"] += die
            return
        position["points"][self.player(position)] += position["pot"] * action
        position.update(turn=position["turn"] + 1, pot=0)

    def observe(self, position, seat):
        return [min(position["pot"] / 50, 1), position["turn"] / self.turns / self.num_players]

    def scores(self, position):
        return position["points"]

    def rate(self, position, action):
        return action == (position["pot"] >= 20)
