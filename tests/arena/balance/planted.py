"""A small game in which a designer's faults can be planted, one option for each."""

import future_energy_env as fe

FOG = 3


class Harvest(fe.GameRules):
    """Each turn the weather favours one of three jobs, so each is needed and none is always right.

    The players never affect each other, and a lead brings no further gain.
    """

    player_counts = (3, 1, 2)
    actions = ("farm", "fish", "mine", "pray", "favour left", "favour right")
    perfect_information = True

    rounds: int = 4
    gold: int = 0  # what mining pays on top: a dominant move
    knows_gold: bool = True  # whether `rate` has noticed that
    prayer: bool = False  # a useless move, which looks as good as any other in fog
    favour: int = 0  # points that the last in score gives to a rival at the end: a kingmaker
    interest: int = 0  # what the sole leader gains each round: a runaway leader

    def deal(self, rng):
        return {"turn": 0, "weather": int(rng.integers(4)), "points": [0] * self.num_players}

    def player(self, position):
        turns, points = self.rounds * self.num_players, position["points"]
        if position["turn"] < turns:
            return position["turn"] % self.num_players
        return points.index(min(points)) if self.favour and position["turn"] == turns else None

    def legal(self, position):
        return (
            range(3 + self.prayer) if position["turn"] < self.rounds * self.num_players else (4, 5)
        )

    def play(self, position, action, rng):
        seat, points = self.player(position), position["points"]
        if action > 3:
            points[(seat + action - 3) % self.num_players] += self.favour
        elif action < 3:
            luck = int(rng.integers(3)) if position["weather"] != FOG else 0
            points[seat] += luck + 4 * (action == position["weather"]) + self.gold * (action == 2)
        position["turn"], position["weather"] = position["turn"] + 1, int(rng.integers(4))
        if seat == self.num_players - 1 and points.count(max(points)) == 1:
            points[points.index(max(points))] += self.interest

    def rate(self, position, action):
        gold = self.gold * self.knows_gold * (action == 2)
        return gold + (position["weather"] != FOG) * (
            (action < 3) + 4 * (action == position["weather"])
        )

    def observe(self, position, seat):
        return [position["weather"] / FOG]

    def scores(self, position):
        return position["points"]

    def round(self, position):
        return min(self.rounds, 1 + position["turn"] // self.num_players)
