"""The events that a run must reach before its agreement means much."""

CARD_EFFECTS = [
    "money 4",
    "move_line",
    "sell_certificate 1",
    "shift_plant",
    "free_step",
    "return_plant",
    "money 6",
    "move_line_anywhere",
    "joint_plants 1",
    "free_contract",
    "swap_tiles",
    "double_oil",
    "money 8",
    "lines 1",
    "joint_plants 2",
    "repeat_action",
]
CAN_LAPSE = ["move_line", "sell_certificate", "shift_plant", "return_plant", "repeat_action"]
NEW_GROUNDS = [f"G{number}" for number in range(1, 8)]

REQUIRED = {
    "games": ["random", "greedy", "seeker"],
    "planning": [
        "one_line",
        "two_lines",
        "contract",
        "three actions",
        "compulsory contract",
        "lines-only turn",
    ],
    "move": [
        "none, out of reach",
        "none, nothing matches",
        "a dead end is withheld",
        "across the start",
        "destination in mid-walk",
        "six links or more",
        "with the last money",
    ],
    "toll": [
        f"{own} own and {rival} rival lines"
        for own, rival in [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1)]
    ],
    "pass": [*(f"on a link with {count} lines" for count in range(3)), "two in one move"],
    "tile": ["coal", "gas", "nuclear", "oil", "investor", "engineer", "ground"],
    "action": [
        *(f"{tile} used" for tile in ["coal", "gas", "nuclear", "oil", "ground", *NEW_GROUNDS]),
        *(f"{tile} unused" for tile in ["coal", "gas", "nuclear", "oil", "G4", "G6", "G7"]),
    ],
    "stored": [
        *(f"{kind} as a substitute" for kind in ["investor", "engineer", "ground"]),
        *(f"{kind} discarded" for kind in ["investor", "engineer"]),
    ],
    "nuclear": [
        "board, chosen",
        "collection, chosen",
        "board, no choice",
        "collection, no choice",
        "discarded, no choice",
    ],
    "oil": ["two extras", "declined in part"],
    "doubled oil": [
        "both as first plant",
        "both as extra plant",
        "both as joint plant",
        "one as extra plant on oil",
        "one as first plant on ground",
        "one as joint plant on ground",
        "one placed",
        "one returned",
        "one shifted",
        "declined",
        "left at the end",
    ],
    "line": ["laid beside a rival's", "lifted from a shared link", "an effect lays only some"],
    "site": ["limit of plants reached", "withheld because it is full"],
    "contract": [
        "completed",
        "completed out of turn",
        "completed by returning a plant",
        "taken with the stack empty",
    ],
    "joint": [
        "accepted",
        "accepted after a refusal",
        "too poor to be asked",
        "on a ground",
        "wildcard",
        "no wildcard left",
    ],
    "public contract": [
        "bought blind",
        "bought with the stack empty",
        "used before the move",
        "used after the move",
        "used on a lines-only turn",
        "used before the owed purchase",
    ],
    "owed contract": ["made possible by a card", "after a free one"],
    "card": [
        *(f"{effect}, paid in full" for effect in CARD_EFFECTS),
        *(f"{effect}, with substitutes" for effect in CARD_EFFECTS),
        *(f"{effect}, to no effect" for effect in CAN_LAPSE),
    ],
    "certificate": ["asked among equal values"],
    "free step": ["onto a tile", "to an empty space"],
    "repeated": ["one_line", "two_lines", "contract", "after the move"],
    "end": ["last_line", "last_contract", "round_limit", "both triggers"],
    "score": [
        *(f"{count} regions" for count in range(6)),
        *(f"majority shared by {count}" for count in (2, 3, 4)),
        "a region without plants",
        "split grids under best_grid",
        "split grids under all_lines",
        "largest grid holds the start",
        "largest grid is not the widest",
    ],
    "win": ["by money", "shared"],
}


def missing(events):
    required = [f"{topic}: {case}" for topic, cases in REQUIRED.items() for case in cases]
    return [event for event in required if not events[event]]
