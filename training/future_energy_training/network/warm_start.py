"""Warm start: giving a new network a policy file's weights, so that it begins by playing alike."""

import re

import numpy as np
import torch
from torch import nn

from future_energy_agents.policy.file import PolicyFile, agree, probes_for
from future_energy_env import DataError, OptionError
from future_energy_training.network.layout import LayoutNetwork


@torch.no_grad()
def warm_start(network: LayoutNetwork, file: PolicyFile, name: str) -> None:
    """The network may be wider, read more rules, and have a house rule's features and actions.

    Its new units and inputs have no effect at first, and its new actions are all equally likely.
    """
    if file.network is None:
        raise DataError(f"{name}: holds another kind of network; name its class as network")
    device = network.mean.device
    old = {key: torch.tensor(array, device=device) for key, array in file.network.arrays.items()}
    before, now = file.network.structure, network.structure
    trunk, head = len(old["entry.bias"]), before.head_width
    for key, had, has in (
        ("trunk_width", trunk, network.entry.out_features),
        ("head_width", head, now.head_width),
    ):
        if has < had:
            raise OptionError(f"{key} is {had} in {name}, and can only grow; leave it out")

    # Where each of the old network's inputs and units lies in the new one.
    first_rule = now.rule_columns.start
    rules = [first_rule + now.rules.index(rule) for rule in before.rules]
    whole = [*range(before.rule_columns.start), *rules]
    inputs = [*whole, *range(now.whole_size, now.summary_size)]
    units = list(range(trunk))
    parts = range(0, now.first_plain, now.head_width)
    contexts = [start + unit for start in parts for unit in range(head)]
    contexts += range(now.first_plain, first_answer := now.first_plain + len(before.plain))
    places = {
        "entry": (units, inputs),
        "middle": (units, units),
        "context": (contexts, units),
        "value.0": (list(range(trunk // 2)), units),
        "value.2": ([0], list(range(trunk // 2))),
    }
    if file.network.forecasts:
        hidden, seats = (list(range(len(old[f"win.{n}.bias"]))) for n in (0, 2))
        places["win.0"] = hidden, [*whole, *(now.whole_size + unit for unit in units)]
        places["win.2"] = seats, hidden

    network.mean[inputs], network.scale[inputs] = old["mean"], old["scale"]
    network.context.weight[first_answer:] = network.context.bias[first_answer:] = 0
    for start in parts[1::2]:  # the queries, which weigh the heads' units
        queries = slice(start, start + now.head_width)
        network.context.weight[queries] = network.context.bias[queries] = 0
    for layer, (rows, columns) in places.items():
        weight, bias = (network.get_parameter(f"{layer}.{part}") for part in ("weight", "bias"))
        weight[rows], bias[rows] = 0, old[f"{layer}.bias"]
        weight[np.ix_(rows, columns)] = old[f"{layer}.weight"]
    network.weights[:, :head] = old["weights"]
    network.identities[: len(before.infos), :head] = old["embeddings"]
    network.kinds[:, :head] = 0


def mlp_layers(file: PolicyFile) -> dict[str, list[int]] | None:
    """Its `net_arch`, if the file was made from an "MlpPolicy"."""
    arrays = file.arrays()
    if "logits.weight" not in arrays:
        return None

    def widths(net: str) -> list[int]:
        found = filter(None, (re.fullmatch(rf"middle\.{net}\.(\d+)\.weight", n) for n in arrays))
        return [len(arrays[each[0]]) for each in sorted(found, key=lambda each: int(each[1]))]

    return {"pi": widths("policy_net"), "vf": widths("value_net")}


@torch.no_grad()
def warm_start_by_name(network: nn.Module, rules: tuple[str, ...], file: PolicyFile) -> None:
    """For any other network, which must be of the very class and size that made the file."""
    if rules != file.rules:
        raise OptionError(f"{file.path} reads other rules, and only our network can take in more")
    arrays = file.arrays()
    for name, tensor in network.state_dict().items():
        if name in arrays and arrays[name].shape == tensor.shape:
            tensor.copy_(torch.tensor(arrays[name]))
    probes = probes_for(file.num_inputs)
    logits = network.eval()(torch.as_tensor(probes, device=next(network.parameters()).device))[0]
    if not agree(logits.cpu().numpy(), file.logits(probes)):
        raise DataError(f"{file.path}: holds another kind of network than the one to be trained")
