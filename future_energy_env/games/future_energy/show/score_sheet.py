"""The final score sheet: each row with what every seat had, and the rule that makes it points."""

from collections.abc import Sequence
from typing import Any

from future_energy_env.compiled import count, members
from future_energy_env.core.text import commas, counted
from future_energy_env.drawing import LoggedEvent, ScoreLine
from future_energy_env.games.future_energy.engine.scoring import certificates_held
from future_energy_env.games.future_energy.engine.terms import Phase
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.games.future_energy.show.rules_text import final_scoring

_LABELS = {
    "contracts": "Completed contracts",
    "public_contracts": "Public contracts",
    "grounds": "New grounds",
    "empty_spaces": "Open contracts",
    "certificates": "CO₂ certificates",
    "regions": "Regions linked",
    "largest_grid": "Largest grid",
}


def score_sheet(
    variant: Variant, state: Any, items: dict[str, list[int]], events: Sequence[LoggedEvent]
) -> list[ScoreLine]:
    rules = {"contracts": "Each scores its printed points once all of its plants are gone."}
    if variant.has_public_contracts:
        rules["public_contracts"] = "Each scores its points if it is used without substitutes."
    if variant.has_new_grounds:
        rules["grounds"] = "Some grounds give points to whoever builds there."
    if state.phase == Phase.OVER:  # a game that is given up has no final scoring
        rules |= final_scoring(variant)
    seats, lines = range(variant.num_players), []
    counts = [_counts(variant, state, events, seat) for seat in seats]
    for key, rule in rules.items():
        if key != "majorities":
            lines.append(ScoreLine(_LABELS[key], items[key], [own[key] for own in counts], rule))
            continue
        for region, name in enumerate(variant.board.regions):
            plants = [counted(int(state.region_plants[seat, region]), "plant") for seat in seats]
            points = state.majority[seats, region].tolist()
            lines.append(ScoreLine(f"Majority: {name}", points, plants, rule))
    return lines


def _counts(
    variant: Variant, state: Any, events: Sequence[LoggedEvent], seat: int
) -> dict[str, str]:
    completed = commas(variant.cards[card] for card in members(state.completed[seat]))
    emptied = sum(
        len(variant.contracts[card].icons) - count(state.filled[card])
        for card in members(state.contracts[seat])
    )
    own = [event.kind for event in events if event.player == seat]
    reach = "grid reaches" if variant.options.region_bonus == "best_grid" else "lines reach"
    return {
        "contracts": f"completed {completed or 'none'}",
        "public_contracts": f"used {own.count('public_used')}",
        "grounds": f"{counted(own.count('ground_points'), 'ground')} with points",
        "empty_spaces": f"{counted(emptied, 'space')} emptied",
        "certificates": counted(int(certificates_held(state, seat)), "certificate"),
        "regions": f"{reach} {counted(count(state.grid_regions[seat]), 'region')}",
        "largest_grid": f"{counted(int(state.grid_plants[seat]), 'plant')} in one grid",
    }
