"""Playing an experiment: which conditions, by which players, and in which order."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from future_energy_env.arena.balance import tuning
from future_energy_env.arena.balance.agents import strongest_agent
from future_energy_env.arena.balance.boards import GeneratedBoards
from future_energy_env.arena.balance.cards import judge_cards
from future_energy_env.arena.balance.experiment import Experiment, Planner, SelfPlay
from future_energy_env.arena.balance.play.tallies import refusable_offer
from future_energy_env.arena.balance.players import is_policy
from future_energy_env.arena.balance.variants import RuleVariant
from future_energy_env.arena.runs.conditions import BASELINE, Condition
from future_energy_env.arena.runs.players import SUBSTITUTE
from future_energy_env.arena.runs.run import ActiveRun
from future_energy_env.core.restrictions import Restriction

_NOVICE_DEALS = 1000  # of the main agent's match against a random player
_RANKING_DEALS = 32
# With --strategies, times the deals that are played under every restriction.
_ORDINARY_DEALS, _PLACE_DEALS = 4, 2
_ENDGAME_DEALS = 200


@dataclasses.dataclass(frozen=True)
class Cast:
    """Who plays, by the entrants' numbers."""

    plays: Sequence[SelfPlay]  # the main agent first; then the others, the strong, the retrained
    mixed: int  # how many of those were named as agents, and share mixed tables
    proven: int | None  # the strong player, if it has already beaten the main agent
    novice: int  # the random player of a health check
    ancestor: int | None  # the policy that retraining started from
    adapted: Mapping[str, int]  # by restriction, and for BASELINE: the policy retrained for it


