"""What a house rule costs: observed decisions a second in a `State` loop, with and without one.

The target is a tenth of the plain loop's speed.
"""

import random
import statistics
import time
from pathlib import Path

import future_energy_env as fe

EXAMPLES = Path(__file__).parent.parent / "examples" / "house_rules"
GAMES, ROUNDS = 20, 9


class Empty(fe.HouseRule):
    pass


def decisions_a_second(game: fe.Game) -> float:
    """Each decision observes, lists the legal actions, and plays a random one."""
    rng, decisions, began = random.Random(0), 0, time.process_time()
    for seed in range(GAMES):
        state = game.new_state(seed)
        while (player := state.current_player) is not None:
            state.observation(player)
            state.apply(rng.choice(state.legal_actions()))
            decisions += 1
    return decisions / (time.process_time() - began)


def main() -> None:
    rules = {"none": None, "empty": Empty} | {f.name: f for f in sorted(EXAMPLES.glob("*.py"))}
    games = {name: fe.load_game("future_energy", house_rule=rule) for name, rule in rules.items()}
    # In turns, so that a busy moment slows them all. The first round loads the kernels.
    rounds = [{n: decisions_a_second(g) for n, g in games.items()} for _ in range(1 + ROUNDS)][1:]
    print("| House rule | Decisions a second | Of the plain loop |\n|---|--:|--:|")
    for name in games:
        speed = statistics.median(each[name] for each in rounds)
        ratio = statistics.median(each[name] / each["none"] for each in rounds)
        print(f"| {name} | {speed:,.0f} | {ratio:.0%} |")


if __name__ == "__main__":
    main()
