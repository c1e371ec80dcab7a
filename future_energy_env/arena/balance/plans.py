"""`Plan`: the conditions that each kind of balance experiment plays."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from future_energy_env.arena.balance import changes
from future_energy_env.arena.balance.analysis.cards import PROBE_DEALS, Cards, probe_label
from future_energy_env.arena.balance.changes import Variant
from future_energy_env.arena.balance.stand_ins import Boards
from future_energy_env.arena.balance.strong import is_policy
from future_energy_env.arena.balance.tallies import make_condition, refusable_offer
from future_energy_env.arena.runs.conditions import BASELINE, Condition
from future_energy_env.bots.entrants import Entrant
from future_energy_env.core.balance_hooks import Intervention
from future_energy_env.core.game import Game
from future_energy_env.io.components import get_value
from future_energy_env.io.errors import InputError

_NOVICE_DEALS = 1000
_MOST_CHECKED = 3  # cards out of line that the strong player tries too


class Level(NamedTuple):
    """A level of skill."""

    entrant: int
    deals: range
    name: str = ""  # of a level whose variants have entrants of their own
    retrained: Mapping[str, int] = {}  # those, by the variants' labels

    @property
    def details(self) -> dict[str, Any]:
        return {"agent": self.name} if self.name else {}


class Plan:
    def __init__(self, game: Game, boards: Boards) -> None:
        self.game, self._boards = game, boards

    def on_boards(
        self, role: str, label: str, game: Game, lineup: list[int], deals: range, **details: Any
    ) -> Iterator[Condition]:
        for rules, own, board in self._boards.share(game, deals):
            yield make_condition(role, label, rules, lineup, own, **details, **board)

    def baseline(self, level: Level, **details: Any) -> Iterator[Condition]:
        details |= level.details
        return self.on_boards(
            "baseline", BASELINE, self.game, [level.entrant], level.deals, **details
        )

    def variant(self, role: str, variant: Variant, level: Level) -> Iterator[Condition]:
        label, changed, rules = variant
        lineup = [level.retrained.get(label, level.entrant)]
        return self.on_boards(
            role, label, rules, lineup, level.deals, changes=changed, **level.details
        )

    def gift(
        self, role: str, label: str, games: Sequence[Game], level: Level, **details: Any
    ) -> Iterator[Condition]:
        """`games` give it to each seat. The seats take turns, by deal and by board."""
        for seat, game in enumerate(games):
            for number, (rules, deals, board) in enumerate(self._boards.share(game, level.deals)):
                if own := deals[(seat - number) % len(games) :: len(games)]:
                    more = details | level.details | board
                    yield make_condition(
                        role, label, rules, [level.entrant], own, seat=seat, **more
                    )

    def health_checks(
        self, level: Level, rival: int, entrants: Mapping[int, Entrant]
    ) -> list[Condition]:
        own, deals = level.entrant, level.deals
        label = f"{entrants[own].name} against {entrants[rival].name}"
        match = deals[:_NOVICE_DEALS] if own == 0 else deals[: (len(deals) + 1) // 2]
        conditions = list(self.on_boards("skill", label, self.game, [own, rival], match))
        # Taking a game back to an earlier move needs agents that remember nothing.
        forgets = (own == 0 and entrants[own].compiled) or is_policy(entrants[own].agent)
        if self.game.num_players > 1 and refusable_offer(self.game) and forgets:
            label = "one offer refused"
            conditions += self.on_boards("refusal", label, self.game, [own], deals, **level.details)
        return conditions

    def against_its_start(
        self, variants: Sequence[Variant], level: Level, start: int
    ) -> Iterator[Condition]:
        """Each retrained policy shares a table with the one that it was made from."""
        deals = level.deals[: (len(level.deals) + 1) // 2]
        for label, _, game in [Variant(BASELINE, {}, self.game), *variants]:
            own = level.retrained.get(label, level.entrant)
            yield from self.on_boards("retrained", label, game, [own, start], deals)

    def card(self, card: Intervention, level: Level) -> Iterator[Condition]:
        try:
            value = {"key": card.value, "value": get_value(self.game.components, card.value)}
        except InputError:  # it has no such number, or a dot in its name
            value = {"key": ""}
        about = {"group": card.group, "name": card.name, "cost": card.cost, **value}
        games = changes.giving(self.game, card)
        return self.gift("card", changes.label_of(card), games, level, **about)

    def other_values(
        self, found: Cards, cards: Mapping[str, Intervention], level: Level
    ) -> Iterator[Condition]:
        """The next value to try for each card that is out of line."""
        for card in found.cards:
            if card.suggestion and (value := card.suggestion.untried) is not None:
                try:
                    mended = changes.apply_changes(self.game, {card.suggestion.key: value}).game
                except InputError:  # past the game's limits
                    continue
                longer = level._replace(deals=range(PROBE_DEALS * found.deals))
                for given in filter(None, [card.label, card.typical_peer]):
                    label = probe_label(given, card.suggestion.key, value)
                    yield from self.gift(
                        "probe", label, changes.giving(mended, cards[given]), longer
                    )

    def second_opinions(
        self, found: Cards, cards: Mapping[str, Intervention], level: Level
    ) -> Iterator[Condition]:
        """The worst cards beside a typical peer each, in as many deals as the level has in all."""
        peers = {card.label: card.typical_peer for card in found.cards}
        worst = found.out_of_line[:_MOST_CHECKED]
        deals = level.deals[: min(found.deals, max(1, len(level.deals) // max(1, len(worst))))]
        for label in dict.fromkeys(label for own in worst for label in (own, peers[own]) if label):
            yield from self.card(cards[label], level._replace(deals=deals))
