"""Positions set out by hand, loaded through the public interface."""

import future_energy_env as fe

FUELS = ("coal", "oil", "garbage", "uranium")
REGIONS = ["west", "southwest", "east", "south", "northwest"]
# Cities of the first three regions that lie well away from Essen.
FAR = [
    *("Halle", "Leipzig", "Dresden", "Erfurt", "Fulda", "Würzburg", "Nürnberg", "Kassel"),
    *("Mannheim", "Saarbrücken", "Wiesbaden", "Frankfurt-M", "Trier", "Osnabrück", "Aachen"),
    *("Köln", "Münster", "Dortmund", "Düsseldorf", "Duisburg"),
]


def game_for(players=3, **options):
    """It asks for forced moves too, so that a position stays as it was set out."""
    return fe.load_game("power_grid", num_players=players, **{"ask_forced": True, **options})


def table(game, phase, to_move=0, *, networks=(), plants=(), fuel=(), money=(), **changes):
    """Round 2 in seat order, with the seats that follow `to_move` in the phase still waiting."""
    data = game.new_state(seed=0).to_dict()
    position, seats = data["position"], range(game.num_players)
    is_reversed = phase in ("fuel", "build")
    position |= {
        "round": 2,
        "phase": phase,
        "to_move": to_move,
        "order": list(seats),
        "waiting": [
            seat for seat in seats if (seat <= to_move if is_reversed else seat >= to_move)
        ],
        "regions": REGIONS[: len(position["regions"])],
        "market": [20, 21, 22, 23, 24, 25, 26, 27],
        "deck": [28, 30, 31, 32],
        "buried": [42, 44, 46, 50],
    }
    position["auction"]["chooser"] = to_move if phase == "offer" else None
    position["fuel_market"] |= changes.pop("fuel_market", {})
    position |= changes
    for seat, cities in enumerate(networks):
        for city in cities:
            position["houses"].setdefault(city, []).append(seat)
    for key, values in ("plants", plants), ("money", money), ("fuel", fuel):
        for player, value in zip(position["players"], values, strict=False):
            player[key] = player[key] | value if key == "fuel" else value
    for name in FUELS:
        held = sum(player["fuel"][name] for player in position["players"])
        total = game.components["fuels"][name]["total"]
        position["fuel_supply"][name] = total - held - position["fuel_market"][name]
    used = {13, *position["market"], *position["deck"], *position["buried"]}
    used |= {plant for owned in plants for plant in owned}
    spare = [int(number) for number in game.components["plants"] if int(number) not in used]
    position["removed"] = spare[: len(position["removed"])]
    return game.state_from_dict(data)


def play(state, *names):
    for name in names:
        state.apply(state.game.parse_action(name))
    return state


def legal(state):
    return {state.game.action_name(action) for action in state.legal_actions()}


def seen(state):
    return state.view(0).position


def market(state):
    return seen(state)["current"] + seen(state)["future"]


def finish_phase(state):
    """Everyone left passes, or stops."""
    phase = seen(state)["phase"]
    name = {"offer": "pass", "fuel": "end buying", "build": "end building", "power": "end powering"}
    while seen(state)["phase"] == phase:
        play(state, name[phase])
    return state
