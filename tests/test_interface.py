"""What programs may rely on. `python -m tests.test_interface` prints it, for adding to the list."""

import hashlib
import importlib
import inspect
import re

import typer

import future_energy_env as fe
from future_energy_env.cli import app
from tests.support import ROOT

PACKAGES = [
    "future_energy_agents",
    "future_energy_env",
    "future_energy_env.arena",
    "future_energy_env.envs.open_spiel",
    "future_energy_env.table",
    "future_energy_training",
]
# Reached through the games' modules, the Gymnasium ids and the agents' names.
UNEXPORTED = [
    "future_energy_env.envs.aec.AecEnv",
    "future_energy_env.envs.parallel.ParallelEnv",
    "future_energy_env.envs.single.SeatEnv",
    "future_energy_env.envs.vector.SeatVectorEnv",
    "future_energy_agents.guided.GuidedAgent",
    "future_energy_agents.ismcts.IsmctsAgent",
    "future_energy_agents.mcts.MctsAgent",
    "future_energy_agents.ppo.PpoAgent",
]
# Shared between our own modules, and promised to nobody.
INTERNAL = set(
    """
    arguments blank check_agents for_view kernels legal_logits make_variants
    plays_batches refuse_illegal require_same results sampling scale self_contained settle
    source states_at to_toml variant_chances
    append_rules each_stage preload reward_unit rules_read score_legal variant_options
    kinds_since observation_with_mask remember sample_with_history seen_events
    as_states end_causes from_message repeated tiebreaks to_message with_player
    choose_in_python reads_position restricted_policies whole_steps with_versions
    GuidedAgent.collect MctsAgent.collect States.forfeiter States.score_items
    """.split()  # noqa: SIM905
)


def is_public(owner, key):
    names = {key, f"{owner.rpartition('.')[2]}.{key}"}
    return not key.startswith(("_", "model_")) and not names & INTERNAL


def _arguments(name, function):
    """A line for each, so that a later release can add one without changing any."""
    yield name
    for place, argument in enumerate(inspect.signature(function).parameters.values()):
        if argument.name not in ("self", "cls"):
            placeless = {argument.KEYWORD_ONLY: "", argument.VAR_KEYWORD: "**"}
            where = placeless.get(argument.kind, f"{place}:")
            default = "" if argument.default is argument.empty else f"={argument.default!r}"
            yield f"{name} {where}{argument.name}{default}"


def members(path):
    module, _, name = path.rpartition(".")
    value = getattr(importlib.import_module(module), name)
    name = path.removeprefix("future_energy_env.")
    if not inspect.isclass(value):
        yield from _arguments(name, value)
        return
    yield name
    yield from (f"{name}.{key}" for key in inspect.get_annotations(value) if is_public(name, key))
    for owner in value.__mro__:
        for key, member in vars(owner).items() if "future_energy" in owner.__module__ else ():
            if key == "__init__" and name.endswith(("Env", "Agent")):
                yield from _arguments(name, value.__init__)
            elif not is_public(name, key):
                continue
            elif inspect.isfunction(member) or isinstance(member, classmethod):
                yield from _arguments(f"{name}.{key}", getattr(value, key))
            else:
                yield f"{name}.{key}"


def _flags(name, command):
    for argument in command.params:
        yield f"{name} {argument.opts[0]}"
    for key, each in getattr(command, "commands", {}).items():
        yield from _flags(f"{name} {key}", each)


def _layouts(name):
    game = fe.load_game(name)
    yield from (f"{name} option {key}={value!r}" for key, value in game.options.items())
    for group in game.action_layout.groups:
        yield f"{name} actions {group.kind} {group.first}+{group.count}"
    for block in game.observation_layout.values():
        features = hashlib.sha256(" ".join(block.features).encode()).hexdigest()[:8]
        yield f"{name} block {block.name} {block.offset}+{block.count}x{block.width} {features}"


def public_paths():
    exported = [f"{p}.{name}" for p in PACKAGES for name in importlib.import_module(p).__all__]
    return exported + UNEXPORTED


def interface():
    lines = [line for path in public_paths() for line in members(path)]
    lines += _flags("future-energy", typer.main.get_command(app))
    lines += [line for name in fe.game_ids() for line in _layouts(name)]
    return list(dict.fromkeys(lines))


def test_the_interface_is_the_one_that_is_listed():
    now, listed = set(interface()), set()
    for line in (ROOT / "tests" / "samples" / "interface.txt").read_text().splitlines():
        # The first lines give a `**` argument a place, which no caller can rely on.
        starred = re.sub(r"\d+:(\w+)$", r"**\1", line)
        listed.add(starred if starred in now else line)
    assert listed - now == set(), "a program may rely on these"
    assert now - listed == set(), "list these, or make them private"


if __name__ == "__main__":
    print(*interface(), sep="\n")
