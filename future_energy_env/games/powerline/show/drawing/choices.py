"""Each legal action in words, with its cost and the part of the picture that it belongs to."""

from future_energy_env.core.text import counted
from future_energy_env.drawing import Choice
from future_energy_env.games.powerline.engine.planning import colour_of, line_of, needs_joker
from future_energy_env.games.powerline.engine.records import Position, Rules
from future_energy_env.games.powerline.engine.scoring import island_bill, island_price
from future_energy_env.games.powerline.engine.terms import NUM_WORKERS, Act, Colour, is_start_action
from future_energy_env.games.powerline.setup.variant import Variant
from future_energy_env.games.powerline.show.drawing.holdings import island_part
from future_energy_env.games.powerline.show.drawing.network import city_part, section_part
from future_energy_env.games.powerline.show.drawing.scene import die_part


def describe_choice(variant: Variant, rules: Rules, state: Position, action: int) -> Choice:
    seat = state.player
    placed = int(state.placed[seat])
    if action == Act.VACATION:
        saved = counted(island_bill(rules, state, seat), "point")
        return Choice(action, f"Finish, and use the vacation tile to save {saved}")
    if action == Act.FINISH:
        return Choice(action, f"Finish with {counted(placed, 'worker')}")
    if is_start_action(action):
        first = Colour(colour_of(action - Act.START, 0))
        dice = (state.dice[colour_of(action - Act.START, n)] + 1 for n in range(NUM_WORKERS))
        label, detail = f"Start with the {first.label} worker", f"dice {' '.join(map(str, dice))}"
        return Choice(action, label, die_part(first), detail=detail)
    colour = Colour(colour_of(state.start[seat], placed))
    face, line = state.dice[colour], line_of(action)
    if action == Act.ISLAND:
        cost = f"−{island_price(rules, state, seat, placed, face)}"
        label = f"Send the {colour.label} worker to the island"
        return Choice(action, label, island_part(seat), cost)
    cost = "joker" if needs_joker(rules, state, seat, action, face) else ""
    label = f"Put the {colour.label} worker on the line to {variant.action_names[action]}"
    faces, covered = variant.faces[state.board[seat]][line], int(state.covered[seat, line])
    section = covered if action == line else len(faces) - 1 - covered
    points = counted(variant.components.lines[variant.lines[line]].points, "point")
    detail = f"covers a {faces[section]}, section {covered + 1} of {len(faces)}; {points}"
    part = section_part(seat, line, section)
    return Choice(
        action, label, part, cost, (city_part(seat, line),), detail=detail, is_near=covered > 0
    )
