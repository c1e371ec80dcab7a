"""`--cards`: how each card is used, what it is worth, and what would bring an outlier into line."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from future_energy_env.arena.balance.effects import (
    INCONCLUSIVE,
    LEAST_SHARE_ACTED,
    NOT_MEASURED,
    unmeasured,
)
from future_energy_env.arena.balance.measures import DEALS_TO_RULE_OUT, SCORE, negligible_change
from future_energy_env.arena.balance.outliers import PeerComparison, find_outliers
from future_energy_env.arena.balance.series import (
    Series,
    Term,
    find_series,
    leads,
    outcome_checksums,
    series_by_agent,
)
from future_energy_env.arena.runs.statistics import Estimate, Reals, mean_of
from future_energy_env.arena.runs.storage.reader import Games, StoredRun
from future_energy_env.core.backend import NONE

TOO_STRONG, TOO_WEAK, IN_LINE, NO_PEERS = "too strong", "too weak", "in line", "no peers"

# A probe plays an outlier with another value, such as fewer points.
PROBE_DEALS = 2  # times the card's own deals, since a probe has one peer and not many
_MOST_PROBED = 5  # cards
_MOST_PROBES = 3  # for each card


@dataclass(frozen=True)
class CardUse:
    """In ordinary games. Players choose their cards, so none of this measures a card's worth."""

    taken: Estimate  # times in a game
    take_rate: Estimate  # the share of rounds in which a seat that could take it did; NaN if dealt
    round: Estimate
    price: Estimate
    holder_lead: Estimate
    holder_wins: Estimate


@dataclass(frozen=True)
class Suggestion:
    key: str  # the dotted key of the card's value
    now: int
    tried: dict[int, Estimate]  # the card's excess at each other value
    value: int | None  # the best of those
    is_in_line: bool  # whether its interval at that value reaches into the tolerance
    untried: int | None  # the value to play next


@dataclass(frozen=True)
class CardResult:
    label: str
    group: str
    name: str
    cost: int
    verdict: str  # TOO_STRONG, TOO_WEAK, IN_LINE, INCONCLUSIVE, NO_PEERS or NOT_MEASURED
    acted_in: int  # the deals whose outcome the gift altered
    use: dict[str, CardUse]  # by agent; empty in a user's own game, which has no decks
    worth: Estimate  # what the gift adds to the seat's lead; NaN if it was not measured
    win_share: Estimate  # and to its chance of winning
    peers: list[str]
    excess: Estimate | None  # its worth minus that of its peers
    tolerance: float | None
    p_value: float | None  # corrected; only if it is out of line
    suggestion: Suggestion | None
    typical_peer: str | None
    over_typical_peer: dict[str, Estimate]  # the same comparison as other agents find it


@dataclass(frozen=True)
class CardFindings:
    agent: str
    deals: int
    cards: list[CardResult]
    out_of_line: list[str]  # labels, worst first
    suspects: list[str]  # those for which the games are too few, likeliest first
    deals_needed: int | None  # for each card, to settle a typical suspect


class _Outcomes(NamedTuple):
    """By deal, for the seat whose turn it is to get the gift."""

    lead: Reals
    win: Reals
    checksum: Reals


def probe_label(gift: str, key: str, value: int) -> str:
    return f"{gift} with {key}={value}"


def _outcomes(series: Series | None, deals: int) -> _Outcomes | None:
    """None unless the first `deals` deals have all been played."""
    found = np.full((3, deals), np.nan)
    for games in series.batches() if series else ():
        rows = np.flatnonzero(games.deal < deals)
        cells = rows, games.deal[rows] % games.condition.seats
        checksums = outcome_checksums(games)[rows]
        found[:, games.deal[rows]] = leads(games)[cells], games.win[cells], checksums
        if not np.isnan(found).any():
            return _Outcomes(*found)
    return None


