"""Ways of choosing moves from the model's side of the table."""

import random
from collections import defaultdict

APPEAL = {"public": 6, "use": 3, "pass": 4, "line": 0.4, "two": 0.3, "decline": 0.25, "end": 0.5}


def random_driver(seed):
    rng = random.Random(seed)
    return lambda model: rng.choice(sorted(model.moves))


class Seeker:
    """Seeks rare moves: it chooses a kind of move first, so eighty links do not drown one card.

    Each game has its own leanings, so that some are all lines, some all cards or long walks.
    """

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.leaning = defaultdict(lambda: 3 ** self.rng.uniform(-1, 1))
        self.saves_up = self.rng.random() < 0.6

    def __call__(self, model):
        table = model.table
        player = table.players[model.decision.seat]
        by_verb = defaultdict(list)
        for move in sorted(model.moves):
            by_verb[move.partition(" ")[0]].append(move)
        moves, weights = [], []
        for verb, alike in by_verb.items():
            share = APPEAL.get(verb, 1) * self.leaning[verb] / len(alike)
            moves += alike
            things = [move[len(verb) + 1 :] for move in alike]
            weights += [share * self.interest(table, player, verb, thing) for thing in things]
        return self.rng.choices(moves, weights)[0]

    def interest(self, table, player, verb, thing):
        if verb == "use":
            return self.interest_in_card(table, player, table.rules["public_contracts"][thing])
        if verb == "pay" and self.saves_up:
            return 30 ** thing.count("+")
        if verb == "public":
            effect = table.rules["public_contracts"].get(thing, {}).get("effect")
            wanted = 5 if effect == "double_oil" else 1
            return wanted * 0.3 ** max(0, len(player.public_contracts) - 2)
        if verb == "contract":
            return 1 if len(table.filled_slots(player)) < 6 else 0.2
        if verb == "plant":
            contract, place = thing.split(".")
            if player.contracts[contract][int(place) - 1] < 2:
                return 1
            # A doubled space is mostly kept back from the first pick, for the effects after it.
            return 8 if table.plants_on(player, table.crew) else 0.3
        if verb in ("line", "lift"):
            shared = len(table.lines.get(thing, [])) == (1 if verb == "line" else 2)
            return (10 if table.crew in thing else 1) * (20 if shared else 1)
        if verb in ("move", "step", "pass"):
            return interest_in_space(table, player, thing)
        return 1

    def interest_in_card(self, table, player, printed):
        if printed["effect"] == "double_oil":
            return 10 if table.filled_slots(player, "oil") else 0.02
        if printed["effect"] in ("shift_plant", "return_plant", "joint_plants"):
            if has_doubled_oil(player):
                return 30
            if "double_oil" in effects_held(table, player):
                return 0.005
        if printed["effect"] == "repeat_action" and "two_lines" in table.turn.actions:
            return 10
        if table.turn.owes_contract:
            return 10
        in_full = all(player.tiles[tile] for tile in printed["tiles"])
        return 0.005 if self.saves_up and not in_full else 1


def effects_held(table, player):
    return [table.rules["public_contracts"][card]["effect"] for card in player.public_contracts]


def has_doubled_oil(player):
    return any(2 in row for row in player.contracts.values())


def interest_in_space(table, player, space):
    tile = table.tiles.get(space)
    if tile == "oil" and len(table.filled_slots(player, "oil")) > 1:
        return 30
    if len(table.lines.get(table.board.neighbours[table.crew].get(space), [])) == 2:
        return 20
    return 8 if player.tiles.get(tile) == 0 and player.public_contracts else 1
