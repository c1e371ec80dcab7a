"""Powerline in plain Python, written from the rulebook. It shares only the boards with the engine.

It looks nothing ahead: it tries every placement, and keeps the plans that the rules accept.
"""

from collections import Counter
from dataclasses import dataclass, field

COLOURS = ("red", "yellow", "blue", "green", "white", "black")
WORKER_TILES = (2, 3, 3, 3, 2, 2)
LINES_ON_THE_BLUE_SIDE = (1, 1, 2, 2, 3, 3)
SCORING_ROUNDS = (5, 10, 15)

# For each scoring: the points for a count of 0, 1, 2 and so on. The last holds for higher counts.
TILE_POINTS = {
    "A": ((0, 2, 2, 5), (0, 1, 1, 3, 3, 3, 5), (0, 0, 0, 1, 1, 1, 3)),
    "B": ((0, 5, 7), (0, 3, 5), (0, 1, 2)),
    "C": ((0, 3, 5), (0, 2, 3), (0, 1, 2)),
    "D": ((0, 4, 5, 7), (0, 2, 3, 4), (0, 0, 1, 2)),
    "E": ((0, 5, 7), (0, 3, 5), (0, 1, 1)),
    "F": ((0, 3, 5), (0, 2, 3), (0, 1, 1)),
    "H": ((0, 5), (0, 3), (0, 0)),
    "I": ((0, 5), (0, 3), (0, 0)),
    "J": ((0, 0, 0, 0, 0, 0, 5), (0, 0, 0, 0, 0, 0, 3), (0, 0, 0, 0, 0, 0, 1)),
    "K": ((0, 5), (0, 2, 4, 6), (0, 0, 2, 4)),
    "L": ((3, 0), (5, 3, 3, 0), (7, 5, 5, 3, 3, 3, 0)),
}


@dataclass
class Player:
    components: dict
    board: str
    blue: bool = False
    points: int = 10
    jokers: int = 0
    vacation: bool = True
    worker_tiles: list = field(default_factory=lambda: list(WORKER_TILES))
    island: list = field(default_factory=lambda: [0] * 6)
    lines: dict = field(default_factory=dict)  # city: (the station built from, tokens)

    def faces(self, city, origin):
        faces = self.components["boards"][self.board][city]
        return faces if origin == self.components["lines"][city]["between"][0] else faces[::-1]

    def cities(self):
        return {
            city
            for city, (origin, tokens) in self.lines.items()
            if tokens == len(self.faces(city, origin))
        }

    def stations(self):
        lines, supplied = self.components["lines"], self.cities()
        waiting = {end for city in lines.keys() - supplied for end in lines[city]["between"]}
        return self.components["stations"].keys() - waiting

    def network_points(self):
        cities, stations = self.components["lines"], self.components["stations"]
        supplied = sum(cities[city]["points"] for city in self.cities())
        return supplied + sum(stations[station]["points"] for station in self.stations())

    def lose(self, points):
        self.points = max(0, self.points - points)

    def saved(self):
        """As a saved state lists a player."""
        lines = {city: {"origin": o, "tokens": n} for city, (o, n) in self.lines.items()}
        same = ("board", "points", "jokers", "vacation", "worker_tiles", "island")
        return {"lines": lines, **{key: getattr(self, key) for key in same}}


def faces_in_order(dice, start):
    return [dice[colour] for colour in (COLOURS if start == "start red" else COLOURS[::-1])]


def placements(player, faces, lines, jokers):
    """Every way to place the first few workers, none included, as lists of action names."""
    yield ()
    if not faces:
        return
    for rest in placements(player, faces[1:], lines, jokers):
        yield ("island", *rest)
    for city, line in player.components["lines"].items():
        for origin in line["between"]:
            begun_at, tokens = lines.get(city, (origin, 0))
            if begun_at != origin or tokens == line["sections"]:
                continue
            jokers_left = jokers - (player.faces(city, origin)[tokens] != faces[0])
            if jokers_left >= 0:
                longer = {**lines, city: (origin, tokens + 1)}
                for rest in placements(player, faces[1:], longer, jokers_left):
                    yield (f"{city} from {origin}", *rest)


def complete_plans(player, dice):
    plans = set()
    for start in ("start red", "start black"):
        for workers in placements(player, faces_in_order(dice, start), player.lines, player.jokers):
            if not workers or player.worker_tiles[len(workers) - 1] == 0:
                continue
            most_lines = LINES_ON_THE_BLUE_SIDE[len(workers) - 1] if player.blue else 3
            if len(set(workers) - {"island"}) > most_lines:
                continue
            plans.add((start, *workers, "finish"))
            if player.vacation and "island" in workers:
                plans.add((start, *workers, "vacation"))
    return plans


def build(player, dice, plan, adventure_island):
    start, *workers, ending = plan
    before = player.network_points()
    player.worker_tiles[len(workers) - 1] -= 1
    player.jokers += len(workers) == 1
    player.vacation &= ending != "vacation"
    for worker, face in zip(workers, faces_in_order(dice, start), strict=False):
        if worker != "island":
            city, origin = worker.split(" from ")
            tokens = player.lines.get(city, (origin, 0))[1]
            player.jokers -= player.faces(city, origin)[tokens] != face
            player.lines[city] = (origin, tokens + 1)
        elif ending != "vacation":
            player.island[face - 1] += 1
            player.lose(min(player.island[face - 1], 5) if adventure_island else 1)
    player.points += player.network_points() - before


def tile_count(player, letter):
    cities, stations = player.components["lines"], player.components["stations"]
    buildings = Counter(cities[city]["building"] for city in player.cities())
    energy = Counter(stations[station]["energy"] for station in player.stations())
    (best,) = (city for city in cities if cities[city]["points"] == 17)
    wind_or_hydro = energy["wind"] + energy["hydro"]
    return {
        "A": len(player.cities()),
        "B": buildings["opera"],
        "C": buildings["church"],
        "D": len(player.stations()),
        "E": energy["solar"],
        "F": energy["biogas"],
        "G": player.jokers,
        "H": int(player.worker_tiles[4] == player.worker_tiles[5] == 0),
        "I": int(player.worker_tiles[2] == 0),
        "J": player.lines.get(best, ("", 0))[1],
        "K": wind_or_hydro if energy["wind"] and energy["hydro"] else min(wind_or_hydro, 1),
        "L": sum(player.island),
    }[letter]


def tile_points(letter, scoring, count, edition="french"):
    """`scoring` counts from 0."""
    if letter == "G":
        return count * (scoring + 1)
    if edition == "english" and letter in "EF" and scoring == 2 and count == 2:
        return 2
    row = TILE_POINTS[letter][scoring]
    return row[min(count, len(row) - 1)]


def end_round(player, number, tiles, side_b, edition):
    if number not in SCORING_ROUNDS:
        return
    scoring = SCORING_ROUNDS.index(number)
    player.points += sum(tile_points(t, scoring, tile_count(player, t), edition) for t in tiles)
    player.jokers += scoring == 0 or (scoring == 1 and not side_b)
    if scoring == 2:
        unfinished = len(player.lines) - len(player.cities())
        player.lose((0, 1, 3, 6, 10)[min(unfinished, 4)] + 5 * max(0, unfinished - 4))


def winners(players, edition):
    def standing(player):
        tokens = sum(tokens for _, tokens in player.lines.values())
        return player.points, len(player.stations()) if edition == "english" else tokens

    best = max(map(standing, players))
    return [seat for seat, player in enumerate(players) if standing(player) == best]
