"""Future Energy's picture says what the position holds, and its costs are what is paid."""

from xml.etree import ElementTree

import pytest

from future_energy_env.core.picture import paint
from tests.support import walk
from tests.table.helpers import MARKUP, future_energy, spread, with_markup_in_names


def tips(svg):
    parts = ElementTree.fromstring(svg).findall(".//*[@data-part]")
    return {part.get("data-part"): "".join(part.itertext()) for part in parts}


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_the_cost_shown_is_the_cost_paid():
    game, kinds = future_energy(4), set()
    for number, state in enumerate(state for seed in range(2) for state in walk(game, seed)):
        choices = game.ruleset.choices(state.position, state.legal_actions())
        for choice in choices[-2:] + choices[number % 7 :: 23]:
            after = state.clone()
            after.apply(choice.action)
            paid = 0
            # Up to the next decision, which the engine may have played by itself.
            for event in after.full_history(state.num_events + 1):
                if event.kind == "decision":
                    break
                paid += event.amount * (event.kind in ("purchase", "toll", "joint_build"))
            assert (choice.cost or "€0") == f"€{paid}", choice
            kinds |= {game.action_layout[choice.action].kind} if paid else set()
    assert kinds >= {"line", "two_lines", "contract", "public", "move", "step", "plant"}


def test_a_route_runs_from_the_crew_to_the_destination():
    game, longest = future_energy(4), 0
    for state in walk(game, 1):
        for choice in game.ruleset.choices(state.position, state.legal_actions()):
            if game.action_layout[choice.action].kind == "move":
                here = int(state.position["crew"][0])
                for link in choice.trail:
                    (here,) = set(game.board.links[int(link.removeprefix("link-"))]) - {here}
                assert choice.part == f"site-{here}"
                longest = max(longest, len(choice.trail))
    assert longest > 3


def test_every_kind_of_choice_lies_on_a_part_that_is_drawn():
    game = future_energy(3)
    unseen = {group.kind for group in game.action_layout.groups}
    for state in (state for seed in range(300) for state in walk(game, seed)):
        for action in state.legal_actions()[-3:]:
            if (kind := game.action_layout[action].kind) in unseen:
                unseen.remove(kind)
                (choice,) = game.ruleset.choices(state.position, [action])
                assert {choice.part, *choice.trail} <= {None, *paint(state, 0).parts}
        if not unseen:
            break
    assert not unseen


@pytest.mark.parametrize("players", [2, 4])
def test_the_picture_holds_the_position(players):
    game = future_energy(players)
    state = spread(game, 4, 4)[2]
    seen, svg = state.view(0).position, state.draw(0)
    said, written = tips(svg), texts(svg)
    for space, site in enumerate(game.board.sites):
        assert site in written
        assert seen["tiles"].get(site, "") in said[f"site-{space}"]
        for seat, plants in enumerate(seen["plants"].get(site, [])):
            assert (f"player_{seat} {plants}" in said[f"site-{space}"]) == (plants > 0)
    owned = {tip for part, tip in said.items() if part.startswith("link") and "player" in tip}
    assert owned == {
        ", ".join([link, *(f"player_{seat}" for seat in seats)])
        for link, seats in seen["lines"].items()
    }
    assert owned
    for player in seen["players"]:
        assert {f"€{player['money']}", str(player["points"]), *player["contracts"]} <= set(written)
    assert set(seen["display"]) <= set(written)


def test_a_pending_offer_is_shown_to_everyone():
    states = walk(future_energy(3), 0)
    state = next(s for s in states if s.view(0).position["pending"]["phase"] == "offer")
    written = texts(state.draw(None, ["Ada", "Ben", "Cy"]))
    builder = ["Ada", "Ben", "Cy"][state.view(0).position["turn"]]
    assert "Joint build offered" in written
    assert any(text.startswith(f"is to join {builder} in ") for text in written)


def test_a_certificate_shows_its_value_only_to_its_owner():
    states = walk(future_energy(), 0)
    state = next(s for s in states if s.view(1).position["players"][1]["certificates"])
    (value,) = state.view(1).position["players"][1]["certificates"]
    assert tips(state.draw(1))["certificate-1"].endswith(f"worth {value}")
    assert "worth" not in tips(state.draw(0))["certificate-1"] + tips(state.draw())["certificate-1"]


def test_names_from_a_component_file_stay_text():
    svg = with_markup_in_names().new_state(0).draw()
    assert tips(svg)["site-0"].startswith(MARKUP)
    assert "<b>&amp;</b>" in texts(svg)
