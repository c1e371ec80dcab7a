"""Whole games checked against plain recomputation, and saved states that were edited."""

import copy
import functools
import itertools
import random

import pytest

import future_energy_env as fe
from tests.games.power_grid.tables import FUELS, game_for, seen, table

KEPT_BY_THE_CORE = ("streams", "forced", "num_legal", "legal", "num_events", "events")
VARIANTS = [(2, "usa", "summary"), (4, "germany", "published"), (6, "germany", "summary")]


@functools.cache
def positions(players, name, rules):
    """Every position of a game that is mostly greedy's."""
    game = game_for(players, map=name, rules=rules)
    state, greedy, chance = game.new_state(seed=players), fe.make_agent("greedy"), random.Random(0)
    greedy.start(game, 0, 0)
    states = [state.clone()]
    while not state.is_terminal:
        view = state.view(state.current_player)
        is_random = chance.random() < 0.15
        state.apply(chance.choice(view.legal_actions) if is_random else greedy.act(view))
        states.append(state.clone())
    return states


def expected_prices(components, options, position):
    board, mover = components["maps"][options["map"]], position["to_move"]
    cities = {city["name"] for city in board["cities"] if city["region"] in position["regions"]}
    houses = {city: position["houses"].get(city, []) for city in cities}
    own = {city for city in cities if mover in houses[city]}
    free = {city for city in cities - own if len(houses[city]) < position["step"]}
    costs = dict.fromkeys(own or cities, 0)
    barred = free if options["rules"] == "summary" else set()
    for _ in cities:
        for *ends, cost in board["connections"]:
            for here, there in ends, ends[::-1]:
                if here in costs and here not in barred and there in cities:
                    costs[there] = min(costs.get(there, 10**6), costs[here] + cost)
    return {city: 10 + 5 * len(houses[city]) + costs[city] for city in free if city in costs}


def expected_power(components, player):
    best, held = 0, player["fuel"]
    plants = [components["plants"][str(number)] for number in player["plants"]]
    for runs in itertools.product((0, 1), repeat=len(plants)):
        need = dict.fromkeys([*FUELS, "hybrid", "none"], 0)
        for plant in itertools.compress(plants, runs):
            need[plant["fuel"]] += plant["amount"]
        spare = [held[fuel] - need[fuel] for fuel in FUELS]
        if min(spare) >= 0 and spare[0] + spare[1] >= need["hybrid"]:
            best = max(best, sum(plant["cities"] for plant in itertools.compress(plants, runs)))
    return min(best, len(player["cities"]))


@pytest.mark.parametrize("variant", VARIANTS)
def test_prices_and_power_agree_with_plain_recomputation(variant):
    states = positions(*variant)
    components, options = states[0].game.components, states[0].game.options
    for state in states[:-1:5]:
        position = seen(state)
        for player in position["players"]:
            assert player["powerable"] == expected_power(components, player)
        if position["phase"] == "build":
            prices = expected_prices(components, options, position)
            money = position["players"][position["to_move"]]["money"]
            assert position["city_prices"] == prices
            assert len(state.legal_actions()) == 1 + sum(p <= money for p in prices.values())


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_position_loads_as_it_was_saved(variant):
    for state in positions(*variant):
        ruleset, loaded = state.game.ruleset, state.position.copy()
        loaded.view("u1")[:] = 0
        loaded["forfeiter"] = -1
        ruleset.load_position(ruleset.save_position(state.position), loaded)
        for field in set(loaded.dtype.names) - set(KEPT_BY_THE_CORE):
            assert (loaded[field] == state.position[field]).all(), field


def leaves(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from leaves(data[key])


def test_an_edited_state_is_refused_or_plays_on_soundly():
    chance, loaded = random.Random(0), 0
    words = [
        "offer",
        "bid",
        "raise",
        "scrap",
        "discard",
        "power",
        "over",
        "gone",
        "market",
        "cities",
    ]
    values = [None, True, -1, 0, 1, 2, 3, 5, 13, 50, 10**8, [], [0], [1, 0], [13], *words]
    states = [state for variant in VARIANTS for state in positions(*variant)]
    for state in chance.sample(states, 400):
        data = state.to_dict()
        holder, key = chance.choice(list(leaves(data["position"])))
        if chance.random() < 0.5:
            holder = chance.choice([data["position"], data["position"]["auction"]])
            key = chance.choice(list(holder))
        holder[key] = copy.copy(chance.choice(values))
        try:
            edited = state.game.state_from_dict(data)
        except fe.DataError:
            continue
        loaded += 1
        for _ in range(60):
            if not edited.is_terminal:
                edited.apply(chance.choice(edited.legal_actions()))
        assert 0 <= edited.observation(0).min() <= edited.observation(0).max() <= 1
        assert str(state.game.state_from_dict(edited.to_dict())) == str(edited)
    assert loaded > 20


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"order": [0, 1, 1]}, "order: must list each seat once"),
        ({"order": [1, 0, 2]}, "to_move: does not fit"),
        ({"waiting": [0, 3]}, "only 3 seats"),
        ({"networks": [["Essen"], ["Essen"]]}, "too many houses for step 1"),
        ({"networks": [["Essen", "Essen"]], "step": 2}, "two houses of one player"),
        ({"networks": [["Kiel"]]}, "not in play"),
        ({"regions": ["northwest", "northeast", "south"]}, "not contiguous"),
        ({"plants": [[20]]}, "plant 20 occurs 2 times"),
        ({"plants": [[3, 4, 5, 6]]}, "the limit is 3"),
        ({"plants": [[3]], "fuel": [{"oil": 5}]}, "more than the plants can store"),
        ({"deck": [30, 13]}, "plant 13 can only be on top"),
        ({"step": 3}, "step3_card"),
        ({"running": [3]}, "running: does not fit"),
        ({"round": 61}, "beyond max_rounds"),
    ],
)
def test_an_impossible_position_is_refused_with_its_cause(changes, message):
    with pytest.raises(fe.DataError, match=message):
        table(game_for(), "offer", **changes)


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_choice_is_on_a_part_of_the_drawing(variant):
    by_situation = {
        (seen(state)["phase"], seen(state)["step"]): state for state in positions(*variant)
    }
    for state in by_situation.values():
        choices = state.game.ruleset.choices(state.position, state.legal_actions())
        picture = state.draw(state.current_player)
        assert len({choice.text for choice in choices}) == len(state.legal_actions())
        assert all(f'data-part="{choice.part}"' in picture for choice in choices if choice.part)
