"""`HouseGuide`: a game's help for the browser table, under a house rule."""

from collections.abc import Sequence

from future_energy_env.core.house_rules.position import HousePosition
from future_energy_env.core.house_rules.seating import by_player, by_seat
from future_energy_env.drawing import Choice, Guide, LegendEntry, LoggedEvent, ScoreLine


class HouseGuide(Guide):
    """`may_interrupt` says whether the rule could stop a move that takes several actions."""

    def __init__(self, game: Guide, first_answer: int, may_interrupt: bool) -> None:
        self._game, self._first_answer, self._may_interrupt = game, first_answer, may_interrupt

    def key(self) -> list[LegendEntry]:
        return self._game.key()

    def retell(self, events: Sequence[LoggedEvent]) -> list[str]:
        is_answer = [e.kind == "decision" and e.subject >= self._first_answer for e in events]
        pairs = list(zip(events, is_answer, strict=True))
        lines = iter(self._game.retell([event for event, is_ours in pairs if not is_ours]))
        return [event.text if is_ours else next(lines) for event, is_ours in pairs]

    def purse(self, position: HousePosition) -> str:
        return "" if position.is_question else self._game.purse(position.table)

    def shortcuts(self, position: HousePosition) -> list[Choice]:
        return [] if self._may_interrupt else self._game.shortcuts(position.table)

    def score_sheet(self, position: HousePosition, items: dict[str, list[int]]) -> list[ScoreLine]:
        seated = {key: by_seat(position, points) for key, points in items.items()}
        return _by_player(position, self._game.score_sheet(position.table, seated))

    def tie_breaks(self, position: HousePosition) -> list[ScoreLine]:
        return _by_player(position, self._game.tie_breaks(position.table))


def _by_player(position: HousePosition, lines: list[ScoreLine]) -> list[ScoreLine]:
    return [(label, by_player(position, numbers)) for label, numbers in lines]
