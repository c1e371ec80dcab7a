"""The report on `--cards`."""

import math
import statistics
from collections.abc import Sequence

from future_energy_env.arena.balance.cards import NO_PEERS, CardFindings, CardResult, Suggestion
from future_energy_env.arena.balance.effects import LEAST_SHARE_ACTED, NOT_MEASURED
from future_energy_env.arena.balance.outliers import CLEARED_WITHIN, PEER_DEVIATIONS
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

_MOST_TOLD, _MOST_SUSPECTS = 5, 3
_POWER_Z = 0.84  # standard errors beyond the threshold at which a test succeeds four times in five

METHOD = (
    "A card's worth is what it adds to the lead of a seat that is given it: that seat's score "
    "minus its rivals' mean, or in solo play its score. The seats take turns, and every card has "
    "the same deals. Its peers are the cards of its kind and cost or, where those are few, a "
    "straight line through the nearest in cost. It is out of line if its excess over them clearly "
    "passes a tolerance, after Holm's correction over all the cards. The tolerance is a "
    f"negligible change in the score, or {PEER_DEVIATIONS:g} standard deviations of the peers if "
    "that is more. It is in line if its estimate is within the tolerance and its interval within "
    f"{CLEARED_WITHIN} times that. A card that is out of line, or that hardly ever alters a game, "
    "is nobody's peer. Other values are played beside one peer."
)


def _advice(suggestion: Suggestion | None) -> str:
    if suggestion is None or suggestion.value is None:
        return ""
    left = phrase(suggestion.tried[suggestion.value], signed=True)
    setting = f"{suggestion.key}={suggestion.value}"
    if suggestion.is_in_line:
        return f" {setting}, instead of {suggestion.now}, brings that to {left}."
    return f" No value tried brings it into line; {setting} still leaves {left}."


def cards_answer(found: CardFindings) -> list[str]:
    by_label = {card.label: card for card in found.cards}
    outliers = [by_label[label] for label in found.out_of_line]
    suspects = [by_label[label] for label in found.suspects]
    sentences = [_headline(found, outliers, suspects)]
    sentences += (_outlier_sentence(found.agent, card) for card in outliers[:_MOST_TOLD])
    if outliers and suspects:
        sentences.append(
            f"For {len(suspects)} more the games are too few to tell; {_likeliest(suspects)}."
        )
    sentences.append(_sensitivity(found))
    if found.deals_needed:
        sentences.append(
            f"About {found.deals_needed:,} deals for each card would settle most of the suspects."
        )
    if unmeasured := [card for card in found.cards if card.verdict == NOT_MEASURED]:
        sentences.append(
            f"Not measured, since with {found.agent} the gift acted in under "
            f"{LEAST_SHARE_ACTED:.0%} of those games: "
            f"{words.joined(card.label for card in unmeasured)}."
        )
    judged_groups = {card.group for card in found.cards if card.excess}
    without_peers = (
        card.label if card.group in judged_groups else f"the {card.group}s"
        for card in found.cards
        if card.verdict == NO_PEERS
    )
    if listed := words.joined(dict.fromkeys(without_peers)):
        sentences.append(f"For want of peers, there is no verdict on {listed}.")
    return sentences


def _headline(
    found: CardFindings, outliers: Sequence[CardResult], suspects: Sequence[CardResult]
) -> str:
    if outliers:
        others = f", and {len(outliers) - 1} more out of line" * (len(outliers) > 1)
        return f"The {outliers[0].label} is {outliers[0].verdict}{others}."
    if suspects:
        return f"Too few games to tell whether a card is out of line; {_likeliest(suspects)}."
    judged = sum(card.excess is not None for card in found.cards)
    if not judged:
        return "No card or tile could be judged."
    if judged < len(found.cards):
        return f"None of the {judged} cards that could be judged is out of line."
    return "No card or tile is out of line."


