"""Either direction names a link."""

import pytest

import future_energy_env as fe
from tests.games.future_energy.positions import ANNIE, BOARD, arrange, play
from tests.support import finished

GAME = fe.load_game("future_energy", modules="all")


def swapped(name):
    kind, _, link = name.partition(" ")
    return f"{kind} {'-'.join(link.split('-')[::-1])}" if kind in ("line", "lift") else name


def test_every_link_is_read_in_both_directions_and_written_in_one():
    sites = GAME.board.sites
    for first, second in GAME.board.links:
        for kind in ("line", "lift"):
            action = GAME.parse_action(f"{kind} {sites[second]}-{sites[first]}".upper())
            assert GAME.action_name(action) == f"{kind} {sites[first]}-{sites[second]}"


def test_a_record_may_name_links_backwards():
    data = fe.Record.from_state(finished(GAME)).to_dict()
    backwards = {**data, "actions": list(map(swapped, data["actions"]))}
    assert backwards != data
    assert fe.Record.from_state(fe.Record.from_dict(backwards).replay()).to_dict() == data


def test_a_state_may_name_links_backwards_but_not_twice():
    annie = {"public_contracts": ["P02"], "tiles": {"nuclear": 1, "oil": 1}}
    lines = {"A1-A2": [ANNIE], "B1-B2": [ANNIE]}
    state = arrange({ANNIE: annie}, lines=lines, modules="public_contracts")
    play(state, "use P02", "lift A2-A1")
    data = state.to_dict()
    data["position"]["lines"] = {"A1-A2": [ANNIE], "B2-B1": [ANNIE]}
    data["position"]["pending"]["picked"] = "A2-A1"
    assert state.game.state_from_dict(data).to_dict() == state.to_dict()
    data["position"]["lines"]["A2-A1"] = []
    with pytest.raises(fe.DataError, match="A1-A2 occurs 2 times"):
        state.game.state_from_dict(data)


def test_hyphens_in_names_never_make_one_link_pass_for_another():
    names = ["X", "Y", "X-Y", "Y-Z", "Z"]
    sites = [{"name": name, "region": "A", "x": 0, "y": 0} for name in names]
    links = [["S", "X"], ["S", "Y"], ["S", "Z"], ["Y-Z", "X"], ["Z", "X-Y"]]
    board = {**BOARD, "sites": sites, "links": links}
    game = fe.load_game("future_energy", overrides={"boards.large": board})
    with pytest.raises(fe.IllegalActionError, match="unknown action"):
        game.parse_action("line X-Y-Z")