def _use_terms(games: Games) -> Iterator[Term[tuple[str, str]]]:
    for group, offered in games.tallied("card offered").items():
        held = games.tallied("card held")[group].reshape(len(games), -1, games.condition.seats)
        taken = held.sum(axis=2)
        yield (group, "taken"), taken
        yield (group, "take_rate"), np.minimum(taken, offered), offered
        for part in ("round", "price"):
            yield (group, part), games.tallied(f"card {part}")[group], taken * (offered > 0)
        for part, values in ("holder_lead", leads(games)), ("holder_wins", games.win):
            yield (group, part), (held * values[:, None, :]).sum(axis=2), taken


def _uses(baseline: Series) -> dict[tuple[str, str], CardUse]:
    """By group and name."""
    sums, found = baseline.sums(_use_terms), {}
    for block in baseline.first.tallies:
        for index, name in enumerate(block.names if block.section == "card offered" else ()):
            parts = {part: sums[block.title, part][index] for part in CardUse.__annotations__}
            parts |= {part: parts[part].as_share() for part in ("take_rate", "holder_wins")}
            found[block.title, name] = CardUse(**parts)
    return found


def _negligible_score(baseline: Series) -> float:
    score = baseline.sums(lambda games: [(SCORE, games.score.mean(axis=1))])[SCORE].one()
    change = negligible_change(SCORE, score.mean, score.deviation)
    return change if math.isfinite(change) else 0.0


def judge_cards(run: StoredRun) -> CardFindings | None:
    """None until the baseline and at least one card have all their games."""
    deals = run.settings["card_deals"]
    baselines, gifts = series_by_agent(run, "baseline"), find_series(run, "card")
    # The first agent is given every card. The others play only the worst.
    agent = next((player for _, player in gifts), "")
    usual = _outcomes(baselines.get(agent), deals)
    played = {
        label: outcomes
        for (label, player), series in gifts.items()
        if player == agent and (outcomes := _outcomes(series, deals))
    }
    if usual is None or not played:
        return None
    labels, results = list(played), np.array([outcomes.lead for outcomes in played.values()])
    details = [gifts[label, agent].first.details for label in labels]
    acted_in = [int((each.checksum != usual.checksum).sum()) for each in played.values()]
    is_measured = [count >= LEAST_SHARE_ACTED * deals for count in acted_in]
    kinds = [each["group"] for each in details]
    costs = [each["cost"] if ok else NONE for each, ok in zip(details, is_measured, strict=True)]
    compared, outliers = find_outliers(results, kinds, costs, _negligible_score(baselines[agent]))
    uses = {player: _uses(series) for player, series in baselines.items()}
    probes = {label: series for (label, _), series in find_series(run, "probe").items()}
    unknown = unmeasured(deals)

    def result(card: int) -> CardResult:
        label, own, comparison = labels[card], details[card], compared.get(card)
        key = own["group"], own["name"]
        suggestion = typical = None
        if comparison and card in outliers:
            expected = comparison.expected.mean()
            peer = min(comparison.peers, key=lambda other: abs(results[other].mean() - expected))
            typical, offset = labels[peer], mean_of(results[peer] - comparison.expected)
            if own["key"] and card in list(outliers)[:_MOST_PROBED]:
                suggestion = _suggest(probes, own, comparison, (label, typical), offset)
        return CardResult(
            label=label,
            group=own["group"],
            name=own["name"],
            cost=own["cost"],
            verdict=_verdict(comparison, card in outliers) if is_measured[card] else NOT_MEASURED,
            acted_in=acted_in[card],
            use={player: use[key] for player, use in uses.items() if key in use},
            worth=mean_of(played[label].lead - usual.lead) if is_measured[card] else unknown,
            win_share=mean_of(played[label].win - usual.win) if is_measured[card] else unknown,
            peers=[labels[peer] for peer in comparison.peers] if comparison else [],
            excess=comparison.excess if comparison else None,
            tolerance=comparison.tolerance if comparison else None,
            p_value=outliers.get(card),
            suggestion=suggestion,
            typical_peer=typical,
            over_typical_peer=_second_opinions(gifts, agent, label, typical) if typical else {},
        )

    cards = [result(card) for card in range(len(labels))]
    suspects = [card for card in compared if cards[card].verdict == INCONCLUSIVE]
    suspects.sort(key=lambda card: compared[card].tolerance - abs(compared[card].excess.mean))
    return CardFindings(
        agent,
        deals,
        cards,
        [labels[card] for card in outliers],
        [labels[card] for card in suspects],
        _deals_needed([compared[card] for card in suspects], len(compared)),
    )


