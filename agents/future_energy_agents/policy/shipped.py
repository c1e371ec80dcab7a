"""The trained weights that come with the package, and their names.

A version, such as `ppo_v1`, is a folder of `weights/` that never changes once it is released.
`ppo` stands for the newest version that has a file for the game in hand.
"""

from pathlib import Path

from future_energy_env import AgentError

WEIGHTS = Path(__file__).parent / "weights"
NEWEST = "ppo"
VERSIONS = ("ppo_v0", "ppo_v1", "ppo_v2")  # oldest first
STRANGERS = ("stranger_a", "stranger_b")  # the benchmark's held-out rivals, which never change


def version_of(name: str, game_id: str) -> str:
    """The version that `NEWEST`, or one of `VERSIONS`, stands for in this game."""
    for version in reversed(VERSIONS) if name == NEWEST else [name]:
        if (WEIGHTS / version / f"{game_id}.onnx").exists():
            return version
    remedy = "train a policy" if name == NEWEST else f"try {NEWEST}, or train a policy"
    raise AgentError(f"{name} has no shipped weights for {game_id}; {remedy}")


def shipped_path(name: str, game_id: str) -> Path:
    return WEIGHTS / version_of(name, game_id) / f"{game_id}.onnx"
