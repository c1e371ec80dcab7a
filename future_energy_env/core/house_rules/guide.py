"""`HouseGuide`: a game's help for the browser table, under a house rule."""

from collections.abc import Sequence
from typing import Any

from future_energy_env.core.house_rules.position import HousePosition
from future_energy_env.core.house_rules.seating import by_player, by_seat, renamed
from future_energy_env.drawing import (
    Choice,
    Gain,
    Guide,
    LegendEntry,
    LoggedEvent,
    Purpose,
    RuleSection,
    ScoreLine,
    TieBreak,
)
from future_energy_env.drawing.guide import RawEvents


class HouseGuide(Guide):
    """`may_interrupt` says whether the rule could stop a move that takes several actions."""

    def __init__(
        self, game: Guide, rule: RuleSection, first_answer: int, may_interrupt: bool
    ) -> None:
        self._game, self._rule = game, rule
        self._first_answer, self._may_interrupt = first_answer, may_interrupt
        self.primer = [*game.primer, f"{rule.title}. The rules explain it."]
        self.rulebook = [rule, *game.rulebook]

    def key(self) -> list[LegendEntry]:
        return self._game.key()

    def clock(self, position: HousePosition) -> str:
        return renamed(position, self._game.clock(position.table))

    def retell(self, events: Sequence[LoggedEvent]) -> list[str]:
        is_answer = [e.kind == "decision" and e.subject >= self._first_answer for e in events]
        pairs = list(zip(events, is_answer, strict=True))
        lines = iter(self._game.retell([event for event, is_ours in pairs if not is_ours]))
        return [event.text if is_ours else next(lines) for event, is_ours in pairs]

    def news(self, events: Sequence[LoggedEvent], seat: int) -> list[str]:
        return self._game.news(events, seat)

    def purpose(self, position: HousePosition) -> Purpose:
        if position.is_question:
            return Purpose("The house rule asks this.", self._rule.title)
        return self._game.purpose(position.table)

    def purse(self, position: HousePosition) -> str:
        return "" if position.is_question else self._game.purse(position.table)

    def anchor(self, position: HousePosition) -> str | None:
        return self._game.anchor(position.table)

    def standing_actions(self, position: HousePosition) -> list[int]:
        return [] if position.is_question else self._game.standing_actions(position.table)

    def shortcuts(self, position: HousePosition) -> list[Choice]:
        return [] if self._may_interrupt else self._game.shortcuts(position.table)

    def is_mid_move(self, position: HousePosition) -> bool:
        return not self._may_interrupt and self._game.is_mid_move(position.table)

    def score_sheet(
        self, position: HousePosition, items: dict[str, list[int]], events: Sequence[LoggedEvent]
    ) -> list[ScoreLine]:
        seated = {key: by_seat(position, points) for key, points in items.items()}
        return [
            line._replace(
                points=by_player(position, line.points),
                counts=line.counts and by_player(position, line.counts),
            )
            for line in self._game.score_sheet(position.table, seated, _seated(position, events))
        ]

    def tie_breaks(self, position: HousePosition) -> list[TieBreak]:
        lines = self._game.tie_breaks(position.table)
        return [(label, by_player(position, numbers)) for label, numbers in lines]

    def gains(self, position: HousePosition, events: RawEvents, seat: int) -> list[Gain]:
        seated = _seated(position, events)
        return self._game.gains(position.table, seated, position.players.index(seat))


def _seated(position: HousePosition, events: Sequence[Any]) -> list[Any]:
    """The events as the plain game knows them: by seat, where the history goes by player."""
    seats = {player: seat for seat, player in enumerate(position.players)}
    return [
        e._replace(player=seats.get(e.player, e.player), other=seats.get(e.other, e.other))
        for e in events
    ]
