"""The report on `--worth`."""

from collections.abc import Sequence

from future_energy_env.arena.balance.effects import CLEAR, INCONCLUSIVE, NOT_MEASURED, PairedEffect
from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.reports.effects import effect_charts, effect_table
from future_energy_env.arena.runs.reports.document import Block, Section
from future_energy_env.arena.runs.reports.words import capital, counted, joined, phrase

_MOST_SUSPECTS = 3


def worth_answer(findings: Findings) -> list[str]:
    """On the first measure: the win share or, in solo play, the score."""
    effects = [e for e in findings.worth if e.measure == findings.worth[0].measure]
    own = [e for e in effects if e.agent == findings.agents[0]]
    unmeasured = [e for e in own if e.verdict == NOT_MEASURED]
    ranked = sorted((e for e in own if e not in unmeasured), key=lambda e: -e.effect.mean)
    sentences = [_headline(ranked, len(own))] if ranked else []
    first = [e.change for e in (ranked or own)[:1]]
    seconds = [e for e in effects if e not in own and e.change in first]
    sentences += map(_sentence, ranked[:1] + ranked[1:][-1:])
    if len(unmeasured) > 1:
        most = max(e.acted_in for e in unmeasured)
        sentences.append(
            f"The {joined(e.change for e in unmeasured)} were not measured: with {own[0].agent} "
            f"each acted in at most {most:,} of {counted(own[0].effect.deals, 'game')}."
        )
    sentences += map(_sentence, unmeasured * (len(unmeasured) == 1) + seconds)
    return [sentence for sentence in sentences if sentence]


def _headline(ranked: Sequence[PairedEffect], dealt: int) -> str:
    """Empty where the sentence on the one gift says it all."""
    clear = [e for e in ranked if e.verdict == CLEAR]
    unsettled = sorted((e for e in ranked if e.verdict == INCONCLUSIVE), key=lambda e: -abs(e.size))
    if len(ranked) == 1:
        return f"Too few games to tell what the {ranked[0].change} is worth." * bool(unsettled)
    things = counted(dealt, "thing")
    if clear and clear[0] is ranked[0]:
        return f"Of the {things} dealt, the {ranked[0].change} measured highest."
    suspects = joined(f"the {e.change}" for e in unsettled[:_MOST_SUSPECTS])
    if clear:
        verb = "clearly changes" if len(clear) == 1 else "clearly change"
        rest = f"; for {len(unsettled)} the games are too few, above all {suspects}"
        return f"{len(clear)} of {things} dealt {verb} a seat's chances{rest * bool(unsettled)}."
    if unsettled:
        return f"Too few games to tell what the {things} dealt are worth; watch {suspects}."
    return f"None of the {len(ranked)} things measured changes a seat's chances enough to matter."


def _sentence(e: PairedEffect) -> str:
    if e.verdict == NOT_MEASURED:
        return (
            f"The {e.change} was not measured: with {e.agent} it acted in {e.acted_in:,} of "
            f"{counted(e.effect.deals, 'game')}."
        )
    amount = phrase(e.effect, e.measure.is_share, signed=True, unit="points")
    unsure = "" if e.verdict == CLEAR else f", which is {e.verdict}"
    return f"The {e.change} moves a seat's {e.measure.label} by {amount} with {e.agent}{unsure}."


def worth_sections(findings: Findings) -> list[Section]:
    worth = findings.worth
    blocks: list[Block] = [
        "Each thing was dealt to one seat, each seat in turn. The effect is what that seat then "
        "achieves, minus what it achieves on the same deal without the gift. A gift acts in a game "
        "if it alters its scores or its length; one that hardly ever does cannot be measured.",
        *effect_charts(worth, "The worth of each thing dealt"),
    ]
    for measure in dict.fromkeys(effect.measure for effect in worth):
        labelled = [(capital(e.change), e) for e in worth if e.measure == measure]
        caption = f"The seat's {measure.label}" + ", in percentage points" * measure.is_share
        blocks.append(effect_table("Dealt", labelled, findings.agents, caption))
    return [Section("What things are worth", blocks)]
