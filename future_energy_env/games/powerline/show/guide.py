"""Help for the browser table: the legend and the score sheet."""

from functools import partial
from typing import Any

from future_energy_env.compiled.ruleset import fields
from future_energy_env.drawing import (
    BOLT,
    INK,
    MUTED,
    SEATS,
    WHITE,
    Canvas,
    Guide,
    LegendEntry,
    ScoreLine,
)
from future_energy_env.games.powerline.engine.planning import jokers_left
from future_energy_env.games.powerline.engine.terms import NUM_FACES
from future_energy_env.games.powerline.setup.variant import Variant
from future_energy_env.games.powerline.show.drawing import icons
from future_energy_env.games.powerline.show.narration import counted

_RENAMED = {"start": "starting points"}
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

    def purse(self, position: Any) -> str:
        state = fields(position)
        return counted(int(jokers_left(state, state.player)), "joker")

    def score_sheet(self, position: Any, items: dict[str, list[int]]) -> list[ScoreLine]:
        return super().score_sheet(position, {_RENAMED.get(k, k): v for k, v in items.items()})

    def tie_breaks(self, position: Any) -> list[ScoreLine]:
        is_english = self._variant.options.edition == "english"
        held = fields(position).tiebreak[: self._variant.num_players].tolist()
        return [("Stations connected" if is_english else "Tokens on lines", held)]
