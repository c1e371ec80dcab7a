"""What a policy file tells of how it was made."""

from pathlib import Path
from typing import Any

from future_energy_agents.policy.file import PolicyFile
from future_energy_agents.ppo.settings import TrainingSettings

_OF_A_RUN = ("settings", "steps", "cpu_seconds")


def provenance_of(
    settings: TrainingSettings, steps: int, seconds: float, before: list[Any]
) -> dict[str, Any]:
    """Without components, which are bulky, or the folder of `init`, which may be private."""
    bulky = {"components"}
    left_out: Any = {"game_options": bulky, "variants": {"__all__": {"options": bulky}}}
    stored = settings.model_dump(mode="json", exclude=left_out)
    stored["init"] = settings.init and Path(settings.init).name
    return {"settings": stored, "steps": steps, "cpu_seconds": round(seconds), "before": before}


def forerunners(file: PolicyFile | None) -> list[Any]:
    """The runs that made a policy, from the first on, as far as its file tells."""
    header = file.header if file else {}
    earlier = header["before"] if isinstance(header.get("before"), list) else []
    latest = {key: header[key] for key in _OF_A_RUN if key in header}
    return [*earlier, latest] if latest else earlier
