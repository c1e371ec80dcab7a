"""`review_record`: what each decision of a game cost, and how the chances went.

Start here. `judges.py` finds the best move and plays positions on, and `costs.py` decides how many
rollouts a comparison needs, and whether a move is a mistake. `reasons.py` says why it is one, and
`outlook.py` puts the costs into the graph.
"""

import dataclasses
import functools
import itertools
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from future_energy_agents.guided import GuidedAgent
from future_energy_agents.policy import load_policy
from future_energy_agents.policy.shipped import NEWEST, VERSIONS
from future_energy_agents.review.costs import cost_of
from future_energy_agents.review.judges import HeuristicJudge, Judge, Move, PolicyJudge
from future_energy_agents.review.outlook import Fall, Outlook, capped, with_falls
from future_energy_agents.review.reasons import reason_for
from future_energy_agents.search import MAX_SIMULATIONS
from future_energy_env import Game, OptionError, Record, States
from future_energy_env.compiled.agent import is_compiled
from future_energy_env.core.backend import NONE
from future_energy_env.core.reviews import Review, Verdict
from future_energy_env.core.seeds import check_seed, child_seed, child_seeds
from future_energy_env.core.threads import MAX_THREADS
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import listing
from future_energy_env.io.files import PathLike

_SEARCHED_TOGETHER = 8
_OUTLOOKS, _OUTLOOK_WORLDS = 24, 256  # places and rollouts each, where no network gives chances
_SEARCH_CHILD, _COST_CHILD, _OUTLOOK_CHILD, _REASON_CHILD = range(4)


def review_record(
    record: Record,
    *,
    seats: Collection[int] | None = None,
    policy: PathLike = "ppo",
    simulations: int = 200,
    seed: int = 0,
    threads: int = 1,
    progress: Callable[[int, int], None] | None = None,
    stop: Callable[[], bool] | None = None,
) -> Review:
    """Judge each decision against the move of `guided`, knowing only what its seat knew.

    Under rules or components that the policy was not trained for, `mcts` judges instead and
    `greedy` plays on. The review's `judge` and `note` say so.

    Args:
        record: Any game, finished or not.
        seats: Whose decisions to judge; by default everyone's.
        policy: As for `guided`. It also plays on after each move, and tells the chances if it can.
        simulations: For each of the judge's decisions.
        seed: The same seed gives the same review, with any number of threads.
        threads: How many cores to use.
        progress: Called with the steps done, and their total.
        stop: Asked often. Once it says yes, what is done so far is returned.

    Raises:
        DataError: It names the first move that cannot be played, or how the result differs.
    """
    if not isinstance(record, Record):
        raise OptionError(f"record: expected what load_record returns, not {record!r:.60}")
    threads = check_whole("threads", threads, 1, MAX_THREADS)
    everyone = range(record.game.num_players)
    if not isinstance(seats, Collection | None):
        raise OptionError(f"seats: expected a list of seats, not {seats!r:.60}")
    judged = {
        check_whole("seats", s, 0, everyone[-1]) for s in (everyone if seats is None else seats)
    }
    seed, game = check_seed(seed), record.game
    simulations = check_whole("simulations", simulations, 1, MAX_SIMULATIONS)
    judge, policy_name, note = _judge_for(game, policy, simulations)
    work = _Work(record, judge, seed, stop or bool)

    moves = [move for move in work.played if work.is_by(move, judged)]
    parts = [moves[n : n + _SEARCHED_TOGETHER] for n in range(0, len(moves), _SEARCHED_TOGETHER)]
    steps = [functools.partial(work.add_outlook, played) for played in work.outlook_places()]
    steps += [functools.partial(work.add_verdicts, part) for part in parts]
    work.run(steps, threads, progress)

    from future_energy_env.arena.runs.provenance import provenance  # slow to import

    settings = provenance(game.describe(), seed)
    settings |= {"policy": policy_name, "simulations": simulations, "seats": sorted(judged)}
    return work.review(len(moves), note, settings)


def _judge_for(game: Game, policy: PathLike, simulations: int) -> tuple[Judge, str, str]:
    """The judge, the policy's name, and why the policy does not judge, if it does not."""
    if policy in (NEWEST, *VERSIONS) and not is_compiled(game):
        name, unknown = str(policy), "your own rules"
    else:
        network = load_policy(policy, game)
        if not (untrained := network.untrained_for(game)):
            return PolicyJudge(network, GuidedAgent(policy, simulations)), network.name, ""
        name, unknown = network.name, f"these values of {listing(untrained)}"
    judge = HeuristicJudge(simulations)
    return judge, name, f"{name} was not trained for {unknown}, so {judge.name} is the judge."