def _likeliest(suspects: Sequence[CardResult]) -> str:
    told = [
        f"the {card.label} ({number(card.excess.mean, signed=True)} points against its peers)"
        if not rank
        else f"the {card.label} ({number(card.excess.mean, signed=True)})"
        for rank, card in enumerate(suspects[:_MOST_SUSPECTS])
        if card.excess
    ]
    return f"the {'suspect is' if len(told) == 1 else 'chief suspects are'} {words.joined(told)}"


def _outlier_sentence(agent: str, card: CardResult) -> str:
    assert card.excess is not None
    second_opinions = "".join(
        f" With {other} it leads the {card.typical_peer}, a typical peer, by "
        f"{phrase(lead, signed=True)}."
        for other, lead in card.over_typical_peer.items()
    )
    return (
        f"With {agent}, the {card.label} is worth "
        f"{phrase(card.excess, signed=True, unit='points')} against its peers."
        f"{_advice(card.suggestion)}{second_opinions}"
    )


def _sensitivity(found: CardFindings) -> str:
    """How far from its peers a card would have to be for this run to name it."""
    judged = [(card.excess, card.tolerance or 0.0) for card in found.cards if card.excess]
    detectable = [
        tolerance + excess.reach(len(judged)) + _POWER_Z * excess.error
        for excess, tolerance in judged
    ]
    told = f"Each of the {len(found.cards)} was given to a seat in {counted(found.deals, 'deal')}"
    if detectable and math.isfinite(typical := statistics.median(detectable)):
        told += f", which would usually show one that is {number(typical)} points from its peers"
    return f"{told}."


def _verdict(card: CardResult) -> Cell:
    if card.verdict == NOT_MEASURED:
        return Cell(card.verdict, f"acted in {card.acted_in:,} of {card.worth.deals:,} deals")
    suggestion = card.suggestion
    note = f"try {suggestion.value}" if suggestion and suggestion.is_in_line else ""
    return Cell(card.verdict, note, strong=card.p_value is not None)


def _worth_table(cards: Sequence[CardResult], unit: str, has_rivals: bool) -> DataTable:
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
    if not any(card.excess for card in cards):  # then the two columns on peers would be empty
        del headings[-3:-1]
        rows = [row[:-3] + row[-1:] for row in rows]
    return DataTable(headings, rows, "Worth, when given to a seat")


def _use_table(
    cards: Sequence[CardResult], agent: str, has_rivals: bool, is_folded: bool
) -> DataTable:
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


def cards_sections(found: CardFindings, decks: Sequence[Deck], seats: int) -> list[Section]:
    sections, by_label = [], {card.label: card for card in found.cards}
    tried: list[list[Cell | str]] = []
    for card in (by_label[label] for label in found.out_of_line):
        if (advice := card.suggestion) and card.excess:
            for value, excess in sorted({advice.now: card.excess, **advice.tried}.items()):
                is_best = advice.is_in_line and value == advice.value
                shown = cell(excess, signed=True, strong=is_best)
                tried.append([capital(card.label), f"{advice.key}={value}", shown])
    if tried:
        table = DataTable(["Card", "Setting", "Over its peers"], tried, labels=2, brief=True)
        sections.append(Section("The values tried", [table]))
    for group in dict.fromkeys(card.group for card in found.cards):
        cards = [card for card in found.cards if card.group == group]
        deck = next((deck for deck in decks if deck.group == group), Deck(group, ()))
        blocks: list[Block] = [
            *[deck.gift] * bool(deck.gift),
            *_worth_charts(cards, found.agent),
            _worth_table(cards, deck.cost_unit, seats > 1),
            *(_use_table(cards, agent, seats > 1, agent != found.agent) for agent in cards[0].use),
        ]
        sections.append(Section(capital(f"{group}s"), blocks))
    return sections


def _worth_charts(cards: Sequence[CardResult], agent: str) -> list[Figure]:
    worth = {card.name: card.worth for card in cards if card.verdict != NOT_MEASURED}
    panels = [Panel("Worth in points", {agent: worth}, reference=0, is_change=True)]
    if excess := {card.name: card.excess for card in cards if card.excess}:
        panels.append(Panel("Over its peers", {agent: excess}, reference=0))
    return [Figure(f"The worth of each {cards[0].group}", panels)] if worth else []
