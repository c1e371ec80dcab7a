"""Choosing the device on which a network learns."""

import torch

from future_energy_env import OptionError


def device_for(name: str) -> str:
    """That name, if such a device works here. "auto" is a GPU if there is one."""
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(1, device=name)
    except (RuntimeError, AssertionError, ImportError) as error:
        problem = str(error).splitlines()[0][:200]
        raise OptionError(f"device {name!r} cannot be used ({problem}); try cpu") from None
    return name


def may_use_bfloat16(device: torch.device) -> bool:
    """A CPU without AVX-512 emulates it, which makes a run five times slower."""
    return device.type != "cpu" or torch.backends.cpu.get_cpu_capability() == "AVX512"
