"""The health report's answer and sections."""

from collections.abc import Sequence

from future_energy_env.arena.balance.analysis.findings import Findings
from future_energy_env.arena.balance.analysis.gains import OfferGains, Skill
from future_energy_env.arena.balance.analysis.health import Health
from future_energy_env.arena.balance.analysis.measures import (
    COMEBACKS,
    LEAD_CHANGES,
    MARGIN,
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
_MOST_UNFOLDED = 8
_EVEN = "no seat has a clear advantage"


def health_answer(findings: Findings) -> list[str]:
    if not findings.health:
        return []
    first = findings.health[0]
    rounds = number(first.means[ROUNDS.key].mean)
    if findings.seats == 1:
        score = phrase(first.means[SCORE.key], unit="points")
        sentences = [f"{first.agent} scores {score} on average, in {rounds} rounds."]
    else:
        sentences = [_seat_headline(findings.health), _seat_shares(first)]
        for other in findings.health[1:]:
            best = max(range(findings.seats), key=lambda seat: other.seats[seat].win_share.mean)
            if any(seat.is_unfair for seat in other.seats):
                share = phrase(other.seats[best].win_share, is_share=True)
                sentences.append(f"With {other.agent} the {ordinal(best + 1)} seat wins {share}.")
            else:
                games = counted(other.games, "game")
                sentences.append(f"With {other.agent}, no seat has a clear advantage in {games}.")
        comebacks = number(first.means[COMEBACKS.key].mean, is_share=True, digits=0)
        sentences.append(
            f"A game lasts {rounds} rounds and is won by {number(first.means[MARGIN.key].mean)} "
            f"points, in {comebacks} of games by a player who was behind at halfway."
        )
    if findings.skill:
        told = joined(
            f"{s.stronger} beats {s.weaker} in {number(s.win_share.mean, True, digits=0)} of games"
            for s in findings.skill
        )
        sentences.append(f"As for skill, {told}.")
    return sentences


def _seat_headline(levels: Sequence[Health]) -> str:
    """A few games that show nothing do not contradict a finding."""
    verdicts = {health.agent: _seat_verdict(health) for health in levels}
    first = verdicts[levels[0].agent]
    told = {agent: each for agent, each in verdicts.items() if each not in (first, _EVEN)}
    if not told:
        return f"{capital(first)}."
    told = {levels[0].agent: first} | told
    return capital("; ".join(f"with {agent}, {each}" for agent, each in told.items())) + "."


def _seat_verdict(health: Health) -> str:
    shares = [seat.win_share.mean for seat in health.seats]
    favoured = [
        ordinal(seat + 1)
        for seat, share in enumerate(shares)
        if health.seats[seat].is_unfair and share > 1 / len(shares)
    ]
    if favoured:
        verb = "seat has" if len(favoured) == 1 else "seats have"
        return f"the {joined(favoured)} {verb} an advantage"
    if health.seats[worst := shares.index(min(shares))].is_unfair:
        return f"the {ordinal(worst + 1)} seat is at a disadvantage"
    return _EVEN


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
    if not health:
        return []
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
    rows: list[list[Cell | str]] = [
        [capital(what.label), *(cell(one.means[what.key], what.is_share) for one in health)]
        for what in (ROUNDS, SCORE, MARGIN, LEAD_CHANGES, COMEBACKS)
        if what.key in health[0].means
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


def _skill(matches: Sequence[Skill]) -> Section:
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
