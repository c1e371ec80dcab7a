"""Games and ways of playing that the table's tests share."""

import functools
import random
from unittest import mock

import future_energy_env as fe
from future_energy_agents import review_record
from future_energy_env.core.registry import find_ruleset
from future_energy_env.table import Table
from tests.support import finished, varied_action, walk

MARKUP = "</script><img src=x onerror=a()>&\"'"
SHORT = fe.load_game("future_energy", num_players=2, max_rounds=2)


@functools.cache
def future_energy(players=2, **options):
    return fe.load_game("future_energy", num_players=players, modules="all", **options)


@functools.cache
def sized(name, end):
    """The game with its fewest (0) or most (-1) players."""
    count = find_ruleset(name).player_counts[end]
    if name == "future_energy_v0":
        return future_energy(count)
    return fe.load_game(name, num_players=count)


@functools.cache
def with_markup_in_names():
    """Future Energy with markup for the names of its start and of a region."""
    components = future_energy().components
    board = components["boards"]["small"]
    renamed = {board["start"]["name"]: MARKUP, board["regions"][0]: "<b>&amp;</b>"}
    board["regions"] = [renamed.get(region, region) for region in board["regions"]]
    board["links"] = [[renamed.get(end, end) for end in link] for link in board["links"]]
    board["start"]["name"] = MARKUP
    for site in board["sites"]:
        site["region"] = renamed.get(site["region"], site["region"])
    return fe.load_game("future_energy", num_players=2, max_rounds=1, components=components)


def spread(game, seed, count):
    """That many positions of one game, from its first to its last."""
    states = [state.clone() for state in walk(game, seed)]
    return [states[round(n * (len(states) - 1) / (count - 1))] for n in range(count)]


def let_bots_play(table):
    while not (table.is_over or table.is_persons_turn):
        table.advance()


def play_on(table, moves):
    """Make up to that many of the person's moves, and let the bots answer."""
    rng = random.Random(0)
    let_bots_play(table)
    for _ in range(moves):
        if not table.is_over:
            table.play(varied_action(table.state, rng))
            let_bots_play(table)


def seated_at(state, folder):
    """A table at that position, with the person to move."""
    fe.Record.from_state(state).save(file := folder / "position.json")
    seat, out = state.current_player, folder / "on.json"
    return Table.resume(file, "random", seat=seat, hint="random", file=out)


def first_with(game, is_wanted):
    """The first position found with such a choice, and that choice."""
    for state in (state for seed in range(200) for state in walk(game, seed)):
        for choice in game.ruleset.choices(state.position, state.legal_actions()[-12:]):
            if is_wanted(choice):
                return state, choice
    raise AssertionError("no such choice")


def quick_review(record, **settings):
    """With judges that never change: `ppo_v0` or, as in `SHORT`, which it never met, `mcts`."""
    with mock.patch("future_energy_agents.review._OUTLOOK_WORLDS", 16):
        return review_record(record, **{"simulations": 8, "policy": "ppo_v0", **settings})


@functools.cache
def short_review():
    return quick_review(fe.Record.from_state(finished(SHORT, 1)))
