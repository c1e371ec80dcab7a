"""The report on a health check."""

from collections.abc import Sequence

from future_energy_env.arena.balance.agents import HeadToHead
from future_energy_env.arena.balance.effects import CLEAR, INCONCLUSIVE, NEGLIGIBLE
from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.health import EVEN, TOO_FEW_GAMES, UNEVEN, Health, OfferGains
from future_energy_env.arena.balance.measures import (
    FOR_ALL_GAMES,
    FOR_GAMES_WITH_RIVALS,
    MARGIN,
    NEGLIGIBLE_CHANGE,
    ROUNDS,
    SCORE,
    ordinal,
    seat_advantage,
)
from future_energy_env.arena.balance.reports.wording import (
    Answer,
    Subject,
    Wording,
    amount,
    how_sure,
    percent,
    without_range,
)
from future_energy_env.arena.runs.reports.document import (
    BEFORE_AND_AFTER,
    Block,
    Cell,
    DataTable,
    Figure,
    Histogram,
    Panel,
    Section,
)
from future_energy_env.arena.runs.reports.words import capital, cell, joined, number

_PARTIES = {
    "taker": "The player who accepts",
    "maker": "The player who offers",
    "others": "Each other player",
}
_MOST_UNFOLDED = 8  # rows
METHOD = (
    "A seat is unfair if the exact binomial test shows its wins to be off the fair share, after "
    "Holm's correction. The seats are even if every seat's interval lies within "
    f"{100 * NEGLIGIBLE_CHANGE:g} percentage points of that share. Otherwise the games are too few."
)


def _strongest_first(findings: Findings) -> list[Health]:
    return sorted(findings.health, key=lambda one: one.agent != findings.strongest)


def health_answer(findings: Findings, wording: Wording) -> Answer:
    main, *others = health = _strongest_first(findings)
    rounds, evidence = amount(main.means[ROUNDS.key].mean), wording.evidence(main.agent, main.games)
    skill = joined(
        f"{wording.agent(s.stronger)} beats {wording.agent(s.weaker)} in "
        f"{percent(s.win_share.mean)} of games"
        for s in findings.skill
    )
    shared = "with half the seats each, " if findings.seats > 1 else ""
    skills = [f"Skill: {shared}{skill}."] if skill else []
    if main.fairness is None:
        score = main.means[SCORE.key]
        sure = f"How sure: it is very likely {amount(score.low)} to {amount(score.high)}."
        counts = {wording.agent(one.agent): one.counts["score"] for one in health}
        return Answer(
            f"A solo player ends with {wording.points(score.mean)} on average, in {rounds} rounds.",
            [f"{sure} {evidence}", *skills],
            Figure("Final scores", [Histogram("Final scores", counts)]),
            Subject("", main.agent, SCORE),
        )
    seat, fairness = _seat_furthest_off(main), main.fairness
    p_value = main.seats[seat].win_share.share_p_value(1 / findings.seats)
    verdict = {UNEVEN: CLEAR, EVEN: NEGLIGIBLE, TOO_FEW_GAMES: INCONCLUSIVE}[fairness.verdict]
    corrected = min(1.0, p_value * findings.seats * len(health))
    sure = how_sure(verdict, corrected, fairness.deals_needed)
    shares = ", ".join(percent(each.win_share.mean) for each in main.seats)
    sentences = [f"{sure} {evidence}", f"The seats in order win {shares} of games."]
    for other in others:
        too = " too" if _finding(other) == _finding(main) else ""
        sentences.append(f"Among {wording.players(other.agent)}{too}, {_seats_verdict(other)}.")
    sentences.append(
        f"Among {wording.players(main.agent)} a game lasts {rounds} rounds, and is won by "
        f"{wording.points(main.means[MARGIN.key].mean)}."
    )
    wins = {
        wording.agent(one.agent): {
            f"{ordinal(n)} seat": s.win_share for n, s in enumerate(one.seats)
        }
        for one in health
    }
    panel = Panel("Games won by each seat", wins, True, 1 / findings.seats, "a fair share")
    subject = Subject("", main.agent, seat_advantage(seat))
    headline = f"{capital(_seats_verdict(main))}."
    return Answer(headline, sentences + skills, Figure(panel.axis, [panel]), subject)


def _seat_furthest_off(health: Health) -> int:
    """From a fair share. One that is clearly unfair goes before one that is not."""
    gaps = [(s.is_unfair, abs(s.win_share.mean - 1 / len(health.seats))) for s in health.seats]
    return gaps.index(max(gaps))


def _finding(health: Health) -> tuple[object, ...]:
    """Equal for two agents that find the same about the seats."""
    assert health.fairness is not None
    seat = _seat_furthest_off(health)
    is_favoured = health.seats[seat].win_share.mean > 1 / len(health.seats)
    return (seat, is_favoured) if health.fairness.verdict == UNEVEN else (health.fairness.verdict,)


