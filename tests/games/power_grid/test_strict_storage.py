"""With `strict_storage` a plant burns only what could have lain on it when powering began."""

import itertools

import pytest

import future_energy_env as fe
from tests.games.power_grid.tables import FAR, game_for, legal, play, seen, table

STRICT, POOLED = game_for(strict_storage=True), game_for()
PLANTS = STRICT.components["plants"]


def powering(game, plants, coal, oil):
    fuel = [{"coal": coal, "oil": oil}]
    markets = {"fuel_market": {"coal": 0, "oil": 0}, "buried": []}
    return table(game, "power", plants=[plants], fuel=fuel, networks=[FAR[:18]], **markets)


def test_a_hybrid_that_must_be_full_of_coal_cannot_burn_another_plants_oil():
    pooled, strict = (powering(game, [29, 35], 2, 2) for game in (POOLED, STRICT))
    assert legal(pooled) - legal(strict) == {"run 29 on oil"}
    assert legal(play(strict, "run 35")) == {"run 29 on coal", "end powering"}
    with pytest.raises(fe.IllegalActionError, match="could not have lain on this plant"):
        play(strict, "run 29 on oil")


def loads(plant, most):
    """Each (coal, oil) of up to that many runs' worth that the plant takes."""
    card = PLANTS[str(plant)]
    tokens = most * card["amount"]
    coals, oils = (range(1 + tokens * (card["fuel"] != other)) for other in ("oil", "coal"))
    return [(coal, oil) for coal in coals for oil in oils if coal + oil <= tokens]


def runs_on(plant, coal, oil):
    card = PLANTS[str(plant)]
    for own_coal, own_oil in loads(plant, 1):
        if own_coal + own_oil == card["amount"] and own_coal <= coal and own_oil <= oil:
            mix = "+".join(["coal"] * own_coal + ["oil"] * own_oil)
            yield f"run {plant}" + f" on {mix}" * (card["fuel"] == "hybrid")


def reachable(state, played=frozenset()):
    found = {played}
    for name in legal(state) - {"end powering"}:
        found |= reachable(play(state.clone(), name), played | {name})
    return found


@pytest.mark.parametrize("plants", [(5, 29, 35), (4, 9, 46), (5, 12, 15)])
def test_the_runs_offered_are_those_of_some_way_to_lay_the_fuel_out(plants):
    possible = {}
    for layout in itertools.product(*(loads(plant, 2) for plant in plants)):
        each = ([None, *runs_on(plant, *load)] for plant, load in zip(plants, layout, strict=True))
        runs = {frozenset(chosen) - {None} for chosen in itertools.product(*each)}
        possible.setdefault(tuple(map(sum, zip(*layout, strict=True))), set()).update(runs)
    for stock, expected in possible.items():
        state = powering(STRICT, list(plants), *stock)
        assert reachable(state) == expected, stock
        outputs = (sum(PLANTS[run.split()[1]]["cities"] for run in runs) for runs in expected)
        assert seen(state)["players"][0]["powerable"] == max(outputs)
