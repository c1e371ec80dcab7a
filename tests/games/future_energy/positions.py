"""Hand-made positions on a plain board.

The board has a row of five sites for each region, A1 to E5. Links run along rows and columns, and
from the start, S, to the first site of each row.
"""

from itertools import pairwise

import future_energy_env as fe

ANNIE, JIM, KATIE, BILL = range(4)

_ROWS, _COLUMNS = "ABCDE", range(1, 6)
BOARD = {
    "start": {"name": "S", "x": 0, "y": 2},
    "regions": list(_ROWS),
    "sites": [
        {"name": f"{row}{column}", "region": row, "x": column, "y": y}
        for y, row in enumerate(_ROWS)
        for column in _COLUMNS
    ],
    "links": [["S", f"{row}1"] for row in _ROWS]
    + [[f"{row}{c}", f"{row}{c + 1}"] for row in _ROWS for c in _COLUMNS[:-1]]
    + [[f"{a}{c}", f"{b}{c}"] for a, b in pairwise(_ROWS) for c in _COLUMNS],
}
_POINTS = {1: 1, 2: 4, 3: 7, 4: 10, 5: 12}
_NOTHING_PENDING = {"phase": "plan", "window": "plan", "lines_only": False}


def arrange(seats=None, tiles=None, lines=None, plants=None, turn=0, phase="plan", **options):
    """A state in the given seat's turn, with the crew on the start.

    `seats` maps a seat to its saved fields. There, `contracts` is a list of texts like
    "coal gas- oil": a minus marks an empty space. They become C01, C02 and so on. A seat that is
    given none holds one engineer plant, which no tile matches unless the test lays one.
    """
    players = options.setdefault("num_players", 4)
    seats = {seat: dict((seats or {}).get(seat, {})) for seat in range(players)}
    overrides = {"boards.large": BOARD, "boards.small": BOARD, **options.pop("overrides", {})}
    overrides |= {f"players.{count}.contracts_removed": 0 for count in (2, 3, 4)}
    unused = [f"C{number:02d}" for number in range(1, 25)]
    listed = sorted(seats, key=lambda seat: "contracts" not in seats[seat])
    for seat in listed:
        held = {}
        for text in seats[seat].get("contracts", ["engineer"]):
            card, icons = unused.pop(0), text.split()
            icon_names = [icon.rstrip("-") for icon in icons]
            overrides[f"contracts.{card}"] = {"icons": icon_names, "points": _POINTS[len(icons)]}
            held[card] = [int(not icon.endswith("-")) for icon in icons]
        seats[seat]["contracts"] = held

    game = fe.load_game("future_energy", overrides=overrides, **options)
    data = game.new_state(0).to_dict()
    position, supply = data["position"], game.components["supply"]
    position |= {"tiles": tiles or {}, "lines": lines or {}, "plants": plants or {}, "crew": "S"}
    position |= {"turn": turn, "to_move": turn, "removed": [], "round": 1, "end_cause": None}
    position |= {"display": unused[-4:], "stack": unused[:-4]}
    position["certificates"] = sorted(game.components["certificates"])
    position["pending"] |= _NOTHING_PENDING | {"phase": phase}
    publics = list(game.components["public_contracts"]) if position["public_stack"] else []
    for seat, changes in seats.items():
        player = position["players"][seat]
        changes["tiles"] = player["tiles"] | changes.get("tiles", {})
        player |= {"money": 0, **changes}
        built = sum(counts[seat] for counts in position["plants"].values())
        player["plants"] = supply["plants"] - built - sum(map(sum, player["contracts"].values()))
        player["lines"] = supply["lines"] - sum(seat in o for o in position["lines"].values())
        for value in player["certificates"]:
            position["certificates"].remove(value)
        publics = [card for card in publics if card not in player["public_contracts"]]
    position |= {"public_display": publics[:4], "public_stack": publics[4:]}
    if phase == "move":
        position["pending"]["passes"] = position["players"][turn]["nuclear_board"]
    if phase == "over":
        # The last seat passes the last turn, and the game is scored.
        position |= {"turn": players - 1, "to_move": players - 1, "end_cause": "last_contract"}
        position["pending"]["phase"] = "move"
    return game.state_from_dict(data)


def play(state, *names):
    for name in names:
        state.apply(state.game.parse_action(name))


def legal(state):
    return {state.game.action_name(action) for action in state.legal_actions()}


def table(state):
    return state.to_dict()["position"]


def player(state, seat):
    return table(state)["players"][seat]


def flows(state, *kinds):
    """(player, other, amount) of each event of these kinds so far."""
    return [(e.player, e.other, e.amount) for e in state.full_history() if e.kind in kinds]
