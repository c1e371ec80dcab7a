"""The PettingZoo AEC environment."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from future_energy_env.core.forfeits import Adjudged, Forfeit
from future_energy_env.core.game import Game
from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.seeds import child_seed
from future_energy_env.core.splitmix import NEXT_DEAL_CHILD
from future_energy_env.core.state import State
from future_energy_env.envs.common import (
    RENDER_MODES,
    Renderer,
    masked_observation_space,
    observation_box,
    refuse_fixed_settings,
    resolve_game,
)
from future_energy_env.io.errors import IllegalActionError, InputError, OptionError, unknown

NO_RESULT = {"score": 0, "win_share": 0.0, "forfeited": 0}


class _QuietInfo(dict[str, Any]):
    """An info that answers like `NO_RESULT`, but has no keys of its own.

    SuperSuit resets a finished game at once and merges the new infos into the final ones, which
    would overwrite the result with zeros. Other libraries need fixed keys, so these are used only
    between such a reset and the next call.
    """

    def __missing__(self, key: str) -> Any:
        return NO_RESULT[key]


class AecEnv(AECEnv):  # type: ignore[misc]
    """One agent for each seat. A seat may decide several times in a row, and out of turn.

    Takes the options of `load_game`. `game_state` is the `State` being played; it outlives the
    agents' last steps, so `game_state.winners()` can be read after the loop.
    """

    def __init__(self, game: Game | str, render_mode: str | None = None, **options: Any) -> None:
        super().__init__()
        self.game = resolve_game(game, options)
        self.metadata = {
            "name": self.game.name,
            "render_modes": RENDER_MODES,
            "render_fps": 2,
            "is_parallelizable": False,
        }
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        self.possible_agents = [seat_name(seat) for seat in range(self.game.num_players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.observation_spaces = {a: masked_observation_space(self.game) for a in self._seats}
        self.action_spaces = {a: spaces.Discrete(self.game.num_actions) for a in self._seats}
        self.state_space = observation_box(self.game, self.game.num_players)
        self.agents: list[str] = []
        self._state: State | None = None
        self._seed: int | None = None  # the deal's, which a state forgets when it is adjusted

    @property
    def game_state(self) -> State:
        """The state being played, with all its secrets."""
        if self._state is None:
            raise InputError("the environment has no game yet; call reset() first")
        return self._state

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal `game.new_state(seed)`. Without a seed, the deal follows from the last one."""
        refuse_fixed_settings(self.game, options)
        is_restart = seed is None and self._state is not None and self._state.is_terminal
        if seed is None and self._seed is not None:
            seed = child_seed(self._seed, NEXT_DEAL_CHILD)
        self._state = self.game.new_state(seed)
        self._seed = self._state.seed
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {a: _QuietInfo() if is_restart else dict(NO_RESULT) for a in self.agents}
        self._paid = [0.0] * self.game.num_players
        # Edited components can leave a game without a single choice.
        if self._state.is_terminal:
            self._settle(self._state)
        self.agent_selection = self.agents[self._state.current_player or 0]
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, NDArray[Any]]:
        """The seat's "observation" and "action_mask". Only the mover's mask allows anything."""
        if agent not in self._seats:
            raise OptionError(unknown("agent", agent, self.possible_agents))
        return self.game_state.observation_with_mask(self._seats[agent])

    def last(self, observe: bool = True) -> tuple[Any, ...]:
        if not self.agents:
            raise InputError("no game is in progress; call reset()")
        agent = self.agent_selection
        if type(self.infos[agent]) is _QuietInfo:
            self._fill_in_infos()
        seen, reward = self.observe(agent) if observe else None, self._cumulative_rewards[agent]
        return seen, reward, self.terminations[agent], self.truncations[agent], self.infos[agent]

    def _fill_in_infos(self) -> None:
        self.infos = {agent: NO_RESULT | info for agent, info in self.infos.items()}

    def state(self) -> NDArray[np.float32]:
        """Every seat's observation, one after another, for a centralised critic."""
        return np.concatenate([self.game_state.observation(seat) for seat in self._seats.values()])

    def step(self, action: Any) -> None:
        """Play for `agent_selection`. Once the game is over, each agent steps once with None."""
        state = self.game_state
        if not self.agents:
            raise IllegalActionError("the game is over; allowed: only reset()")
        agent = self.agent_selection
        if type(self.infos[agent]) is _QuietInfo:
            self._fill_in_infos()
        if self.terminations[agent] or self.truncations[agent]:
            self._step_finished_agent(action)
            return
        try:
            state.apply(action)
        except IllegalActionError:
            if self.game.on_illegal == "raise":
                raise
            state.forfeit()
        self._cumulative_rewards[agent] = 0.0
        player = state.current_player
        if player is None or self.game.reward == "score":
            self._settle(state)
        self.agent_selection = self.possible_agents[player or 0]
        if self.render_mode == "human":
            self.render()

    def _disqualify(self, agent: str) -> None:
        """For the parallel environment: put an agent last in a game that has just ended."""
        state, seat = self.game_state, self._seats[agent]
        self._state = Adjudged(state, [seat], (Forfeit(seat, len(state.moves()), "illegal"),))
        self._settle(self._state)

    def _step_finished_agent(self, action: Any) -> None:
        if action is not None:
            raise IllegalActionError("the game is over; allowed: None once for each agent")
        # A wrapper may have ended one agent's game, and the rest cannot play on without its seat.
        for agent in self.agents:
            if not self.terminations[agent]:
                self.truncations[agent] = True
        self._was_dead_step(None)

    def _settle(self, state: State) -> None:
        """Pay what is due and, at the end, give each agent its result."""
        results = state.results()
        (payoffs,) = results.payoffs.tolist()
        for agent, seat in self._seats.items():
            self.rewards[agent] = payoffs[seat] - self._paid[seat]
        self._paid = payoffs
        self._accumulate_rewards()
        if not state.is_terminal:
            return
        (scores,), (has_won,) = results.scores.tolist(), results.winners.tolist()
        for agent, seat in self._seats.items():
            self.terminations[agent] = True
            self.infos[agent] = {
                "score": scores[seat],
                "win_share": 1 / sum(has_won) if has_won[seat] else 0.0,
                "forfeited": int(seat == state.forfeiter),
            }

    def render(self) -> Any:
        """The table as a spectator sees it."""
        return self._renderer.render(self.game_state, None)

    def close(self) -> None:
        self._renderer.close()

    def __getstate__(self) -> dict[str, Any]:
        # Without our private classes, so that a pickle loads after they have changed.
        fields = {key: value for key, value in vars(self).items() if key != "_renderer"}
        if "infos" in fields:
            fields["infos"] = {agent: dict(info) for agent, info in self.infos.items()}
            fields["_quiet"] = [a for a, info in self.infos.items() if type(info) is _QuietInfo]
        return fields

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self.__dict__.update(fields, _renderer=Renderer(fields["render_mode"]))
        self.__dict__.setdefault("_seed", self._state and self._state.seed)  # not stored by 0.2
        for agent in self.__dict__.pop("_quiet", ()):
            self.infos[agent] = _QuietInfo(self.infos[agent])
