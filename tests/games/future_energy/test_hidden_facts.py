"""Future Energy hides certificates, the stacks' order and the removed contracts, and no more."""

import random
from collections import Counter

import pytest

import future_energy_env as fe
from tests.contract.test_leaks import all_that_is_shown
from tests.games.future_energy.positions import ANNIE, JIM, arrange, legal, play, table
from tests.support import walk

GAME = fe.load_game("future_energy", modules="all")


def with_other_secrets(state, seat, rng):
    """Reshuffled in the saved form, without the engine's help."""
    data = state.to_dict()
    position = data["position"]
    rivals = [p["certificates"] for s, p in enumerate(position["players"]) if s != seat]
    groups = [position["stack"], position["removed"]], [position["public_stack"]]
    for piles in (*groups, [position["certificates"], *rivals]):
        cards = [card for pile in piles for card in pile]
        rng.shuffle(cards)
        for pile in piles:
            pile[:] = [cards.pop() for _ in pile]
    data["streams"] = [f"{rng.getrandbits(64):x}" for _ in data["streams"]]
    return state.game.state_from_dict(data)


def test_other_secrets_change_nothing_for_any_seat_in_any_phase():
    rng, phases = random.Random(0), set()
    for state in (state for seed in range(25) for state in walk(GAME, seed)):
        if (phase := table(state)["pending"]["phase"]) in phases:
            continue
        phases.add(phase)
        for seat in range(4) if not state.is_terminal else ():
            twin = with_other_secrets(state, seat, rng)
            assert all_that_is_shown(twin, seat) == all_that_is_shown(state, seat)
            assert (twin.scores(), twin.payoffs()) == (state.scores(), state.payoffs())
    assert len(phases) == 9


def test_a_sample_keeps_all_that_the_seat_has_seen_and_redraws_the_rest():
    state = next(
        state.clone()
        for state in walk(GAME, 4)
        if sum(bool(player["certificates"]) for player in table(state)["players"]) >= 2
    )
    truth = table(state)
    seat, rival = [s for s, player in enumerate(truth["players"]) if player["certificates"]][:2]
    samples = [table(state.view(seat).sample_state(seed)) for seed in range(200)]
    for key in truth.keys() - {"stack", "removed", "certificates", "public_stack", "players"}:
        assert all(sample[key] == truth[key] for sample in samples)
    assert all(sample["players"][seat] == truth["players"][seat] for sample in samples)
    assert {card for s in samples for card in s["removed"]} == {*truth["stack"], *truth["removed"]}
    assert {s["public_stack"][0] for s in samples} == set(truth["public_stack"])
    unseen = Counter(GAME.components["certificates"]) - Counter(
        truth["players"][seat]["certificates"]
    )
    drawn = Counter(value for s in samples for value in s["players"][rival]["certificates"])
    for value, cards in unseen.items():
        assert drawn[value] / drawn.total() == pytest.approx(cards / unseen.total(), abs=0.1)


def test_only_its_owner_is_told_a_certificates_value():
    state = arrange({ANNIE: {"money": 1, "contracts": ["gas oil"]}}, {"A1": "gas"}, phase="move")
    play(state, "move A1")

    def told(history):
        return [(event.text, event.amount) for event in history if event.kind == "certificate"]

    assert told(state.view(ANNIE).history) == [("player_0 draws a certificate worth 3", 3)]
    assert told(state.view(JIM).history) == [("player_0 draws a certificate", -1)]
    assert told(state.history()) == told(state.view(JIM).history)
    assert state.view(JIM).position["players"][ANNIE]["certificates"] == [None]
    assert state.scores() == [0, 0, 0, 0]


def test_selling_one_of_two_equal_certificates_is_still_asked():
    tiles = dict.fromkeys(("coal", "gas", "nuclear", "oil"), 1)
    held = {"public_contracts": ["P03"], "tiles": tiles, "certificates": [4, 4]}
    state = arrange({ANNIE: held}, modules=["public_contracts"])
    play(state, "use P03")
    assert legal(state) == {"sell 4"}
    play(state, "sell 4")
    assert table(state)["players"][ANNIE]["money"] == 5
    assert state.view(JIM).position["sold_certificates"] == [4]


def test_one_seed_gives_the_same_stacks_whatever_is_played():
    def contracts_shown(seed):
        state, rng = GAME.new_state(9), random.Random(seed)
        while not state.is_terminal:
            state.apply(rng.choice(state.legal_actions()))
        return [event.subject for event in state.history() if event.kind == "contract_shown"]

    shorter, longer = sorted(map(contracts_shown, (1, 2)), key=len)
    assert len(shorter) > 3 and longer[: len(shorter)] == shorter
