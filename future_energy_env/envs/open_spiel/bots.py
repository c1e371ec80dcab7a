"""Our agents as OpenSpiel's bots, and its bots as our agents."""

from collections.abc import Callable
from typing import Any

import pyspiel

from future_energy_env.core.agent import Agent, rates_its_moves, require_decision
from future_energy_env.core.copies import Claim, copy_agent
from future_energy_env.core.game import Game
from future_energy_env.core.seeds import check_seed, child_seed
from future_energy_env.core.specs import AgentLike, make_agent
from future_energy_env.core.state import View
from future_energy_env.envs.open_spiel.game import wrap_game
from future_energy_env.envs.open_spiel.state import SpielState
from future_energy_env.io.errors import AgentError, OptionError

_BOT_SEEDS = 2**31  # OpenSpiel's are C ints


def guard_native_searches() -> None:
    """Keep OpenSpiel's C++ searches from crashing the process on our states.

    Their bindings release the GIL, and then copy a Python state without it. The bindings of their
    base class keep it and reach the same C++ code. Other games' states are passed on untouched.
    """

    def guarded(bot_class: type, name: str) -> Callable[..., Any]:
        native, safe = getattr(bot_class, name), getattr(pyspiel.Bot, name, None)

        def method(bot: Any, state: Any) -> Any:
            if not isinstance(state, SpielState):
                return native(bot, state)
            if safe is None or bot_class is pyspiel.ISMCTSBot:
                raise AgentError(
                    f"pyspiel.{bot_class.__name__}.{name} cannot search a game that is written in "
                    "Python; use its counterpart in open_spiel.python.algorithms"
                )
            return safe(bot, state)

        return method

    for bot_class in pyspiel.MCTSBot, pyspiel.ISMCTSBot:
        for name in {"step", "step_with_policy", "get_policy", "mcts_search"} & {*vars(bot_class)}:
            setattr(bot_class, name, guarded(bot_class, name))


class AgentBot(pyspiel.Bot):  # type: ignore[misc]
    """A `pyspiel.Bot` that gives one of our agents the mover's view. Make one for each seat.

    Args:
        agent: A name, a file or an object. An object that another bot is using is copied.
        seed: Each game that it is restarted for gets a seed of its own from this.
    """

    def __init__(self, agent: AgentLike, seed: int | None = 0) -> None:
        super().__init__()
        made = make_agent(agent)
        self.agent = copy_agent(made) if isinstance(Claim.holder_of(made), AgentBot) else made
        self._claim = Claim(self.agent, self)
        self._seed, self._games = check_seed(seed), 0
        self._started: tuple[Game, int] | None = None

    def restart(self) -> None:
        """The agent is started again at its next move."""
        self._started = None

    def restart_at(self, state: Any) -> None:
        """The same, since each view brings its history along."""
        self.restart()

    def step(self, state: Any) -> int:
        """The agent's action."""
        return int(self.agent.act(self._view(state)))

    def provides_policy(self) -> bool:
        """Whether the agent has a `rate` of its own."""
        return rates_its_moves(self.agent)

    def get_policy(self, state: Any) -> list[tuple[int, float]]:
        """The agent's `rate`, or else all weight on the action that it chooses."""
        if not self.provides_policy():
            return [(self.step(state), 1.0)]
        return sorted(self.agent.rate(self._view(state)).items())

    def step_with_policy(self, state: Any) -> tuple[list[tuple[int, float]], int]:
        """Both of the above."""
        policy = self.get_policy(state)
        return policy, self.step(state) if self.provides_policy() else policy[0][0]

    def _view(self, state: Any) -> View:
        if not isinstance(state, SpielState):
            raise AgentError(f"our agents play only our games, not {state.get_game()}")
        if state.game_state is None or (seat := state.current_player()) < 0:
            raise AgentError("no seat is to move in this state")
        if self._started != (state.variant, seat):
            self.agent.start(
                state.variant, seat, child_seed(child_seed(self._seed, seat), self._games)
            )
            self._started, self._games = (state.variant, seat), self._games + 1
        return state.game_state.view(seat)


class BotAgent(Agent):
    """An `Agent` that asks a `pyspiel.Bot`, in a world drawn afresh from its view at each move.

    Args:
        make_bot: Called for each game with the `pyspiel.Game`, the seat and a seed.
        keeps_state: For a bot that follows the game itself. It is not informed of the moves, so it
            is given `restart_at` before each of its own.
    """

    def __init__(self, make_bot: Callable[[Any, int, int], Any], keeps_state: bool = False) -> None:
        if not callable(make_bot):
            raise OptionError(
                f"make_bot must be a function of the game, a seat and a seed, not {make_bot!r:.60}"
            )
        self._make_bot, self._keeps_state = make_bot, keeps_state
        self._wrapped: Any = None
        self._bot: Any = None

    def start(self, game: Game, player: int, seed: int) -> None:
        super().start(game, player, seed)
        self._bot = None
        self._prepare()

    def _prepare(self) -> None:
        if self._wrapped is None or self._wrapped.variant is not self.game:
            self._wrapped = wrap_game(self.game)
        self._bot = self._make_bot(self._wrapped, self.player, int(self.rng.integers(_BOT_SEEDS)))
        if not isinstance(self._bot, pyspiel.Bot):
            raise AgentError(f"make_bot returned {self._bot!r:.60}, not a pyspiel.Bot")

    def act(self, view: View) -> int:
        require_decision(view)
        if self._bot is None:  # in a copy that was taken during a game
            self._prepare()
        state = SpielState.from_view(self._wrapped, view, int(self.rng.integers(2**63)))
        if self._keeps_state:
            self._bot.restart_at(state)
        return int(self._bot.step(state))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_wrapped": None, "_bot": None}
