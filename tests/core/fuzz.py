"""Feeds damaged input to the readers, and plays on with whatever they accept.

`python -m tests.core.fuzz [CASES]`, best with NUMBA_BOUNDSCHECK=1. Only `InputError` may come out.
"""

import contextlib
import faulthandler
import json
import random
import resource
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import future_energy_env as fe
from future_energy_env.core.component_files import export_components
from tests.contract.variants import TYPICAL, load
from tests.support import finished, one_of_each_decision

SECONDS_A_CASE = 60  # the first cases may compile
MOST_MEMORY = 4 << 30
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    7,
    99,
    1000,
    2**31,
    2**64,
    0.5,
    float("nan"),
    "",
    "x",
    [],
    {},
]
NAME_PIECES = [
    *["mcts", "greedy", "ppo", "simulations", "seconds", "temperature", "path", "rollout"],
    *[":", ":", "=", "=", ",", ".py", ".onnx", "/", "\0", "é", " ", "[", '"', "{"],
    *["-1", "0", "5", "1e999", "nan", "true", "9" * 5000],
]


def slots(data):
    """Every (container, key) in nested data."""
    keys = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    for key in keys:
        yield data, key
        yield from slots(data[key])


def damage(data, rng, within):
    """A copy with a few changes in the part that `within` names, or anywhere."""
    data = json.loads(json.dumps(data))
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        part = data.get(within) if rng.random() < 0.9 else None
        places = list(slots(part)) or list(slots(data))
        if not places:
            break
        (holder, key), (other, other_key) = rng.choice(places), rng.choice(places)
        change = rng.randrange(5)
        if change == 0:
            del holder[key]
        elif change == 1 and isinstance(holder, list):
            holder += json.loads(json.dumps([holder[key]] * rng.choice([1, 1, 200])))
        elif change == 2 and type(holder[key]) is int:
            holder[key] += rng.choice([-2, -1, 1, 2, 20])
        else:
            value = other[other_key] if change == 3 else rng.choice(ODD_VALUES)
            holder[key] = json.loads(json.dumps(value))
    return data


def scratched(content, rng):
    """With a few bytes in one place lost, changed or added."""
    cut = rng.randrange(len(content))
    return content[:cut] + rng.randbytes(rng.randrange(3)) + content[cut + rng.randrange(9) :]


def play_on(state, rng):
    """An accepted position must be playable, so from here no error at all is allowed."""
    try:
        state.render()
        for _ in range(150):
            if state.is_terminal:
                break
            observation = state.observation(state.current_player)
            assert 0 <= observation.min() <= observation.max() <= 1
            state.apply(rng.choice(state.legal_actions()))
        state.sample(0, 1).scores()
    except fe.InputError as error:
        raise AssertionError("accepted, but then not playable") from error


def readers(game, folder):
    states = [state.to_dict() for state in one_of_each_decision(game, range(3))]
    record = fe.Record.from_state(finished(game)).to_dict()
    text, path = export_components(game.name).encode(), folder / "box.toml"

    def components(rng):
        data = damage({"all": game.components}, rng, "all").get("all")
        play_on(fe.load_game(game.name, components=data, **game.options).new_state(0), rng)

    def component_file(rng):
        path.write_bytes(scratched(text, rng))
        play_on(fe.load_game(game.name, components=path).new_state(0), rng)

    def options(rng):
        data = damage(game.options, rng, None)
        play_on(fe.load_game(game.name, **data).new_state(0), rng)

    def state(rng):
        play_on(game.state_from_dict(damage(rng.choice(states), rng, "position")), rng)

    def records(rng):
        part = rng.choice(["actions", "result", "options", "components", None])
        fe.Record.from_dict(damage(record, rng, part)).replay()

    def agent_name(rng):
        fe.make_agent("".join(rng.choices(NAME_PIECES, k=rng.randint(1, 6))))

    return components, component_file, options, state, state, state, records, agent_name


class Tally:
    """For each reader, how many cases it accepted and how many it was given."""

    def __init__(self):
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
        self.counts = defaultdict(lambda: [0, 0])

    def attempt(self, reader, case, place=""):
        faulthandler.dump_traceback_later(SECONDS_A_CASE, exit=True)
        self.counts[reader.__name__][1] += 1
        try:
            with contextlib.suppress(fe.InputError):
                reader(random.Random(case))
                self.counts[reader.__name__][0] += 1
        except Exception as error:
            error.add_note(f"in case {case} of {reader.__name__} {place}")
            raise
        finally:
            faulthandler.cancel_dump_traceback_later()


def main(cases):
    tally = Tally()
    with tempfile.TemporaryDirectory() as folder:
        for variant in TYPICAL:
            each = readers(load(variant), Path(folder))
            for case in range(cases):
                tally.attempt(each[case % len(each)], case, variant)
    print(json.dumps(tally.counts))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
