"""The report on `--cards`."""

import math
import statistics
from collections.abc import Sequence

from future_energy_env.arena.balance.cards import NO_PEERS, CardFindings, CardResult
from future_energy_env.arena.balance.effects import (
    CLEAR,
    INCONCLUSIVE,
    LEAST_SHARE_ACTED,
    NEGLIGIBLE,
    NOT_MEASURED,
)
from future_energy_env.arena.balance.outliers import CLEARED_WITHIN, PEER_DEVIATIONS
from future_energy_env.arena.balance.reports.wording import Answer, Wording, how_sure
from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import (
    Block,
    Cell,
    DataTable,
    Figure,
    Panel,
    Section,
)
from future_energy_env.arena.runs.reports.words import capital, cell, number
from future_energy_env.core.balance_hooks import Deck

_MOST_TOLD, _MOST_SUSPECTS, _MOST_PLOTTED = 5, 3, 8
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


def cards_answer(found: CardFindings, wording: Wording) -> Answer:
    by_label = {card.label: card for card in found.cards}
    outliers = [by_label[label] for label in found.out_of_line]
    suspects = [by_label[label] for label in found.suspects]
    evidence = wording.evidence(found.agent, found.deals, f"for each of {len(found.cards)} cards")
    judged = [card for card in found.cards if card.excess]
    if outliers:
        headline = _out_of_line(outliers[0], wording)
        sentences = [f"{how_sure(CLEAR, outliers[0].p_value or 0)} {evidence}"]
        sentences += _remedy(outliers[0], wording)
        for card in outliers[1:_MOST_TOLD]:
            sentences.append(" ".join([_out_of_line(card, wording), *_remedy(card, wording)]))
        if len(outliers) > _MOST_TOLD:
            sentences.append(f"{len(outliers) - _MOST_TOLD} more are out of line; see below.")
        if suspects:
            likeliest = _likeliest(suspects, wording)
            sentences.append(f"Perhaps off too, but the games are too few: {likeliest}.")
        elif others := len(judged) - len(outliers):
            sentences.append(f"The other {others} that were judged are in line.")
    else:
        if suspects:
            headline, verdict = "Too few games to tell whether a card is out of line.", INCONCLUSIVE
        elif judged:
            headline = f"None of the {len(judged)} cards judged is too strong or too weak."
            verdict = NEGLIGIBLE
        else:
            headline, verdict = "No card or tile could be judged.", NOT_MEASURED
        sentences = [f"{how_sure(verdict)} {evidence}"]
        if suspects:
            sentences.append(f"Watch: {_likeliest(suspects, wording)}.")
        sentences += _sensitivity(judged, wording)
    if found.deals_needed:
        sentences.append(
            f"About {found.deals_needed:,} deals for each card would settle most doubts."
        )
    if unmeasured := [card for card in found.cards if card.verdict == NOT_MEASURED]:
        names = words.joined(wording.gift(card.label) for card in unmeasured)
        sentences.append(
            f"Not measured: {names}, which altered under {LEAST_SHARE_ACTED:.0%} of games."
        )
    judged_groups = {card.group for card in judged}
    without_peers = (
        wording.gift(card.label) if card.group in judged_groups else f"the {card.group}s"
        for card in found.cards
        if card.verdict == NO_PEERS
    )
    if listed := words.joined(dict.fromkeys(without_peers)):
        sentences.append(f"Not judged: {listed}, for want of similar cards to compare with.")
    furthest = sorted(judged, key=lambda card: -abs(card.excess.mean) if card.excess else 0)
    title = f"The cards furthest from comparable ones, in {wording.unit}"
    panel = _excess_panel(title, furthest[:_MOST_PLOTTED])
    return Answer(headline, sentences, Figure(title, [panel]) if judged else None)


def _out_of_line(card: CardResult, wording: Wording) -> str:
    assert card.excess is not None
    way = "more" if card.excess.mean > 0 else "less"
    return (
        f"{capital(wording.gift(card.label))} is {card.verdict}: it is worth "
        f"{wording.points(abs(card.excess.mean))} {way} than comparable {card.group}s."
    )


def _remedy(card: CardResult, wording: Wording) -> list[str]:
    sentences = []
    if (advice := card.suggestion) and advice.value is not None:
        name, _ = wording.setting_name(advice.key)
        verb = "lower" if advice.value < advice.now else "raise"
        change = f"{verb} {name} from {advice.now} to {advice.value} ({advice.key}={advice.value})"
        if advice.is_in_line:
            sentences.append(f"To mend it: {change}. That was played too, and brings it into line.")
        else:
            sentences.append(f"No value tried brings it into line. The nearest is to {change}.")
    for other, lead in card.over_typical_peer.items():
        is_clear = lead.low * lead.high > 0
        told = f"it is worth {wording.points(abs(lead.mean))} {'more' if lead.mean > 0 else 'less'}"
        told = f"{told} than a similar card" if is_clear else "the games are too few to tell"
        sentences.append(f"Among {wording.players(other)} {told}.")
    return sentences


