import json
from collections import Counter

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.arena import open_results, run_balance
from future_energy_env.arena.balance.changes import check_choices, parse_choices, variants
from future_energy_env.io.files import write_text
from tests.arena.helpers import query, short_game, stored_games


def effect_of(effects, change, key, agent="greedy"):
    (found,) = (e for e in effects if (e.change, e.measure.key, e.agent) == (change, key, agent))
    return found


@pytest.fixture(scope="module")
def health(tmp_path_factory):
    game = fe.load_game("future_energy", modules="all")
    return run_balance(game, deals=40, strong=None, out=tmp_path_factory.mktemp("health"))


def test_the_health_figures_are_those_of_the_replayed_records(health):
    (found,) = health.findings.health
    states = [health.record(game).replay() for game in range(40)]
    events = [event for state in states for event in state.full_history()]
    kinds = Counter(event.kind for event in events)
    cards = Counter(event.subject for event in events if event.kind == "public_used")
    lines = sum(e.kind == "decision" and " lays a line " in e.text for e in events)
    scores = np.sort([state.scores() for state in states])
    regions = [items["regions"] for state in states for items in state.score_items()]
    first = [(0 in state.winners()) / len(state.winners()) for state in states]
    used = [usage.per_game.mean for usage in found.uses["Public contracts used"].values()]

    assert found.counts["rounds"] == Counter(state.round for state in states)
    assert found.counts["margin"] == Counter(scores[:, -1] - scores[:, -2])
    causes = Counter(state.end_cause for state in states)
    assert {cause: round(40 * share.mean) for cause, share in found.end_causes.items()} == causes
    assert found.seats[0].win_share.mean == pytest.approx(np.mean(first))
    assert found.sources["regions"].mean.mean == pytest.approx(np.mean(regions))
    assert sum(source.mean.mean for source in found.sources.values()) == pytest.approx(
        scores.mean()
    )
    assert used == pytest.approx([cards[card] / 40 for card in range(16)])
    assert found.uses["Moves by kind"]["line"].per_game.mean == pytest.approx(lines / 40)
    offers = found.offers["Joint builds"]
    assert offers.acceptance.mean == pytest.approx(kinds["joint_build"] / kinds["offer"])
    json.dumps(health.to_dict(), allow_nan=False)


def scores_if_it_ended(state):
    final = state.game.engine.queries.final_points
    return [
        points + sum(final(state.game.rules, state.position, seat))
        for seat, points in enumerate(state.scores())
    ]


