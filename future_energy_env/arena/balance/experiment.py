"""`Experiment` is what the user asked for. `Planner` lists the conditions to play for it."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from future_energy_env.arena.balance.boards import GeneratedBoards
from future_energy_env.arena.balance.cards import PROBE_DEALS, CardFindings, probe_label
from future_energy_env.arena.balance.play.tallies import make_condition
from future_energy_env.arena.balance.variants import (
    MAX_VARIANTS,
    RuleVariant,
    apply_changes,
    games_with_gift,
)
from future_energy_env.arena.runs.conditions import BASELINE, Condition
from future_energy_env.core.balance_hooks import Intervention
from future_energy_env.core.game import Game
from future_energy_env.core.restrictions import Restriction
from future_energy_env.io.components import get_value
from future_energy_env.io.errors import InputError

_MOST_SECOND_OPINIONS = 3  # outliers that the strong player plays too


@dataclass(frozen=True)
class Experiment:
    game: Game
    variants: Sequence[RuleVariant]  # --vary
    gifts: Mapping[str, Sequence[Game]]  # --worth: by label, the game that gives it to each seat
    cards: Mapping[str, Intervention]  # --cards, by label
    ranges: Mapping[str, Sequence[Any]]  # --tune
    boards: int  # 0 without --boards
    restrictions: Sequence[Restriction]  # --without, --always and --strategies
    places: Sequence[Restriction]  # --worth and --strategies: one for each place
    is_survey: bool  # --strategies

    @property
    def is_health_check(self) -> bool:
        asked = self.variants, self.gifts, self.cards, self.ranges, self.restrictions, self.places
        return not any(asked)

    def rule_sets(self) -> dict[str, Game]:
        """By label: the unchanged game, its variants, and a sample of what tuning may try."""
        variants = list(self.variants)
        samples = sample_ranges(self.ranges)
        trials = [{key: value} for key, values in samples.items() for value in values]
        if len(samples) > 1:
            trials += [{key: values[end] for key, values in samples.items()} for end in (0, -1)]
        for changes in trials:
            with contextlib.suppress(InputError):  # the search skips these too
                variants.append(apply_changes(self.game, changes))
        return {BASELINE: self.game} | {variant.label: variant.game for variant in variants}


def sample_ranges(ranges: Mapping[str, Sequence[Any]]) -> dict[str, Sequence[Any]]:
    """The ends and the middle of each range, and the values of each list."""
    return {
        key: [values[0], values[len(values) // 2], values[-1]]
        if isinstance(values, range)
        else values[:MAX_VARIANTS]
        for key, values in ranges.items()
    }


class SelfPlay(NamedTuple):
    """One agent that plays every seat, and the deals that it plays."""

    entrant: int
    deals: range
    # With --retrain, each variant has an entrant of its own, and `name` stands for them all.
    name: str = ""
    entrant_by_variant: Mapping[str, int] = {}

    @property
    def details(self) -> dict[str, Any]:
        return {"agent": self.name} if self.name else {}

    def entrant_for(self, label: str) -> int:
        return self.entrant_by_variant.get(label, self.entrant)


class Planner:
    """Makes conditions. A condition's role tells the analysis what its games are for.

    baseline   the unchanged rules
    variant    changed rules, on the baseline's deals
    trial      a variant that tuning tries
    given      one seat has a gift of --worth
    card       one seat has a gift of --cards
    probe      the same, with another value on a card that is out of line
    refusal    a baseline game, replayed with one offer refused
    skill      two agents share the table
    retrained  a retrained policy shares the table with the one that it started from
    ranking    two agents share the table, to see whom the headline should follow
    mixed      one agent among copies of another
    restricted ordinary games, each played on again under every restriction that would bind
    places     the same, where each restriction denies one place
    adapted    a policy retrained for a restriction, among copies of the one that it started from
    endgame    ordinary games, in which the losers' last decisions are tried in other ways
    """

    def __init__(self, game: Game, boards: GeneratedBoards) -> None:
        self.game, self._boards = game, boards

    def on_boards(
        self, role: str, label: str, game: Game, lineup: list[int], deals: range, **details: Any
    ) -> Iterator[Condition]:
        for rules, own_deals, board in self._boards.share(game, deals):
            yield make_condition(role, label, rules, lineup, own_deals, **details, **board)

    def self_play(
        self, role: str, label: str, game: Game, play: SelfPlay, **details: Any
    ) -> Iterator[Condition]:
        lineup = [play.entrant_for(label)]
        return self.on_boards(role, label, game, lineup, play.deals, **details, **play.details)

    def baseline(self, play: SelfPlay, **details: Any) -> Iterator[Condition]:
        return self.self_play("baseline", BASELINE, self.game, play, **details)

    def variant(self, role: str, variant: RuleVariant, play: SelfPlay) -> Iterator[Condition]:
        return self.self_play(role, variant.label, variant.game, play, changes=variant.changes)

    def gift(
        self, role: str, label: str, games: Sequence[Game], play: SelfPlay, **details: Any
    ) -> Iterator[Condition]:
        """`games[seat]` gives it to that seat. The seats take turns, by deal and by board."""
        for seat, game in enumerate(games):
            for number, (rules, deals, board) in enumerate(self._boards.share(game, play.deals)):
                if own_deals := deals[(seat - number) % len(games) :: len(games)]:
                    more = details | play.details | board
                    yield make_condition(
                        role, label, rules, [play.entrant], own_deals, seat=seat, **more
                    )

    def restricted(
        self, role: str, restrictions: Sequence[Restriction], play: SelfPlay
    ) -> Iterator[Condition]:
        if restrictions:
            yield from self.self_play(role, role, self.game, play, restrictions=list(restrictions))

    def card(self, card: Intervention, play: SelfPlay) -> Iterator[Condition]:
        try:
            value = {"key": card.value, "value": get_value(self.game.components, card.value)}
        except InputError:  # it has no such number, or a dot in its name
            value = {"key": ""}
        details = {"group": card.group, "name": card.name, "cost": card.cost, **value}
        return self.gift("card", card.label, games_with_gift(self.game, card), play, **details)

    def probes(
        self, found: CardFindings, cards: Mapping[str, Intervention], play: SelfPlay
    ) -> Iterator[Condition]:
        """The next value to try for each card that is out of line."""
        longer = play._replace(deals=range(PROBE_DEALS * found.deals))
        for card in found.cards:
            if card.suggestion and (value := card.suggestion.untried) is not None:
                try:
                    changed = apply_changes(self.game, {card.suggestion.key: value}).game
                except InputError:  # past the game's limits
                    continue
                for gift in filter(None, [card.label, card.typical_peer]):
                    label = probe_label(gift, card.suggestion.key, value)
                    games = games_with_gift(changed, cards[gift])
                    yield from self.gift("probe", label, games, longer)

    def second_opinions(
        self, found: CardFindings, cards: Mapping[str, Intervention], play: SelfPlay
    ) -> Iterator[Condition]:
        """The worst cards and a typical peer of each. The cards share the agent's deals."""
        peers = {card.label: card.typical_peer for card in found.cards}
        worst = found.out_of_line[:_MOST_SECOND_OPINIONS]
        deals = play.deals[: min(found.deals, max(1, len(play.deals) // max(1, len(worst))))]
        for label in dict.fromkeys(label for own in worst for label in (own, peers[own]) if label):
            yield from self.card(cards[label], play._replace(deals=deals))
