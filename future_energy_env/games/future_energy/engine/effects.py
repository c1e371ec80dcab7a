"""The effects of tiles and public contracts that need decisions: what each allows and does.

Each `allow_*` function returns whether it found any legal action. An effect with two choices keeps
the first in `state.picked`, and changes nothing until the second.
"""

from future_energy_env.compiled import NONE, allow, allow_set, bit, has, members, only_if, rule
from future_energy_env.games.future_energy.engine.board import (
    add_line,
    matching_sites,
    put_tile,
    recount_grids,
    remove_line,
    remove_tile,
    room_on_site,
    sites_with_room,
)
from future_energy_env.games.future_energy.engine.contracts import (
    add_to_slot,
    allow_plants,
    contracts_that_fit,
    take_from_display,
    take_plants,
    update_icons,
)
from future_energy_env.games.future_energy.engine.planning import (
    allow_lines,
    allow_purchases,
    count_links_with_room,
    is_purchase_due,
    lay_line,
)
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import (
    ANY_ICON,
    CERTIFICATE_VALUES,
    CONTRACT_SPACES,
    LINK_WORDS,
    NUM_FUELS,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    TO_COLLECTION,
    TO_NUCLEAR_BOARD,
    Act,
    Effect,
    Phase,
    Placement,
    Tile,
    link_at,
)
from future_energy_env.games.future_energy.engine.tiles import build, build_at_crew, gain_money


@rule
def allow_moving_line(rules: Rules, state: Position) -> bool:
    room = (
        Placement.BESIDE_A_RIVAL
        if state.effect == Effect.MOVE_LINE_ANYWHERE
        else Placement.EMPTY_LINK
    )
    if state.picked != NONE:
        return allow_lines(rules, state, room)
    if state.touched[state.turn] == 0 or count_links_with_room(rules, state, room) == 0:
        return False
    for word in range(LINK_WORDS):
        allow_set(state, Act.LIFT + link_at(word, 0), state.lines[state.turn, word])
    return True


@rule
def allow_selling(state: Position) -> bool:
    values = 0
    for value in range(CERTIFICATE_VALUES):
        values |= only_if(state.certificates[state.turn, value] > 0, bit(value))
    allow_set(state, Act.SELL, values)
    return values != 0


@rule
def shifted_slot(slot: int, direction: int) -> int:
    return slot - 1 if direction == SHIFT_LEFT else slot + 1


@rule
def can_shift(rules: Rules, state: Position, slot: int, direction: int) -> bool:
    """A plant may shift to an empty neighbouring space of its contract."""
    card, space = divmod(slot, CONTRACT_SPACES)
    target = shifted_slot(space, direction)
    return 0 <= target < rules.contract_size[card] and not has(state.filled[card], target)


@rule
def allow_shifting(rules: Rules, state: Position) -> bool:
    found = False
    for card in members(state.contracts[state.turn]):
        for space in members(state.filled[card]):
            slot = card * CONTRACT_SPACES + space
            for direction in (SHIFT_LEFT, SHIFT_RIGHT):
                if can_shift(rules, state, slot, direction):
                    found = True
                    if state.picked == NONE:
                        allow(state, Act.PLANT + slot)
                    elif state.picked == slot:
                        allow(state, direction)
    return found


@rule
def allow_free_step(rules: Rules, state: Position) -> bool:
    """The crew may step to a space with no tile or, if planning may end now, to a matching tile."""
    enterable = ~state.tiled
    if state.window == Phase.PLAN and not is_purchase_due(rules, state):
        enterable |= matching_sites(state, state.turn)
    spaces = rules.neighbours[state.crew] & enterable
    allow_set(state, Act.SITE, spaces)
    return spaces != 0


@rule
def placing_sites(rules: Rules, state: Position) -> int:
    """An extra plant goes on a site with one of the player's own; a joint plant, with a rival's."""
    spaces = 0
    for owner in range(rules.num_players):
        is_own = owner == state.turn
        if is_own if state.effect == Effect.EXTRA_PLANT else not is_own:
            spaces |= state.built_on[owner]
    return sites_with_room(rules, state, state.turn, spaces)


@rule
def allow_placing(rules: Rules, state: Position) -> bool:
    sites = placing_sites(rules, state)
    if sites and state.picked == NONE:
        return allow_plants(rules, state, state.contracts[state.turn], ANY_ICON)
    allow_set(state, Act.SITE, sites)
    return sites != 0


@rule
def allow_swapping(state: Position) -> bool:
    """Two fuel tiles of different kinds may trade places."""
    sites = kinds = 0
    for fuel in range(NUM_FUELS):
        if state.picked == NONE or fuel != state.tile[state.picked]:
            sites |= state.sites_with[fuel]
        kinds += state.sites_with[fuel] != 0
    if kinds >= 2:
        allow_set(state, Act.SITE, sites)
    return kinds >= 2


@rule
def allow_doubling(rules: Rules, state: Position) -> bool:
    """A plant from the supply may be added to a single plant under an oil icon."""
    if state.plant_supply[state.turn] == 0:
        return False
    found = False
    for card in members(state.contracts[state.turn]):
        for space in members(rules.spaces_under[card, Tile.OIL]):
            if state.on_contract[card, space] == 1:
                allow(state, Act.PLANT + card * CONTRACT_SPACES + space)
                found = True
    return found


