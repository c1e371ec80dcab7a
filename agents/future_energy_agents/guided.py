"""`guided`: the search, with a trained network as its evaluator."""

from future_energy_agents.greedy import GreedyAgent
from future_energy_agents.policy import PolicySource
from future_energy_agents.search import SearchAgent
from future_energy_agents.search.evaluator import PriorsAndValues
from future_energy_agents.search.lines import Rivals
from future_energy_agents.search.watching import Watch
from future_energy_env import AgentError, Game, OptionError, States, View
from future_energy_env.io.files import PathLike


class GuidedAgent(SearchAgent):
    """`SearchAgent` with the priors and values of a policy, and an eye on how its rivals play.

    Args:
        policy: "ppo", "ppo_v0" or the path of an ONNX file.
        simulations: At most so many lines of play a decision. Without `seconds`, by default 48.
        seconds: A time budget for each decision.
        reward: The unit of the policy's values, for a file that does not tell.
        rounds: How many rounds ahead the values are read.
        adapts: Whether a rival that has played more like `greedy` than like the policy is taken
            for `greedy`. `analyse` and `act_batch` know no past, and take all for the policy.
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
        super().__init__(self._opinion, simulations, seconds, reward, rounds)
        if not isinstance(adapts, bool):
            raise OptionError(f"adapts must be true or false, not {adapts!r:.60}")
        self._adapts, self._watch = adapts, Watch(GreedyAgent(), self._ask)

    def start(self, game: Game, player: int, seed: int) -> None:
        super().start(game, player, seed)
        self._watch = Watch(GreedyAgent(), self._ask)

    def act(self, view: View) -> int:
        seeds = self._seeds(self._alone(view, self._stream))
        return int(self._analyse(view, seeds, self._rivals(view)).action[0])

    rate = SearchAgent.rate  # it still tells what this `act` would do

    def _rivals(self, view: View) -> Rivals | None:
        return self._watch.rivals(view) if self._adapts else None

    def _opinion(self, states: States) -> PriorsAndValues:
        scores = self._source.policy_for(states.game).score_legal(states)
        return PriorsAndValues(scores.rows, scores.actions, scores.logits, scores.values)

    def _reward(self, game: Game) -> str:
        told, given = self._source.policy_for(game).reward, self._settings.reward
        if told is None and given is None:
            raise AgentError(
                f"{self._source.name} does not tell the unit of its values, so they cannot be "
                "weighed against endings; if they are undiscounted, name it, as in reward=win"
            )
        if told and given and told != given:
            raise AgentError(f"{self._source.name} has its values in {told}, not in {given}")
        return told or given or ""
