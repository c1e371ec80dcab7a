"""A balance run's report: the effects of changes, the worth of gifts, and tuning."""

import itertools
import json
from collections.abc import Sequence

from future_energy_env.arena.analysis.effects import Disagreement, Effect
from future_energy_env.arena.analysis.findings import Findings, Tuning
from future_energy_env.arena.analysis.measures import SMALL, SMALL_IN_SPREADS, Measure
from future_energy_env.arena.analysis.statistics import Estimate
from future_energy_env.arena.analysis.targets import Aim
from future_energy_env.arena.reports import words
from future_energy_env.arena.reports.document import (
    Block,
    Cell,
    Figure,
    Panel,
    Report,
    Search,
    Section,
    Table,
)
from future_energy_env.arena.reports.health_report import health_answer, health_sections
from future_energy_env.arena.reports.words import capital, cell, counted, joined, number, phrase
from future_energy_env.arena.storage.reader import StoredRun
from future_energy_env.core.input.schema import differences, fold

_MOST_TOLD = 4  # variants in the answer
_MOST_PLOTTED = 20
_EFFECTS_TOLD = 3


def balance_report(run: StoredRun, findings: Findings) -> Report:
    answer, sections = health_answer(findings), health_sections(findings)
    if findings.tuning:
        answer += _tuning_answer(findings.tuning)
        sections.append(_tuning(findings.tuning))
    if findings.effects:
        answer += _effects_answer(findings.effects, findings.agents[0])
        sections.append(_effects(findings.effects, findings.agents))
        sections += _other_files(run)
    if findings.worth:
        answer += _worth_answer(findings.worth, findings.agents[0])
        sections.append(_worth(findings.worth, findings.agents))
    method = ["One agent plays every seat, and each deal counts as one observation."]
    if compared := findings.effects + findings.worth:
        if len(findings.agents) > 1:
            answer.append(_agreement_answer(findings))
        if findings.disagreements:
            sections.append(_disagreements(findings.disagreements, findings.agents))
        method.append(
            "Every game is compared with the one on the same deal under the unchanged rules. An "
            "effect is clear if it survives Holm's correction over all "
            f"{sum(e.measure.is_main for e in compared):,} main comparisons. It is negligible if, "
            f"after a like correction, it lies within {100 * SMALL:g} percentage points of a "
            f"share, or for another measure within the larger of {SMALL:.0%} of its mean and "
            f"{SMALL_IN_SPREADS:.0%} of its spread. Otherwise the table says how many deals "
            "would probably show an effect of the size seen, or one just beyond negligible."
        )
    if findings.forfeits:
        sections.append(words.faults_section(findings.forfeits))
    answer += words.warnings(run, findings.forfeits)
    sections.append(words.settings_section(run, *method))
    scope = f"{words.scope(run)} {run.caveat}".strip()
    return Report("Balance", answer or ["Too few games are stored to tell."], scope, sections)


def _other_files(run: StoredRun) -> list[Section]:
    """A variant that is a component file has a label that does not say what it changes."""
    unchanged = run.settings["components"]
    files = {
        condition.label: condition.rules["components"]
        for condition in (run.conditions[number] for number in run.find("variant"))
        if "components" in map(fold, condition.details["changes"])
    }
    rows = [
        [label, key, *(f"{json.dumps(value, ensure_ascii=False):.80}" for value in values)]
        for label, components in files.items()
        for key, *values in differences(unchanged, components)
    ]
    table = Table(["Variant", "Key", "Before", "After"], rows, labels=4)
    return [Section("What the files change", [table])] if rows else []


def _level(measure: Measure, value: float) -> str:
    is_advantage = measure.is_advantage
    return number(value, measure.is_share, is_advantage, 1 if measure.is_share else 2)


def _by_change(effects: Sequence[Effect]) -> dict[str, list[Effect]]:
    grouped: dict[str, list[Effect]] = {}
    for effect in effects:
        grouped.setdefault(effect.change, []).append(effect)
    return grouped


