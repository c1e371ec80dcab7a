"""The answer and the sections for variants, and for things dealt to a seat."""

import itertools
from collections.abc import Sequence

from future_energy_env.arena.balance.analysis.effects import Effect
from future_energy_env.arena.balance.analysis.findings import Findings
from future_energy_env.arena.balance.analysis.measures import SMALL, Measure, ordinal
from future_energy_env.arena.balance.reports.questions import Questions
from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import (
    Block,
    Cell,
    DataTable,
    Figure,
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
)
from future_energy_env.arena.runs.statistics import Estimate

_MOST_TOLD = 4  # variants in the answer
_MOST_PLOTTED = 20
_MOST_ABREAST = 2  # agents in a table; more would not fit the page
_EFFECTS_TOLD = 3


def level(measure: Measure, value: float) -> str:
    return number(value, measure.is_share, measure.is_advantage, 1 if measure.is_share else 2)


def _by_change(effects: Sequence[Effect]) -> dict[str, list[Effect]]:
    grouped: dict[str, list[Effect]] = {}
    for effect in effects:
        grouped.setdefault(effect.change, []).append(effect)
    return grouped


class _Story:
    """One variant as one agent played it, beginning with what was asked."""

    def __init__(self, own: Sequence[Effect], questions: Questions) -> None:
        self.change, self.agent = own[0].change, own[0].agent
        asked = questions.asked(self.change, (e.measure for e in own))
        self._main = [e for e in own if e.measure.is_main]
        self._asked = [e for e in own if e.measure in asked]
        self._seats = [e for e in self._asked if e.measure.is_advantage]
        self.clear = sorted(
            (e for e in self._main if e.verdict == "clear"), key=lambda e: -abs(e.size)
        )

    def seat_gap(self, when: str) -> float:
        """Between the best and the worst seat, if they are the question."""
        shares = [getattr(effect, when) for effect in self._seats] or [float("inf"), 0.0]
        return float(max(shares) - min(shares))

    def _shares(self, when: str) -> list[str]:
        return [number(getattr(e, when) + 1 / len(self._seats), is_share=True) for e in self._seats]

    def headline(self) -> str:
        if self._seats:
            if not (clear := [e for e in self._seats if e.verdict == "clear"]):
                return f"{self.change} has no clear effect on the seats."
            seat = self._seats.index(max(clear, key=lambda e: abs(e.effect.mean)))
            widening = self.seat_gap("after") - self.seat_gap("before")
            verb = "moves the seats further apart" if widening > 0 else "brings the seats closer"
            return (
                f"{self.change} {verb if abs(widening) > SMALL else 'shifts the seats'}: the "
                f"{ordinal(seat + 1)} wins {self._shares('after')[seat]} instead of "
                f"{self._shares('before')[seat]}."
            )
        for e in [*(e for e in self._asked if e.verdict == "clear"), *self.clear]:
            verb = "raises" if e.effect.mean > 0 else "lowers"
            before, after = (level(e.measure, value) for value in (e.before, e.after))
            return f"{self.change} {verb} {_subject(e.measure)} from {before} to {after}."
        return f"{self.change} has no clear effect."

    def sentence(self) -> str:
        asked = [e for e in self._asked if e not in self._seats]
        told = [
            f"{_subject(e.measure)} {phrase(e.effect, e.measure.is_share, signed=True)}"
            + f", which is {e.verdict}" * (e.verdict != "clear")
            for e in [*asked, *[e for e in self.clear if e not in self._asked][:_EFFECTS_TOLD]]
        ]
        if self._seats:
            after, before = (", ".join(self._shares(when)) for when in ("after", "before"))
            unsure = ", which is no clear change" * all(e.verdict != "clear" for e in self._seats)
            told.insert(0, f"the seats win {after} instead of {before}{unsure}")
        opening = f"{self.change}, played by {self.agent}"
        ending = "" if self.clear else self._without_a_clear_effect()
        return (
            f"{opening}: {'; '.join(told)}. {capital(ending)}".strip()
            if told
            else f"{opening}: {ending}"
        )

    def _without_a_clear_effect(self) -> str:
        if not (needed := [e.deals_needed for e in self._main if e.deals_needed]):
            is_idle = all(e.verdict == "negligible" for e in self._main)
            return "it makes no difference that matters." if is_idle else "it is inconclusive."
        first, last = min(needed), max(needed)
        settled = f"one measure, and {last:,} all" if first < last else "it"
        return f"it is inconclusive; about {first:,} deals would settle {settled}."