def test_lead_changes_and_comebacks_follow_the_standings_between_rounds(tmp_path):
    results = run_balance(deals=25, strong=None, out=tmp_path)
    expected = []
    for game in range(25):
        standings = {}
        for state in results.record(game).states():
            if state.round > 1 and state.round not in standings:
                standings[state.round] = scores_if_it_ended(state)
        leaders = [s.index(max(s)) for s in standings.values() if s.count(max(s)) == 1]
        changes = np.count_nonzero(np.diff(leaders)) + (leaders[-1] not in state.winners())
        half = standings[state.round // 2 + 1]
        place = min(1 + sum(other > half[seat] for other in half) for seat in state.winners())
        expected.append((changes, place))
    stored = "SELECT lead_changes, halfway_place FROM games WHERE condition = 0 ORDER BY game"
    assert query(results.path, stored) == expected
    assert len(set(expected)) > 5


def test_a_refused_game_parts_from_the_played_one_at_an_accepted_offer(health):
    (refusals,) = health.stored.find("refusal")
    noted = next(health.stored.chunks(refusals)).tallied("refusal")["Joint builds"]
    for game, (taker, maker, accepted) in enumerate(noted[:10]):
        played, refused = health.record(game), health.record(game, refusals)
        joins = [e for e in played.replay().full_history() if e.kind == "joint_build"]
        assert accepted == len(joins) > 0
        for state, move, instead in zip(
            refused.states(), played.actions, refused.actions, strict=False
        ):
            if move != instead:
                position = state.to_dict()["position"]
                assert (instead, position["to_move"], position["turn"]) == ("decline", taker, maker)
                break
        else:
            pytest.fail("no offer was refused")
        assert refused.replay().is_terminal


def test_skill_shows_against_random_play(health):
    (skill,) = health.findings.skill
    assert (skill.stronger, skill.weaker) == ("greedy", "random")
    assert skill.win_share.low > 0.8
    assert skill.skill_share > 0.8


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    vary = {"given_tiles": [{"3": "investor"}], "max_rounds": [4, 5], "points.largest_grid": [9]}
    return run_balance(
        short_game(max_rounds=4),
        vary=vary | {"prices.one_line": [4]},
        separately=True,
        deals=1200,
        strong="random",
        strong_deals=150,
        out=tmp_path_factory.mktemp("varied"),
    )


def test_variants_play_the_baselines_deals_and_one_equal_to_it_is_dropped(varied):
    assert "max_rounds=4" not in {condition.label for condition in varied.stored.conditions}
    seeds = query(varied.path, "SELECT count(DISTINCT seed), count(DISTINCT deal) FROM games")
    assert seeds == [(1200, 1200)]


def test_a_planted_advantage_and_a_longer_game_are_found(varied):
    effects = varied.findings.effects
    planted = effect_of(effects, 'given_tiles={"3": "investor"}', "seat_3")
    assert planted.verdict == "clear"
    assert planted.effect.low > 0
    longer = effect_of(effects, "max_rounds=5", "rounds")
    assert (longer.before, longer.after, longer.verdict) == (4, 5, "clear")


def test_a_change_that_does_nothing_is_negligible_and_an_open_question_says_what_it_needs(varied):
    effects = varied.findings.effects
    assert {e.verdict for e in effects if e.change == "points.largest_grid=9"} == {"negligible"}
    unsettled = [e for e in effects if e.verdict == "inconclusive"]
    assert unsettled
    assert all(e.deals_needed > e.effect.deals for e in unsettled)
    assert all(e.p_value >= e.effect.p_value() for e in effects)


def test_the_report_says_where_the_two_agents_disagree(varied):
    differing = {(d.weak.change, d.weak.measure.key) for d in varied.findings.disagreements}
    assert ("max_rounds=5", "score") in differing
    assert ("max_rounds=5", "rounds") not in differing
    assert "random and greedy disagree about" in varied.answer


def test_worth_is_measured_by_dealing_a_thing_to_each_seat_in_turn(tmp_path):
    rich = short_game(overrides={"starting_contracts.S2.points": 40}, max_rounds=8)
    results = run_balance(rich, worth=["s1", "S2"], deals=120, strong=None, out=tmp_path)
    worth = results.findings.worth
    assert effect_of(worth, "starting contract S2", "win_share").effect.low > 0.3
    assert effect_of(worth, "starting contract S1", "score").effect.high < 0
    assert "the starting contract S2 measured highest" in results.answer
    for number in results.stored.find("given"):
        condition = results.stored.conditions[number]
        deal = next(results.record(condition.deals[1], number).states()).to_dict()["position"]
        assert condition.label[-2:] in deal["players"][condition.details["seat"]]["contracts"]


def test_tuning_finds_the_target_confirms_it_on_fresh_deals_and_resumes(tmp_path):
    # The range holds values that the game refuses, and more values than there are trials.
    search = {"tune": {"max_rounds": range(-1, 8)}, "targets": "rounds=5", "trials": 6}
    settings = {"trial_deals": 5, "deals": 20, "strong": None, "out": tmp_path, **search}
    results = run_balance(**settings)
    tuning, games = results.findings.tuning, stored_games(results.path)
    assert results.answer.startswith("max_rounds=5 meets the target, confirmed on fresh deals.")
    assert len({trial.label for trial in tuning.trials}) == 6
    seeds = "SELECT seed FROM games JOIN conditions USING (condition) WHERE role = ?"
    assert not set(query(results.path, seeds, "trial")) & set(query(results.path, seeds, "variant"))
    assert stored_games(run_balance(**settings).path) == games


def test_tuning_admits_a_target_out_of_reach(tmp_path):
    search = {"tune": {"max_rounds": [2, 3]}, "targets": ["rounds=9", "seats"], "trial_deals": 20}
    results = run_balance(deals=20, strong=None, out=tmp_path, **search)
    assert results.answer.startswith("max_rounds=3 came nearest, but misses the target")


def test_values_are_read_as_people_type_them():
    typed = ["a.b = 1, 2", "modules=none,[largest_grid, new_grounds]", 'c="x,y"', "d=-1..2"]
    assert parse_choices(typed) == {
        "a.b": [1, 2],
        "modules": ["none", ["largest_grid", "new_grounds"]],
        "c": ["x,y"],
        "d": range(-1, 3),
    }


def test_several_keys_combine_and_another_component_file_can_be_one(tmp_path):
    game = short_game()
    text = game.ruleset.component_file.read_text().replace("one_line = 1", "one_line = 3")
    write_text(tmp_path / "dear.toml", text)
    choices = check_choices({"components": tmp_path / "dear.toml", "tolls.bank": np.arange(1, 3)})
    made = [variant.game.components for variant in variants(game, choices, separately=False)]
    assert [(c["prices"]["one_line"], c["tolls"]["bank"]) for c in made] == [(3, 1), (3, 2)]


def test_a_report_says_what_a_file_changes_and_a_rerun_notices_an_edit(tmp_path):
    game, file = short_game(), tmp_path / "dear.toml"
    text = game.ruleset.component_file.read_text()

    def run(price):
        write_text(file, text.replace("one_line = 1", f"one_line = {price}"))
        return run_balance(game, vary={"components": file}, deals=4, strong=None, out=tmp_path)

    results = run(3)
    (table,) = next(s for s in results.report.sections if "files change" in s.title).blocks
    assert [row[1:] for row in table.rows] == [["prices.one_line", "1", "3"]]
    needed = [e.deals_needed for e in results.findings.effects if e.measure.is_main]
    assert f"about {min(filter(None, needed)):,} deals would settle one measure" in results.answer
    with pytest.raises(fe.OptionError, match=r"the variant components=.*dear\.toml has changed"):
        run(2)


def test_varying_one_entry_of_an_option_keeps_its_other_entries():
    game = short_game(given_tiles={0: "gas"})
    choices = {"given_tiles.1": ["investor"], "given_tiles": [{"2": "investor"}]}
    made = [variant.game.options for variant in variants(game, choices, separately=True)]
    assert [options["given_tiles"] for options in made] == [
        {"0": "gas", "1": "investor"},
        {"2": "investor"},
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"vary": {"prices.one_lin": [2]}}, "did you mean 'one_line'"),
        ({"vary": {"prices.one_line": [2, -1]}}, "prices.one_line=-1: "),
        ({"vary": {"prices.one_line": [1]}}, "nothing would change"),
        ({"vary": {"prices.one_line": []}}, "no values"),
        ({"vary": {"supply.money": range(10**9)}}, "the most in one run is 256"),
        ({"worth": "S9"}, "unknown thing to deal 'S9'"),
        ({"targets": "seats"}, "needs ranges"),
        ({"tune": {"supply.money": [1, 2]}}, "needs a target"),
        ({"tune": {"supply.money": [1, 2]}, "targets": "rounds"}, "reads like rounds=12"),
        ({"tune": {"supply.money": [1, 2]}, "targets": "round=9"}, "did you mean 'rounds'"),
        ({"tune": {"supply.mony": [1, 2]}, "targets": "seats"}, "did you mean 'money'"),
    ],
)
def test_a_bad_experiment_is_refused_and_leaves_its_folder_usable(tmp_path, settings, message):
    with pytest.raises(fe.InputError, match=message):
        run_balance(out=tmp_path, strong=None, **settings)
    assert not any(query(path, "SELECT 1 FROM games") for path in tmp_path.glob("*.sqlite"))