def _seats_verdict(health: Health) -> str:
    assert health.fairness is not None
    seat, fair = _seat_furthest_off(health), 1 / len(health.seats)
    name, share = f"the {ordinal(seat)} seat", health.seats[seat].win_share.mean
    figures = f"{percent(share)} of games, where {percent(fair)} would be fair"
    if health.fairness.verdict == EVEN:
        return f"the seats are even: each wins about {percent(fair)} of games"
    if health.fairness.verdict == TOO_FEW_GAMES:
        return f"too few games to tell whether the seats are even; so far {name} wins {figures}"
    if abs(share - fair) < NEGLIGIBLE_CHANGE:
        return f"the seats are nearly even: {name} is furthest off, with {figures}"
    return f"{name} wins too {'often' if share > fair else 'seldom'}: {figures}"


def health_sections(findings: Findings, wording: Wording) -> list[Section]:
    health = _strongest_first(findings)
    sections = [_seats(health, wording)] if findings.seats > 1 else []
    sections += [_course(health, wording), _sources(health, wording)]
    if health[0].flows:
        sections.append(_offers(health, findings.offer_gains, wording))
    if findings.skill:
        sections.append(_skill(findings.skill))
    return [*sections, _uses(health, wording)]


def _by_agent(health: Sequence[Health], *headings: str) -> list[str]:
    return [f"{one.agent}: {heading}" for one in health for heading in headings]


def _seats(health: Sequence[Health], wording: Wording) -> Section:
    rows: list[list[Cell | str]] = [[f"{ordinal(n)} seat"] for n in range(wording.seats)]
    for one in health:
        for row, seat in zip(rows, one.seats, strict=True):
            row += [cell(seat.win_share, is_share=True, strong=seat.is_unfair), cell(seat.score)]
    caption = "Bold shares are clearly off the fair one."
    headings = ["Seat", *_by_agent(health, "wins", wording.unit)]
    return Section("Seats", [DataTable(headings, rows, caption, brief=True)])


def _course(health: Sequence[Health], wording: Wording) -> Section:
    """A row for each measure in the tables of `measures.py`, then the ways in which games end."""
    rows: list[list[Cell | str]] = [
        [wording.title(each), *(cell(one.means[each.key], each.is_share) for one in health)]
        for each in FOR_ALL_GAMES | FOR_GAMES_WITH_RIVALS
        if each.key in health[0].means
    ]
    for cause in dict.fromkeys(cause for one in health for cause in one.end_causes):
        shares = [cell(one.end_causes.get(cause), is_share=True) for one in health]
        rows.append([f"Ends {wording.ending(cause)}", *shares])
    axes = {
        "rounds": "Rounds",
        "score": f"A player's final {wording.unit}",
        "margin": wording.title(MARGIN),
        "halfway_place": "The winner's place at halfway",
    }
    panels = [
        Histogram(axis, {wording.agent(one.agent): one.counts[key] for one in health})
        for key, axis in axes.items()
        if key in health[0].counts
    ]
    blocks: list[Block] = [
        DataTable(["", *(wording.agent(one.agent) for one in health)], rows, brief=True),
        Figure(f"Games by {joined(panel.axis.lower() for panel in panels)}", panels),
    ]
    if len(health[0].seats) > 1:
        blocks.append("The lead is looked at as each round begins, and at the end.")
    return Section("The course of a game", blocks)


def _sources(health: Sequence[Health], wording: Wording) -> Section:
    sources = [
        source
        for source in health[0].sources
        if any(one.sources[source].mean.mean or one.sources[source].mean.error for one in health)
    ]
    panels = []
    for one in health:
        own = {capital(wording.source(source)): one.sources[source] for source in sources}
        winners = {name: each.winners for name, each in own.items()}
        series = {"": winners}
        if wording.seats > 1:
            others = {name: without_range(each.losers(wording.seats)) for name, each in own.items()}
            series = {"the winner": winners, "each other player": others}
        title = f"{capital(wording.unit)} by source, among {wording.players(one.agent)}"
        panels.append(Panel(title, series, colours=BEFORE_AND_AFTER[::-1]))
    return Section(f"Where {wording.unit} come from", [Figure("The sources of the score", panels)])


def _offers(health: Sequence[Health], gains: Sequence[OfferGains], wording: Wording) -> Section:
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
            f"{gain.title}: what one accepted offer is worth among {wording.players(gain.agent)}. "
            "Each game was taken back to an offer, which was then refused, and played on."
        )
        headings = ["Who gains", capital(wording.unit), "Wins in 100 games"]
        blocks.append(DataTable(headings, rows, caption))
    for title, flow in health[0].flows.items():
        rows = [
            [f"{ordinal(seat)} seat", cell(given), cell(received)]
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
    return Section("Skill against luck", [DataTable(headings, rows), explanation], folded=True)


def _uses(health: Sequence[Health], wording: Wording) -> Section:
    blocks: list[Block] = []
    places = wording.hooks.places.actions.keys()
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
        # A count by place also has names that nobody could use, such as the start.
        possible = places if places and places <= usage.keys() else usage.keys()
        if unused := [name for name in names if name not in used and name in possible]:
            blocks.append(f"{title}, never: {', '.join(unused)}.")
    return Section("What gets used", blocks, folded=True)
