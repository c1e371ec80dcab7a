"""The rules in prose with this variant's numbers, for the table's page and for language models."""

from future_energy_env.core.text import commas, counted
from future_energy_env.drawing.guide import RuleSection, sections_as_text
from future_energy_env.games.powerline.engine.terms import Colour
from future_energy_env.games.powerline.setup.variant import Variant
from future_energy_env.games.powerline.show.narration import TILE_SUBJECTS

STARTING, PLACING, FINISHING = "The order of the workers", "Placing a worker", "Finishing a plan"

_SUBJECTS = TILE_SUBJECTS | {
    "H": "1 if no tile for 5 or 6 workers is left",
    "I": "1 if no tile for 3 workers is left",
    "J": "tokens on the line that is worth most",
    "K": "wind and hydro stations, but at most 1 unless you have both kinds",
}


def primer(variant: Variant) -> list[str]:
    return [
        f"Goal: the most points after {variant.num_rounds} rounds. A finished line scores its "
        "city, and a station scores once all of its lines are finished. Scoring tiles pay after "
        f"the rounds {commas(variant.components.scoring_rounds)}. Unfinished lines cost points.",
        "Each round six dice are rolled. Take them in order, from the left or the right. Put each "
        "die's worker on the next section of a line that shows its face, or on the island, which "
        "costs points. A joker lets a die fit any section, but jokers that you keep may score. "
        "Stop when you like, but each number of workers can be used only so often.",
    ]


def rulebook(variant: Variant) -> list[RuleSection]:
    parts, options = variant.components, variant.options
    ties = "stations" if options.edition == "english" else "tokens on lines"
    vacation = "\nOnce a game, finish with the vacation tile to make that round's island free."
    sections = {
        "The goal": (
            f"Powerline is played here by {counted(variant.num_players, 'player')}, in "
            f"{variant.num_rounds} rounds. Most points wins, and a tie goes to the most {ties}. No "
            "score falls below 0.\n"
            "You build lines on your own board. A line joins two stations and supplies one city, "
            "and each of its sections shows a die face."
        ),
        "A round": (
            "Six dice are rolled, one for each worker. All players plan in secret with the same "
            "dice. Then all plans are built: the island is paid for, a finished line scores its "
            "city, and a station scores once all of its lines are finished."
        ),
        STARTING: (
            f"They follow in the order {commas(Colour.labels())}, or its reverse. You choose the "
            "first, and none is skipped."
        ),
        PLACING: (
            "Put it on the next section of a line, which must show its die's face unless you spend "
            "a joker. An empty line may be begun from either station, and keeps that direction.\n"
            f"Or put it on the island. {island_rule(variant)}"
        ),
        FINISHING: (
            "Finish after 1 to 6 workers. That uses up one of your worker tiles for that number, "
            "so one must be left. A plan that can take no more workers finishes by itself.\n"
            f"{_line_limits(variant)} A plan of one worker "
            f"earns {counted(parts.jokers.lone_worker, 'joker')}."
            f"{vacation * options.vacation}"
        ),
        "The end": penalty_rule(variant),
        "Scoring tiles": _scoring(variant),
    }
    return [RuleSection(*section) for section in sections.items()]


def rules_text(variant: Variant) -> str:
    notation = (
        "On the table a line is its city, its points, and its sections between its two stations. "
        "A digit is an empty section, # a built one, and * a worker of this round's plan."
    )
    return "\n\n".join([sections_as_text(rulebook(variant)), notation, _network(variant)])


def island_rule(variant: Variant) -> str:
    island = variant.components.island
    rule = f"A worker on the island costs {counted(island.cost, 'point')}"
    if variant.options.adventure_island:
        rule += (
            " times the height of your stack of that die face there, this worker included, but at "
            f"most {island.most_per_token}"
        )
    return f"{rule}."


def penalty_rule(variant: Variant) -> str:
    penalty = variant.components.penalty
    return (
        f"At the end, 1, 2… lines that are begun but unfinished cost {commas(penalty.lines)} "
        f"points, and each further one {penalty.each_further}."
    )


def _scoring(variant: Variant) -> str:
    parts = variant.components
    jokers = parts.jokers.side_b if variant.options.uses_side_b else parts.jokers.side_a
    letters = sorted(set("".join(variant.options.tile_piles)))
    return (
        f"After the rounds {commas(parts.scoring_rounds)} the three scoring tiles on the table "
        f"pay. You also get {counted(jokers[0], 'joker')} after the first of these, and "
        f"{jokers[1]} after the second.\n" + "\n".join(_tile(variant, letter) for letter in letters)
    )


def _tile(variant: Variant, letter: str) -> str:
    tile = variant.components.tiles[letter]
    scorings = (
        f"After round {number} it pays "
        + commas(
            f"{points}{' each' * tile.each} if you have {least} or more"
            for least, points in zip(tile.bands, row, strict=True)
        )
        for number, row in zip(
            variant.components.scoring_rounds, variant.tile_points(letter), strict=True
        )
    )
    return f"- Scoring tile {letter} counts {_SUBJECTS[letter]}. {'. '.join(scorings)}."


def _line_limits(variant: Variant) -> str:
    charts, blue = variant.components.charts, variant.options.blue_seats
    sides = {"blue" if seat in blue else "green" for seat in range(variant.num_players)}
    limits = {side: getattr(charts, side).lines for side in sorted(sides)}
    if len(numbers := {most for lines in limits.values() for most in lines}) == 1:
        return f"A plan may work on at most {counted(numbers.pop(), 'line')}."
    listed = "; ".join(f"{commas(lines)} on the {side} side" for side, lines in limits.items())
    return f"With 1 to 6 workers you may use at most so many lines: {listed}."


def _network(variant: Variant) -> str:
    parts = variant.components
    stations = (f"{name} ({s.energy}) {s.points}" for name, s in parts.stations.items())
    buildings = (
        f"{city} ({line.building})" for city, line in parts.lines.items() if line.building != "none"
    )
    return (
        f"The stations and their points: {commas(stations)}.\n"
        f"Cities with a building: {commas(buildings) or 'none'}."
    )