@pytest.mark.parametrize(
    ("name", "options", "thing"),
    [
        ("future_energy", {"given_tiles": {1: "gas"}}, "investor"),
        ("future_energy", {"extra_contracts": {1: "C05"}}, "C06"),
        ("power_grid", {"reserved_plants": {1: 25}}, "plant 26"),
    ],
)
def test_a_gift_that_would_replace_another_is_refused(tmp_path, name, options, thing):
    with pytest.raises(fe.OptionError, match=r"gives seat 1 .* would replace"):
        run_balance(fe.load_game(name, **options), worth=[thing], deals=2, out=tmp_path)


def test_variants_that_differ_only_late_in_a_long_value_are_kept_apart():
    game = short_game()
    first, second = (game.components["contracts"] for _ in range(2))
    first[max(first)]["points"] += 1
    second[max(second)]["points"] += 2
    made = variants(game, {"contracts": [first, second]}, False)
    assert len({variant.label for variant in made}) == 2


@pytest.mark.parametrize(
    ("target", "message"),
    [("seats=25%", "takes no number"), ("comebacks=40", "is a share"), ("seat_3=0", "unknown")],
)
def test_a_target_that_cannot_be_meant_is_refused(tmp_path, target, message):
    with pytest.raises(fe.OptionError, match=message):
        run_balance(short_game(), out=tmp_path, tune={"tolls.bank": [2]}, targets=target)


@pytest.mark.parametrize("target", ["seats=25%", "comebacks=40", "seat_3=0"])
def test_a_stored_run_opens_with_a_target_that_is_now_refused(tmp_path, monkeypatch, target):
    settings = {"tune": {"tolls.bank": [2]}, "deals": 8, "trial_deals": 8, "strong": None}
    with monkeypatch.context() as earlier:
        earlier.setattr("future_energy_env.arena.balance.run.check_targets", lambda *given: None)
        stored = run_balance(short_game(), out=tmp_path, targets=target, **settings).to_dict()
    assert open_results(tmp_path).to_dict() == stored
