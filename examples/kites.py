"""A whole game in one file. Try: future-energy balance --game examples/kites.py:Kites"""

import future_energy_env as fe
from future_energy_env.arena import evaluate

HEIGHTS = range(2, 13)


class Kites(fe.GameRules):
    """Each round one die is rolled. Then each seat in turn flies a card, face up, and draws one.

    A second die completes the wind. Kites higher than both dice together crash, and lose points.
    The highest of the others scores its height; of equal ones, the first. Seat 0 always begins.
    """

    player_counts = (2, 3, 4)
    actions = tuple(f"fly {height}" for height in HEIGHTS)

    rounds: int = 6
    hand: int = 3
    crash: int = 2  # the points that a crash costs
    head_start: int = 0  # the points with which seat 0 begins

    def deal(self, rng):
        deck = rng.permutation([*HEIGHTS] * 4).tolist()
        hands = [[deck.pop() for _ in range(self.hand)] for _ in range(self.num_players)]
        points = [self.head_start] + [0] * (self.num_players - 1)
        die = int(rng.integers(1, 7))
        return {"deck": deck, "hands": hands, "points": points, "die": die, "sky": [], "round": 0}

    def player(self, position):
        return len(position["sky"]) if position["round"] < self.rounds else None

    def legal(self, position):
        return [HEIGHTS.index(card) for card in position["hands"][self.player(position)]]

    def play(self, position, action, rng):
        hand, sky = position["hands"][self.player(position)], position["sky"]
        hand[hand.index(HEIGHTS[action])] = position["deck"].pop()
        sky.append(HEIGHTS[action])
        if len(sky) == self.num_players:
            wind = position["die"] + rng.integers(1, 7)
            for seat, height in enumerate(sky):
                position["points"][seat] -= self.crash if height > wind else 0
            if best := max((height for height in sky if height <= wind), default=0):
                position["points"][sky.index(best)] += best
            position.update(die=int(rng.integers(1, 7)), sky=[], round=position["round"] + 1)

    def observe(self, position, seat):
        points, die = position["points"], position["die"]
        lead = points[seat] - max(points[:seat] + points[seat + 1 :])
        return [
            *(position["hands"][seat].count(height) / 4 for height in HEIGHTS),
            *(height in position["sky"] for height in HEIGHTS),
            *(die == face for face in range(1, 7)),
            len(position["sky"]) / self.num_players,
            position["round"] / self.rounds,
            min(max(0.5 + lead / 60, 0), 1),
        ]

    def scores(self, position):
        return position["points"]

    def resample(self, position, seat, rng):
        hidden = [position["deck"], *position["hands"][:seat], *position["hands"][seat + 1 :]]
        cards = rng.permutation([card for pile in hidden for card in pile]).tolist()
        for pile in hidden:
            pile[:] = [cards.pop() for _ in pile]

    def text(self, position, seat):
        hand, sky = sorted(position["hands"][seat]), position["sky"] or "nothing"
        return f"The first die shows {position['die']}.\nIn the sky: {sky}\nYour hand: {hand}"


if __name__ == "__main__":
    fe.check_game(Kites)
    print(evaluate(fe.load_game(Kites), "greedy", against="random", deals=100))