class _Work:
    """A review in progress. A step depends only on its positions and the seed, in any thread."""

    def __init__(self, record: Record, judge: Judge, seed: int, stop: Callable[[], bool]) -> None:
        self._record, self._judge, self._seed = record, judge, seed
        states = [state.clone() for state in record.states()]
        self._positions, self._last = States.of(states), states[-1]
        self._guide = record.game.ruleset.guide()
        actions = list(map(record.game.parse_action, record.actions))
        bounds = [n for n, each in enumerate(states) if not self._guide.is_mid_move(each.position)]
        # Each whole move, by the number of its first action.
        self.played = {a + 1: tuple(actions[a:b]) for a, b in itertools.pairwise(bounds)}
        self._movers, first = self._positions.player, self._positions.take([0])
        self._by_network = judge.win_chances(first) is not None
        if not first.done[0]:  # compile now, before threads would race to
            judge.outcomes(first, [(NONE,)], np.array([seed]))
        self._final = len(states) - 1 if self._last.is_terminal else None
        self._abandoned = threading.Event()
        self._stop: Callable[[], bool] = lambda: self._abandoned.is_set() or stop()
        self._verdicts: list[Verdict] = []
        self._falls: list[Fall] = []
        self._outlook: Outlook = {}

    def is_by(self, move: int, seats: set[int]) -> bool:
        """Whether one of these seats made that move itself, rather than its substitute."""
        seat, end = self._movers[move - 1], move + len(self.played[move])
        is_gone = any(each.seat == seat and each.move < end for each in self._record.forfeits)
        return seat in seats and not is_gone

    def outlook_places(self) -> list[int]:
        """After how many moves the chances are wanted."""
        last = len(self._positions) - 1
        count = last + 1 if self._by_network else _OUTLOOKS + 1
        return sorted({round(place) for place in np.linspace(0, last, count)})

    def run(
        self,
        steps: Sequence[Callable[[], None]],
        threads: int,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        with ThreadPoolExecutor(threads) as pool:
            try:
                for done, _ in enumerate(pool.map(lambda step: step(), steps), 1):
                    if progress and not self._stop():
                        progress(done, len(steps))
            finally:
                self._abandoned.set()  # or Ctrl-C would wait for every step

    def add_verdicts(self, moves: list[int]) -> None:
        if self._stop():
            return
        before = self._positions.take([move - 1 for move in moves])
        seeds = child_seeds(self._seed, moves)
        found = self._judge.best_actions(before, child_seeds(seeds, _SEARCH_CHILD))
        for row, (move, seed) in enumerate(zip(moves, seeds.tolist(), strict=True)):
            position = before.take([row])
            self._add_verdict(move, position, self._finished(position, int(found[row]), seed), seed)

    def _finished(self, position: States, action: int, seed: int) -> Move:
        """The judge's move that begins with this action."""
        state, actions = position[0], [action]
        state.apply(action)
        while self._guide.is_mid_move(state.position):
            seeds = child_seeds(child_seed(seed, _SEARCH_CHILD), [len(actions)])
            actions.append(int(self._judge.best_actions(States.of([state]), seeds)[0]))
            state.apply(actions[-1])
        return tuple(actions)

    def _add_verdict(self, move: int, position: States, best: Move, seed: int) -> None:
        judge, played, seat = self._judge, self.played[move], int(position.player[0])
        cost = cost_of(judge, position, played, best, child_seed(seed, _COST_CHILD), self._stop)
        if cost is None:
            return
        end, reason = move - 1 + len(played), ""
        if cost.is_mistake:
            reason = reason_for(judge, position, played, best, child_seed(seed, _REASON_CHILD))
        if cost.cost:
            self._falls.append(Fall(move - 1, end, seat, cost))
        own, better = (tuple(map(position.game.action_name, each)) for each in (played, best))
        figures = cost.cost, cost.error, cost.worlds, cost.is_mistake
        self._verdicts.append(
            Verdict(move, seat, own[0], better[0], *figures, reason, own[1:], better[1:])
        )

    def add_outlook(self, played: int) -> None:
        if not self._stop():
            chances = self._chances(self._positions.take([played]))
            self._outlook[played] = tuple(map(float, chances))

    def _chances(self, position: States) -> Iterable[float]:
        if position.done[0]:
            return self._ending()
        if (chances := self._judge.win_chances(position)) is not None:
            return np.ravel(chances)
        # The same determinizations at every place, so that the graph shows play more than luck.
        seeds = child_seeds(child_seed(self._seed, _OUTLOOK_CHILD), np.arange(_OUTLOOK_WORLDS))
        return np.ravel(self._judge.outcomes(position, [(NONE,)], seeds).mean(axis=1))

    def _ending(self) -> list[float]:
        """The result, read from the last `State`, which knows of every seat that forfeited."""
        seats, winners = range(self._record.game.num_players), self._last.winners()
        if len(seats) == 1:
            return [self._last.scores()[0]]
        return [1 / len(winners) if seat in winners else 0 for seat in seats]

    def review(self, decisions: int, note: str, settings: dict[str, Any]) -> Review:
        is_solo, verdicts = self._record.game.num_players == 1, {v.move: v for v in self._verdicts}
        falls = self._falls if is_solo else capped(self._falls, self._outlook, self._final)
        for start, _, _, cost in falls:
            verdict = verdicts[start + 1]
            reason = verdict.reason if cost.is_mistake else ""
            verdicts[verdict.move] = dataclasses.replace(
                verdict, cost=cost.cost, is_mistake=cost.is_mistake, reason=reason
            )
        return Review(
            self._record,
            "score" if is_solo else "win_chance",
            "network" if self._by_network else "playouts",
            tuple(verdicts[move] for move in sorted(verdicts)),
            with_falls(self._outlook, falls, self._final),
            len(self._verdicts) == decisions and self._outlook.keys() >= {*self.outlook_places()},
            self._judge.name,
            note,
            settings,
        )
