"""`guided`: the search, with a trained network as its evaluator."""

from future_energy_agents.policy import PolicySource
from future_energy_agents.search import SearchAgent
from future_energy_agents.search.compiled_rollouts import CompiledRollouts
from future_energy_agents.search.evaluator import PriorsAndValues
from future_energy_env import AgentError, Game, States
from future_energy_env.core.agent import SlowToLoad
from future_energy_env.io.files import PathLike


class GuidedAgent(SearchAgent, SlowToLoad):
    """`SearchAgent` with the priors and values of a policy.

    With a network from our trainer in a compiled game, its rollouts run as compiled code.

    Args:
        policy: "ppo", a version such as "ppo_v1", or the path of an ONNX file.
        simulations: At most so many rollouts a decision. Without `seconds`, by default 48.
        seconds: A time budget for each decision.
        reward: The unit of the policy's values, for a file that does not state it.
        rounds: How many rounds ahead the values are read. A plan's later rollouts go two or three
            times as far.
    """

    _DEFAULT_SIMULATIONS = 48

    def __init__(
        self,
        policy: PathLike = "ppo",
        simulations: int | None = None,
        seconds: float | None = None,
        reward: str | None = None,
        rounds: int = 1,
    ) -> None:
        self._source = PolicySource(policy)
        super().__init__(self._evaluate_policy, simulations, seconds, reward, rounds)

    def preload(self, game: Game) -> None:
        self._compiled_rollouts(game)

    def start(self, game: Game, player: int, seed: int) -> None:
        super().start(game, player, seed)
        self.preload(game)

    def _compiled_rollouts(self, game: Game) -> CompiledRollouts | None:
        file = self._source.file_for(game)
        return CompiledRollouts.if_possible(game, file.network, file.unit_of_values[1])

    def _evaluate_policy(self, states: States) -> PriorsAndValues:
        outputs = self._source.policy_for(states.game).score_legal(states)
        return PriorsAndValues(outputs.rows, outputs.actions, outputs.logits, outputs.values)

    def _reward(self, game: Game) -> str:
        stated, given = self._source.policy_for(game).reward, self._settings.reward
        if stated is None and given is None:
            raise AgentError(
                f"{self._source.name} does not tell the unit of its values, so they cannot be "
                "compared with final results; if they are undiscounted, name it, as in reward=win"
            )
        if stated and given and stated != given:
            raise AgentError(f"{self._source.name} has its values in {stated}, not in {given}")
        return stated or given or ""
