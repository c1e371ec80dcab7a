"""A user's own network: loading its class from a file, and checking that it can be a policy."""

import copy
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from future_energy_agents.policy.file import agree, probes_for
from future_energy_env import OptionError
from future_energy_env.io.user_files import run_afresh
from future_energy_training.settings import LAYOUT, MLP


def load_class(network: str) -> Any:
    """From "FILE.py:Class". Python forgets its modules again, so the class is pickled by value."""
    file, _, name = network.rpartition(":")
    if not file.lower().endswith(".py"):
        raise OptionError(
            f"network: expected {LAYOUT}, {MLP} or FILE.py:Class, not {network!r:.80}; "
            "a module that was given as an object must be given again"
        )
    try:
        with run_afresh(Path(file)) as modules:
            return modules.find_class(Path(file), name, nn.Module, "torch.nn.Module")
    except OptionError as error:
        raise OptionError(f"network: {error}") from error


def check_network(network: Any, inputs: int, actions: int, rules: int) -> None:
    """Refuse a network that cannot learn to be a policy. Arguments are those of `checked_copy`."""
    if not isinstance(network, nn.Module) or not any(p.requires_grad for p in network.parameters()):
        raise OptionError(f"network: expected a torch module with weights, not {network!r:.60}")
    # With noise on the weights, since a layer that starts at zero would hide the fault.
    noisy, generator = checked_copy(network, inputs, actions, rules), torch.Generator()
    for weight in noisy.requires_grad_(False).parameters():
        weight.add_(0.1 * torch.randn(weight.shape, generator=generator))
    require_independent_rows(noisy, inputs)


def checked_copy(network: nn.Module, inputs: int, actions: int, rules: int) -> nn.Module:
    """A copy on the CPU, if its shapes fit. The last `rules` of the `inputs` are rule numbers."""
    wanted = f"must map rows of {inputs} inputs to {actions} logits and one value each"
    if rules:
        wanted += f" (the inputs end with {rules} rule numbers)"
    try:
        network = copy.deepcopy(network).cpu().eval()
        outputs = network(torch.zeros(2, inputs))
    except Exception as error:
        raise OptionError(f"network: it {wanted}, but: {error}") from error
    outputs = outputs if isinstance(outputs, tuple | list) else [outputs]
    found = [tuple(o.shape) if isinstance(o, Tensor) else type(o).__name__ for o in outputs]
    if found not in ([(2, actions), (2,)], [(2, actions), (2, 1)]):
        raise OptionError(f"network: it {wanted}, but for two rows it gives {found}")
    if any(each.dtype != torch.float32 for each in outputs):
        raise OptionError(f"network: it {wanted} in float32, not {[o.dtype for o in outputs]}")
    return network


@torch.no_grad()
def require_independent_rows(network: nn.Module, inputs: int) -> None:
    """Refuse a network whose output for one position depends on the others in its batch."""
    probes = torch.from_numpy(probes_for(inputs))
    for among, apart in zip(network(probes), network(probes[[2, 2]]), strict=True):
        if among.isfinite().all() and not agree(apart[0].numpy(), among[2].numpy()):
            raise OptionError(
                "network: its output for one position changes with the other rows of the batch, "
                "which are other games. Give attention and recurrent layers batch_first=True, "
                "take no mean or softmax over dimension 0, and draw no random numbers in eval mode"
            )
