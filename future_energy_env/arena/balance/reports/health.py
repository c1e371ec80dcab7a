"""The report on a health check."""

from collections.abc import Sequence

from future_energy_env.arena.balance.agents import HeadToHead
from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.health import EVEN, TOO_FEW_GAMES, UNEVEN, Health, OfferGains
from future_energy_env.arena.balance.measures import (
    COMEBACKS,
    FOR_ALL_GAMES,
    FOR_GAMES_WITH_RIVALS,
    MARGIN,
    NEGLIGIBLE_CHANGE,
    ROUNDS,
    SCORE,
    ordinal,
)
from future_energy_env.arena.runs.reports.document import (
    Block,
    Cell,
    DataTable,
    Figure,
    Histogram,
    Panel,
    Section,
)
from future_energy_env.arena.runs.reports.words import (
    capital,
    cell,
    counted,
    joined,
    number,
    phrase,
    spaced,
)

_PARTIES = {
    "taker": "The player who accepts",
    "maker": "The player who offers",
    "others": "Each other player",
}
_MOST_UNFOLDED = 8  # rows
_MOST_SUSPECTS = 2
METHOD = (
    "A seat is unfair if the exact binomial test shows its wins to be off the fair share, after "
    "Holm's correction. The seats are even if every seat's interval lies within "
    f"{100 * NEGLIGIBLE_CHANGE:g} percentage points of that share. Otherwise the games are too few."
)


def health_answer(findings: Findings) -> list[str]:
    main = findings.health[0]
    rounds = number(main.means[ROUNDS.key].mean)
    if findings.seats == 1:
        score = phrase(main.means[SCORE.key], unit="points")
        sentences = [f"{main.agent} scores {score} on average, in {rounds} rounds."]
    else:
        sentences = [_seats_headline(findings.health), _seat_shares(main)]
        if main.fairness and (needed := main.fairness.deals_needed):
            seat = ordinal(main.fairness.suspects[0] + 1)
            sentences.append(f"About {needed:,} deals would show whether the {seat} seat is fair.")
        sentences += map(_second_opinion, findings.health[1:])
        comebacks = number(main.means[COMEBACKS.key].mean, is_share=True, digits=0)
        sentences.append(
            f"A game lasts {rounds} rounds and is won by {number(main.means[MARGIN.key].mean)} "
            f"points, in {comebacks} of games by a player who was behind at halfway."
        )
    if findings.skill:
        told = joined(
            f"{s.stronger} beats {s.weaker} in {number(s.win_share.mean, True, digits=0)} of games"
            for s in findings.skill
        )
        sentences.append(f"As for skill, {told}.")
    return sentences


def _has_verdict(health: Health, *verdicts: str) -> bool:
    return health.fairness is not None and health.fairness.verdict in verdicts


def _seats_headline(health: Sequence[Health]) -> str:
    """The main agent's verdict, and any that contradicts it. Too few games contradict nothing."""
    main, verdict = health[0].agent, _seats_verdict(health[0])
    others = {
        one.agent: _seats_verdict(one)
        for one in health[1:]
        if _has_verdict(one, EVEN, UNEVEN) and _seats_verdict(one) != verdict
    }
    if not others:
        return f"{capital(verdict)}."
    verdicts = {main: verdict} | others
    return capital("; ".join(f"with {agent}, {each}" for agent, each in verdicts.items())) + "."


def _seats_verdict(health: Health) -> str:
    assert health.fairness is not None
    shares = [seat.win_share.mean for seat in health.seats]
    if health.fairness.verdict == EVEN:
        return "the seats are even"
    if health.fairness.verdict == TOO_FEW_GAMES:
        suspects = [
            f"the {ordinal(seat + 1)} ({number(shares[seat], is_share=True, digits=0)})"
            for seat in health.fairness.suspects[:_MOST_SUSPECTS]
            if abs(shares[seat] - 1 / len(shares)) > NEGLIGIBLE_CHANGE / 2
        ]
        verb = "suspect is" if len(suspects) == 1 else "suspects are"
        named = f": the {verb} {joined(suspects)}" * bool(suspects)
        return f"too few games to tell whether the seats are even{named}"
    unfair = [seat for seat, result in enumerate(health.seats) if result.is_unfair]
    favoured = [seat for seat in unfair if shares[seat] > 1 / len(shares)]
    seats = joined(ordinal(seat + 1) for seat in favoured or unfair)
    if favoured:
        return f"the {seats} {'seat has' if len(favoured) == 1 else 'seats have'} an advantage"
    return f"the {seats} {'seat is' if len(unfair) == 1 else 'seats are'} at a disadvantage"


