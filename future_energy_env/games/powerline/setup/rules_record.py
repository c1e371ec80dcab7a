"""Filling the `Rules` record from a variant."""

from typing import Any

from future_energy_env.compiled import NONE, bit, only_if, squash
from future_energy_env.compiled.ruleset import set_of
from future_energy_env.games.powerline.engine import features, terms
from future_energy_env.games.powerline.engine.features import (
    EndFeature,
    GlobalFeature,
    LineFeature,
    PlayerFeature,
    StationFeature,
)
from future_energy_env.games.powerline.engine.terms import MAX_LINES, TILE_LETTERS, Energy
from future_energy_env.games.powerline.setup.variant import Variant


def fill_rules(variant: Variant, rules: Any) -> None:
    options = variant.options
    rules.adventure_island = options.adventure_island
    rules.vacation = options.vacation
    rules.english_edition = options.edition == "english"
    rules.blue_side = set_of(options.blue_seats)
    rules.given_boards[:] = NONE
    rules.given_boards[: len(variant.given_boards)] = variant.given_boards
    rules.tile_piles[:] = [set_of(map(TILE_LETTERS.index, pile)) for pile in options.tile_piles]
    for seat in range(variant.num_players):
        rules.chart_tiles[seat, 1:] = variant.chart(seat).tiles
        rules.chart_lines[seat, 1:] = variant.chart(seat).lines
    _fill_network(variant, rules)
    _fill_boards(variant, rules)
    _fill_points(variant, rules)
    _fill_blank_observation(variant, rules)


def _fill_network(variant: Variant, rules: Any) -> None:
    lines = list(variant.components.lines.values())
    rules.lines = set_of(range(len(lines)))
    rules.operas = set_of(n for n, line in enumerate(lines) if line.building == "opera")
    rules.churches = set_of(n for n, line in enumerate(lines) if line.building == "church")
    rules.best_line = max(range(len(lines)), key=lambda number: lines[number].points)
    for number, line in enumerate(lines):
        rules.line_sections[number], rules.line_points[number] = line.sections, line.points
        for side, station in enumerate(variant.line_ends[number]):
            rules.station_at[number + side * MAX_LINES] = station
            rules.station_lines[station] |= bit(number)
    rules.stations = set_of(range(len(variant.stations)))
    for number, printed in enumerate(variant.components.stations.values()):
        rules.station_points[number] = printed.points
        rules.stations_using[Energy[printed.energy.upper()]] |= bit(number)


def _fill_boards(variant: Variant, rules: Any) -> None:
    rules.num_boards = len(variant.boards)
    rules.face[:] = NONE
    for board, lines in enumerate(variant.faces):
        for line, faces in enumerate(lines):
            for end, seen in ((line, faces), (line + MAX_LINES, faces[::-1])):
                rules.ends_showing[board, seen[0] - 1] |= bit(end)
                rules.face[board, end, : len(seen)] = [face - 1 for face in seen]
                offers = [bit(MAX_LINES * (face - 1) + line) for face in seen]
                rules.offer[board, end, : len(seen)] = offers


def _fill_points(variant: Variant, rules: Any) -> None:
    parts = variant.components
    rules.scoring_rounds[:] = parts.scoring_rounds
    gifts = parts.jokers.side_b if variant.options.uses_side_b else parts.jokers.side_a
    rules.scoring_jokers[: len(gifts)] = gifts
    for lines in range(1, MAX_LINES + 1):
        listed = min(lines, len(parts.penalty.lines))
        further = (lines - listed) * parts.penalty.each_further
        rules.penalty[lines] = parts.penalty.lines[listed - 1] + further
    for tile, letter in enumerate(TILE_LETTERS):
        rules.tile_pays_each |= only_if(parts.tiles[letter].each, bit(tile))
        for scoring, row in enumerate(variant.tile_points(letter)):
            for least, points in zip(parts.tiles[letter].bands, row, strict=True):
                rules.tile_points[tile, scoring, least:] = points


def _fill_blank_observation(variant: Variant, rules: Any) -> None:
    """Write the features that never change, for each board. A block's first index is the board."""
    blocks = {
        name: block.of(rules.blank_observation)
        for name, block in features.OBSERVATION_LAYOUT.items()
    }
    for number, line in enumerate(variant.components.lines.values()):
        blocks["end"][:, [number, number + MAX_LINES], EndFeature.LINE] = (number + 1) / MAX_LINES
        row = blocks["line"][:, number]
        for column, station in enumerate(variant.line_ends[number], LineFeature.STATION_A):
            row[:, column] = (station + 1) / terms.MAX_STATIONS
        row[:, LineFeature.LENGTH] = line.sections / terms.MAX_SECTIONS
        row[:, LineFeature.CITY_POINTS] = squash(line.points, 10)
        row[:, LineFeature.OPERA] = line.building == "opera"
        row[:, LineFeature.CHURCH] = line.building == "church"
        row[:, features.LINE_FACES :] = (rules.face[:, number, :-1] + 1) / terms.NUM_FACES
    for number, printed in enumerate(variant.components.stations.values()):
        blocks["station"][:, number, StationFeature[printed.energy.upper()]] = 1
        blocks["station"][:, number, StationFeature.POINTS] = squash(printed.points, 7)
    blocks["player"][:, : variant.num_players, PlayerFeature.PRESENT] = 1
    blocks["global"][..., GlobalFeature.ADVENTURE_ISLAND] = variant.options.adventure_island
    blocks["global"][..., GlobalFeature.SIDE_B] = variant.options.uses_side_b
    blocks["global"][..., GlobalFeature.ENGLISH] = variant.options.edition == "english"
