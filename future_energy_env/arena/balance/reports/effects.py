"""The report on `--vary`, with the tables that it shares with `--worth`."""

import math
from collections.abc import Sequence

from future_energy_env.arena.balance.effects import INCONCLUSIVE, NOT_MEASURED, PairedEffect
from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.measures import (
    NEGLIGIBLE_CHANGE,
    NEGLIGIBLE_DEVIATIONS,
    Measure,
    ordinal,
)
from future_energy_env.arena.balance.reports.stories import Story, by_change, largest_first
from future_energy_env.arena.balance.reports.wording import (
    Answer,
    Wording,
    still_possible,
    sureness,
    without_range,
)
from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import (
    BEFORE_AND_AFTER,
    Block,
    Cell,
    DataTable,
    Figure,
    Panel,
    Section,
)
from future_energy_env.arena.runs.reports.words import capital, cell, counted
from future_energy_env.arena.runs.statistics import Estimate

_UNCHANGED = "as it is now"
_MOST_VARIANTS_TOLD, _MOST_PLOTTED, _MOST_CHARTS = 4, 12, 6


def effects_answer(findings: Findings, stories: Sequence[Story], wording: Wording) -> Answer:
    lead, *rest = stories
    others = [story for story in rest if story.agent == lead.agent]
    seconds = [story for story in rest if story.change == lead.change]
    against = [story for story in seconds if story.contradicts(lead)]
    headline = lead.headline()
    if against:
        headline += f" That does not hold among {wording.players(against[0].agent)}."
    sentences = [lead.how_sure(), *(story.second_opinion(lead, findings) for story in against)]
    sentences += lead.details()
    sentences += (story.second_opinion(lead, findings) for story in seconds if story not in against)
    sentences += [f"Also tried: {story.headline()}" for story in others[: _MOST_VARIANTS_TOLD - 1]]
    if len(others) >= _MOST_VARIANTS_TOLD:
        sentences.append(f"The tables below have all {len(others) + 1} changes.")
    return Answer(headline, sentences, story_chart(lead, findings, wording), lead.subject)


def before_and_after(effect: PairedEffect, wording: Wording) -> tuple[Estimate, Estimate]:
    """Only the second has an interval, which is that of the change."""
    before = wording.plain(effect.measure, effect.before)
    after, change = wording.plain(effect.measure, effect.after, effect.change), effect.effect
    low, high = (after + end - change.mean for end in (change.low, change.high))
    return without_range(before), Estimate(after, low, high, 0, change.deals)


def story_chart(story: Story, findings: Findings, wording: Wording) -> Figure | None:
    if story.is_rare:
        return None
    if not story.seats:
        panel = _measure_panel(story.focus.measure, findings, wording)
        return Figure(f"{panel.axis}, before and after", [panel])
    pairs = {f"{ordinal(e.measure.seat)} seat": before_and_after(e, wording) for e in story.seats}
    series = {
        _UNCHANGED: {seat: before for seat, (before, _) in pairs.items()},
        "with the change": {seat: after for seat, (_, after) in pairs.items()},
    }
    title = f"Games won, among {wording.players(story.agent)}"
    panel = Panel(title, series, True, 1 / len(pairs), "a fair share", colours=BEFORE_AND_AFTER)
    return Figure(title, [panel])


def _measure_panel(measure: Measure, findings: Findings, wording: Wording) -> Panel:
    series: dict[str, dict[str, Estimate]] = {}
    for agent in findings.strongest_first:
        own = [e for e in findings.effects if (e.measure, e.agent) == (measure, agent)]
        for effect in own[:_MOST_PLOTTED]:
            before, after = before_and_after(effect, wording)
            bars = series.setdefault(wording.agent(agent), {capital(_UNCHANGED): before})
            bars[capital(wording.change(effect.change))] = after
    fair = 1 / wording.seats if measure.is_advantage else None
    return Panel(wording.title(measure), series, measure.is_share, fair, "a fair share")


def effects_method(findings: Findings) -> str:
    comparisons = sum(e.measure.is_main for e in findings.effects + findings.worth)
    return (
        "Every game is compared with the one on the same deal under the unchanged rules. An "
        f"effect is clear if it survives Holm's correction, which asks for more evidence since one "
        f"of {comparisons:,} main comparisons could stand out by luck. It is negligible if, after "
        "a like correction, it lies within "
        f"{100 * NEGLIGIBLE_CHANGE:g} percentage points of a share, or for another measure within "
        f"the larger of {NEGLIGIBLE_CHANGE:.0%} of its mean and {NEGLIGIBLE_DEVIATIONS:.0%} of its "
        "standard deviation. Otherwise it is inconclusive, and the table says how many deals "
        "in all would narrow its range enough to show one or the other."
    )


def _verdict(effect: PairedEffect) -> Cell:
    if effect.verdict == NOT_MEASURED:
        deals = counted(effect.effect.deals, "deal")
        return Cell(NOT_MEASURED, f"acted in {effect.acted_in:,} of {deals}")
    if effect.verdict == INCONCLUSIVE:
        needed, sizes = effect.deals_needed, still_possible(effect)
        verdict = "too few games" + (f": could be {sizes[0]}" if sizes else "")
        return Cell(verdict, f"needs {needed:,} deals" if needed else "")
    if effect.is_notable:
        return Cell(sureness(effect.p_value), strong=True)
    return Cell("too small to notice")


def effect_table(
    heading: str,
    labelled: Sequence[tuple[str, PairedEffect]],
    wording: Wording,
    caption: str,
    folded: bool,
) -> DataTable:
    rows: list[list[Cell | str]] = []
    for label, e in labelled:
        if e.verdict == NOT_MEASURED:
            rows.append([label, words.NOTHING, words.NOTHING, _verdict(e)])
            continue
        tint = math.copysign(0.6, e.effect.mean) * e.is_notable
        values = wording.value(e.measure, e.before), wording.value(e.measure, e.after, e.change)
        change = cell(e.effect, e.measure.is_share, signed=True, tint=tint, strong=e.is_notable)
        rows.append([label, " → ".join(values), change, _verdict(e)])
    headings = [heading, "Before → after", "Change", "Is it real?"]
    return DataTable(headings, rows, caption, folded=folded)


def effects_sections(findings: Findings, wording: Wording) -> list[Section]:
    notable = largest_first(e for e in findings.effects if e.measure.is_main and e.is_notable)
    moved = list(dict.fromkeys(effect.measure for effect in notable))
    panels = [_measure_panel(measure, findings, wording) for measure in moved[:_MOST_CHARTS]]
    blocks: list[Block] = [Figure("What clearly changes", panels)] if panels else []
    blocks.append(
        "In the tables, a change in wins is counted in games out of 100. The small figures give "
        "the range in which the true change very likely lies. The last column goes by a wider "
        "range, since one of so many figures could be off by luck."
    )
    variants = by_change(findings.effects)
    for change, effects in variants.items():
        for agent in findings.strongest_first:
            own = [(wording.title(e.measure), e) for e in effects if e.agent == agent]
            caption = (
                f"{capital(wording.change(change))} ({change}), among {wording.players(agent)}"
            )
            is_folded = agent != findings.strongest or len(variants) > _MOST_VARIANTS_TOLD
            for is_main, title in (True, caption), (False, f"{caption}: {wording.unit} and moves"):
                if rows := [(name, e) for name, e in own if e.measure.is_main == is_main]:
                    blocks.append(effect_table("", rows, wording, title, is_folded or not is_main))
    return [Section("Everything that was measured", blocks)]
