"""A game as OpenSpiel sees it: its type, its bounds and its observers."""

import warnings
from typing import Any, ClassVar

import pyspiel

from future_energy_env.core.game import Game
from future_energy_env.core.registry import find_ruleset, game_ids
from future_energy_env.core.ruleset import Ruleset
from future_energy_env.core.user_rules.code import CodeText
from future_energy_env.envs.open_spiel.observers import Observer, RecallingObserver
from future_energy_env.envs.open_spiel.parameters import (
    Parameters,
    default_parameters,
    escaped,
    game_of,
    parameters_of,
)
from future_energy_env.envs.open_spiel.state import DEAL_DIGITS, OUTCOMES, REVEAL_DIGITS, SpielState
from future_energy_env.io.errors import InputError, OptionError, listing

_Type, _Private = pyspiel.GameType, pyspiel.PrivateInfoType


def _game_type(ruleset: type[Ruleset], is_zero_sum: bool = True) -> Any:
    return _Type(
        short_name=ruleset.game_id(),
        long_name=ruleset.title,
        dynamics=_Type.Dynamics.SEQUENTIAL,
        chance_mode=_Type.ChanceMode.EXPLICIT_STOCHASTIC,
        # Even where seats have no secrets, they see only the effect of a chance outcome.
        information=_Type.Information.IMPERFECT_INFORMATION,
        utility=_Type.Utility.ZERO_SUM if is_zero_sum else _Type.Utility.GENERAL_SUM,
        reward_model=_Type.RewardModel.TERMINAL if is_zero_sum else _Type.RewardModel.REWARDS,
        max_num_players=ruleset.player_counts[-1],
        min_num_players=ruleset.player_counts[0],
        provides_information_state_string=True,
        provides_information_state_tensor=False,  # an observation forgets the past
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=default_parameters(ruleset),
    )


def _game_info(game: Game) -> Any:
    most, rivals = game.ruleset.max_score(), max(1, game.num_players - 1)
    least = -most if game.ruleset.code else 0  # a user's rules may give scores below zero
    bounds = {"win": (-1 / rivals, 1), "rank": (-1, 1), "margin": (-most, most)}
    bounds["score"] = least, most
    return pyspiel.GameInfo(
        num_distinct_actions=game.num_actions,
        max_chance_outcomes=OUTCOMES,
        num_players=game.num_players,
        min_utility=bounds[game.reward][0],
        max_utility=bounds[game.reward][1],
        utility_sum=None if game.reward == "score" else 0.0,
        max_game_length=game.ruleset.max_decisions(),
    )


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    ruleset: ClassVar[type[Ruleset]]  # of the subclass that is registered

    def __init__(self, parameters: Parameters, variant: Game | None = None) -> None:
        self._parameters = parameters  # as given: OpenSpiel compares games by their spelling
        self.variant = game = variant or game_of(self.ruleset, parameters)
        game.ruleset.redraw_unseen(game.new_state(0).position, 0)  # some options forbid it
        kind = _game_type(type(game.ruleset), is_zero_sum=game.reward != "score")
        super().__init__(kind, _game_info(game), escaped(parameters))

    def new_initial_state(self) -> SpielState:
        return SpielState(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_game, (self._parameters, self.variant)

    def max_chance_nodes_in_history(self) -> int:
        return DEAL_DIGITS + REVEAL_DIGITS * self.variant.ruleset.max_decisions()

    def make_py_observer(self, kind: Any = None, params: Any = None) -> Observer | None:
        """None for secrets without the table, and for all seats' secrets at once."""
        if isinstance(kind, dict):  # OpenSpiel leaves out a kind that it was not given
            kind, params = None, kind
        if params:
            raise OptionError(f"observers take no parameters, but got {listing(params)}")
        kind = kind or pyspiel.IIGObservationType(perfect_recall=False)
        if not kind.public_info or kind.private_info == _Private.ALL_PLAYERS:
            return None
        is_private = kind.private_info == _Private.SINGLE_PLAYER
        if kind.perfect_recall:
            return RecallingObserver(self.variant, is_private)
        return Observer(self.variant, is_private, has_tensor=is_private)


def _restore_game(parameters: Parameters, variant: Game) -> SpielGame:
    return SpielGame(parameters, variant)


def register_games() -> None:
    for game_id in game_ids():
        try:
            _register(find_ruleset(game_id))
        except InputError as error:  # another package's fault must not keep the others out
            warnings.warn(f"{game_id} is left out of OpenSpiel: {error}", stacklevel=2)


def _register(ruleset: type[Ruleset]) -> None:
    # A class, since OpenSpiel would free any other factory after Python has shut down.
    factory = type(ruleset.__name__, (SpielGame,), {"ruleset": ruleset})
    pyspiel.register_game(_game_type(ruleset), factory)


def wrap_game(game: Game) -> Any:
    """The `pyspiel.Game` for this variant, with its options and components as parameters."""
    if not isinstance(game, Game):
        raise OptionError(f"game must come from load_game, not be {game!r:.60}")
    if isinstance(game.name, CodeText):  # OpenSpiel restores a serialised game by its name
        _register(type(game.ruleset))
    return SpielGame(parameters_of(game), game)