def _second_opinion(health: Health) -> str:
    if not _has_verdict(health, UNEVEN):
        return f"With {health.agent} ({counted(health.games, 'game')}), {_seats_verdict(health)}."
    best = max(range(len(health.seats)), key=lambda seat: health.seats[seat].win_share.mean)
    share = phrase(health.seats[best].win_share, is_share=True)
    return f"With {health.agent} the {ordinal(best + 1)} seat wins {share}."


def _seat_shares(health: Health) -> str:
    shares = [seat.win_share for seat in health.seats]
    order = sorted(range(len(shares)), key=lambda seat: shares[seat].mean)
    worst, best = order[0], order[-1]
    return (
        f"When {health.agent} plays every seat, the {ordinal(best + 1)} wins "
        f"{phrase(shares[best], is_share=True)} and the {ordinal(worst + 1)} "
        f"{phrase(shares[worst], is_share=True)}; {number(1 / len(shares), True)} would be fair."
    )


def health_sections(findings: Findings) -> list[Section]:
    health = findings.health
    sections = [_seats(health)] if findings.seats > 1 else []
    sections += [_course(health), _sources(health)]
    if health[0].flows:
        sections.append(_offers(health, findings.offer_gains))
    if findings.skill:
        sections.append(_skill(findings.skill))
    return [*sections, _uses(health)]


def _by_agent(health: Sequence[Health], *headings: str) -> list[str]:
    return [f"{one.agent}: {heading}" for one in health for heading in headings]


def _seats(health: Sequence[Health]) -> Section:
    labels = [f"{ordinal(seat + 1)} seat" for seat in range(len(health[0].seats))]
    rows: list[list[Cell | str]] = [[label] for label in labels]
    for one in health:
        for row, seat in zip(rows, one.seats, strict=True):
            row += [cell(seat.win_share, is_share=True, strong=seat.is_unfair), cell(seat.score)]
    wins = {h.agent: {k: s.win_share for k, s in zip(labels, h.seats, strict=True)} for h in health}
    scores = {h.agent: {k: s.score for k, s in zip(labels, h.seats, strict=True)} for h in health}
    panels = [Panel("Win share", wins, True, 1 / len(labels)), Panel("Mean score", scores)]
    caption = "Bold shares are clearly off the fair one."
    table = DataTable(["Seat", *_by_agent(health, "wins", "score")], rows, caption, brief=True)
    return Section("Seats", [Figure("Win share and mean score by seat", panels), table])


def _course(health: Sequence[Health]) -> Section:
    """A row for each measure in the tables of `measures.py`, then the ways in which games end."""
    rows: list[list[Cell | str]] = [
        [
            capital(measure.label),
            *(cell(one.means[measure.key], measure.is_share) for one in health),
        ]
        for measure in FOR_ALL_GAMES | FOR_GAMES_WITH_RIVALS
        if measure.key in health[0].means
    ]
    for cause in dict.fromkeys(cause for one in health for cause in one.end_causes):
        shares = [cell(one.end_causes.get(cause), is_share=True) for one in health]
        rows.append([f"Ended by: {spaced(cause)}", *shares])
    axes = {
        "rounds": "Rounds",
        "score": "Score",
        "margin": "Winning margin",
        "halfway_place": "The winner's place at halfway",
    }
    panels = [
        Histogram(axis, {one.agent: one.counts[key] for one in health})
        for key, axis in axes.items()
        if key in health[0].counts
    ]
    blocks: list[Block] = [
        DataTable(["In a game", *(one.agent for one in health)], rows, brief=True),
        Figure(f"Games by {joined(panel.axis.lower() for panel in panels)}", panels),
    ]
    if len(health[0].seats) > 1:
        blocks.append(
            "The lead is looked at as each round begins, and at the end. A comeback is a win by a "
            "player who was behind when half the rounds had been played."
        )
    return Section("The course of a game", blocks)


