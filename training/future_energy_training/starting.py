"""Starting a run from a policy file."""

from future_energy_agents.ppo.network import CompiledNetwork
from future_energy_agents.ppo.policy import PolicySource
from future_energy_agents.ppo.settings import TrainingSettings
from future_energy_env import DataError, OptionError

# The defaults for a new network would wash a trained one's habits out.
_GENTLER = {"learning_rate": 4e-4, "entropy": 0.03}


def first_network(settings: TrainingSettings) -> CompiledNetwork:
    assert settings.init is not None
    network = PolicySource(settings.init).file_for(settings.make_game()).network
    if network is None:
        raise DataError(f"{settings.init}: holds another kind of network than our trainer's")
    return network


def fitted_to_init(settings: TrainingSettings) -> TrainingSettings:
    """With the widths of `init`, and gentler defaults."""
    if settings.init is None:
        return settings
    network, given = first_network(settings), settings.model_fields_set
    widths = {
        "trunk_width": len(network.arrays["entry.bias"]),
        "head_width": network.structure.head_width,
    }
    for key in sorted(given & set(widths)):
        if getattr(settings, key) != widths[key]:
            raise OptionError(f"{key} is {widths[key]} in {settings.init}; leave it out")
    gentler = {key: value for key, value in _GENTLER.items() if key not in given}
    return settings.model_copy(update=widths | gentler)
