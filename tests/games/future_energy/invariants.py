"""Template: random games in which every position is checked, in compiled code."""

from typing import Any

from future_energy_env.compiled import (
    NOBODY,
    NONE,
    Code,
    below,
    count,
    has,
    kernel,
    members,
    nth_legal,
    rule,
)
from future_energy_env.compiled.jit.memory import clear_record
from future_energy_env.compiled.signatures import (
    Numbers,
    Observation,
    Positions,
    RulesArray,
    Streams,
)
from future_energy_env.games.future_energy.engine.terms import EventKind

game: Any
engine: Any


class Broken(Code):
    NOTHING = 0
    PLANTS = 1
    LINES = 2
    MONEY = 3
    CARDS = 4
    LIMITS = 5
    EMPTY_MASK = 6
    ENDLESS = 7
    OBSERVATION = 8


@rule
def total(counts):
    found = 0
    for amount in counts:
        found += amount
    return found


@rule
def check_pieces(rules, state):
    cards, certificates = 0, state.certificate_stack_size + total(state.sold_certificates)
    once = twice = 0
    for player in range(rules.num_players):
        plants = state.plant_supply[player]
        for space in members(state.built_on[player]):
            plants += state.plants[player, space]
            if state.plants[player, space] > rules.limits.plants_per_site or has(
                state.tiled, space
            ):
                return Broken.LIMITS
        for card in members(state.contracts[player]):
            for space in range(rules.contract_size[card]):
                plants += state.on_contract[card, space]
        if plants != rules.supply.plants[player] or state.plant_supply[player] < 0:
            return Broken.PLANTS
        laid = count(state.lines[player, 0]) + count(state.lines[player, 1])
        if (
            laid + state.line_supply[player] != rules.supply.lines[player]
            or state.line_supply[player] < 0
        ):
            return Broken.LINES
        if (
            state.investors[player] > rules.limits.investors
            or state.engineers[player] > rules.limits.engineers
            or state.nuclear_board[player] > rules.limits.nuclear_board
            or min(state.substitutes[player], min(state.collection[player])) < 0
        ):
            return Broken.LIMITS
        once += laid
        cards += count(state.contracts[player]) + count(state.completed[player])
        certificates += total(state.certificates[player])
    for word in range(2):
        twice += count(state.lined[word]) + count(state.doubled[word])
    if once != twice:
        return Broken.LINES
    cards += state.stack_top + state.display_size
    if cards != rules.num_contracts + rules.num_players:
        return Broken.CARDS
    return Broken.NOTHING if certificates == total(rules.certificate_counts) else Broken.CARDS


@rule
def check_money(rules, state, ledger):
    """The ledger follows the history's payments, and must agree with every purse."""
    for row in range(state.num_events):
        event = state.events[row]
        kind, player, other, amount = event[0], event[1], event[2], event[4]
        if kind == EventKind.REVENUE or kind == EventKind.INCOME:
            ledger[player] += amount
        elif kind == EventKind.COMPLETION:
            ledger[player] += rules.payouts.completion
        elif kind == EventKind.PURCHASE or kind == EventKind.TOLL or kind == EventKind.JOINT_BUILD:
            ledger[player] -= amount
            if other != NOBODY:
                ledger[other] += amount
    for player in range(rules.num_players):
        if ledger[player] != state.money[player] or ledger[player] < 0:
            return Broken.MONEY
    return Broken.NOTHING


@rule
def check_game(rules, state, stream, ledger, observation):
    for _ in range(100_000):
        broken = check_pieces(rules, state) or check_money(rules, state, ledger)
        if broken or state.player == NOBODY:
            return broken
        if state.num_legal == 0:
            return Broken.EMPTY_MASK
        if below(stream, 0, 64) == 0:
            engine.observe(rules, state, below(stream, 0, rules.num_players), observation)
            for value in observation:
                if not 0 <= value <= 1:
                    return Broken.OBSERVATION
        # Half the time one of the last few actions, since lines would crowd out all else.
        choices = min(state.num_legal, 6) if below(stream, 0, 2) else state.num_legal
        game.decide(rules, state, nth_legal(state, state.num_legal - 1 - below(stream, 0, choices)))
    return Broken.ENDLESS


@kernel
def play_and_check(
    rules: RulesArray,
    states: Positions,
    seeds: Numbers,
    stream: Streams,
    ledger: Numbers,
    observation: Observation,
) -> tuple[int, int]:
    """The first seed that breaks an invariant, or NONE, and which."""
    for seed in seeds:
        clear_record(states[0])
        game.deal(rules[0], states[0], seed)
        for player in range(len(ledger)):
            ledger[player] = rules[0].supply.money[player]
        stream[0] = seed
        broken = check_game(rules[0], states[0], stream, ledger, observation)
        if broken:
            return seed, broken
    return NONE, Broken.NOTHING
