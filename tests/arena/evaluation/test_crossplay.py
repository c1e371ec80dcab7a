"""`cross_play` and its command. `test_nash.py` has the mathematics."""

import json

import numpy as np
import pytest
from PIL import Image

import future_energy_env as fe
from future_energy_env.arena import cross_play, evaluate
from future_energy_env.cli import main
from tests.arena.helpers import short_game, write_bot
from tests.plain.games import Roshambo

GAME = short_game(num_players=3, max_rounds=5)
AGENTS = ["random", "greedy", "noisy_greedy:temperature=0.5"]


def test_a_cell_is_that_match_and_copies_change_no_rank():
    plain = cross_play(AGENTS, GAME, deals=30)
    assert plain.win_share[2, 1] == evaluate(GAME, AGENTS[2], AGENTS[1], 30).win_share.mean
    assert [each.agent for each in plain.ranking] == [AGENTS[1], AGENTS[2], AGENTS[0]]
    for copied in AGENTS[1:2]:
        crowded = cross_play([*AGENTS, *[copied] * 3], GAME, deals=30)
        assert crowded.agents[-1] == f"{copied} #4" and not crowded.cycles
        kept = [each for each in crowded.ranking if each.agent in AGENTS]
        assert [each[:2] for each in kept] == [each[:2] for each in plain.ranking]
        assert np.allclose([each[2:5] for each in kept], [each[2:5] for each in plain.ranking])


def test_in_solo_play_the_higher_score_wins_the_deal():
    game = fe.load_game("powerline", num_players=1)
    result = cross_play(AGENTS[1:], game, deals=12)
    first, second = (np.array(evaluate(game, a, deals=12).per_deal["score"]) for a in AGENTS[1:])
    assert (result.per_deal[0, 1] == (first > second) + (first == second) / 2).all()
    assert result.win_share + result.win_share.T == pytest.approx(1)


def test_the_command_writes_the_figures_and_a_picture(tmp_path, capsys):
    flags = ["--players", "2", "--set", "max_rounds=3", "--deals", "4", "--out", str(tmp_path)]
    with pytest.raises(SystemExit, match="0"):
        main(["crossplay", r"$\a$=greedy", "random", "--json", *flags])
    told = json.loads(capsys.readouterr().out)
    assert told == json.loads((tmp_path / "crossplay.json").read_text())
    game = fe.load_game(told["game"], **told["options"])
    again = cross_play(told["specs"], game, deals=told["deals"], seed=told["seed"])
    assert told["agents"] == [r"$\a$", "random"] and told["win_share"] == again.win_share.tolist()
    with Image.open(tmp_path / "crossplay.png") as picture:
        assert min(picture.size) > 300


def test_bad_input_is_named(tmp_path):
    for agents in "greedy", ["greedy"], ["greedy"] * 41:
        with pytest.raises(fe.OptionError, match="give 2 to 40"):
            cross_play(agents, GAME)
    bot = write_bot(tmp_path, "class Bot(fe.Agent):\n    def act(self, view):\n        1 / 0")
    with pytest.raises(fe.AgentError, match=r"Ada against greedy .*ZeroDivisionError at bot.py"):
        cross_play({"Ada": bot, "greedy": "greedy"}, GAME, deals=2)
    with pytest.raises(fe.OptionError, match=r"must end in \.png"):
        cross_play(AGENTS[:2], GAME, deals=1).save_picture(tmp_path / "picture.txt")


class Always(fe.Agent):
    def __init__(self, sign):
        self.sign = sign

    def act(self, view):
        return self.game.parse_action(self.sign)


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_rock_paper_scissors_is_a_cycle_in_a_game_of_ones_own(tmp_path, workers):
    trio = {sign: Always(sign) for sign in Roshambo.actions}
    agents = trio | {"more rock": Always("rock")}
    result = cross_play(agents, fe.load_game(Roshambo), deals=12, workers=workers, out=tmp_path)
    assert result.cycles == (("rock", "scissors", "paper"),)
    assert "rock beats scissors, which beats paper, which beats rock" in result.answer
    assert [each.rank for each in result.ranking] == [1] * 4
    assert [each.weight for each in result.ranking] == pytest.approx([1 / 6, 1 / 3, 1 / 3, 1 / 6])
