"""`RunOptions`: how and where the games of a tournament or a balance experiment are played."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from future_energy_env.bots.limits import MOVE_TIME, START_TIME
from future_energy_env.core.seeds import check_seed
from future_energy_env.io.errors import OptionError
from future_energy_env.io.files import PathLike

# Called with the games stored and the games planned so far.
Progress = Callable[[int, int], None]


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """Each field is the argument of that name of `run_tournament`, and is documented there."""

    out: PathLike | None = None
    seed: int | None = None
    move_time: float = MOVE_TIME
    start_time: float = START_TIME
    memory: int | None = None
    sandbox: bool | None = None
    workers: int | None = None
    ray: str | None = None
    progress: Progress | None = None
    trust_unchanged: bool = False
    skip_broken: bool = False

    def __post_init__(self) -> None:
        # These are stored as JSON, so NumPy's numbers are made plain too.
        checked = {
            "move_time": _check_seconds("move_time", self.move_time),
            "start_time": _check_seconds("start_time", self.start_time),
            "seed": None if self.seed is None else check_seed(self.seed),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)


def _check_seconds(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < math.inf:
        raise OptionError(f"{name} must be a positive number of seconds, not {value!r}")
    return float(value)
