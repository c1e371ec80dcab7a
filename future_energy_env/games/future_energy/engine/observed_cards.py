"""The blocks of an observation that show the cards, and the icons on them."""

from typing import Any

import numpy as np

from future_energy_env.compiled import (
    Column,
    Floats,
    bit,
    column,
    count,
    counts,
    has,
    largest,
    marks,
    members,
    nonzero,
    only_if,
    player_at,
    put_column,
    put_rows,
    rule,
    scratch_table,
    smaller,
    squash,
    squash_count,
    where,
    zeros,
)
from future_energy_env.games.future_energy.engine import features as at
from future_energy_env.games.future_energy.engine.features import (
    ICON_WIDTH,
    CardFeature,
    IconFeature,
    PlayerFeature,
    PublicFeature,
)
from future_energy_env.games.future_energy.engine.public_contracts import fuels_held
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import (
    CONTRACT_SPACES,
    DISPLAY_SIZE,
    MAX_PLAYERS,
    NUM_ICONS,
)
from future_energy_env.games.future_energy.engine.turns import icons_to_join_with

_NO_CARD = CONTRACT_SPACES + 1  # more plants than any contract has
# The feature `prospects` sums each contract's points / plants left. Sixtieths keep that sum exact.
_SIXTIETHS = np.array([60 // max(left, 1) for left in range(_NO_CARD)])
_KINDS = np.arange(1, NUM_ICONS + 1, dtype=np.float32) / NUM_ICONS


@rule
def observe_contracts(
    rules: Rules, state: Position, player: int, seat: int, icons: Any, out: Floats
) -> None:
    """Write the player's unfinished contracts: each card's row, and totals by icon and overall."""
    under_icon, fewest_left = zeros(NUM_ICONS), zeros(NUM_ICONS) + _NO_CARD
    waiting = prospects = 0
    for card in members(state.contracts[player]):
        row, left = at.CARDS + card * at.CARD_WIDTH, count(state.filled[card])
        plants = column(state.on_contract[card], 0, CONTRACT_SPACES)
        put_column(out, row + CardFeature.PLANTS_1, plants / 2, CONTRACT_SPACES)
        out[row + CardFeature.HOLDER_0 + seat] = 1
        out[row + CardFeature.FINISH] = 1 / left
        doubled = nonzero(plants >> 1)
        spaces = column(rules.spaces_under[card], 0, NUM_ICONS) & state.filled[card]
        under_icon = under_icon + counts(spaces) + counts(spaces & doubled)
        fewest_left = where(nonzero(spaces), smaller(fewest_left, left), fewest_left)
        waiting += left + count(doubled)
        prospects += _SIXTIETHS[left] * rules.contract_points[card]
    icons[IconFeature.PLANTS_0 + seat] = squash(under_icon, 1)
    icons[IconFeature.FINISH_0 + seat] = where(state.icons[player], 1 / fewest_left, 0.0)
    row = at.PLAYERS + seat * at.PLAYER_WIDTH
    out[row + PlayerFeature.WAITING] = squash_count(waiting, 5)
    out[row + PlayerFeature.ICONS] = count(state.icons[player]) / NUM_ICONS
    out[row + PlayerFeature.PROSPECTS] = squash(prospects, 10 * 60)


@rule
def observe_cards(
    rules: Rules, state: Position, observer: int, cheapness: Column, out: Floats
) -> None:
    """Write every player's cards, and the `icon` block."""
    icons, joiners, taken = scratch_table(NUM_ICONS, ICON_WIDTH), zeros(NUM_ICONS), 0
    for seat in range(MAX_PLAYERS):
        player = player_at(rules, observer, seat)
        taken |= state.contracts[player] | state.completed[player]
        observe_contracts(rules, state, player, seat, icons, out)
        joins_with = only_if(seat, icons_to_join_with(rules, state, player))
        joiners = where(joins_with, joiners + 1, joiners)
        for card in members(state.public_hand[player]):
            row = at.PUBLICS + card * at.PUBLIC_WIDTH
            out[row + PublicFeature.HOLDER] = (seat + 1) / MAX_PLAYERS
            out[row + PublicFeature.OWN] = seat == 0
    for card in members(taken):
        out[at.CARDS + card * at.CARD_WIDTH + CardFeature.UNSEEN] = 0
    icons[IconFeature.KIND] = column(_KINDS, 0, NUM_ICONS)
    icons[IconFeature.TILES_LEFT] = squash(counts(column(state.sites_with, 0, NUM_ICONS)), 3)
    icons[IconFeature.OFFERED] = marks(bit(state.built_icon + 1) >> 1)  # empty for NONE
    icons[IconFeature.CHEAPNESS] = 0  # filled in after the table is written
    icons[IconFeature.JOINERS] = joiners / MAX_PLAYERS
    put_rows(out, at.ICONS, icons)
    for icon in range(NUM_ICONS):
        best = largest(where(state.sites_with[icon], cheapness, 0.0))
        out[at.ICONS + icon * ICON_WIDTH + IconFeature.CHEAPNESS] = best


@rule
def observe_displays(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    for place in range(state.display_size):
        row = at.CARDS + state.display[place] * at.CARD_WIDTH
        out[row + CardFeature.DISPLAY] = (place + 1) / DISPLAY_SIZE
        out[row + CardFeature.UNSEEN] = 0
    fuels = fuels_held(state, observer)
    for card in range(rules.num_public_contracts):
        row, shown = at.PUBLICS + card * at.PUBLIC_WIDTH, rules.public_contract_tiles[card]
        out[row + PublicFeature.DISPLAY] = has(state.public_display, card)
        out[row + PublicFeature.TILES_HELD] = count(shown & fuels) / count(shown)
    for place in range(state.public_stack_size):
        out[at.PUBLICS + state.public_stack[place] * at.PUBLIC_WIDTH + PublicFeature.UNSEEN] = 1
