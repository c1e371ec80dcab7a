"""The PettingZoo parallel environment, for games whose seats plan at the same time.

A ruleset that sets `simultaneous` promises that:

- in each round the seats plan in order, each in one run of decisions that opens with a choice;
- as a round begins, `State.with_player` may name any seat, which can then plan before the others;
- nothing that a seat observes or may do depends on a rival's plan until the round ends;
- it has an action named "wait", which its rules never allow.

Each seat plans on a private copy of the position. When all have finished, the plans are played in
seat order on the one true state, so the game and its record are those of the AEC environment.

A house rule may act between any two moves, so under one the seats move in turn and the rest wait.
"""

import copy
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pettingzoo
from gymnasium import spaces
from numpy.typing import NDArray

from future_energy_env.core.game import Game
from future_energy_env.core.house_rules.ruleset import without_house_rule
from future_energy_env.core.state import State
from future_energy_env.envs.aec import NO_RESULT, AecEnv
from future_energy_env.envs.common import Renderer, refuse_fixed_settings, resolve_game
from future_energy_env.io.checks import check_action
from future_energy_env.io.errors import IllegalActionError, InputError, OptionError, unknown

Observations = dict[str, dict[str, NDArray[Any]]]
Infos = dict[str, dict[str, Any]]


class _Draft:
    """One seat's plan for the round, on a position in which nobody else has begun."""

    def __init__(self, state: State, seat: int, wait: int) -> None:
        self._state = state.with_player(seat)
        self._seat, self._round, self._wait = seat, state.round, wait
        self.moves: list[int] = []

    @property
    def is_finished(self) -> bool:
        return self._state.current_player != self._seat or self._state.round != self._round

    def observe(self) -> dict[str, NDArray[Any]]:
        mask = self._state.action_mask(self._seat)
        mask[self._wait] = self.is_finished
        return {"observation": self._state.observation(self._seat), "action_mask": mask}

    def refusal(self, action: Any) -> str | None:
        """Why the action cannot be played, if it cannot."""
        try:
            action = check_action(action, self._state.game.num_actions)
        except IllegalActionError as error:
            return str(error)
        if self.is_finished:
            waiting = f"the plan is finished. Allowed: {self._wait} (wait)"
            return None if action == self._wait else waiting
        return None if self._state.action_mask()[action] else self._state.why_illegal(action)

    def play(self, action: Any) -> None:
        if not self.is_finished:
            self._state.apply(action)
            self.moves.append(int(action))


class _Turn(_Draft):
    """In place of a plan: the next move of the true state, if it is this seat's."""

    def __init__(self, state: State, seat: int, wait: int) -> None:
        self._state, self._seat, self._wait, self.moves = state, seat, wait, []

    @property
    def is_finished(self) -> bool:
        return bool(self.moves) or self._state.current_player != self._seat

    def play(self, action: Any) -> None:
        if not self.is_finished:
            self.moves.append(int(action))


