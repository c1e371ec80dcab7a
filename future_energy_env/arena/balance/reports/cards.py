"""The answer and the sections of a run on every card."""

import math
import statistics
from collections.abc import Mapping, Sequence

from future_energy_env.arena.balance.analysis.cards import Card, Cards, Suggestion
from future_energy_env.arena.balance.analysis.outliers import SPREADS
from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import (
    Block,
    Cell,
    DataTable,
    Figure,
    Panel,
    Section,
)
from future_energy_env.arena.runs.reports.words import capital, cell, counted, number, phrase
from future_energy_env.core.balance_hooks import Deck

_MOST_TOLD = 5
_SURE = 0.84  # standard errors past the threshold, for four times in five

METHOD = (
    "A card's worth is what it adds to the lead of a seat that is given it: that seat's score "
    "less its rivals' mean, or in solo play its score. The seats take turns, and every card has "
    "the same deals. Its peers are the cards of its kind and cost or, where those are few, a "
    "straight line through the nearest in cost. It is out of line if its excess over them clearly "
    "passes a tolerance, after Holm's correction over all the cards. The tolerance is a "
    f"negligible change in the score, or {SPREADS:g} times the spread among the peers if that is "
    "more. A card that is named is nobody's peer. Other values are played beside one peer."
)


def _strength(card: Card) -> str:
    return "too strong" if card.excess and card.excess.mean > 0 else "too weak"


def _advice(suggestion: Suggestion | None) -> str:
    if suggestion is None or suggestion.value is None:
        return ""
    left = phrase(suggestion.tried[suggestion.value], signed=True)
    setting = f"{suggestion.key}={suggestion.value}"
    if suggestion.is_in_line:
        return f" {setting}, instead of {suggestion.now}, brings that to {left}."
    return f" No value tried brings it into line; {setting} still leaves {left}."


def cards_answer(found: Cards) -> list[str]:
    by_label = {card.label: card for card in found.cards}
    named = [by_label[label] for label in found.out_of_line]
    judged = [card for card in found.cards if card.excess]
    if named:
        others = f", and {len(named) - 1} more out of line" * (len(named) > 1)
        sentences = [f"The {named[0].label} is {_strength(named[0])}{others}."]
    else:
        sentences = ["No card or tile is clearly out of line."]
    for card in named[:_MOST_TOLD]:
        assert card.excess is not None
        checks = "".join(
            f" With {agent} it leads the {card.typical_peer}, a typical peer, by "
            f"{phrase(lead, signed=True)}."
            for agent, lead in card.over_typical_peer.items()
        )
        sentences.append(
            f"With {found.agent}, the {card.label} is worth "
            f"{phrase(card.excess, signed=True, unit='points')} against its peers."
            f"{_advice(card.suggestion)}{checks}"
        )
    told = f"Each of the {len(found.cards)} was given to a seat in {counted(found.deals, 'deal')}"
    reaches = [
        card.tolerance + card.excess.reach(len(judged)) + _SURE * card.excess.error
        for card in judged
        if card.excess and card.tolerance is not None
    ]
    if reaches and math.isfinite(reach := statistics.median(reaches)):
        told += f", which would usually show one that is {number(reach)} points from its peers"
    groups = {card.group for card in judged}
    alone = (
        c.label if c.group in groups else f"the {c.group}s" for c in found.cards if not c.excess
    )
    if listed := words.joined(dict.fromkeys(alone)):
        told += f". For want of peers, there is no verdict on {listed}"
    return [*sentences, f"{told}."]


def _verdict(card: Card) -> Cell:
    if card.p_value is None:
        return Cell("" if card.excess else "no peers")
    suggestion = card.suggestion
    note = f"try {suggestion.value}" if suggestion and suggestion.is_in_line else ""
    return Cell(_strength(card), note, strong=True)


def _worth_table(cards: Sequence[Card], unit: str, has_rivals: bool) -> DataTable:
    rows = []
    for card in cards:
        is_named = card.p_value is not None
        tint = is_named * math.copysign(0.6, card.excess.mean) if card.excess else 0.0
        rows.append(
            [
                Cell(card.name),
                *[Cell(str(card.cost))] * bool(unit),
                cell(card.worth, signed=True),
                *[cell(card.win_share, is_share=True, signed=True)] * has_rivals,
                cell(card.excess, signed=True, tint=tint, strong=is_named),
                Cell(words.NOTHING if card.tolerance is None else number(card.tolerance, digits=2)),
                _verdict(card),
            ]
        )
    headings = ["Card", *[capital(unit)] * bool(unit), "Worth in points"]
    headings += [*["In win share"] * has_rivals, "Over its peers", "Tolerance", "Verdict"]
    shown = len(headings) - 3 * (not any(card.excess for card in cards))
    return DataTable(headings[:shown], [row[:shown] for row in rows], "Worth, when given to a seat")


def _use_table(cards: Sequence[Card], agent: str, has_rivals: bool, is_folded: bool) -> DataTable:
    is_taken = any(card.use[agent].take_rate.deals for card in cards)
    headings = ["Card", "In a game", *["Taken when on offer", "In round", "Price"] * is_taken]
    headings += ["Holder's lead", "Holder wins"] if has_rivals else ["Holder's score"]
    rows: list[list[Cell | str]] = []
    for card in cards:
        use = card.use[agent]
        rate = cell(use.take_rate if use.take_rate.deals else None, is_share=True)
        result = [cell(use.holder_lead, signed=has_rivals)]
        result += [cell(use.holder_wins if use.holder_wins.deals else None, True)] * has_rivals
        taking = [rate, cell(use.round, digits=1), cell(use.price)] * is_taken
        rows.append([card.name, cell(use.taken), *taking, *result])
    return DataTable(headings, rows, f"In ordinary games of {agent}", folded=is_folded)


def cards_sections(found: Cards, decks: Mapping[str, Deck], seats: int) -> list[Section]:
    sections, by_label = [], {card.label: card for card in found.cards}
    tried: list[list[Cell | str]] = [
        [capital(card.label), f"{s.key}={value}", cell(excess, signed=True, strong=is_best)]
        for card in map(by_label.__getitem__, found.out_of_line)
        if (s := card.suggestion) and card.excess
        for value, excess in sorted({s.now: card.excess, **s.tried}.items())
        for is_best in [s.is_in_line and value == s.value]
    ]
    if tried:
        table = DataTable(["Card", "Setting", "Over its peers"], tried, labels=2, brief=True)
        sections.append(Section("The values tried", [table]))
    for group in dict.fromkeys(card.group for card in found.cards):
        cards, deck = (
            [c for c in found.cards if c.group == group],
            decks.get(group, Deck(group, ())),
        )
        worth = {found.agent: {card.name: card.worth for card in cards}}
        excess = {found.agent: {card.name: card.excess for card in cards if card.excess}}
        panels = [Panel("Worth in points", worth, reference=0, is_change=True)]
        panels += [Panel("Over its peers", excess, reference=0)] * bool(excess[found.agent])
        blocks: list[Block] = [
            *[deck.gift] * bool(deck.gift),
            Figure(f"The worth of each {group}", panels),
            _worth_table(cards, deck.cost_unit, seats > 1),
            *(_use_table(cards, by, seats > 1, by != found.agent) for by in cards[0].use),
        ]
        sections.append(Section(capital(f"{group}s"), blocks))
    return sections
