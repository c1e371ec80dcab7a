"""`check_game`: plays a game at random, and names the first promise that it breaks."""

import random
from typing import Any

import numpy as np

from future_energy_env.core.game import Game
from future_energy_env.core.plain.checks import Checker, Effort, check_in_another_process
from future_energy_env.core.plain.ruleset import PlainRuleset
from future_energy_env.core.registry import load_game
from future_energy_env.core.seeds import check_seed
from future_energy_env.core.state import State
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import RuleError

_POSITIONS, _OUTCOMES = 10, 40
_MOST_GAMES = 100_000


def check_game(game: Any, games: int = 20, seed: int = 0) -> int:
    """Test that a game keeps its promises. Returns how many moves it played to do so.

    It looks for a secret that reaches a seat, a faulty `resample`, chance that does not come from
    `rng`, a position that its copy shares, a position without a legal move, a game without an end,
    and an observation that changes size or leaves its range. Loading a `GameRules` runs a quick
    form of this. Any other game is tested through its states and views.

    Args:
        game: A `Game`, or whatever `load_game` takes as a name.
        games: How many to play, with random moves.
        seed: The first game's deal. The others count on from it.

    Raises:
        RuleError: It names the promise, the seed, and the moves that lead there.
    """
    game = game if isinstance(game, Game) else load_game(game)
    games, seed = check_whole("games", games, 1, _MOST_GAMES), check_seed(seed)
    if not isinstance(ruleset := game.ruleset, PlainRuleset):
        return sum(_check_states(game.new_state(seed + number)) for number in range(games))
    effort = Effort(games, _POSITIONS, _OUTCOMES, is_thorough=True)
    findings = Checker(ruleset.backend, effort, ruleset.hidden_actions).run(seed)
    check_in_another_process(game)
    return findings.moves


def _check_states(state: State) -> int:
    game, chance = state.game, random.Random(0)
    moves: list[int] = []
    while True:
        is_examined = state.is_terminal or chance.random() * len(moves) < _POSITIONS
        broken = _broken_promise(state) if is_examined else ""
        if not state.is_terminal and len(moves) >= game.ruleset.max_decisions():
            broken = f"no end: the game goes on past its limit of {len(moves):,} moves"
        if not (state.is_terminal or state.legal_actions()):
            broken = f"no legal move for seat {state.current_player}, but the game goes on"
        if broken:
            raise RuleError(
                f"{game.ruleset.title}: {broken}\nTo get there, deal seed {state.seed} and play "
                f"the moves {[game.action_name(action) for action in moves]}"
            )
        if state.is_terminal:
            return len(moves)
        moves.append(chance.choice(state.legal_actions()))
        state.apply(moves[-1])


def _broken_promise(state: State) -> str:
    for seat in range(state.game.num_players):
        seen, view = state.observation(seat), state.view(seat)
        if not ((seen >= 0) & (seen <= 1)).all():
            return f"the observation of seat {seat} leaves its range of 0 to 1"
        for part, is_same in (
            ("observation", np.array_equal(seen, view.observation)),
            ("legal moves", np.array_equal(state.action_mask(seat), view.action_mask)),
            ("text", state.render(seat) == view.render()),
        ):
            if not is_same:
                return f"a secret in the {part}, or a resample that changes what seat {seat} sees"
    replayed = state.game.new_state(state.seed)
    for action in state.moves():
        replayed.apply(action)
    if replayed.to_dict() != state.to_dict():
        return "chance that does not come from the game's seed: the same moves gave another game"
    return ""
