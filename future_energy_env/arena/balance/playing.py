"""Playing an experiment: which conditions, by which players, and in which order."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from future_energy_env.arena.balance import tuning
from future_energy_env.arena.balance.agents import strongest_agent
from future_energy_env.arena.balance.boards import GeneratedBoards
from future_energy_env.arena.balance.cards import judge_cards
from future_energy_env.arena.balance.experiment import Experiment, Planner, SelfPlay
from future_energy_env.arena.balance.play.tallies import refusable_offer
from future_energy_env.arena.balance.players import is_policy
from future_energy_env.arena.balance.series import RETRAINED, Series
from future_energy_env.arena.balance.variants import RuleVariant
from future_energy_env.arena.runs.conditions import BASELINE, Condition
from future_energy_env.arena.runs.players import SUBSTITUTE
from future_energy_env.arena.runs.run import ActiveRun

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
        self._play(self._mixed_tables())

    def _play(self, conditions: Iterable[Condition]) -> list[int]:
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
            for variant in variants:
                conditions += planner.variant("variant", variant, play)
            for label, games in experiment.gifts.items():
                conditions += planner.gift("given", label, games, play)
            conditions += planner.restricted("places", experiment.places, play)
            if experiment.is_health_check:
                conditions += self._health_checks(play)
        if (ancestor := self._cast.ancestor) is not None:
            retrained = self._cast.plays[-1]
            for label, game in experiment.rule_sets().items():
                lineup = [retrained.entrant_for(label), ancestor]
                conditions += planner.on_boards("retrained", label, game, lineup, _half(retrained))
        if not experiment.ranges:  # tuning has ranked the players already
            conditions += self._ranking_matches()
        self._play(conditions)

    def _health_checks(self, play: SelfPlay) -> Iterator[Condition]:
        """A match against the main agent or a novice, and the games with an offer refused."""
        game, entrants, is_main = self._planner.game, self._run.entrants, play.entrant == 0
        rival = self._cast.novice if is_main else 0
        deals = play.deals[:_NOVICE_DEALS] if is_main else _half(play)
        own = entrants[play.entrant]
        label = f"{own.name} against {entrants[rival].name}"
        yield from self._planner.on_boards("skill", label, game, [play.entrant, rival], deals)
        # Only an agent without memory can take over a game at an earlier move.
        is_stateless = (is_main and own.compiled) or is_policy(own.agent)
        if game.num_players > 1 and refusable_offer(game) and is_stateless:
            yield from self._planner.self_play("refusal", "one offer refused", game, play)

    def _ranking_matches(self) -> Iterator[Condition]:
        """Short matches under every set of rules, for the pairs that no other match ranks."""
        cast, experiment = self._cast, self._experiment
        for earlier, later in itertools.combinations(cast.plays, 2):
            met_main_agent = experiment.is_health_check or later.entrant == cast.proven
            if earlier.entrant == 0 and met_main_agent:
                continue
            if later.name == RETRAINED and earlier.entrant == cast.ancestor:
                continue
            deals = min(_half(earlier), _half(later), key=len)[:_RANKING_DEALS]
            for label, game in experiment.rule_sets().items():
                lineup = [later.entrant_for(label), earlier.entrant]
                yield from self._planner.on_boards(
                    "ranking", label, game, lineup, deals, **later.details
                )

    def _strongest(self) -> SelfPlay:
        cast, entrants = self._cast, self._run.entrants
        self._play(self._ranking_matches())
        # No match was needed, and a file without games cannot be read.
        if not any(deals for _, deals in self._run.stored_conditions()):
            return next((p for p in cast.plays if p.entrant == cast.proven), cast.plays[0])
        by_name = {entrants[play.entrant].name: play for play in cast.plays}
        return by_name[strongest_agent(self._run.stored(), list(by_name))]

    def _best_quick_player(self, role: str) -> SelfPlay:
        """Who plays the many games of that role: the strongest if it is a policy, else the main.

        A resumed run keeps the one that began them.
        """
        plays, strongest = self._cast.plays, self._strongest()
        if begun := [each.lineup[0] for each in self._earlier if each.role == role]:
            return next(play for play in plays if play.entrant == begun[0])
        return strongest if self._is_policy(strongest) else plays[0]

    def _is_policy(self, play: SelfPlay) -> bool:
        return is_policy(self._run.entrants[play.entrant].agent)

    def _tune(self) -> RuleVariant:
        run, planner, settings = self._run, self._planner, self._settings
        play = SelfPlay(self._best_quick_player("trial").entrant, range(settings["trial_deals"]))

        def distance_of(variant: RuleVariant) -> float:
            numbers = self._play(planner.variant("trial", variant, play))
            return tuning.distance_from_targets(Series(run.stored(), numbers))

        ranges = self._experiment.ranges
        return tuning.search(planner.game, ranges, settings["trials"], run.seed, distance_of)

    def _play_cards(self) -> None:
        """Give every card to a seat, probe the outliers, and let the others check the worst."""
        planner, cards, plays = self._planner, self._experiment.cards, self._cast.plays
        self._play([c for play in plays for c in planner.baseline(play, cards=True)])
        judge, deals = self._best_quick_player("card"), range(self._settings["card_deals"])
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
        conditions: list[Condition] = []
        for play in plays:
            if experiment.is_survey:
                ordinary = _times(play, _ORDINARY_DEALS)
                conditions += planner.baseline(ordinary, standings=True, style=True)
            conditions += planner.restricted("restricted", experiment.restrictions, play)
        self._play([*conditions, *self._adapted_tables()])
        strongest, game = self._strongest(), experiment.game
        if not experiment.is_survey:
            return
        quick = _times(self._best_quick_player("places"), _PLACE_DEALS)
        self._play(planner.restricted("places", experiment.places, quick))
        if game.num_players > 2:
            # Thousands of endings are played out, which would take a search too long.
            finisher = "" if self._is_policy(strongest) else SUBSTITUTE
            deals = range(min(_ENDGAME_DEALS, len(strongest.deals) * _ORDINARY_DEALS))
            play = strongest._replace(deals=deals)
            self._play(planner.self_play("endgame", BASELINE, game, play, finisher=finisher))

    def _adapted_tables(self) -> Iterator[Condition]:
        """Each policy that was retrained for a restriction, among copies of its ancestor."""
        game, ancestor = self._experiment.game, self._cast.ancestor
        deals = range(self._settings.get("strong_deals", 0))
        for label, entrant in self._cast.adapted.items():
            assert ancestor is not None
            lineup = [entrant, *[ancestor] * (game.num_players - 1)]
            own = [each for each in self._experiment.restrictions if each.label == label]
            yield from self._planner.on_boards(
                "adapted", label, game, lineup, deals, restrictions=own
            )

    def _mixed_tables(self) -> Iterator[Condition]:
        """Each named agent alone among copies of each other one."""
        game, entrants = self._planner.game, self._run.entrants
        if (seats := game.num_players) == 1:
            return
        # At a table for two, it makes no difference who is called the guest.
        pairs = itertools.permutations if seats > 2 else itertools.combinations
        for guest, host in pairs(self._cast.plays[: self._cast.mixed], 2):
            label = f"{entrants[guest.entrant].name} among {entrants[host.entrant].name}"
            lineup = [guest.entrant, *[host.entrant] * (seats - 1)]
            deals = guest.deals[: max(2, len(guest.deals) // seats)]
            yield from self._planner.on_boards("mixed", label, game, lineup, deals)


def _times(play: SelfPlay, factor: int) -> SelfPlay:
    return play._replace(deals=range(len(play.deals) * factor))


def _half(play: SelfPlay) -> range:
    """The deals for a match, which plays each deal twice."""
    return play.deals[: (len(play.deals) + 1) // 2]
