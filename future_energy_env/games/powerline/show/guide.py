"""Help for a person: the legend, what each decision is for, the clock, and the score sheet."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from future_energy_env.compiled import NOBODY, NONE, count, has, members
from future_energy_env.compiled.ruleset import fields
from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.text import commas, counted
from future_energy_env.drawing import (
    BOLT,
    INK,
    MUTED,
    SEATS,
    WHITE,
    Canvas,
    Gain,
    Guide,
    LegendEntry,
    LoggedEvent,
    Purpose,
    ScoreLine,
    TieBreak,
)
from future_energy_env.drawing.guide import RawEvents, rounds_since, total_of
from future_energy_env.games.powerline.engine.planning import colour_of, jokers_left
from future_energy_env.games.powerline.engine.terms import (
    NUM_FACES,
    NUM_WORKERS,
    TILE_LETTERS,
    EventKind,
)
from future_energy_env.games.powerline.setup.variant import Variant
from future_energy_env.games.powerline.show import rules_text as rules
from future_energy_env.games.powerline.show.drawing import icons
from future_energy_env.games.powerline.show.narration import TILE_SUBJECTS

_NEWS = {
    "city": ("cities", 1),
    "station": ("stations", 1),
    "scoring_tile": ("scoring tiles", 1),
    "island": ("the island", -1),
}
_BUILDINGS = {"none": "A city", "opera": "A city with an opera", "church": "A city with a church"}


def _glyph(label: str, outline: str, ink: str = INK) -> LegendEntry:
    return LegendEntry(label, lambda canvas: canvas.glyph(outline, 0, 0, 12, ink))


def _square(label: str, look: icons.IconStyle) -> LegendEntry:
    return LegendEntry(label, partial(icons.draw_square, x=0, y=0, size=26, look=look, edge=INK))


def _die(canvas: Canvas) -> None:
    icons.draw_die(canvas, 0, 0, 26, NUM_FACES - 1, icons.IconStyle(WHITE, MUTED))


class PowerlineGuide(Guide):
    def __init__(self, variant: Variant) -> None:
        self._variant = variant
        self.primer, self.rulebook = rules.primer(variant), rules.rulebook(variant)

    def clock(self, position: Any) -> str:
        state, last = fields(position), self._variant.num_rounds
        if state.player == NOBODY:
            return f"Ended after round {state.round}"
        scoring = self._variant.components.scoring_rounds[state.scorings_done]
        return f"Ends after round {last}. The scoring tiles pay next after round {scoring}"

    def key(self) -> list[LegendEntry]:
        return [
            LegendEntry("A section, with the die that covers it without a joker", _die),
            _square(
                "A worker of this round's plan", icons.COLOURS[0]._replace(outline=icons.WORKER)
            ),
            _square("A section that is built", icons.IconStyle(SEATS[0].colour, WHITE, BOLT)),
            *(
                _glyph(f"{e.capitalize()} station", o, ink)
                for e, (_, ink, o) in icons.ENERGIES.items()
            ),
            *(_glyph(label, icons.BUILDINGS[building]) for building, label in _BUILDINGS.items()),
            _glyph("Jokers: one lets a die cover any section", icons.SUN, icons.JOKER_INK),
            _glyph("Workers follow the dice from red", icons.ARROW, MUTED),
            _glyph("Workers follow the dice from black", icons.BACK_ARROW, MUTED),
        ]

    def purpose(self, position: Any) -> Purpose:
        state = fields(position)
        seat = state.player
        start, placed = state.start[seat], state.placed[seat]
        sizes = [n for n in range(max(placed, 1), NUM_WORKERS + 1) if state.chart[seat, n]]
        left = commas(f"{n} ({state.chart[seat, n]}×)" for n in sizes)
        may_stop = f"You can still finish with {left} workers."
        if start == NONE:
            text = "This sets the order of your dice."
            if needs := self._next_faces(state, seat):
                text += f" Your lines go on: {needs}."
            return Purpose(f"{text} {may_stop}", rules.STARTING)
        if sizes == [placed]:
            return Purpose("Finishing builds your plan, and uses a worker tile.", rules.FINISHING)
        dice = commas(state.dice[colour_of(start, n)] + 1 for n in range(placed + 1, NUM_WORKERS))
        text = f"This is worker {placed + 1}" + f"; the next dice show {dice}" * bool(dice)
        return Purpose(f"Only a finished line scores. {text}. {may_stop}", rules.PLACING)

    def _next_faces(self, state: Any, seat: int) -> str:
        """Each unfinished line, with the next few faces that it needs."""
        variant, needs = self._variant, []
        for line in members(state.unfinished[seat]):
            faces = variant.faces[state.board[seat]][line]
            if has(state.backward[seat], line):
                faces = faces[::-1]
            rest = faces[state.tokens[seat, line] :]
            shown = " ".join(map(str, rest[:3])) + "…" * (len(rest) > 3)
            needs.append(f"{variant.lines[line]} {shown}")
        return commas(needs)

    def news(self, events: Sequence[LoggedEvent], seat: int) -> list[str]:
        """What each player won and lost in the round before."""
        rolls = [place for place, event in enumerate(events) if event.kind == "dice"][-2:]
        gained: dict[int, Counter[str]] = defaultdict(Counter)
        for event in events[rolls[0] : rolls[-1]] if rolls else ():
            if event.kind in _NEWS and event.player is not None and event.amount:
                source, sign = _NEWS[event.kind]
                gained[event.player][source] += sign * event.amount
        return [
            f"{seat_name(player)} got " + commas(f"{n:+d} from {key}" for key, n in own.items())
            for player, own in sorted(gained.items(), key=lambda pair: pair[0] != seat)[:2]
        ]

    def purse(self, position: Any) -> str:
        state = fields(position)
        return counted(int(jokers_left(state, state.player)), "joker")

    def score_sheet(
        self, position: Any, items: dict[str, list[int]], events: Sequence[LoggedEvent]
    ) -> list[ScoreLine]:
        variant, state = self._variant, fields(position)
        rounds = commas(variant.components.scoring_rounds)
        rows = {
            "start": ("Starting points", ""),
            "cities": ("Cities", "A finished line scores its city."),
            "stations": ("Stations", "A station scores once all of its lines are finished."),
            "scoring_tiles": ("Scoring tiles", f"Each pays after the rounds {rounds}."),
            "island": ("Island", rules.island_rule(variant)),
            "unfinished_lines": (
                "Unfinished lines",
                f"{rules.penalty_rule(variant)} No score falls below 0.",
            ),
        }
        counts = [self._counts(state, events, seat) for seat in range(variant.num_players)]
        return [
            ScoreLine(label, items[key], [own[key] for own in counts if key in own], rule)
            for key, (label, rule) in rows.items()
        ]

    def _counts(self, state: Any, events: Sequence[LoggedEvent], seat: int) -> dict[str, str]:
        variant = self._variant
        paid = [each for each in events if (each.kind, each.player) == ("scoring_tile", seat)]
        tiles = (
            f"{sum(each.amount for each in paid if each.subject == tile)} for "
            + TILE_SUBJECTS[TILE_LETTERS[tile]]
            for tile in state.tiles
        )
        cities = commas(variant.lines[line] for line in members(state.cities[seat]))
        stations = commas(variant.stations[each] for each in members(state.stations[seat]))
        return {
            "cities": f"supplies {cities or 'none'}",
            "stations": f"connects {stations or 'none'}",
            "scoring_tiles": commas(tiles),
            "island": counted(int(state.island[seat].sum()), "worker"),
            "unfinished_lines": f"{counted(count(state.unfinished[seat]), 'line')} unfinished",
        }

    def tie_breaks(self, position: Any) -> list[TieBreak]:
        is_english = self._variant.options.edition == "english"
        held = fields(position).tiebreak[: self._variant.num_players].tolist()
        return [("Stations connected" if is_english else "Tokens on lines", held)]

    def gains(self, position: Any, events: RawEvents, seat: int) -> list[Gain]:
        variant, state = self._variant, fields(position)
        total = partial(total_of, events, seat=seat)
        since = partial(rounds_since, events, seat=seat, new_round=EventKind.DICE)
        return [
            *(
                Gain(f"supplies {variant.lines[line]} {{}} round(s) sooner", rounds, 2)
                for line, rounds in since(EventKind.CITY).items()
            ),
            *(
                Gain(f"connects {variant.stations[station]} {{}} round(s) sooner", rounds, 2)
                for station, rounds in since(EventKind.STATION).items()
            ),
            Gain("builds {} more section(s)", state.tokens[seat].sum(), 1.5),
            Gain("keeps {} more joker(s)", state.jokers[seat], 2),
            Gain("saves {} point(s) on the island", -total(EventKind.ISLAND), 1),
            Gain("scores {} more point(s) on the scoring tiles", total(EventKind.SCORING_TILE), 1),
            Gain("leaves {} fewer line(s) unfinished", -count(state.unfinished[seat]), 1.5),
            Gain("keeps the vacation tile", state.has_vacation[seat], 2),
        ]
