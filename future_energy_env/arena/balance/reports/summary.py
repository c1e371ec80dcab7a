"""A balance run's report, put together from the parts that the run asked for."""

from future_energy_env.arena.balance.analysis.findings import Findings, Tuning
from future_energy_env.arena.balance.analysis.measures import SMALL, SMALL_IN_SPREADS
from future_energy_env.arena.balance.analysis.targets import Aim
from future_energy_env.arena.balance.reports import cards as cards_report
from future_energy_env.arena.balance.reports.boards import boards_answer, boards_sections
from future_energy_env.arena.balance.reports.components import Played
from future_energy_env.arena.balance.reports.effects import (
    effects_answer,
    effects_section,
    level,
    worth_answer,
    worth_section,
)
from future_energy_env.arena.balance.reports.health import health_answer, health_sections
from future_energy_env.arena.balance.reports.levels import levels_answer, levels_sections
from future_energy_env.arena.balance.reports.questions import Questions
from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import (
    Cell,
    DataTable,
    Figure,
    Report,
    Search,
    Section,
)
from future_energy_env.arena.runs.reports.words import capital, cell, counted, number, phrase
from future_energy_env.arena.runs.storage.reader import StoredRun


def balance_report(run: StoredRun, findings: Findings) -> Report:
    played = Played(run)
    answer, sections = health_answer(findings), health_sections(findings)
    method = ["One agent plays every seat, and each deal counts as one observation."]
    if "boards" in run.settings:
        method = [
            "One agent plays every seat, and each board counts as one observation. Where "
            "more deals are called for, the boards should grow in proportion."
        ]
    if findings.tuning:
        answer += _tuning_answer(findings.tuning)
        sections.append(_tuning(findings.tuning))
    if findings.effects:
        answer += effects_answer(findings, Questions(run, played.game))[bool(answer) :]
        sections.append(effects_section(findings.effects, findings.agents))
    if findings.worth:
        answer += worth_answer(findings)
        sections.append(worth_section(findings.worth, findings.agents))
    if findings.cards:
        decks = {d.group: d for d in played.game.ruleset.study().decks} if played.game else {}
        answer += cards_report.cards_answer(findings.cards)
        sections += cards_report.cards_sections(findings.cards, decks, findings.seats)
        method.append(cards_report.METHOD)
    if compared := findings.effects + findings.worth:
        method.append(
            "Every game is compared with the one on the same deal under the unchanged rules. An "
            "effect is clear if it survives Holm's correction over all "
            f"{sum(e.measure.is_main for e in compared):,} main comparisons. It is negligible if, "
            f"after a like correction, it lies within {100 * SMALL:g} percentage points of a "
            f"share, or for another measure within the larger of {SMALL:.0%} of its mean and "
            f"{SMALL_IN_SPREADS:.0%} of its spread. Otherwise the table says how many deals "
            "would probably show an effect of the size seen, or one just beyond negligible."
        )
    headline, *rest = answer or ["Too few games are stored to tell."]
    answer = [played.named(headline), *rest, *boards_answer(findings), *levels_answer(findings)]
    answer += played.answer() + words.warnings(run, findings.forfeits)
    sections += boards_sections(run, findings.boards) + levels_sections(findings)
    sections += played.sections()
    if findings.forfeits:
        sections.append(words.faults_section(findings.forfeits))
    sections.append(words.settings_section(run, *method))
    return Report("Balance", answer, f"{words.scope(run)} {played.caveat()}".strip(), sections)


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
    return f"{level(aim.measure, aim.target)} ± {tolerance.removesuffix('%')}"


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
            DataTable(headings, rows, caption, labels=2, brief=True),
            Figure("Each trial's distance", [Search(axis, [t.distance for t in tuning.trials])]),
            DataTable(["Trial", axis], trials, "All trials, nearest first", folded=True),
        ],
    )
