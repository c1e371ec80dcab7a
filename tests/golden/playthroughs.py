"""Whole games as text. After a deliberate change: `python -m tests.golden`, and read the diff."""

import hashlib
from pathlib import Path

import future_energy_env as fe
from future_energy_env.core.records import transcript
from tests.support import walk

FOLDER = Path(__file__).parent

CASES = {
    "future_energy_2_players": ("future_energy", {"num_players": 2}, 1),
    "future_energy_4_players": ("future_energy", {"num_players": 4}, 2),
    "future_energy_3_players_modules": ("future_energy", {"num_players": 3, "modules": "all"}, 3),
    "power_grid_3_players": ("power_grid", {"num_players": 3, "max_rounds": 12}, 4),
    "power_grid_2_players_summary": (
        "power_grid",
        {"num_players": 2, "map": "usa", "rules": "summary", "max_rounds": 12},
        5,
    ),
    "powerline_solo": ("powerline", {"num_players": 1}, 6),
    "powerline_2_players_variants": (
        "powerline",
        {"blue_side": True, "adventure_island": True, "scoring_tiles": "GKL"},
        7,
    ),
}


def playthrough(case):
    name, options, seed = CASES[case]
    game = fe.load_game(name, **options)
    opening, encodings = game.new_state(seed).render(0), hashlib.sha256()
    for state in walk(game, seed):
        encodings.update(state.action_mask().tobytes())
        for seat in range(game.num_players):
            # Rounded, since the last bit of a float may differ between processors.
            encodings.update((state.observation(seat) * 997).round().astype("<i2").tobytes())
    moves = "\n".join(transcript(fe.Record.from_state(state)))
    digest = f"Observations and masks: {encodings.hexdigest()[:16]}"
    return "\n\n".join([opening, moves, state.render(), digest]) + "\n"
