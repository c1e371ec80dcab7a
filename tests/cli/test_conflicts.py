"""Flags that contradict each other, or would lose something, do not pass in silence."""

import json
from types import SimpleNamespace

import pytest
import typer

import future_energy_env as fe
from future_energy_env.cli import app, train
from future_energy_env.core.specs import parse_agent
from future_energy_env.io.schema import parse_settings
from tests.support import run_command

QUICK = ["--set", "max_rounds=1", "--deals", 2]
pytestmark = pytest.mark.filterwarnings("default::UserWarning")


@pytest.mark.parametrize("command", ["tournament", "balance"])
def test_open_tells_which_flags_it_ignores(tmp_path, capsys, command):
    run_command(capsys, "tournament", "random", "greedy", *QUICK, "--out", tmp_path)
    assert "ignored" not in run_command(capsys, command, "--open", tmp_path)[2]
    code, _, errors = run_command(capsys, command, "--open", tmp_path, "--players", 3, *QUICK)
    assert code == 0 and "--players, --set, --deals: ignored" in errors


def test_open_tells_that_it_ignores_the_players_of_an_experiment(tmp_path, capsys):
    run_command(capsys, "balance", *QUICK, "--strong", "none", "--out", tmp_path)
    flags = "--agent", "random", "--strong", "greedy"
    _, _, errors = run_command(capsys, "balance", "--open", tmp_path, *flags)
    assert "--agent, --strong: ignored" in errors


def test_resuming_finds_the_runs_own_game_behind_a_tilde(tmp_path, capsys, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "settings.toml").write_text('game = "powerline"')

    def resume(*_, game_options, **others):
        raise fe.OptionError(repr(game_options))

    monkeypatch.setattr(train, "training_package", lambda: SimpleNamespace(resume=resume))
    _, _, errors = run_command(capsys, "train", "--resume", "--out=~", "--set", "side_b=true")
    assert "'side_b': True" in errors


def test_a_flag_that_contradicts_a_setting_is_refused(capsys):
    command = ["evaluate", "random", "--against", "random", "--json", "--players", 3, *QUICK]
    code, printed, errors = run_command(capsys, *command, "--set", "num_players=2")
    assert code and not printed and "--players 3 contradicts --set num_players=2" in errors
    assert json.loads(run_command(capsys, *command, "--set", "num_players=3")[1])[0]["games"] == 6


def single_valued_flags(words, command):
    for name, each in getattr(command, "commands", {}).items():
        yield from single_valued_flags([*words, name], each)
    for option in command.params if words else ():
        if option.param_type_name == "option" and not (option.multiple or option.is_flag):
            yield words, option.opts[0]


def test_every_flag_that_takes_one_value_refuses_a_second(capsys):
    flags = list(single_valued_flags([], typer.main.get_command(app)))
    assert (["balance"], "--deals") in flags and (["components", "export"], "--game") in flags
    for words, flag in flags:
        code, _, errors = run_command(capsys, *words, flag, 1, f"{flag}=2")
        assert code and flag in errors and " is given 2 times" in errors, words


@pytest.mark.parametrize("name", ["box.toml", "bot.py"])
def test_a_report_replaces_no_settings_or_code(tmp_path, capsys, name):
    (file := tmp_path / name).write_text("# mine")
    code, printed, errors = run_command(capsys, "evaluate", "random", *QUICK, "--out", file)
    assert code and not printed and "settings or code" in errors
    assert file.read_text() == "# mine"


def test_a_repeated_setting_counts_where_it_stands_last():
    assert list(parse_settings(["a.0=5", "a=3", "a.0=9"]).items()) == [("a", 3), ("a.0", 9)]


def test_an_agents_options_may_hold_commas():
    options = parse_agent('bot.py:Bot:note="a,b=c",weights=[1,2],depth=3').options
    assert options == {"note": "a,b=c", "weights": [1, 2], "depth": 3}
