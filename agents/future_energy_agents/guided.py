"""`guided`: the search, with a trained network as its evaluator."""

from future_energy_agents.greedy import GreedyAgent
from future_energy_agents.policy import PolicySource
from future_energy_agents.search import SearchAgent
from future_energy_agents.search.evaluator import PriorsAndValues
from future_energy_agents.search.opponent_model import OpponentModel
from future_energy_agents.search.rollouts import ModelledRivals
from future_energy_env import AgentError, Game, OptionError, States, View
from future_energy_env.io.files import PathLike


class GuidedAgent(SearchAgent):
    """`SearchAgent` with the priors and values of a policy, and an opponent model.

    Args:
        policy: "ppo", a version such as "ppo_v1", or the path of an ONNX file.
        simulations: At most so many rollouts a decision. Without `seconds`, by default 48.
        seconds: A time budget for each decision.
        reward: The unit of the policy's values, for a file that does not state it.
        rounds: How many rounds ahead the values are read.
        adapts: Whether `greedy` plays, in rollouts, each rival that has played more like it than
            like the policy. `analyse` and `act_batch` see no history, and use only the policy.
    """

    _DEFAULT_SIMULATIONS = 48

    def __init__(
        self,
        policy: PathLike = "ppo",
        simulations: int | None = None,
        seconds: float | None = None,
        reward: str | None = None,
        rounds: int = 1,
        adapts: bool = True,
    ) -> None:
        self._source = PolicySource(policy)
        super().__init__(self._evaluate_policy, simulations, seconds, reward, rounds)
        if not isinstance(adapts, bool):
            raise OptionError(f"adapts must be true or false, not {adapts!r:.60}")
        self._adapts = adapts
        self._opponent_model = OpponentModel(GreedyAgent(), self._priors_and_values)

    def start(self, game: Game, player: int, seed: int) -> None:
        super().start(game, player, seed)
        self._opponent_model = OpponentModel(GreedyAgent(), self._priors_and_values)

    def act(self, view: View) -> int:
        seeds = self._seeds(self._alone(view, self._stream))
        return int(self._analyse(view, seeds, self._rivals(view)).action[0])

    rate = SearchAgent.rate  # repeated, or overriding `act` would mark it as out of date

    def _rivals(self, view: View) -> ModelledRivals | None:
        return self._opponent_model.rivals(view) if self._adapts else None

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