def _verdict(comparison: PeerComparison | None, is_outlier: bool) -> str:
    if comparison is None:
        return NO_PEERS
    if is_outlier:
        return TOO_STRONG if comparison.excess.mean > 0 else TOO_WEAK
    return IN_LINE if comparison.is_cleared() else INCONCLUSIVE


def _deals_needed(suspects: Sequence[PeerComparison], comparisons: int) -> int | None:
    """The median, over the suspects, of the deals that would show an excess of two tolerances."""
    counts = (each.excess.deals_needed(each.tolerance, comparisons) for each in suspects)
    needed = sorted(filter(None, counts))
    return max(needed[len(needed) // 2], DEALS_TO_RULE_OUT) if needed else None


def _second_opinions(
    gifts: Mapping[tuple[str, str], Series], judge: str, label: str, peer: str
) -> dict[str, Estimate]:
    """For each other agent that played both, the card's lead over its peer."""
    found = {}
    for agent in (agent for other, agent in gifts if other == label and agent != judge):
        if (peer, agent) in gifts:
            both = gifts[label, agent], gifts[peer, agent]
            deals = min(sum(len(s.run.conditions[n].deals) for n in s.numbers) for s in both)
            own, peers = (_outcomes(series, deals) for series in both)
            if own and peers:
                found[agent] = mean_of(own.lead - peers.lead)
    return found


def _suggest(
    probes: Mapping[str, Series],
    details: Mapping[str, Any],
    comparison: PeerComparison,
    card_and_peer: tuple[str, str],
    peer_offset: Estimate,
) -> Suggestion:
    """The values to try depend only on the stored games, so a resumed run tries the same ones.

    Changing one card changes what the others are worth. So each value is played with the card as
    the gift, and again with a typical peer, which lies `peer_offset` from the peers' line.
    """
    now, deals = details["value"], PROBE_DEALS * peer_offset.deals
    excess = {now: comparison.excess}
    while (untried := _next_value(now, {v: e.mean for v, e in excess.items()})) is not None:
        labels = (probe_label(gift, details["key"], untried) for gift in card_and_peer)
        own, peers = (_outcomes(probes.get(label), deals) for label in labels)
        if own is None or peers is None:
            break
        lead = mean_of(own.lead - peers.lead)
        error = math.hypot(lead.error, peer_offset.error)
        excess[untried] = Estimate.student(lead.mean + peer_offset.mean, error, deals)
    del excess[now]
    best = min(excess, key=lambda value: abs(excess[value].mean), default=None)
    is_in_line = (
        best is not None and max(excess[best].low, -excess[best].high) <= comparison.tolerance
    )
    return Suggestion(details["key"], now, excess, best, is_in_line, untried)


def _next_value(now: int, excess: Mapping[int, float]) -> int | None:
    """The root of a line fitted to the values tried. The first step assumes a slope of one."""
    values, means = np.array(list(excess), float), np.array(list(excess.values()))
    direction, furthest = -math.copysign(1, excess[now]), abs(values - now).max()
    step = max(1, round(abs(excess[now])))
    if furthest:
        slope, at_now = np.polyfit(values - now, means, 1)
        step = round(min(abs(at_now) / slope if slope > 0 else math.inf, 4 * furthest))
    value = max(int(now + direction * step), min(1, now - 1), 0)
    return None if value in excess or len(excess) > _MOST_PROBES else value
