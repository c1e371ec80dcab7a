"""The `future-energy check` command that tries a bot under a stored tournament's conditions."""

import shlex
from typing import Any

from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.bots.confinement import SUBMISSION_MEMORY
from future_energy_env.bots.entrants import handed_in
from future_energy_env.bots.limits import START_TIME
from future_energy_env.core.house_rules.rule import HOUSE_RULE
from future_energy_env.core.registry import find_ruleset
from future_energy_env.io.errors import InputError
from future_energy_env.io.schema import show_value

_MOST_OVERRIDES = 20
# These stand for files that the results do not hold.
_GAME, _RULE, _COMPONENTS = _PLACEHOLDERS = "GAME.py", "RULE.py", "COMPONENTS.toml"


def how_to_check(run: StoredRun, agent: str) -> list[str]:
    """Sentences for the author of that entrant."""
    bot = handed_in(agent) or "YOUR_BOT"
    is_one_file = bot.partition(":")[0].lower().endswith((".py", ".onnx"))
    flags = [*_game_flags(run.provenance()), *_limit_flags(run.settings, is_one_file)]
    command = shlex.join(["future-energy", "check", bot, *flags, "--out", "kept"])
    sentences = [f"To debug it on your own machine, run: {command}"]
    if files := [file for file in _PLACEHOLDERS if any(flag.endswith(file) for flag in flags)]:
        sentences.append(f"Ask the organiser for {' and '.join(files)}.")
    if is_one_file and run.settings.get("sandbox"):  # only folders and zips get it unasked
        sentences.append("On Linux, add --sandbox too.")
    return sentences


def _game_flags(played: dict[str, Any]) -> list[str]:
    game, options, overrides = played["game"], dict(played["options"]), played["overrides"]
    try:
        defaults = find_ruleset(game).options_schema.model_validate({}).model_dump(mode="json")
    except InputError:  # the organiser's own
        game, defaults = _GAME, {}
    flags = ["--game", game, "--players", str(options.pop("num_players"))]
    if played["components"] or len(overrides) > _MOST_OVERRIDES:
        flags, overrides = [*flags, "--components", _COMPONENTS], {}
    if options.get(HOUSE_RULE):
        options[HOUSE_RULE] = _RULE
    changed = {key: value for key, value in options.items() if value != defaults.get(key, ...)}
    for key, value in (changed | overrides).items():
        flags += ["--set", f"{key}={show_value(value)}"]
    return flags


def _limit_flags(settings: dict[str, Any], is_one_file: bool) -> list[str]:
    flags = ["--move-time", f"{settings['move_time']:g}"]
    if settings["start_time"] != START_TIME:
        flags += ["--start-time", f"{settings['start_time']:g}"]
    memory = settings.get("memory") or settings.get("submission_memory")
    if memory and (is_one_file or memory != SUBMISSION_MEMORY):
        flags += ["--memory", str(memory)]
    return flags if settings.get("sandbox") else [*flags, "--no-sandbox"]
