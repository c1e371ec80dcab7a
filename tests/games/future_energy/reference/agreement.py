"""Play one game on the engine and on the model, comparing them at every decision."""

import json
from functools import cache

import future_energy_env as fe

from .drivers import Seeker, random_driver
from .game import Model
from .settings import setting_of


class DisagreementError(AssertionError):
    pass


@cache
def load(options_json):
    game = fe.load_game("future_energy", **json.loads(options_json))
    return game, game.components


def engine_position(state):
    # The same as `state.to_dict()["position"]`, without copying the components each time.
    position = state.game.ruleset.save_position(state.position)
    del position["pending"]
    return position


def differences(model, engine, path=""):
    if isinstance(model, dict) and isinstance(engine, dict):
        for key in sorted(model.keys() | engine.keys()):
            ours, theirs = model.get(key, "(absent)"), engine.get(key, "(absent)")
            yield from differences(ours, theirs, f"{path}/{key}")
    elif path.endswith(("/players", "/items")):
        yield from differences(dict(enumerate(model)), dict(enumerate(engine)), path)
    elif model != engine:
        yield f"{path}: model {model!r}, engine {engine!r}"


def compare(model, game, state):
    """The ways in which the two differ now, as lines of text."""
    ours = {"position": model.position(), "moves": sorted(model.moves), "result": model.result}
    theirs = {"position": engine_position(state), "moves": [], "result": None}
    if state.is_terminal:
        theirs["result"] = {
            "scores": [int(score) for score in state.scores()],
            "winners": [int(seat) for seat in state.winners()],
            "items": list(state.score_items()),
        }
    else:
        theirs["moves"] = sorted(map(game.action_name, state.legal_actions()))
        ours["seat"], theirs["seat"] = ours["position"]["to_move"], state.current_player
    if ours == theirs:
        return []
    if set(ours["moves"]) != set(theirs["moves"]):
        ours["moves"], theirs["moves"] = (
            dict.fromkeys(side["moves"], "legal") for side in (ours, theirs)
        )
    return list(differences(ours, theirs))


def greedy_driver(game, state, seed):
    agents = [fe.make_agent("greedy") for _ in range(game.num_players)]
    for seat, agent in enumerate(agents):
        agent.start(game, seat, seed)

    def choose(model):
        seat = model.decision.seat
        return game.action_name(agents[seat].act(state.view(seat)))

    return choose


def deal(setting, seed):
    """The engine's game and state, and the model set up from the same deal."""
    game, components = load(json.dumps(setting.options))
    state = game.new_state(seed)
    return game, state, Model(components, setting.model_options, engine_position(state))


def play_on_both(number):
    """Play the game of that number, and return the events that the model counted."""
    setting = setting_of(number)
    game, state, model = deal(setting, number)
    if setting.driver == "greedy":
        choose = greedy_driver(game, state, number)
    else:
        choose = {"random": random_driver, "seeker": Seeker}[setting.driver](number)

    played = []
    while True:
        if found := compare(model, game, state):
            heading = f"game and seed {number}, {setting}, after {played}"
            raise DisagreementError("\n".join([heading, *found]))
        if model.result:
            break
        played.append(choose(model))
        model.play(played[-1])
        state.apply(game.parse_action(played[-1]))

    events = model.table.events
    events["decisions"] = len(played)
    events[f"games: {setting.driver}"] = events[f"games: {setting.variant}"] = 1
    return events