@rule
def allow_effect(rules: Rules, state: Position) -> bool:
    """Allow the choices of the effect in progress. Returns whether there are any."""
    player, effect = state.turn, state.effect
    if effect == Effect.LINES or effect == Effect.BOUGHT_LINES:
        room = Placement.BESIDE_A_RIVAL if effect == Effect.LINES else Placement.EMPTY_LINK
        return state.line_supply[player] > 0 and allow_lines(rules, state, room)
    if effect == Effect.RETURN_PLANT:
        return allow_plants(rules, state, state.contracts[player], ANY_ICON)
    if effect == Effect.OIL_EXTRAS:
        has_room = room_on_site(rules, state, player, state.crew) > 0
        others = state.contracts[player] & ~bit(state.built_from)
        return has_room and allow_plants(rules, state, others, Tile.OIL)
    if effect == Effect.MOVE_LINE or effect == Effect.MOVE_LINE_ANYWHERE:
        return allow_moving_line(rules, state)
    if effect == Effect.SELL_CERTIFICATE:
        return allow_selling(state)
    if effect == Effect.SHIFT_PLANT:
        return allow_shifting(rules, state)
    if effect == Effect.FREE_STEP:
        return allow_free_step(rules, state)
    if effect == Effect.JOINT_PLANTS or effect == Effect.EXTRA_PLANT:
        return allow_placing(rules, state)
    if effect == Effect.FREE_CONTRACT:
        cards = contracts_that_fit(rules, state, player)
        allow_set(state, Act.CONTRACT, cards)
        return cards != 0
    if effect == Effect.SWAP_TILES:
        return allow_swapping(state)
    if effect == Effect.DOUBLE_OIL:
        return allow_doubling(rules, state)
    if effect == Effect.REPEAT_ACTION:
        is_free_to_plan = not is_purchase_due(rules, state)
        return is_free_to_plan and allow_purchases(rules, state, state.plans_taken)
    allow(state, TO_NUCLEAR_BOARD)
    allow(state, TO_COLLECTION)
    return True


@rule
def first_choice(state: Position, action: int) -> int:
    """The link, slot or site that the action picks as the first of two choices, or else NONE."""
    effect = state.effect
    if state.picked != NONE:
        return NONE
    if effect == Effect.MOVE_LINE or effect == Effect.MOVE_LINE_ANYWHERE:
        return action - Act.LIFT
    if (
        effect == Effect.SHIFT_PLANT
        or effect == Effect.JOINT_PLANTS
        or effect == Effect.EXTRA_PLANT
    ):
        return action - Act.PLANT
    return action - Act.SITE if effect == Effect.SWAP_TILES else NONE


@rule
def swap_tiles(state: Position, site: int, other: int) -> None:
    tile, other_tile = state.tile[site], state.tile[other]
    remove_tile(state, site)
    remove_tile(state, other)
    put_tile(state, site, other_tile, NONE)
    put_tile(state, other, tile, NONE)


@rule
def apply_effect(rules: Rules, state: Position, action: int) -> None:
    """Apply the effect once. REPEAT_ACTION never gets here: it is played as a purchase."""
    player, effect, picked = state.turn, state.effect, state.picked
    if effect == Effect.LINES or effect == Effect.BOUGHT_LINES:
        lay_line(rules, state, action - Act.LINE)
    elif effect == Effect.RETURN_PLANT:
        state.plant_supply[player] += 1
        take_plants(rules, state, player, action - Act.PLANT, 1)
    elif effect == Effect.OIL_EXTRAS:
        build_at_crew(rules, state, player, action - Act.PLANT)
    elif effect == Effect.MOVE_LINE or effect == Effect.MOVE_LINE_ANYWHERE:
        remove_line(rules, state, player, picked)
        add_line(rules, state, player, action - Act.LINE)
        recount_grids(rules, state, player)
    elif effect == Effect.SELL_CERTIFICATE:
        state.certificates[player, action - Act.SELL] -= 1
        state.sold_certificates[action - Act.SELL] += 1
        gain_money(state, rules.certificate_points[action - Act.SELL] + state.amount)
    elif effect == Effect.SHIFT_PLANT:
        add_to_slot(state, picked, -1)
        add_to_slot(state, shifted_slot(picked, action), 1)
        update_icons(rules, state, player)
    elif effect == Effect.FREE_STEP:
        state.crew = action - Act.SITE
    elif effect == Effect.JOINT_PLANTS or effect == Effect.EXTRA_PLANT:
        build(rules, state, player, picked, action - Act.SITE, 1)
    elif effect == Effect.FREE_CONTRACT:
        take_from_display(rules, state, player, action - Act.CONTRACT)
    elif effect == Effect.SWAP_TILES:
        swap_tiles(state, picked, action - Act.SITE)
    elif effect == Effect.DOUBLE_OIL:
        state.plant_supply[player] -= 1
        add_to_slot(state, action - Act.PLANT, 1)
    elif action == TO_NUCLEAR_BOARD:
        state.nuclear_board[player] += 1
    else:
        state.collection[player, Tile.NUCLEAR] += 1
    state.picked = NONE
    state.amount = 0 if effect == Effect.SELL_CERTIFICATE else state.amount - 1
