import pytest

import future_energy_env as fe
from future_energy_env.games.power_grid.setup.options import DIFFERENCES
from tests.games.power_grid.tables import finish_phase, game_for, play, seen, table

SUMMARY = {option: values[1] for option, values in DIFFERENCES.items()}
PUBLISHED = {option: values[0] for option, values in DIFFERENCES.items()}
DECK = [13, 11, 12, *range(14, 37)]


def compiled_rules(**options):
    return game_for(2, **options).backend.rules.tobytes()


def test_the_rule_sets_are_all_the_options_together():
    assert compiled_rules() == compiled_rules(**PUBLISHED)
    assert compiled_rules(rules="summary") == compiled_rules(**SUMMARY) != compiled_rules()


@pytest.mark.parametrize("option", DIFFERENCES)
def test_one_option_overrides_the_rule_set(option):
    changed = {option: PUBLISHED[option]}
    mixed = compiled_rules(rules="summary", **changed)
    assert mixed == compiled_rules(**SUMMARY | changed) != compiled_rules(rules="summary")


@pytest.mark.parametrize(
    ("players", "regions", "deck"), [(2, 3, 27), (3, 3, 27), (4, 4, 31), (5, 5, 35), (6, 5, 35)]
)
@pytest.mark.parametrize("name", ["germany", "usa"])
def test_a_random_set_up(players, regions, deck, name):
    game = game_for(players, map=name)
    states = [game.new_state(seed) for seed in range(12)]
    deals = [state.to_dict()["position"] for state in states]
    assert {seen(state)["deck_size"] for state in states} == {deck}
    assert {(len(d["regions"]), d["deck"][0], d["order"][0]) for d in deals} == {(regions, 13, 0)}
    assert len({tuple(deal["regions"]) for deal in deals}) > 2
    assert len({tuple(deal["deck"]) for deal in deals}) == len(deals)
    assert (len({tuple(deal["order"]) for deal in deals}) > 1) == (players > 2)


@pytest.mark.parametrize("deck", [DECK, [*DECK, "step3"], ",".join(map(str, DECK))])
def test_a_given_set_up_holds_for_every_seed(deck):
    game = game_for(map="USA", regions="South, north,southeast", order=[2, 0, 1], deck=deck)
    first, second = (game.new_state(seed).to_dict()["position"] for seed in (1, 2))
    assert first == second
    assert (first["regions"], first["to_move"]) == (["north", "south", "southeast"], 2)
    assert (first["deck"], first["removed"]) == (DECK, [37, 38, 39, 40, 42, 44, 46, 50])


def test_buried_plants_that_the_given_order_omits_go_under_it():
    state = table(game_for(deck_after_step3=[50, 39, 42]), "power", step=2, deck=[])
    deck = finish_phase(state).to_dict()["position"]["deck"]
    assert (deck[:2], sorted(deck[2:])) == ([50, 42], [27, 44, 46])


def test_a_sampled_state_forgets_a_given_order():
    view = table(game_for(deck_after_step3=[50, 46, 44, 42]), "power", step=2, deck=[]).view(0)
    samples = (finish_phase(view.sample_state(seed)) for seed in range(20))
    assert len({sample.to_dict()["position"]["deck"][0] for sample in samples}) > 2


def test_samples_keep_what_is_known_about_the_deck_and_nothing_else():
    def samples(state):
        return [state.view(1).sample_state(seed).to_dict()["position"] for seed in range(20)]

    fresh = game_for().new_state(seed=0)
    assert {(s["deck"][0], len(s["deck"])) for s in samples(fresh)} == {(13, 26)}
    assert len({tuple(s["removed"]) for s in samples(fresh)}) == 20
    later = samples(play(fresh, "offer 3", "drop", "drop"))
    assert len({s["deck"][0] for s in later}) > 5
    shuffled = samples(finish_phase(table(game_for(), "power", step=2, deck=[])))
    assert {tuple(sorted(s["deck"])) for s in shuffled} == {(27, 42, 44, 46, 50)}
    assert len({tuple(s["deck"]) for s in shuffled}) > 5


@pytest.mark.parametrize(("ask_forced", "phase"), [(True, "bid"), (False, "offer")])
def test_forced_moves_are_played_by_the_engine_unless_asked_for(ask_forced, phase):
    state = table(game_for(ask_forced=ask_forced), "offer", money=[50, 21, 21])
    assert seen(play(state, "offer 23"))["phase"] == phase


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_players": 7}, "num_players"),
        ({"map": "germny"}, "did you mean 'germany'"),
        ({"rules": "french"}, "published, summary"),
        ({"winner": "summary"}, "powered, connected"),
        ({"regions": ["west", "east"]}, "need 3 different ones"),
        ({"regions": ["west", "west", "east"]}, "need 3 different ones"),
        ({"regions": ["west", "est", "south"]}, "unknown region 'est'"),
        ({"regions": ["northwest", "northeast", "south"]}, "not contiguous"),
        ({"order": [0, 1, 1]}, "each seat from 0 to 2 once"),
        ({"deck": DECK[:-1]}, "needs 26 plants"),
        ({"deck": DECK[::-1]}, "must start with plant 13"),
        ({"deck": [*DECK[:-1], 3]}, "plant 3 starts in the market"),
        ({"deck": [*DECK[:-1], 12]}, "plant 12 occurs twice"),
        ({"deck": [*DECK[:-1], 41]}, "unknown plant 41"),
        ({"deck_after_step3": [50] * 99}, "plant 50 occurs twice"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(options, message):
    with pytest.raises(fe.OptionError, match=message):
        fe.load_game("power_grid", **{"num_players": 3, **options})


@pytest.mark.parametrize(
    "option", [{"first_round": "may_pass"}, {"no_sale": "nothing"}, {"strict_storage": True}]
)
def test_an_option_without_a_feature_leaves_the_observation_alone(option):
    plain, changed = (game_for(**each).new_state(0).observation(0) for each in ({}, option))
    assert (plain == changed).all()
