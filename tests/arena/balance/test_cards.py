"""`balance --cards`: the use of each card, its worth, and which are out of line."""

import json
from collections import Counter, defaultdict

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.arena import run_balance
from future_energy_env.arena.balance.outliers import find_outliers
from future_energy_env.arena.balance.variants import find_gifts
from tests.arena.balance.planted import Harvest
from tests.arena.helpers import stored_games

DEALS = 40


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Few cards, so that it is quick. One has 30 points too many."""
    cards = fe.load_game("future_energy", num_players=2).components["contracts"]
    kept = dict(list(cards.items())[:10]) | {"C05": cards["C05"] | {"points": 34}}
    changes = {"contracts": kept} | {f"players.{n}.contracts_removed": 0 for n in (2, 3, 4)}
    game = fe.load_game("future_energy", num_players=2, overrides=changes)
    settings = {"cards": True, "deals": DEALS, "strong": "random", "strong_deals": 6}
    settings["out"] = tmp_path_factory.mktemp("cards")
    return run_balance(game, **settings), lambda: run_balance(game, **settings)


def test_a_card_that_is_too_strong_is_named_first_with_a_value_that_mends_it(planted):
    results, again = planted
    found = results.findings.cards
    (card,) = (card for card in found.cards if card.name == "C05")
    assert found.out_of_line == ["contract C05"]
    assert results.answer.startswith("The contract C05 is too strong: it is worth ")
    assert card.excess.mean == pytest.approx(30, abs=10)
    assert len(card.peers) == 9
    assert (card.suggestion.key, card.suggestion.now) == ("contracts.C05.points", 34)
    assert 1 <= card.suggestion.value <= 10
    assert f"lower the points of C05 from 34 to {card.suggestion.value} (" in results.answer
    assert card.over_typical_peer["random"].deals == 6
    json.dumps(results.to_dict(), allow_nan=False)
    games = stored_games(results.path)
    assert stored_games(again().path) == games


def test_a_cards_use_is_that_of_the_replayed_records(planted):
    results, _ = planted
    offers, takes = Counter(), defaultdict(list)
    for number in range(DEALS):
        record = results.record(number)
        ended, seen = record.replay(), set()
        scores = ended.scores()
        for state in record.states():
            names = map(state.game.action_name, state.legal_actions())
            seen |= {(state.round, state.current_player, n) for n in names if n.endswith(" C05")}
        offers["C05"] += len(seen)
        when, tolls = 0, 0
        events = ended.full_history()
        for index, event in enumerate(events):
            when += event.kind == "round"
            tolls = 0 if event.kind == "revenue" else tolls + event.amount * (event.kind == "toll")
            lead = event.player is not None and scores[event.player] - scores[1 - event.player]
            if event.kind == "tile_taken" and event.subject == 1:
                takes["gas"].append((when, tolls, lead))
            if event.kind == "purchase" and "C05" in events[index - 1].text:
                takes["C05"].append((when, event.amount, lead))
    uses = {card.name: card.use["greedy"] for card in results.findings.cards.cards}
    for name, taken in takes.items():
        use = uses[name]
        assert use.taken.mean == pytest.approx(len(taken) / DEALS)
        found = [use.round.mean, use.price.mean, use.holder_lead.mean]
        assert found == pytest.approx(np.mean(taken, axis=0))
    assert len(takes) == 2
    assert uses["C05"].take_rate.mean == pytest.approx(len(takes["C05"]) / offers["C05"], abs=0.05)
    assert sum(uses[f"S{n}"].taken.mean for n in range(1, 5)) == pytest.approx(2)


@pytest.mark.parametrize(
    ("name", "group", "count"), [("power_grid", "plant", 42), ("powerline", "board", 6)]
)
def test_the_other_games_cards_are_followed_too(tmp_path, name, group, count):
    game = fe.load_game(name, num_players=2, **{"max_rounds": 1} if name == "power_grid" else {})
    results = run_balance(game, cards=True, deals=2, strong=None, out=tmp_path)
    cards = results.findings.cards.cards
    assert [card.group for card in cards] == [group] * count
    assert sum(card.use["greedy"].taken.mean for card in cards) == 2
    headline = {"plant": "No card or tile could be judged.", "board": "Too few games to tell wh"}
    assert results.answer.startswith(headline[group])
    unmeasured = {card.label for card in cards if card.verdict == "not measured"}
    assert ("plant 50" in unmeasured) == (name == "power_grid")
    assert not any(unmeasured.intersection(card.peers) for card in cards)


def test_the_gifts_of_a_users_own_game_are_judged_as_its_cards(tmp_path):
    class Blessed(Harvest):
        blessed: int = -1
        blessing: int = 0

        def scores(self, position):
            points = enumerate(position["points"])
            return [own + self.blessing * (seat == self.blessed) for seat, own in points]

        def gifts(self, seat):
            points = {"Rain": 2, "Sun": 2, "Wind": 2, "Gold": 9}
            return {name: {"blessed": seat, "blessing": n} for name, n in points.items()}

    results = run_balance(Blessed, cards=True, deals=20, strong=None, out=tmp_path)
    assert results.findings.cards.out_of_line == ["gift Gold"]
    assert results.answer.startswith("The gift Gold is too strong: it is worth 7.0 points more")
    assert "Over similar cards" in results.write_report().read_text("utf-8")


def named(worths, costs, seed, deals=400):
    random = np.random.default_rng(seed)
    luck = 4 * random.normal(size=deals) + 7 * random.normal(size=(len(worths), deals))
    return list(find_outliers(np.c_[worths] + luck, ["card"] * len(costs), costs, 0.0)[1])


def test_chance_alone_seldom_names_a_card_even_without_a_tolerance():
    costs = [2] * 10 + [3] * 8 + [4] * 6
    assert np.mean([bool(named(costs, costs, seed, 100)) for seed in range(100)]) <= 0.08


def test_a_card_is_judged_for_its_cost_and_a_second_one_hides_nothing():
    costs = [2] * 10 + [3] * 8 + [4] * 6 + [6]
    worths = 3.0 * np.array(costs)
    assert named(worths, costs, 0) == []
    worths[[1, 4, 12]] += 9, 5, -7
    assert named(worths, costs, 0) == [1, 12, 4]


@pytest.mark.parametrize(("deals", "is_settled"), [(30, False), (2000, True)])
def test_cards_are_cleared_only_by_enough_games_and_a_planted_one_never(deals, is_settled):
    random, worths = np.random.default_rng(1), np.array([3.0] + [0.0] * 9)
    results = np.c_[worths] + 7 * random.normal(size=(10, deals))
    compared, outliers = find_outliers(results, ["card"] * 10, [2] * 10, 1.3)
    assert list(outliers) == [0] * is_settled
    assert [each.is_cleared() for each in compared.values()] == [False] + [is_settled] * 9


def test_worth_takes_any_card_or_tile_and_says_what_a_missing_one_needs():
    names = ["c05", "P07", "G5", "oil"]
    found = find_gifts(fe.load_game("future_energy", modules="all"), names)
    labels = ["tile oil", "contract C05", "public contract P07", "new ground G5"]
    assert [gift.label for gift in found] == labels
    found = find_gifts(fe.load_game("power_grid"), ["3", "plant 4", "50"])
    assert [each.group[:5] for each in found] == ["place", "plant", "plant"]
    for name, module in ("P07", "public_contracts"), ("new grounds", "new_grounds"):
        with pytest.raises(fe.OptionError, match=f"not in play; add --set modules={module}"):
            find_gifts(fe.load_game("future_energy"), [name])
