"""The report on `--tune`."""

from future_energy_env.arena.balance.reports.effects import measure_value
from future_energy_env.arena.balance.tuning import TargetResult, Tuning
from future_energy_env.arena.runs.reports.document import Cell, DataTable, Figure, Search, Section
from future_energy_env.arena.runs.reports.words import capital, cell, counted, number, phrase


def tuning_answer(tuning: Tuning) -> list[str]:
    if not tuning.after:
        return [f"The best of {counted(len(tuning.trials), 'trial')} so far is {tuning.best}."]
    agent, results = next(iter(tuning.after.items()))
    verdicts = {result.verdict for result in results}
    if verdicts == {"met"}:
        headline = f"{tuning.best} meets the target, confirmed on fresh deals."
    elif "missed" in verdicts:
        headline = f"{tuning.best} came nearest, but misses the target on fresh deals."
    else:
        headline = f"{tuning.best} came nearest; the fresh deals are too few to confirm it."
    worst = max(results, key=lambda each: abs(each.value.mean - each.target) / each.tolerance)
    measure = worst.measure
    return [
        headline,
        f"With {agent}, {measure.label}{' is furthest off, at' if len(results) > 1 else ':'} "
        f"{phrase(worst.value, measure.is_share, measure.is_advantage)}, "
        f"for a target of {_target(worst)}.",
    ]


def _target(result: TargetResult) -> str:
    is_share = result.measure.is_share
    tolerance = number(result.tolerance, is_share, digits=1 if is_share else 2)
    return f"{measure_value(result.measure, result.target)} ± {tolerance.removesuffix('%')}"


def tuning_sections(tuning: Tuning) -> list[Section]:
    rows: list[list[Cell | str]] = []
    for agent, results in tuning.after.items():
        before = {result.measure: result.value for result in tuning.before.get(agent, [])}
        for result in results:
            measure = result.measure
            values = [
                cell(value, measure.is_share, measure.is_advantage)
                for value in (before.get(measure), result.value)
            ]
            rows.append([capital(measure.label), agent, _target(result), *values, result.verdict])
    headings = ["Measure", "Agent", "Target", "Unchanged", "Tuned", "Verdict"]
    caption = f"{tuning.best}, on deals that the search never saw"
    axis = "Distance from the target, in tolerances"
    ranked = sorted(tuning.trials, key=lambda trial: trial.distance)
    trials = [[trial.label, number(trial.distance, digits=2)] for trial in ranked]
    return [
        Section(
            "Tuning",
            [
                DataTable(headings, rows, caption, labels=2, brief=True),
                Figure(
                    "Each trial's distance", [Search(axis, [t.distance for t in tuning.trials])]
                ),
                DataTable(["Trial", axis], trials, "All trials, nearest first", folded=True),
            ],
        )
    ]