def _effects_answer(effects: Sequence[Effect], agent: str) -> list[str]:
    main = _by_change([e for e in effects if e.agent == agent and e.measure.is_main])
    clear = {
        change: sorted((e for e in own if e.verdict == "clear"), key=lambda e: -abs(e.size))
        for change, own in main.items()
    }
    order = sorted(main, key=lambda change: -abs(clear[change][0].size) if clear[change] else 0)
    changing = [change for change in order if clear[change]]
    if len(main) == 1:
        sentences = [f"{order[0]} changes the game." if changing else "No clear effect was found."]
    elif len(changing) > 1:
        is_all = len(changing) == len(main)
        which = "Every variant changes" if is_all else f"{len(changing)} of the variants change"
        sentences = [f"{which} the game."]
    else:
        sentences = [f"{'One' if changing else 'No'} variant clearly changes the main measures."]
    for change in order[:_MOST_TOLD]:
        told = [
            f"{e.measure.label} {phrase(e.effect, e.measure.is_share, signed=True)}"
            for e in clear[change][:_EFFECTS_TOLD]
        ]
        needed = [e.deals_needed for e in main[change] if e.deals_needed]
        if told:
            sentences.append(f"{change}, played by {agent}: {joined(told)}.")
        elif needed:
            first, last = min(needed), max(needed)
            settled = f"one measure, and {last:,} all" if first < last else "it"
            sentences.append(
                f"{change} is inconclusive; about {first:,} deals would settle {settled}."
            )
        else:
            sentences.append(f"{change} makes no difference that matters.")
    return sentences


def _worth_answer(worth: Sequence[Effect], agent: str) -> list[str]:
    own = [e for e in worth if e.agent == agent and e.measure == worth[0].measure]
    own.sort(key=lambda e: -e.effect.mean)
    if not own:
        return []
    clear = [e for e in own if e.verdict == "clear"]
    if clear and clear[0] is own[0] and len(own) > 1:
        sentences = [f"Of the {len(own)} things dealt, the {own[0].change} measured highest."]
    else:
        verb = "clearly changes" if len(clear) == 1 else "clearly change"
        sentences = [f"{len(clear)} of {counted(len(own), 'thing')} dealt {verb} a seat's chances."]
    for e in own[:1] + own[1:][-1:]:
        amount = phrase(e.effect, e.measure.is_share, signed=True, unit="points")
        unsure = "" if e.verdict == "clear" else f", which is {e.verdict}"
        sentences.append(f"The {e.change} moves a seat's {e.measure.label} by {amount}{unsure}.")
    return sentences


def _agreement_answer(findings: Findings) -> str:
    weak, strong = findings.agents
    if not findings.disagreements:
        deals = max(
            (e.effect.deals for e in findings.effects + findings.worth if e.agent == strong),
            default=0,
        )
        return f"In {counted(deals, 'deal')}, {strong} nowhere clearly disagrees with {weak}."
    told = [f"{d.weak.measure.label} under {d.weak.change}" for d in findings.disagreements]
    return f"{strong} and {weak} disagree about {joined(told)}."


def _verdict(effect: Effect) -> Cell:
    needed = f"needs {effect.deals_needed:,} deals" if effect.deals_needed else ""
    return Cell(effect.verdict, needed, strong=effect.verdict == "clear")


def _effect_cells(effect: Effect | None) -> list[Cell | str]:
    if effect is None:
        return [words.NOTHING] * 3
    what, is_clear = effect.measure, effect.verdict == "clear"
    tint = (0.6 if effect.effect.mean > 0 else -0.6) * is_clear
    return [
        f"{_level(what, effect.before)} → {_level(what, effect.after)}",
        cell(effect.effect, what.is_share, signed=True, tint=tint, strong=is_clear),
        _verdict(effect),
    ]


def _effect_table(
    heading: str,
    labelled: Sequence[tuple[str, Effect]],
    agents: Sequence[str],
    caption: str,
    folded: bool = False,
) -> Table:
    found = {(label, effect.agent): effect for label, effect in labelled}
    rows = [
        [label, *itertools.chain(*(_effect_cells(found.get((label, agent))) for agent in agents))]
        for label in dict.fromkeys(label for label, _ in labelled)
    ]
    headings = [heading, *itertools.chain(*([agent, "Effect", "Verdict"] for agent in agents))]
    return Table(headings, rows, caption, folded=folded)


def _plot(effects: Sequence[Effect], description: str) -> list[Block]:
    series: dict[Measure, dict[str, dict[str, Estimate]]] = {}
    plotted = list(_by_change(effects))[:_MOST_PLOTTED]
    for e in effects:
        if e.measure.is_main and e.change in plotted:
            series.setdefault(e.measure, {}).setdefault(e.agent, {})[e.change] = e.effect
    panels = [
        Panel(capital(what.label), by_agent, what.is_share, reference=0, is_change=True)
        for what, by_agent in series.items()
    ]
    return [Figure(description, panels)]


