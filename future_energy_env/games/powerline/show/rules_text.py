"""The rules in prose with this variant's numbers, as a language model's prompt needs them."""

from future_energy_env.core.text import commas
from future_energy_env.games.powerline.engine.terms import Colour
from future_energy_env.games.powerline.setup.variant import Variant
from future_energy_env.games.powerline.show.narration import TILE_SUBJECTS, counted

_SUBJECTS = TILE_SUBJECTS | {
    "H": "1 if no tile for 5 or 6 workers is left",
    "I": "1 if no tile for 3 workers is left",
    "J": "tokens on the line that is worth most",
    "K": "wind and hydro stations, but at most 1 unless you have both kinds",
}


def rules_text(variant: Variant) -> str:
    return "\n\n".join(section(variant) for section in (_overview, _round, _scoring, _network))


def _overview(variant: Variant) -> str:
    ties = "stations" if variant.options.edition == "english" else "tokens on lines"
    return (
        f"Powerline, for {counted(variant.num_players, 'player')}, in {variant.num_rounds} rounds. "
        f"Most points wins, then most {ties}. No score falls below 0. You build lines on your own "
        "board, where each section shows a die face. All plan in secret with the same dice.\n"
        "On the table a line is its city, its points, and its sections between its two stations. "
        "A digit is an empty section, # a built one, and * a worker of this round's plan."
    )


def _round(variant: Variant) -> str:
    parts, options = variant.components, variant.options
    island = f"costs {counted(parts.island.cost, 'point')}"
    if options.adventure_island:
        island += (
            " times the height of your stack of that die face there, this worker included, but at "
            f"most {parts.island.most_per_token}"
        )
    vacation = " Once a game, end with `vacation` to make that round's island free."
    charts = {"green": parts.charts.green, "blue": parts.charts.blue}
    sides = {"blue" if s in options.blue_seats else "green" for s in range(variant.num_players)}
    limits = "; ".join(f"{commas(charts[side].lines)} on the {side} side" for side in sorted(sides))
    return (
        "A round. Six dice are rolled, one for each worker.\n"
        f"1. Choose your first worker. They follow in the order {commas(Colour.labels())}, or its "
        "reverse, and none is skipped.\n"
        "2. Put each worker on the next section of a line, which must show its die's face unless "
        "you spend a joker. An empty line may be begun from either station, and keeps that "
        f"direction. Or put the worker on the island, which {island}.\n"
        "3. Finish after 1 to 6 workers. That uses up one of your tiles for that number, so one "
        f"must be left. With 1 to 6 workers you may use at most so many lines: {limits}. A plan of "
        f"one worker earns {counted(parts.jokers.lone_worker, 'joker')}."
        f"{vacation * options.vacation}\n"
        "4. All plans are built. The island is paid for; then a finished line scores its city, and "
        "a station scores once all of its lines are finished."
    )


def _scoring(variant: Variant) -> str:
    parts = variant.components
    jokers = parts.jokers.side_b if variant.options.uses_side_b else parts.jokers.side_a
    tiles = (
        f"- {letter} ({_SUBJECTS[letter]}), from {commas(parts.tiles[letter].bands)}: "
        + " / ".join(map(commas, variant.tile_points(letter)))
        + " for each" * parts.tiles[letter].each
        for letter in sorted(set("".join(variant.options.tile_piles)))
    )
    return (
        f"Scoring. After the rounds {commas(variant.components.scoring_rounds)} the three scoring "
        f"tiles on the table pay, and after the first two of these you get {jokers[0]} and "
        f"{jokers[1]} jokers. At the end, 1, 2... lines that are begun but unfinished cost "
        f"{commas(parts.penalty.lines)} points, and each further one {parts.penalty.each_further}. "
        "Each tile has what it counts, the counts from which its bands begin, and those bands' "
        "points at the first / second / third scoring:\n" + "\n".join(tiles)
    )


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
