"""How often a review finds a planted blunder, its false alarms, and how long it takes.

Both measures also count the listed costs that equal the graph's fall, within their error.

python benchmarks/review.py blunders --games 30
python benchmarks/review.py self-play --games 4 --threads 2
python benchmarks/review.py self-play --set points.empty_space=6
"""

import argparse
import itertools
import random
import time

import numpy as np
from scipy.stats import binomtest

import future_energy_env as fe
from future_energy_agents import load_policy, review_record
from future_energy_env.core.registry import split_settings
from future_energy_env.io.schema import parse_assignment

LEAST_COST = 0.15
# Playouts by the policy to the end. Short ones only propose, so that luck picks no blunder.
SHORT, LONG = 32, 1000
REVIEW_SEED = 77


def players_for(game, policy):
    """The searching player, its rivals, and who plays the playouts: those that the review uses."""
    if load_policy(policy, game).untrained_for(game):
        return "mcts:simulations=200", "greedy", "greedy"
    return f"guided:policy={policy}", policy, f"{policy}:temperature=0.5"


def seated(game, names, seed):
    agents = [fe.make_agent(name) for name in names]
    for seat, agent in enumerate(agents):
        agent.start(game, seat, game.num_players * seed + seat)
    return agents


def choice(state, agents):
    return agents[state.current_player].act(state.view(state.current_player))


def play_on(state, agents):
    while not state.is_terminal:
        state.apply(choice(state, agents))
    return fe.Record.from_state(state)


def chance_after(state, action, agent, worlds, seed):
    seat = state.current_player
    states = state.view(seat).sample_states(worlds, seed)
    states.apply(np.full(worlds, action))
    states.play_out(agent, seed)
    return states.results().win_shares[:, seat].mean()


def planted(game, seed, policy):
    """A game in which the searching player once plays a random, costly move."""
    rng, seat = random.Random(seed), seed % game.num_players
    searcher, rival, finisher = players_for(game, policy)
    names = [searcher if s == seat else rival for s in range(game.num_players)]
    state, agents = game.new_state(seed), seated(game, names, seed)
    start = rng.randrange(int(game.playouts(1, seed).decisions[0]) // 2)
    while not state.is_terminal:
        good = choice(state, agents)
        others = [action for action in state.legal_actions() if action != good]
        if state.current_player == seat and len(state.moves()) >= start:
            bad = rng.choice(others or [good])

            def cost(worlds, bad=bad, good=good):
                draw = rng.randrange(2**31)
                after = [chance_after(state, a, finisher, worlds, draw) for a in (good, bad)]
                return after[0] - after[1]

            is_likely = cost(SHORT) >= LEAST_COST and cost(3 * SHORT) >= LEAST_COST
            if is_likely and (found := cost(LONG)) >= LEAST_COST:
                state.apply(bad)
                move = len(state.moves())
                return play_on(state, agents), seat, move, found
        state.apply(good)
    return None


def share(hits, count):
    low, high = binomtest(hits, count).proportion_ci(method="wilson")
    return f"{hits} of {count}, {hits / count:.1%} ({low:.1%} to {high:.1%})"


def reviewed(record, settings, agreements):
    """The review of all seats. Whether each of its costs is in the graph joins `agreements`."""
    began = time.process_time(), time.perf_counter()
    review = review_record(
        record, policy=settings.policy, seed=REVIEW_SEED, threads=settings.threads
    )
    cpu, wall = time.process_time() - began[0], time.perf_counter() - began[1]
    for each in review.costliest():
        before, after = (review.outlook[move][each.seat] for move in (each.move - 1, each.move))
        agreements.append(abs(before - after - each.cost) <= each.error)
        if each.is_mistake:
            print(f"  move {each.move}: {before:.0%} to {after:.0%}; {each.best} {each.reason}")
    print(
        f"deal {record.seed}: {len(review.verdicts)} decisions in {cpu:.1f} CPU s, {wall:.1f} s by "
        f"the clock. Costs that the graph shows: {sum(agreements)} of {len(agreements)}"
    )
    return review


def blunders(game, settings):
    deals = itertools.count(settings.seed)
    games = filter(None, (planted(game, seed, settings.policy) for seed in deals))
    listed, called, agreements = 0, 0, []
    for count, (record, seat, move, cost) in enumerate(itertools.islice(games, settings.games), 1):
        review = reviewed(record, settings, agreements)
        verdict = [each for each in review.verdicts if each.move <= move][-1]
        listed += verdict in review.costliest(seat)[:3]
        called += verdict.is_mistake
        print(
            f"  planted at move {move}, {verdict.played}: costs {cost:.2f}, reviewed as "
            f"{verdict.cost:.2f} ± {verdict.error:.2f}. Among the three costliest: "
            f"{share(listed, count)}; called a mistake: {called}; {time.process_time():.0f} CPU s",
            flush=True,
        )


def self_play(game, settings):
    mistakes, decisions, agreements = 0, 0, []
    for seed in range(settings.seed, settings.seed + settings.games):
        names = [players_for(game, settings.policy)[0]] * game.num_players
        record = play_on(game.new_state(seed), seated(game, names, seed))
        review = reviewed(record, settings, agreements)
        mistakes += sum(verdict.is_mistake for verdict in review.verdicts)
        decisions += len(review.verdicts)
        print(f"  mistakes so far: {share(mistakes, decisions)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["blunders", "self-play"])
    parser.add_argument("--game", default="future_energy")
    parser.add_argument("--games", type=int, default=30)
    parser.add_argument("--seed", type=int, default=9000, help="the first deal")
    parser.add_argument("--policy", default="ppo", help="that plays, and that reviews")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--set", nargs="+", default=[], help="such as modules=all tolls.bank=2")
    given = parser.parse_args()
    measure = blunders if given.measure == "blunders" else self_play
    options = split_settings(given.game, dict(map(parse_assignment, given.set)))
    measure(fe.load_game(given.game, num_players=4, **options), given)
