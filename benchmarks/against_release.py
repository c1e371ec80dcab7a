"""Every path's speed in this checkout, as a ratio to an earlier commit's, in one run.

    python benchmarks/against_release.py [--only TEXT] [--games 1000000]

Each side is a process of its own. They take turns on one core, and a ratio is the median over the
rounds of the two rates in CPU time. `--games` adds a tournament of that size, by the clock.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
import warnings
from pathlib import Path

import loops
import numpy as np
import speed

ROOT = Path(__file__).parent.parent
RELEASE = "b1689ca"
ROUND_SECONDS = 0.15
GAMES = ["future_energy", "power_grid", "powerline"]


def _game(name):
    import future_energy_env as fe

    return fe.load_game(name, num_players=4)


def _steps(step):
    """Both loops draw their actions from the mask, as a learner does."""
    rng = np.random.default_rng(0)

    def work(steps=10):
        spent = 0.0
        for _ in range(steps):
            spent += step(lambda masks: (masks * (1 + rng.random(masks.shape, "f4"))).argmax(1))
        return steps * loops.BATCH, spent

    work(300)
    return work


def batch_by_mask(name):
    batch = _game(name).batch(loops.BATCH, seed=0)
    arrays = batch.reset()

    def step(choose):
        actions, began = choose(arrays.action_mask), time.process_time()
        batch.step(actions)
        return time.process_time() - began

    return _steps(step)


def states_by_mask(name):
    """Observation, mask and apply, and dealing the finished rows again as a batch does."""
    states = _game(name).states(loops.BATCH, seed=0)
    seen, masks, dealt = states.observation(), states.action_mask(), [loops.BATCH]

    def step(choose):
        actions, began = choose(masks), time.process_time()
        states.apply(actions)
        if len(over := np.flatnonzero(states.done)):
            states.deal(over, dealt[0] + over)
            dealt[0] += loops.BATCH
        states.observation(out=seen)
        states.action_mask(out=masks)
        return time.process_time() - began

    return _steps(step)


def gymnasium_step(name):
    from future_energy_env.envs.single import SeatEnv

    env = SeatEnv(_game(name), "greedy")

    def work():
        info, is_over = env.reset(seed=1)[1], False
        while not is_over:
            *_, is_over, _, info = env.step(np.flatnonzero(info["action_mask"])[-1])
        return 1

    return work


def vector_step(name):
    from future_energy_env.envs.vector import SeatVectorEnv

    envs = SeatVectorEnv(_game(name), loops.BATCH, "greedy")

    def work():
        info = envs.reset(seed=0)[1]
        for _ in range(30):
            info = envs.step(info["action_mask"].argmax(1))[-1]
        return 1

    return work


def _bot(kind):
    import future_energy_env as fe

    class Plain(fe.Agent):
        def act(self, view):
            return view.legal_actions[-1]

    class Batched(Plain):
        def act_batch(self, views):
            return views.action_mask.shape[1] - 1 - views.action_mask[:, ::-1].argmax(1)

    return {"act": Plain, "act_batch": Batched}[kind]()


def _evaluate(agent, against, deals):
    from future_energy_env.arena import evaluate

    game = _game("future_energy")
    return lambda: evaluate(game, agent, against, deals, seed=1).games


def guided_simulations():
    """At the default budget, one decision at a time, in positions from all of a game."""
    import future_energy_env as fe

    guided, positions = fe.make_agent("guided"), []
    for seed in range(24):
        (states := _game("future_energy").states(1, seed)).play_out("greedy", 0, 4 * seed)
        positions.append(states[0])
    return lambda: sum(int(guided.analyse(state).simulations[0]) for state in positions)


def _in_a_folder(run):
    def work():
        with tempfile.TemporaryDirectory() as folder:
            run(_game("future_energy"), Path(folder))
        return 1

    return work


def dataset():
    from future_energy_env.arena import write_dataset

    return _in_a_folder(lambda game, out: write_dataset(game, ["greedy"], out / "d.parquet", 32, 1))


def hosted_bot():
    from future_energy_env.arena import run_tournament

    entrants = [str(ROOT / "examples" / "my_bot.py"), "greedy"]
    return _in_a_folder(lambda game, out: run_tournament(entrants, game, out=out, deals=3, seed=1))


def _for_each_game(*makers):
    return {f"{m.__name__} {g}": lambda m=m, g=g: m(g) for m in makers for g in GAMES}


PATHS = {
    **_for_each_game(loops.our_aec, loops.our_state, loops.our_batch, loops.our_playouts),
    **_for_each_game(gymnasium_step, vector_step, batch_by_mask, states_by_mask),
    "evaluate greedy": lambda: _evaluate("greedy", "greedy", 128),
    "evaluate mcts": lambda: _evaluate("mcts:simulations=20", "greedy", 1),
    "evaluate ppo": lambda: _evaluate("ppo_v0", "greedy", 8),
    "evaluate act": lambda: _evaluate(_bot("act"), "greedy", 2),
    "evaluate against act": lambda: _evaluate("greedy", _bot("act"), 2),
    "evaluate act_batch": lambda: _evaluate(_bot("act_batch"), "greedy", 64),
    "guided, simulations": guided_simulations,
    "dataset": dataset,
    "tournament with a hosted bot": hosted_bot,
}


def cpu_seconds():
    """Of this process and of those that it has waited for."""
    return time.process_time() + os.times().children_user + os.times().children_system


def serve():
    """For each path named on standard input, print its rate in one round."""
    warnings.simplefilter("ignore")
    works = {}
    for path in map(str.strip, sys.stdin):
        if path not in works:
            made = PATHS[path]()
            works[path] = made[0] if isinstance(made, tuple) else made
            works[path]()
        clock = time.perf_counter if "hosted" in path else cpu_seconds
        amount = spent = 0.0
        while spent < ROUND_SECONDS:
            began, done = clock(), works[path]()
            done, seconds = done if isinstance(done, tuple) else (done, clock() - began)
            amount, spent = amount + done, spent + seconds
        print(amount / spent, flush=True)


def in_tree(tree):
    sources = os.pathsep.join(str(tree / part) for part in ("", "agents", "training"))
    return {"cwd": tree, "env": os.environ | {"PYTHONPATH": sources, "OMP_NUM_THREADS": "1"}}


def rate(side, path):
    print(path, file=side.stdin, flush=True)
    return float(side.stdout.readline())


def compare(trees, only, rounds):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    old, new = (
        subprocess.Popen([sys.executable, __file__, "--serve"], **pipes, **in_tree(tree))
        for tree in trees
    )
    with old, new:
        for side in (old, new):
            os.sched_setaffinity(side.pid, {max(os.sched_getaffinity(0))})
        for path in (path for path in PATHS if only in path):
            ratios = [rate(new, path) / rate(old, path) for _ in range(rounds)]
            low, middle, high = statistics.quantiles(ratios, n=4)
            print(f"| {path} | {middle:.2f} | {low:.2f}–{high:.2f} |", flush=True)


def compare_starts(trees, only):
    for start, rounds in (speed.start, 7), (speed.cold_start, 1):
        if only in (path := f"our_aec {GAMES[0]}, {start.__name__}"):
            seconds = [
                [start(loops.our_aec, GAMES[0], in_tree(tree)["env"])[0] for tree in trees]
                for _ in range(rounds)
            ]
            old, new = np.min(seconds, axis=0)
            print(f"| {path} | {old / new:.2f} | {new:.2f} s against {old:.2f} |", flush=True)


def compare_tournaments(trees, games):
    script = ROOT / "benchmarks" / "tournament_scale.py"
    for tree in trees:
        subprocess.run([sys.executable, script, str(games)], check=True, **in_tree(tree))


def checked_out(commit):
    """Kept between runs, and so is what has been compiled from it."""
    tree = ROOT / "runs" / f"release-{commit}"
    if not tree.exists():
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, tree], check=True)
        subprocess.run(["git", "-C", tree, "checkout", "--quiet", "--detach", commit], check=True)
    # Agents are found through entry points. These are the commit's, and shadow the installed ones.
    project = tomllib.loads((tree / "pyproject.toml").read_text("utf-8"))["project"]
    version = project.get("version", 0)
    (info := tree / "future_energy_env-0.dist-info").mkdir(exist_ok=True)
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {version}\n")
    with (info / "entry_points.txt").open("w") as file:
        for group, entries in project["entry-points"].items():
            print(f"[{group}]", *map(" = ".join, entries.items()), sep="\n", file=file)
    return tree


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", help="only the paths with this text in their name")
    parser.add_argument("--commit", default=RELEASE)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--games", type=int, help="of a tournament: the commit's, then ours")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        return serve()
    trees = checked_out(arguments.commit), ROOT
    print("| Path | Speed ratio | Middle half of the rounds |\n|---|--:|--:|")
    compare(trees, arguments.only, arguments.rounds)
    compare_starts(trees, arguments.only)
    return arguments.games and compare_tournaments(trees, arguments.games)


if __name__ == "__main__":
    main()