class Session:
    """Plays what is missing of one experiment."""

    def __init__(
        self, run: ActiveRun, experiment: Experiment, cast: Cast, settings: Mapping[str, Any]
    ) -> None:
        self._run, self._experiment, self._cast, self._settings = run, experiment, cast, settings
        self._planner = Planner(experiment.game, GeneratedBoards(experiment.boards, run.seed))
        self._earlier = [condition for condition, _ in run.stored_conditions()]

    def play_all(self) -> None:
        experiment = self._experiment
        if experiment.cards:
            self._play_cards()
        elif experiment.restrictions:
            self._play_restrictions()
        else:
            self._play_comparisons()
        self._play(list(self._mixed_tables()))

    def _play(self, conditions: Sequence[Condition]) -> list[int]:
        """A condition that an earlier release began goes on counting what it counted then."""

        def key(condition: Condition) -> tuple[Any, ...]:
            return condition.role, condition.label, condition.lineup, condition.deals.start

        counted = {key(condition): condition.tallies for condition in self._earlier}
        return self._run.play(
            [dataclasses.replace(c, tallies=counted.get(key(c), c.tallies)) for c in conditions]
        )

    def _play_comparisons(self) -> None:
        experiment, variants = self._experiment, self._experiment.variants
        if experiment.ranges:
            variants = [self._tune()]
            # The search has overfitted its boards as well as its deals, so take fresh ones.
            fresh = GeneratedBoards(experiment.boards, self._run.seed, first=experiment.boards)
            self._planner = Planner(experiment.game, fresh)
        planner, conditions = self._planner, list[Condition]()
        for play in self._cast.plays:
            conditions += planner.baseline(play, standings=experiment.is_health_check)
            conditions += planner.comparisons(variants, experiment.gifts, play)
            conditions += planner.forked("places", experiment.places, play)
            conditions += self._health_checks(play) if experiment.is_health_check else ()
        if (ancestor := self._cast.ancestor) is not None:
            retrained = self._cast.plays[-1]
            for label, game in experiment.rule_sets().items():
                lineup = [retrained.entrant_for(label), ancestor]
                conditions += planner.on_boards("retrained", label, game, lineup, _half(retrained))
        self._play([*conditions, *(() if experiment.ranges else self._ranking_matches())])

    def _health_checks(self, play: SelfPlay) -> Iterator[Condition]:
        """A match against the main agent or a novice, and the games with an offer refused."""
        game, entrants, is_main = self._planner.game, self._run.entrants, play.entrant == 0
        rival, deals = (0, _half(play))
        if is_main:
            rival, deals = self._cast.novice, play.deals[:_NOVICE_DEALS]
        own = entrants[play.entrant]
        label = f"{own.name} against {entrants[rival].name}"
        yield from self._planner.on_boards("skill", label, game, [play.entrant, rival], deals)
        # Only an agent without memory can take over a game at an earlier move.
        is_stateless = (is_main and own.compiled) or is_policy(own.agent)
        if game.num_players > 1 and refusable_offer(game) and is_stateless:
            yield from self._planner.refusals(play)

    def _ranking_matches(self) -> Iterator[Condition]:
        """Short matches under every set of rules, for the pairs that no other match ranks."""
        cast, experiment = self._cast, self._experiment
        for earlier, later in itertools.combinations(cast.plays, 2):
            is_ranked = experiment.is_health_check or later.entrant == cast.proven
            if (is_ranked and earlier.entrant == 0) or (
                later.name and earlier.entrant == cast.ancestor
            ):
                continue
            deals = min(_half(earlier), _half(later), key=len)[:_RANKING_DEALS]
            for label, game in experiment.rule_sets().items():
                lineup = [later.entrant_for(label), earlier.entrant]
                yield from self._planner.on_boards(
                    "ranking", label, game, lineup, deals, **later.details
                )

    def _strongest(self) -> SelfPlay:
        cast, entrants = self._cast, self._run.entrants
        self._play(list(self._ranking_matches()))
        if not any(deals for _, deals in self._run.stored_conditions()):
            return next((p for p in cast.plays if p.entrant == cast.proven), cast.plays[0])
        by_name = {entrants[play.entrant].name: play for play in cast.plays}
        return by_name[strongest_agent(self._run.stored(), list(by_name))]

    def _workhorse(self, role: str) -> SelfPlay:
        """For the many games of that role: the strongest player if it is quick, else the main."""
        plays, strongest = self._cast.plays, self._strongest()
        begun = [each.lineup[0] for each in self._earlier if each.role == role][:1]
        if begun:
            return next(play for play in plays if play.entrant == begun[0])
        return strongest if self._is_policy(strongest) else plays[0]

    def _is_policy(self, play: SelfPlay) -> bool:
        return is_policy(self._run.entrants[play.entrant].agent)

    def _tune(self) -> RuleVariant:
        run, planner, settings = self._run, self._planner, self._settings
        play = SelfPlay(self._workhorse("trial").entrant, range(settings["trial_deals"]))

        def distance_of(variant: RuleVariant) -> float:
            numbers = self._play(list(planner.variant("trial", variant, play)))
            return tuning.distance_from_targets(run.stored(), numbers)

        ranges = self._experiment.ranges
        return tuning.search(planner.game, ranges, settings["trials"], run.seed, distance_of)

    def _play_cards(self) -> None:
        """Give every card to a seat, probe the outliers, and let the others check the worst."""
        planner, cards, plays = self._planner, self._experiment.cards, self._cast.plays
        self._play([c for play in plays for c in planner.baseline(play, cards=True)])
        judge, deals = self._workhorse("card"), range(self._settings["card_deals"])
        judge = (judge if len(judge.deals) >= len(deals) else plays[0])._replace(deals=deals)
        conditions = [c for card in cards.values() for c in planner.card(card, judge)]
        while conditions:
            self._play(conditions)
            found = judge_cards(self._run.stored())
            assert found is not None
            conditions = list(planner.probes(found, cards, judge))
        assert found is not None
        others = (play for play in plays if play.entrant != judge.entrant)
        self._play([c for play in others for c in planner.second_opinions(found, cards, play)])

    def _play_restrictions(self) -> None:
        planner, experiment, plays = self._planner, self._experiment, self._cast.plays
        is_survey, conditions = experiment.is_survey, list[Condition]()
        for play in plays:
            ordinary = play._replace(deals=range(len(play.deals) * _ORDINARY_DEALS))
            conditions += (
                planner.baseline(ordinary, standings=True, style=True) if is_survey else ()
            )
            conditions += planner.forked("restricted", experiment.restrictions, play)
        self._play([*conditions, *self._adapted_tables()])
        strongest, game = self._strongest(), experiment.game
        if is_survey:
            quick = self._workhorse("places")
            quick = quick._replace(deals=range(len(quick.deals) * _PLACE_DEALS))
            self._play(list(planner.forked("places", experiment.places, quick)))
        if is_survey and game.num_players > 2:
            # Thousands of endings are played out, which would take a search too long.
            finisher = "" if self._is_policy(strongest) else SUBSTITUTE
            deals = range(min(_ENDGAME_DEALS, len(strongest.deals) * _ORDINARY_DEALS))
            lineup = [strongest.entrant]
            self._play(
                list(planner.on_boards("endgame", BASELINE, game, lineup, deals, finisher=finisher))
            )

    def _adapted_tables(self) -> Iterator[Condition]:
        game, by_label = self._experiment.game, dict[str, list[Restriction]]()
        by_label |= {each.label: [each] for each in self._experiment.restrictions}
        deals = range(self._settings.get("strong_deals", 0))
        for label, entrant in self._cast.adapted.items():
            assert self._cast.ancestor is not None
            lineup = [entrant, *[self._cast.ancestor] * (game.num_players - 1)]
            own = by_label.get(label, [])
            yield from self._planner.on_boards(
                "adapted", label, game, lineup, deals, restrictions=own
            )

    def _mixed_tables(self) -> Iterator[Condition]:
        """Each named agent alone among copies of each other one."""
        game, entrants, seats = (
            self._planner.game,
            self._run.entrants,
            self._planner.game.num_players,
        )
        pairs = itertools.permutations if seats > 2 else itertools.combinations
        for guest, host in pairs(self._cast.plays[: self._cast.mixed * (seats > 1)], 2):
            label = f"{entrants[guest.entrant].name} among {entrants[host.entrant].name}"
            lineup = [guest.entrant, *[host.entrant] * (seats - 1)]
            deals = guest.deals[: max(2, len(guest.deals) // seats)]
            yield from self._planner.on_boards("mixed", label, game, lineup, deals)


def _half(play: SelfPlay) -> range:
    """The deals for a match, which plays each deal twice."""
    return play.deals[: (len(play.deals) + 1) // 2]