def _subject(measure: Measure) -> str:
    kind, colon, _ = measure.label.partition(": ")
    return f"{measure.label[len(kind) + 2 :]} {kind}" if colon else measure.label


def effects_answer(findings: Findings, questions: Questions) -> list[str]:
    """The first sentence is a headline."""
    weak, *others = (
        [_Story(own, questions) for own in _by_change(effects).values()]
        for agent in findings.agents
        if (effects := [e for e in findings.effects if e.agent == agent])
    )
    weak.sort(key=lambda s: (s.seat_gap("after"), -abs(s.clear[0].size) if s.clear else 0))
    headline = weak[0].headline()
    if len(weak) > 1:
        changing = sum(bool(story.clear) for story in weak)
        count = f"{changing} of {len(weak)} variants clearly change{'s' * (changing == 1)} the game"
        headline = f"Varying {joined(questions.keys())}, {count}. {headline * bool(changing)}"
    stories = weak[:_MOST_TOLD] + [s for each in others for s in each if s.change == weak[0].change]
    return [headline.strip(), *(story.sentence() for story in stories)]


def worth_answer(findings: Findings) -> list[str]:
    worth, agent = findings.worth, findings.agents[0]
    own = [e for e in worth if e.agent == agent and e.measure == worth[0].measure]
    own.sort(key=lambda e: -e.effect.mean)
    clear, sentences = [e for e in own if e.verdict == "clear"], []
    if len(own) > 1 and clear and clear[0] is own[0]:
        sentences.append(f"Of the {len(own)} things dealt, the {own[0].change} measured highest.")
    elif len(own) > 1:
        verb = "clearly changes" if len(clear) == 1 else "clearly change"
        sentences.append(
            f"{len(clear)} of {counted(len(own), 'thing')} dealt {verb} a seat's chances."
        )
    stronger = [
        e
        for e in worth
        if own and e.agent != agent and (e.change, e.measure) == (own[0].change, own[0].measure)
    ]
    for e in own[:1] + own[1:][-1:] + stronger:
        amount = phrase(e.effect, e.measure.is_share, signed=True, unit="points")
        unsure = "" if e.verdict == "clear" else f", which is {e.verdict}"
        sentences.append(
            f"The {e.change} moves a seat's {e.measure.label} by {amount} with {e.agent}{unsure}."
        )
    return sentences


def _verdict(effect: Effect) -> Cell:
    needed = f"needs {effect.deals_needed:,} deals" if effect.deals_needed else ""
    return Cell(effect.verdict, needed, strong=effect.verdict == "clear")


def _effect_cells(effect: Effect | None) -> list[Cell | str]:
    if effect is None:
        return [words.NOTHING] * 3
    what, is_clear = effect.measure, effect.verdict == "clear"
    tint = (0.6 if effect.effect.mean > 0 else -0.6) * is_clear
    return [
        f"{level(what, effect.before)} → {level(what, effect.after)}",
        cell(effect.effect, what.is_share, signed=True, tint=tint, strong=is_clear),
        _verdict(effect),
    ]


def _effect_table(
    heading: str,
    labelled: Sequence[tuple[str, Effect]],
    agents: Sequence[str],
    caption: str,
    folded: bool = False,
) -> DataTable:
    found = {(label, effect.agent): effect for label, effect in labelled}
    if len(agents) > _MOST_ABREAST:
        stacked: list[list[Cell | str]] = [
            [label * (agent == agents[0]), agent, *_effect_cells(found.get((label, agent)))]
            for label in dict.fromkeys(label for label, _ in labelled)
            for agent in agents
        ]
        return DataTable(
            [heading, "Agent", "From, to", "Effect", "Verdict"], stacked, caption, 2, folded
        )
    rows = [
        [label, *itertools.chain(*(_effect_cells(found.get((label, agent))) for agent in agents))]
        for label in dict.fromkeys(label for label, _ in labelled)
    ]
    headings = [heading, *itertools.chain(*([agent, "Effect", "Verdict"] for agent in agents))]
    return DataTable(headings, rows, caption, folded=folded)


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


def effects_section(effects: Sequence[Effect], agents: Sequence[str]) -> Section:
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


def worth_section(worth: Sequence[Effect], agents: Sequence[str]) -> Section:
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
