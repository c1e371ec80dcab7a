"""The names of actions, as records and `parse_action` spell them."""

from future_energy_env.compiled import members
from future_energy_env.games.future_energy.engine.terms import (
    ACTION_LAYOUT,
    CONTRACT_SPACES,
    FUEL_SETS,
    Act,
)
from future_energy_env.games.future_energy.setup.components import FUELS
from future_energy_env.games.future_energy.setup.variant import Variant


def action_names(variant: Variant) -> list[str]:
    """An id that these components leave unused is called "unused 97"."""
    slots = [
        variant.slot_name(card * CONTRACT_SPACES + space) if space < len(contract.icons) else None
        for card, contract in enumerate(variant.contracts)
        for space in range(CONTRACT_SPACES)
    ]
    subjects = {
        "link": variant.links,
        "site": variant.spaces,
        "card": variant.cards,
        "public": variant.publics,
    }
    by_kind = {
        "plant": slots,
        "pay": ["+".join(FUELS[fuel] for fuel in members(paid)) for paid in range(1, FUEL_SETS)],
        "sell": [str(value) for value in variant.certificate_values],
        "shift": ["left", "right"],
        "nuclear": ["board", "collection"],
    }
    names = [f"unused {action}" for action in range(len(ACTION_LAYOUT))]
    for group in ACTION_LAYOUT.groups:
        if group.count == 1:
            names[group.first] = group.kind.replace("_", " ")
            continue
        listed = by_kind[group.kind] if group.kind in by_kind else subjects[str(group.block)]
        for offset, subject in enumerate(listed):  # type: ignore[arg-type, var-annotated]
            if subject is not None:
                names[group.first + offset] = f"{group.kind} {subject}"
    return names


def reversed_link_actions(variant: Variant) -> dict[str, int]:
    return {
        f"{kind.label} {name}": kind + link
        for kind in (Act.LINE, Act.LIFT)
        for name, link in variant.reversed_links.items()
    }
