"""The engine against the reference model, and the checks that keep that comparison honest."""

from collections import Counter
from itertools import islice

import pytest

from tests.games.future_energy.reference import agreement, routes, scoring
from tests.games.future_energy.reference.coverage import missing
from tests.games.future_energy.reference.deal import IllegalDealError
from tests.games.future_energy.reference.drivers import Seeker
from tests.games.future_energy.reference.game import Model
from tests.games.future_energy.reference.settings import CYCLE, MODULES, Setting

ALL_MODULES = Setting(4, MODULES, "printed rules", "seeker")


def test_engine_agrees_with_the_model_in_games_that_reach_every_rule():
    events = Counter()
    for number, setting in enumerate(CYCLE):
        # The seeker plays every module set. The long run has the other drivers do so too.
        if setting.driver == "seeker" or setting.modules in ((), MODULES):
            events += agreement.play_on_both(number)
    # A change to the deals or to greedy may push the rarest events into later games.
    for number in range(len(CYCLE), 3 * len(CYCLE)):
        if not missing(events):
            break
        events += agreement.play_on_both(number)
    assert missing(events) == []


def test_bounded_route_search_finds_what_listing_every_route_finds():
    too_many = 600
    compared = Counter()
    for seed in range(4):
        _, _, model = agreement.deal(ALL_MODULES, seed)
        choose = Seeker(seed)
        while not model.result:
            if "end planning" in model.moves:
                trip = routes.Trip(model.table, model.table.turn.player)
                for start in trip.extensions(trip.outset):
                    tried = list(islice(trip.all_routes(start), too_many))
                    if len(tried) < too_many:
                        every = list(filter(trip.is_complete, tried))
                        bounded = routes.cheapest_by_destination(trip.completions(start))
                        assert bounded == routes.cheapest_by_destination(every)
                        compared["with passes"] += any(route.passes for route in every)
                        compared["many routes"] += len(every) > 100
                        compared["dead ends"] += not every
            model.play(choose(model))
    assert len(compared) == 3
    assert min(compared.values()) >= 10


@pytest.mark.parametrize(
    ("module", "rule", "fault", "reported"),
    [
        (routes, "toll", lambda *_: (0, {}), "/money: model"),
        (routes, "cheapest_by_destination", lambda _: {}, "/moves/move "),
        (scoring, "score_majority", lambda *_: None, "/majorities: model 0"),
    ],
)
def test_a_difference_is_reported_with_its_place(monkeypatch, module, rule, fault, reported):
    monkeypatch.setattr(module, rule, fault)
    with pytest.raises(agreement.DisagreementError, match=reported):
        agreement.play_on_both(0)


def crowd_the_start(dealt, neighbours):
    tiles = dealt["tiles"]
    coal = [site for site, tile in tiles.items() if tile == "coal" and site not in neighbours]
    for near, far in zip(neighbours, coal, strict=False):
        tiles[near], tiles[far] = tiles[far], tiles[near]


@pytest.mark.parametrize(
    ("spoil", "rule"),
    [
        (crowd_the_start, "next to the start"),
        (lambda dealt, _: dealt["tiles"].popitem(), "one tile on each open site"),
        (lambda dealt, near: dealt["tiles"].update(dict.fromkeys(near, "G1")), "from the box"),
        (lambda dealt, _: dealt["stack"].append(dealt["removed"].pop()), "contracts are removed"),
        (lambda dealt, _: dealt["public_stack"].pop(), "public contracts"),
    ],
)
def test_model_refuses_a_deal_against_the_set_up_rules(spoil, rule):
    game, state, model = agreement.deal(ALL_MODULES, 0)
    dealt = agreement.engine_position(state)
    spoil(dealt, list(model.table.board.neighbours[model.table.board.start]))
    with pytest.raises(IllegalDealError, match=rule):
        Model(game.components, ALL_MODULES.model_options, dealt)