def _likeliest(suspects: Sequence[CardResult], wording: Wording) -> str:
    told = [
        f"{wording.gift(card.label)} (so far {wording.points(abs(card.excess.mean))} "
        f"{'stronger' if card.excess.mean > 0 else 'weaker'})"
        for card in suspects[:_MOST_SUSPECTS]
        if card.excess
    ]
    return words.joined(told + [f"{len(suspects) - len(told)} more"] * (len(suspects) > len(told)))


def _sensitivity(judged: Sequence[CardResult], wording: Wording) -> list[str]:
    """How far from its peers a card would have to be for this run to name it."""
    detectable = [
        (card.tolerance or 0.0) + card.excess.reach(len(judged)) + _POWER_Z * card.excess.error
        for card in judged
        if card.excess
    ]
    if not (detectable and math.isfinite(typical := statistics.median(detectable))):
        return []
    return [f"A card that is less than {wording.points(typical)} off could have gone unnoticed."]


def _excess_panel(title: str, cards: Sequence[CardResult]) -> Panel:
    bars = {"": {card.name: card.excess for card in cards if card.excess}}
    tolerance = min((card.tolerance for card in cards if card.tolerance is not None), default=0.0)
    return Panel(title, bars, False, 0, "like similar cards", is_change=True, negligible=tolerance)


def _verdict(card: CardResult) -> Cell:
    if card.verdict == NOT_MEASURED:
        return Cell(card.verdict, f"acted in {card.acted_in:,} of {card.worth.deals:,} deals")
    suggestion = card.suggestion
    note = f"try {suggestion.value}" if suggestion and suggestion.is_in_line else ""
    return Cell(card.verdict, note, strong=card.p_value is not None)


def _worth_table(cards: Sequence[CardResult], unit: str, wording: Wording) -> DataTable:
    columns = {"Card": [Cell(card.name) for card in cards]}
    if unit:
        columns[capital(unit)] = [Cell(str(card.cost)) for card in cards]
    columns[f"Worth in {wording.unit}"] = [cell(card.worth, signed=True) for card in cards]
    if wording.seats > 1:
        columns["Wins in 100 games"] = [cell(card.win_share, True, signed=True) for card in cards]
    if any(card.excess for card in cards):
        columns["Over similar cards"] = [_excess(card) for card in cards]
        tolerances = (math.nan if card.tolerance is None else card.tolerance for card in cards)
        columns["Tolerance"] = [Cell(number(each, digits=2)) for each in tolerances]
    columns["Verdict"] = [_verdict(card) for card in cards]
    minor = (capital(unit), "Tolerance", "Wins in 100 games")
    hidden = [n for n, heading in enumerate(columns) if heading in minor]
    rows = list(zip(*columns.values(), strict=True))
    return DataTable(list(columns), rows, "Worth, when given to a seat", folded=True, minor=hidden)


def _excess(card: CardResult) -> Cell:
    if card.excess and card.p_value is not None:  # it is out of line
        tint = math.copysign(0.6, card.excess.mean)
        return cell(card.excess, signed=True, tint=tint, strong=True)
    return cell(card.excess, signed=True)


def _use_table(cards: Sequence[CardResult], agent: str, has_rivals: bool) -> DataTable:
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
    return DataTable(headings, rows, f"In ordinary games of {agent}", folded=True)


def cards_sections(found: CardFindings, wording: Wording) -> list[Section]:
    decks, seats = wording.hooks.decks, wording.seats
    sections, by_label = [], {card.label: card for card in found.cards}
    tried: list[list[Cell | str]] = []
    for card in (by_label[label] for label in found.out_of_line):
        if (advice := card.suggestion) and card.excess:
            for value, excess in sorted({advice.now: card.excess, **advice.tried}.items()):
                is_best = advice.is_in_line and value == advice.value
                shown = cell(excess, signed=True, strong=is_best)
                tried.append([capital(card.label), f"{advice.key}={value}", shown])
    if tried:
        table = DataTable(["Card", "Setting", "Over similar cards"], tried, labels=2, brief=True)
        sections.append(Section("The values tried", [table]))
    for group in dict.fromkeys(card.group for card in found.cards):
        cards = [card for card in found.cards if card.group == group]
        deck = next((deck for deck in decks if deck.group == group), Deck(group, ()))
        blocks: list[Block] = [deck.gift] if deck.gift else []
        blocks += [*_worth_charts(cards, wording), _worth_table(cards, deck.cost_unit, wording)]
        blocks += [_use_table(cards, agent, seats > 1) for agent in cards[0].use]
        sections.append(Section(capital(f"{group}s"), blocks))
    return sections


def _worth_charts(cards: Sequence[CardResult], wording: Wording) -> list[Figure]:
    worth = {card.name: card.worth for card in cards if card.verdict != NOT_MEASURED}
    panels = [Panel(f"Worth in {wording.unit}", {"": worth}, False, 0, "no worth", is_change=True)]
    if any(card.excess for card in cards):
        panels.append(_excess_panel(f"{capital(wording.unit)} over similar cards", cards))
    return [Figure(f"The worth of each {cards[0].group}", panels)] if worth else []