def _effects(effects: Sequence[Effect], agents: Sequence[str]) -> Section:
    blocks: list[Block] = [
        "Each effect is the variant less the unchanged rules. Effects on shares, and a seat's "
        "advantage over its fair share of wins, are in percentage points.",
        *_plot(effects, "The effect of each variant on each measure"),
    ]
    by_change = _by_change(effects)
    for change, own in by_change.items():
        for is_main, caption in (True, change), (False, f"{change}: points and moves in detail"):
            labelled = [(capital(e.measure.label), e) for e in own if e.measure.is_main == is_main]
            folded = not is_main or len(by_change) > _MOST_TOLD
            blocks.append(_effect_table("Measure", labelled, agents, caption, folded))
    return Section("Effects", blocks)


def _worth(worth: Sequence[Effect], agents: Sequence[str]) -> Section:
    blocks: list[Block] = [
        "Each thing was dealt to one seat, each seat in turn. The effect is what that seat then "
        "achieves, less what it achieves on the same deal as usually dealt.",
        *_plot(worth, "The worth of each thing dealt"),
    ]
    for what in dict.fromkeys(effect.measure for effect in worth):
        labelled = [(capital(e.change), e) for e in worth if e.measure == what]
        caption = f"The seat's {what.label}" + ", in percentage points" * what.is_share
        blocks.append(_effect_table("Dealt", labelled, agents, caption))
    return Section("What things are worth", blocks)


def _disagreements(found: Sequence[Disagreement], agents: Sequence[str]) -> Section:
    rows: list[list[Cell | str]] = [
        [
            one.weak.change,
            capital(one.weak.measure.label),
            *(cell(e.effect, e.measure.is_share, signed=True) for e in (one.weak, one.strong)),
        ]
        for one in found
    ]
    text = "These effects depend on how well the game is played. Treat them with care."
    table = Table(["Change", "Measure", *agents], rows, labels=2, brief=True)
    return Section("Where the agents disagree", [text, table])


def _tuning_answer(tuning: Tuning) -> list[str]:
    if not tuning.after:
        return [f"The best of {counted(len(tuning.trials), 'trial')} so far is {tuning.best}."]
    agent, aims = next(iter(tuning.after.items()))
    verdicts = {aim.verdict for aim in aims}
    if verdicts == {"met"}:
        lead = f"{tuning.best} meets the target, confirmed on fresh deals."
    elif "missed" in verdicts:
        lead = f"{tuning.best} came nearest, but misses the target on fresh deals."
    else:
        lead = f"{tuning.best} came nearest; the fresh deals are too few to confirm it."
    worst = max(aims, key=lambda aim: abs(aim.value.mean - aim.target) / aim.tolerance)
    is_advantage = worst.measure.is_advantage
    return [
        lead,
        f"With {agent}, {worst.measure.label}{' is furthest off, at' if len(aims) > 1 else ':'} "
        f"{phrase(worst.value, worst.measure.is_share, is_advantage)}, "
        f"for a target of {_target(worst)}.",
    ]


def _target(aim: Aim) -> str:
    tolerance = number(aim.tolerance, aim.measure.is_share, digits=1 if aim.measure.is_share else 2)
    return f"{_level(aim.measure, aim.target)} ± {tolerance.removesuffix('%')}"


def _tuning(tuning: Tuning) -> Section:
    rows: list[list[Cell | str]] = []
    for agent, aims in tuning.after.items():
        before = {aim.measure: aim.value for aim in tuning.before.get(agent, [])}
        for aim in aims:
            shown = (aim.measure.is_share, aim.measure.is_advantage)
            values = [cell(before.get(aim.measure), *shown), cell(aim.value, *shown)]
            rows.append([capital(aim.measure.label), agent, _target(aim), *values, aim.verdict])
    headings = ["Measure", "Agent", "Target", "Unchanged", "Tuned", "Verdict"]
    caption = f"{tuning.best}, on deals that the search never saw"
    axis = "Distance from the target, in tolerances"
    ranked = sorted(tuning.trials, key=lambda trial: trial.distance)
    trials = [[trial.label, number(trial.distance, digits=2)] for trial in ranked]
    return Section(
        "Tuning",
        [
            Table(headings, rows, caption, labels=2, brief=True),
            Figure("Each trial's distance", [Search(axis, [t.distance for t in tuning.trials])]),
            Table(["Trial", axis], trials, "All trials, nearest first", folded=True),
        ],
    )