class ParallelEnv(pettingzoo.ParallelEnv):  # type: ignore[misc]
    """Every agent acts at every step. One that has finished its plan can only wait.

    Takes the options of `load_game`, with `on_illegal="forfeit"` by default, since PettingZoo's own
    tests play unmasked. `game_state` is the game as it stood when the round began.
    """

    _takes_turns = False

    def __init__(self, game: Game | str, render_mode: str | None = None, **options: Any) -> None:
        self.game = resolve_game(game, options, on_illegal="forfeit")
        if not (plain := without_house_rule(self.game)).ruleset.simultaneous:
            raise OptionError(f"{self.game.name} is played in turns; use its AEC environment")
        self._takes_turns = plain is not self.game
        self._table = table = AecEnv(self.game)
        self.metadata = {k: v for k, v in table.metadata.items() if k != "is_parallelizable"}
        self.render_mode = render_mode
        self.possible_agents = table.possible_agents
        self.observation_spaces, self.action_spaces = table.observation_spaces, table.action_spaces
        self.state_space = table.state_space
        self.agents: list[str] = []
        self._renderer = Renderer(render_mode)
        self._wait = self.game.parse_action("wait")
        self._drafts: dict[str, _Draft] = {}
        self._paid: list[float] = []
        self._has_warned = False

    @property
    def game_state(self) -> State:
        """The state as it stood when the round began, with all its secrets."""
        return self._table.game_state

    def observation_space(self, agent: str) -> spaces.Dict:
        return self._table.observation_space(agent)

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self._table.action_space(agent)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        """Deal `game.new_state(seed)`. Without a seed, the deal follows from the last one."""
        refuse_fixed_settings(self.game, options)
        self._table.reset(seed)
        self._paid = [0.0] * self.game.num_players
        self._begin_round()
        return self._observe(), {a: copy.copy(info) for a, info in self._table.infos.items()}

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """A waiting agent's action may be left out. If this raises, nobody has moved."""
        if offender := self._find_offender(actions):
            self._forfeit(offender)
        else:
            for agent, action in actions.items():
                self._drafts[agent].play(action)
            if all(draft.is_finished for draft in self._drafts.values()):
                self._reveal()
        payoffs = self.game_state.payoffs()
        rewards = {a: payoffs[n] - self._paid[n] for n, a in enumerate(self.possible_agents)}
        self._paid = payoffs
        terminations = dict.fromkeys(rewards, self.game_state.is_terminal)
        infos = {agent: NO_RESULT | info for agent, info in self._table.infos.items()}
        return self._observe(), rewards, terminations, dict.fromkeys(rewards, False), infos

    def _find_offender(self, actions: Mapping[str, Any]) -> str | None:
        """The first agent whose action forfeits."""
        if not self.agents:
            raise InputError("no game is in progress; call reset()")
        if not isinstance(actions, Mapping):
            raise IllegalActionError(f"expected a dict of actions by agent, not {actions!r:.60}")
        for agent in actions:
            if agent not in self._drafts:
                raise IllegalActionError(unknown("agent", agent, self.agents))
        for agent, draft in self._drafts.items():
            if agent not in actions and not draft.is_finished:
                raise IllegalActionError(f"{agent} is still planning, and needs an action")
        for agent, draft in self._drafts.items():
            if refusal := draft.refusal(actions.get(agent, self._wait)):
                if self.game.on_illegal == "raise":
                    raise IllegalActionError(f"{agent}: {refusal}")
                if not self._has_warned:
                    self._has_warned = True
                    warnings.warn(f"{agent} forfeited the game: {refusal}", stacklevel=3)
                return agent
        return None

    def _reveal(self) -> None:
        for draft in self._drafts.values():
            for action in draft.moves:
                self._table.step(action)
        self._begin_round()

    def _forfeit(self, offender: str) -> None:
        """Only the seat to move can forfeit, so those before it first play any legal moves.

        Plans made to get there are never built. Under a house rule those moves may end the game.
        """
        state = self.game_state
        while not state.is_terminal and self._table.agent_selection != offender:
            self._table.step(state.legal_actions()[0])
        if state.is_terminal:
            self._table._disqualify(offender)
        else:
            self._table.step(self._wait)
        self._begin_round()

    def _begin_round(self) -> None:
        state, kind = self.game_state, _Turn if self._takes_turns else _Draft
        self.agents = [] if state.is_terminal else self.possible_agents.copy()
        self._drafts = {agent: kind(state, n, self._wait) for n, agent in enumerate(self.agents)}
        if self.render_mode == "human":
            self.render()

    def _observe(self) -> Observations:
        if not self.agents:
            return {agent: self._table.observe(agent) for agent in self.possible_agents}
        return {agent: draft.observe() for agent, draft in self._drafts.items()}

    def state(self) -> NDArray[np.float32]:
        """Every seat's observation, one after another, for a centralised critic."""
        if not self.agents:
            return self._table.state()
        return np.concatenate([seen["observation"] for seen in self._observe().values()])

    def render(self) -> Any:
        """The table as a spectator sees it."""
        return self._renderer.render(self.game_state, None)

    def close(self) -> None:
        self._renderer.close()

    def __getstate__(self) -> dict[str, Any]:
        # A draft is out of turn, so it would not load as a saved state. Its moves are replayed.
        plans = {agent: draft.moves for agent, draft in self._drafts.items()}
        return {**vars(self), "_drafts": {}, "_plans": plans}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        self.__dict__.update(stored)
        for seat, (agent, moves) in enumerate(self.__dict__.pop("_plans", {}).items()):
            kind = _Turn if self._takes_turns else _Draft
            self._drafts[agent] = draft = kind(self.game_state, seat, self._wait)
            for action in moves:
                draft.play(action)