def _sources(health: Sequence[Health]) -> Section:
    sources = [
        source
        for source in health[0].sources
        if any(one.sources[source].mean.mean or one.sources[source].mean.error for one in health)
    ]
    has_rivals = len(health[0].seats) > 1
    rows: list[list[Cell | str]] = [[capital(spaced(source))] for source in sources]
    for one in health:
        for row, source in zip(rows, sources, strict=True):
            found = one.sources[source]
            row += [cell(found.mean), cell(found.winners)][: 1 + has_rivals]
    headings = _by_agent(health, *["any player", "the winner"][: 1 + has_rivals])
    return Section("Where points come from", [DataTable(["Source", *headings], rows)])


def _offers(health: Sequence[Health], gains: Sequence[OfferGains]) -> Section:
    blocks: list[Block] = []
    for title in health[0].offers:
        offers = [one.offers[title] for one in health]
        rows: list[list[Cell | str]] = [
            ["Offered in a game", *(cell(found.made) for found in offers)],
            ["Accepted in a game", *(cell(found.accepted) for found in offers)],
            ["Share accepted", *(cell(found.acceptance, is_share=True) for found in offers)],
        ]
        blocks.append(DataTable([title, *(one.agent for one in health)], rows))
    for gain in gains:
        if not gain.score["taker"].deals:
            continue
        rows = [
            [_PARTIES[party], cell(score, signed=True), cell(gain.win_share[party], True, True)]
            for party, score in gain.score.items()
        ]
        caption = (
            f"{gain.title}: what one accepted offer is worth with {gain.agent}. Each game was "
            "taken back to an offer, which was then refused, and played on from there."
        )
        headings = ["Who gains", "Points", "Win share, in percentage points"]
        blocks.append(DataTable(headings, rows, caption))
    for title, flow in health[0].flows.items():
        rows = [
            [f"{ordinal(seat + 1)} seat", cell(given), cell(received)]
            for seat, (given, received) in enumerate(zip(flow.given, flow.received, strict=True))
        ]
        sides = ["Accepted by it", "Its offers accepted"]
        headings = ["In a game", *(sides if title in health[0].offers else ["By it", "To it"])]
        blocks.append(
            DataTable(headings, rows, f"{title}, by seat, with {health[0].agent}", folded=True)
        )
    return Section("Between players", blocks)


def _skill(matches: Sequence[HeadToHead]) -> Section:
    rows: list[list[Cell | str]] = [
        [
            f"{match.stronger} against {match.weaker}",
            f"{match.games:,}",
            cell(match.win_share, is_share=True),
            cell(match.both_sides, is_share=True),
            cell(match.score_lead, signed=True),
            number(match.skill_share, is_share=True, digits=0),
            number(1 - match.skill_share, is_share=True, digits=0),
        ]
        for match in matches
    ]
    headings = [
        "Match",
        "Games",
        "Wins",
        "Deals won from both sides",
        "Score lead",
        "Skill",
        "Luck",
    ]
    explanation = (
        "Two agents play each deal from both sides; equals would win half the games. Skill is the "
        "part of the variance in the score lead that comes from who is playing. Luck is the rest: "
        "the deal, the seats and the course of play."
    )
    return Section("Skill against luck", [DataTable(headings, rows), explanation])


def _uses(health: Sequence[Health]) -> Section:
    blocks: list[Block] = []
    for title, usage in health[0].uses.items():
        names = sorted(usage, key=lambda name: -usage[name].per_game.mean)
        used = [n for n in names if any(one.uses[title][n].share_of_games for one in health)]
        rows: list[list[Cell | str]] = [[name] for name in used]
        for one in health:
            for row, name in zip(rows, used, strict=True):
                found = one.uses[title][name]
                row += [cell(found.per_game), number(found.share_of_games, is_share=True)]
        headings = ["", *_by_agent(health, "in a game", "games with any")]
        blocks.append(DataTable(headings, rows, title, folded=len(rows) > _MOST_UNFOLDED))
        if unused := [name for name in names if name not in used]:
            blocks.append(f"{title}, never: {', '.join(unused)}.")
    return Section("What gets used", blocks)
