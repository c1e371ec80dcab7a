"""What every game's drawing and choices must do."""

from xml.etree import ElementTree

import pytest

import future_energy_env as fe
from future_energy_env.core.picture import paint
from tests.support import walk
from tests.table.helpers import MARKUP, sized, spread

every_size = pytest.mark.parametrize("end", [0, -1], ids=["fewest", "most"])
every_game = pytest.mark.parametrize("name", fe.game_ids())


@every_game
@every_size
def test_every_legal_action_is_offered_on_a_part_that_is_drawn(name, end):
    game, kinds_seen, on_board = sized(name, end), set(), 0
    for state in walk(game, 1):
        actions = state.legal_actions()
        kinds = frozenset(game.action_layout[action].kind for action in actions)
        if kinds in kinds_seen or state.is_terminal:
            continue
        kinds_seen.add(kinds)
        choices = game.ruleset.choices(state.position, actions)
        assert [choice.action for choice in choices] == actions
        assert len({(choice.part, choice.text) for choice in choices}) == len(choices)
        named = {part for choice in choices for part in (choice.part, *choice.trail)} - {None}
        assert named <= set(paint(state, state.current_player).parts)
        on_board += len(named)
    assert on_board


@every_game
def test_hidden_facts_change_no_picture_and_no_choice(name):
    game = sized(name, -1)
    for state in spread(game, 2, 7):
        for seat in {0, state.current_player or 1}:
            other = state.sample(seat, 9)
            assert other.draw(seat) == state.draw(seat) == state.view(seat).draw()
            if seat == state.current_player:
                offered = [
                    game.ruleset.choices(s.position, s.legal_actions()) for s in (state, other)
                ]
                assert offered[0] == offered[1]
        assert state.sample(0, 9).draw() == state.draw()


@every_game
def test_names_of_seats_stay_text(name):
    game = sized(name, -1)
    names = [f"<i>&{seat}" for seat in range(game.num_players)]
    for state in spread(game, 3, 3):
        texts = ElementTree.fromstring(state.draw(0, names)).findall(".//{*}text")
        assert set(names) <= {text.text for text in texts}
        ElementTree.fromstring(state.draw(None, [MARKUP] * game.num_players))


@every_game
def test_a_notebook_shows_a_state_and_a_view_as_pictures(name):
    state = sized(name, -1).new_state(0)
    assert state._repr_svg_() == state.draw()
    assert state.view(1)._repr_svg_() == state.draw(1)
    assert ElementTree.fromstring(state.draw()).tag == "{http://www.w3.org/2000/svg}svg"


@pytest.mark.parametrize("names", ["ab", ["one"], ["a", "b", "c"]])
def test_the_wrong_number_of_names_is_refused(names):
    with pytest.raises(fe.OptionError, match="names: expected a list of 2"):
        sized("future_energy", 0).new_state(0).draw(0, names)
