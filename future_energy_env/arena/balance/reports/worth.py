"""The report on `--worth`, for cards, tiles and other things that are dealt to one seat."""

from collections.abc import Sequence
from dataclasses import replace

from future_energy_env.arena.balance.effects import (
    CLEAR,
    INCONCLUSIVE,
    NOT_MEASURED,
    OWN_SCORE,
    PairedEffect,
)
from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.reports.effects import before_and_after, effect_table
from future_energy_env.arena.balance.reports.stories import by_change
from future_energy_env.arena.balance.reports.wording import (
    Answer,
    Subject,
    Wording,
    how_sure,
    shares_compared,
)
from future_energy_env.arena.runs.reports.document import Block, Figure, Panel, Section
from future_energy_env.arena.runs.reports.words import capital, counted

_MOST_TOLD, _MOST_PLOTTED = 6, 12

# One gift's effects on a seat's win share, if there are rivals, and last on its score.
_Gift = Sequence[PairedEffect]


def _gifts(findings: Findings, agent: str) -> list[_Gift]:
    """Those worth most come first, and those that were not measured last."""
    own = (e for e in findings.worth if e.agent == agent)
    # The seats take turns, so without the gift the true win share is exactly the fair one.
    fair = 1 / findings.seats
    gifts = by_change(
        replace(e, before=fair, after=fair + e.after - e.before) if e.measure.is_share else e
        for e in own
    ).values()
    return sorted(gifts, key=lambda g: (g[0].verdict == NOT_MEASURED, g[0].before - g[0].after))


def _worth(gift: _Gift, wording: Wording) -> str:
    wins, score, name = gift[0], gift[-1], wording.gift(gift[0].change)
    if wins.verdict == NOT_MEASURED:
        used = f"{wins.acted_in:,} of {counted(wins.effect.deals, 'game')}"
        return f"{name} was not measured, so its worth is unknown: it was used in {used}"
    verb = "is worth" if score.effect.mean >= 0 else "costs"
    points = wording.points(abs(score.effect.mean))
    if wins is score:
        told = f"a player who gets it scores {wording.points(score.after)}"
    else:
        told = f"a player who gets it wins {shares_compared(wins.before, wins.after)}"
    if any(effect.is_notable for effect in gift):
        doubt = ", though that could be chance" if wins.verdict == INCONCLUSIVE else ""
        return f"{name} {verb} {points}: {told}{doubt}"
    if any(effect.verdict == INCONCLUSIVE for effect in gift):
        return f"too few games to tell what {name} is worth; so far {told}"
    return f"{name} is worth next to nothing: {told}"


def worth_answer(findings: Findings, wording: Wording) -> Answer:
    agent = next(a for a in findings.strongest_first if _gifts(findings, a))
    first, *rest = gifts = _gifts(findings, agent)
    clear = sorted((e for e in first if e.verdict == CLEAR), key=lambda effect: effect.p_value)
    surest = [*clear, *(e for e in first if e.verdict == INCONCLUSIVE), *first][0]
    evidence = wording.evidence(agent, first[0].effect.deals, "with it and as many without")
    sentences = [f"{how_sure(surest.verdict, surest.p_value, surest.deals_needed)} {evidence}"]

    told = rest if len(gifts) <= _MOST_TOLD else [*rest[: _MOST_TOLD - 2], rest[-1]]
    sentences += [f"{capital(_worth(gift, wording))}." for gift in told]
    if len(told) < len(rest):
        sentences.append(f"The table below has all {len(gifts)}, from most to least valuable.")
    decks = {deck.group: deck.gift for deck in wording.hooks.decks if deck.gift}
    labels = {gift[0].change for gift in gifts}
    groups = dict.fromkeys(g.group for g in wording.hooks.interventions if g.label in labels)
    for group in (group for group in groups if group in decks):
        sentences.append(f"How a {group} was given: {decks[group][:1].lower()}{decks[group][1:]}")
    for other in (other for other in findings.agents if other != agent):
        same = [gift for gift in _gifts(findings, other) if gift[0].change == first[0].change]
        sentences += [f"Among {wording.players(other)}, {_worth(g, wording)}." for g in same]
    subject = Subject(first[0].change, agent, first[0].measure)
    headline = f"{capital(_worth(first, wording))}."
    return Answer(headline, sentences, _chart(gifts[:_MOST_PLOTTED], wording), subject)


def _chart(gifts: Sequence[_Gift], wording: Wording) -> Figure | None:
    if not (measured := [gift[0] for gift in gifts if gift[0].verdict != NOT_MEASURED]):
        return None
    bars = {capital(wording.gift(e.change)): before_and_after(e, wording)[1] for e in measured}
    first, name = measured[0], "a player who is not given it"
    what = "Games won by" if first.measure.is_share else f"{capital(wording.unit)} of"
    title = f"{what} the player who gets it"
    series = {wording.agent(first.agent): bars}
    return Figure(title, [Panel(title, series, first.measure.is_share, first.before, name)])


def worth_sections(findings: Findings, wording: Wording) -> list[Section]:
    blocks: list[Block] = [
        "Each thing was given to one seat, each seat in turn, and that game compared with the same "
        "deal without it. A thing that hardly ever alters a game cannot be measured."
    ]
    for agent in findings.strongest_first:
        gifts = _gifts(findings, agent)
        for effects in zip(*gifts, strict=True):
            what = capital(wording.unit) if effects[0].measure == OWN_SCORE else "Wins in 100 games"
            rows = [(capital(wording.gift(e.change)), e) for e in effects]
            caption = f"{what}, among {wording.players(agent)}"
            blocks.append(
                effect_table("Given", rows, wording, caption, agent != findings.strongest)
            )
    return [Section("What each thing is worth", blocks)]
