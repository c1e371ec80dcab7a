"""The report on `--tune`."""

import subprocess
from collections.abc import Sequence
from dataclasses import replace

from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.reports.effects import story_chart
from future_energy_env.arena.balance.reports.stories import Story
from future_energy_env.arena.balance.reports.wording import (
    UNCHANGED_RULES,
    Answer,
    Wording,
    percent,
)
from future_energy_env.arena.balance.tuning import TargetResult, Tuning
from future_energy_env.arena.runs.reports.document import (
    Block,
    Cell,
    DataTable,
    Figure,
    Panel,
    Search,
    Section,
)
from future_energy_env.arena.runs.reports.words import capital, counted, joined, number

# By the verdict on the targets: what the headline says, and how sure that is.
_OUTCOMES = {
    "met": ("meets the target", "very"),
    "missed": ("comes nearest, but misses the target", "it clearly misses"),
    "inconclusive": ("comes nearest to the target", "not yet. More deals would show if it is met"),
}


def _verdict(results: Sequence[TargetResult]) -> str:
    verdicts = {result.verdict for result in results}
    return "met" if verdicts == {"met"} else "missed" if "missed" in verdicts else "inconclusive"


def _furthest(results: Sequence[TargetResult], wording: Wording) -> str:
    worst = max(results, key=lambda each: each.miss)
    value = wording.value(worst.measure, worst.value.mean)
    return (
        f"{wording.name(worst.measure)} came to {value}, for a target of {_target(worst, wording)}"
    )


def _target(result: TargetResult, wording: Wording) -> str:
    target = wording.plain(result.measure, result.target)
    return f"about {percent(target) if result.measure.is_share else f'{target:g}'}"


def tuning_answer(findings: Findings, stories: Sequence[Story], wording: Wording) -> Answer:
    tuning = findings.tuning
    assert tuning is not None
    change, trials = wording.change(tuning.best), counted(len(tuning.trials), "setting")
    if not (tuning.after and stories):
        return Answer(f"The best of {trials} so far is {change}.")
    story, results = stories[0], tuning.after[stories[0].agent]
    outcome, sure = _OUTCOMES[_verdict(results)]
    told = story.told(story.focus) if story.is_measured else _furthest(results, wording)
    # Double quotes, where it needs any, suit the shells of Unix and of Windows alike.
    flag = subprocess.list2cmdline(["--set", tuning.best])
    is_unchanged = change == UNCHANGED_RULES
    advice = "Change nothing." if is_unchanged else f"To use it: add {flag} to any command."
    evidence = wording.evidence(story.agent, results[0].value.deals, "on fresh deals")
    sentences = [
        f"How sure: {sure}. {capital(_furthest(results, wording))}. {evidence}",
        f"{advice} It was the best of {trials} tried.",
        *story.details(),
    ]
    for agent, own in tuning.after.items():
        if agent != story.agent:
            verdict = _verdict(own).replace("inconclusive", "not confirmed")
            sentences.append(
                f"Among {wording.players(agent)} the target is {verdict}: "
                f"{_furthest(own, wording)}."
            )
    headline = f"{capital(change)} {outcome}: {told}."
    chart = story_chart(story, findings, wording)
    targets = [each.target for each in results if each.measure == story.focus.measure]
    if chart and targets and not story.seats and isinstance(panel := chart.panels[0], Panel):
        marked = replace(panel, reference=targets[0], reference_name="the target")
        chart = replace(chart, panels=[marked])
    return Answer(headline, sentences, chart, story.subject)


def tuning_sections(findings: Findings, tuning: Tuning, wording: Wording) -> list[Section]:
    rows: list[list[Cell | str]] = []
    for agent in findings.strongest_first:
        before = {result.measure: result.value for result in tuning.before.get(agent, [])}
        for result in tuning.after.get(agent, []):
            measure = result.measure
            values = [each for each in (before.get(measure), result.value) if each]
            both = " → ".join(wording.value(measure, value.mean) for value in values)
            name = Cell(wording.title(measure), wording.agent(agent))
            verdict = result.verdict.replace("inconclusive", "too few games")
            rows.append([name, _target(result, wording), both, verdict])
    caption = f"{tuning.best}, on deals that the search never saw"
    axis = "Distance from the target; under 1 is near enough"
    ranked = sorted(tuning.trials, key=lambda trial: trial.distance)
    trials = [[trial.label, number(trial.distance, digits=2)] for trial in ranked]
    search = Search(axis, [trial.distance for trial in tuning.trials])
    blocks: list[Block] = [
        DataTable(["", "Target", "Before → after", "Verdict"], rows, caption, brief=True),
        f"Next best: {joined(trial.label for trial in ranked[1:4]) or 'none'}.",
        Figure("Each setting's distance from the target", [search]),
        DataTable(["Setting", axis], trials, "All settings, nearest first", folded=True),
    ]
    return [Section("The search", blocks)]
