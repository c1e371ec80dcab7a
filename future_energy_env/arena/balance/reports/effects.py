"""The report on `--vary`, with the tables and charts that it shares with `--worth`."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from future_energy_env.arena.balance.effects import CLEAR, INCONCLUSIVE, NOT_MEASURED, PairedEffect
from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.measures import (
    NEGLIGIBLE_CHANGE,
    NEGLIGIBLE_DEVIATIONS,
    Measure,
    ordinal,
)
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
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.core.game import Game
from future_energy_env.io.per_seat import per_seat_keys
from future_energy_env.io.schema import fold

_MOST_VARIANTS_TOLD, _MOST_EFFECTS_TOLD, _MOST_SUSPECTS = 4, 3, 2
_MOST_PLOTTED = 20
_MOST_ABREAST = 2  # agents side by side in a table; more would not fit the page
_STEM_LETTERS = 5


class Questions:
    """Works out which measures each variant is about, so that its story can begin with them."""

    def __init__(self, run: StoredRun, game: Game | None) -> None:
        self._targets = run.settings.get("targets", {})
        self._changes: dict[str, Mapping[str, Any]] = {
            each.label: each.details["changes"] for each in run.conditions if each.role == "variant"
        }
        self._per_seat_keys: set[str] = set()
        if game:
            self._per_seat_keys.update(map(".".join, per_seat_keys(game.ruleset.components_schema)))
            for gift in game.ruleset.balance_hooks().interventions:
                self._per_seat_keys.update(gift.changes(0))

    def varied_keys(self) -> list[str]:
        return list(dict.fromkeys(key for changes in self._changes.values() for key in changes))

    def asked(self, variant: str, measures: Iterable[Measure]) -> list[Measure]:
        """The targets; else the seats, if it treats them differently; else a namesake of its key.

        A namesake is a measure such as "tolls_paid" for the key "tolls.bank".
        """
        changes, measures = self._changes[variant], list(measures)
        if "num_players" in map(fold, changes):  # its seats are not those of the unchanged game
            measures = [each for each in measures if not each.is_advantage]
        seats = [each for each in measures if each.is_advantage]
        if self._targets:
            targeted = [m for m in measures if {m.key, m.target_key} & self._targets.keys()]
            # The seats' shares make sense only together.
            return list(dict.fromkeys(targeted + seats * any(m.is_advantage for m in targeted)))
        if seats and any(self._is_per_seat(fold(key), value) for key, value in changes.items()):
            return seats
        stems = _stems(" ".join(changes)) - _stems("points")
        namesakes = [each for each in measures if stems & _stems(each.key)]
        return sorted(namesakes, key=lambda each: -len(stems & _stems(each.key)))[:1]

    def _is_per_seat(self, key: str, value: Any) -> bool:
        """Whether it sets one seat's entry, or a value for each seat."""
        is_entry = key.rpartition(".")[0] in self._per_seat_keys
        return is_entry or (key in self._per_seat_keys and isinstance(value, list | dict))


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM_LETTERS] for word in re.findall("[a-z]{4,}", fold(text))}


def measure_value(measure: Measure, value: float) -> str:
    return number(value, measure.is_share, measure.is_advantage, 1 if measure.is_share else 2)


def _subject(measure: Measure) -> str:
    """Turns "moves: line" into "line moves"."""
    kind, colon, name = measure.label.partition(": ")
    return f"{name} {kind}" if colon else measure.label


def _by_change(effects: Iterable[PairedEffect]) -> dict[str, list[PairedEffect]]:
    grouped: dict[str, list[PairedEffect]] = {}
    for effect in effects:
        grouped.setdefault(effect.change, []).append(effect)
    return grouped


def _largest_first(effects: Iterable[PairedEffect], verdict: str) -> list[PairedEffect]:
    return sorted((e for e in effects if e.verdict == verdict), key=lambda e: -abs(e.size))


def _suspects(effects: Iterable[PairedEffect]) -> str:
    """The unsettled measures that moved most, as a clause that ends a sentence."""
    moved = [e for e in _largest_first(effects, INCONCLUSIVE) if e.effect.mean][:_MOST_SUSPECTS]
    told = joined(
        f"{_subject(e.measure)} ({measure_value(e.measure, e.before)} → "
        f"{measure_value(e.measure, e.after)})"
        for e in moved
    )
    return told and f"; the {'suspect is' if len(moved) == 1 else 'suspects are'} {told}"


class _Story:
    """One variant as one agent played it, beginning with what was asked."""

    def __init__(self, effects: Sequence[PairedEffect], questions: Questions, seats: int) -> None:
        self.change, self._agent, self._num_seats = effects[0].change, effects[0].agent, seats
        asked = questions.asked(self.change, (e.measure for e in effects))
        self._main = [e for e in effects if e.measure.is_main]
        self._asked = [e for e in effects if e.measure in asked]
        self._seats = [e for e in self._asked if e.measure.is_advantage]
        self.clear = _largest_first(self._main, CLEAR)
        self.is_measured = effects[0].verdict != NOT_MEASURED
        self.is_unsettled = not self.clear and any(e.verdict == INCONCLUSIVE for e in self._main)

    def seat_gap(self, when: str) -> float:
        """Between the best and the worst seat, "before" or "after". Infinite if not asked about."""
        shares = [getattr(effect, when) for effect in self._seats]
        return float(max(shares) - min(shares)) if shares else math.inf

    def _win_shares(self, when: str) -> list[str]:
        return [number(getattr(e, when) + 1 / self._num_seats, is_share=True) for e in self._seats]

    def headline(self) -> str:
        if not self.is_measured:
            return f"{self.change} was not measured: it altered none of the games."
        if self._seats:
            return self._seats_headline()
        for e in [*(e for e in self._asked if e.verdict == CLEAR), *self.clear]:
            verb = "raises" if e.effect.mean > 0 else "lowers"
            before, after = (measure_value(e.measure, value) for value in (e.before, e.after))
            return f"{self.change} {verb} {_subject(e.measure)} from {before} to {after}."
        if self.is_unsettled:
            return f"Too few games to tell what {self.change} does{_suspects(self._main)}."
        return f"{self.change} makes no difference that matters."

    def _seats_headline(self) -> str:
        if clear := _largest_first(self._seats, CLEAR):
            seat = self._seats.index(clear[0])
            widening = self.seat_gap("after") - self.seat_gap("before")
            verb = "moves the seats further apart" if widening > 0 else "brings the seats closer"
            verb = verb if abs(widening) > NEGLIGIBLE_CHANGE else "shifts the seats"
            return (
                f"{self.change} {verb}: the {ordinal(seat + 1)} wins "
                f"{self._win_shares('after')[seat]} instead of {self._win_shares('before')[seat]}."
            )
        if any(e.verdict == INCONCLUSIVE for e in self._seats):
            suspects = _suspects(self._seats)
            return f"Too few games to tell what {self.change} does to the seats{suspects}."
        return f"{self.change} makes no difference to the seats that matters."

    def sentence(self) -> str:
        opening = f"{self.change}, played by {self._agent}"
        if not self.is_measured:
            games = counted(self._main[0].effect.deals, "game")
            return f"{opening}: all {games} went as they do without it, so nothing was measured."
        asked = [e for e in self._asked if e not in self._seats]
        others = [e for e in self.clear if e not in self._asked][:_MOST_EFFECTS_TOLD]
        told = [
            f"{_subject(e.measure)} {phrase(e.effect, e.measure.is_share, signed=True)}"
            + f", which is {e.verdict}" * (e.verdict != CLEAR)
            for e in asked + others
        ]
        if self._seats:
            after, before = (", ".join(self._win_shares(when)) for when in ("after", "before"))
            verdicts = {e.verdict for e in self._seats}
            verdict = INCONCLUSIVE if INCONCLUSIVE in verdicts else self._seats[0].verdict
            unsure = f", which is {verdict}" * (CLEAR not in verdicts)
            told.insert(0, f"the seats win {after} instead of {before}{unsure}")
        ending = "" if self.clear else self._without_a_clear_effect()
        if told:
            return f"{opening}: {'; '.join(told)}. {capital(ending)}".strip()
        return f"{opening}: {ending}"

    def _without_a_clear_effect(self) -> str:
        if not self.is_unsettled:
            return "it makes no difference that matters."
        if not (needed := [e.deals_needed for e in self._main if e.deals_needed]):
            return "the games are too few to tell."
        first, last = min(needed), max(needed)
        settled = f"one measure, and {last:,} all" if first < last else "it"
        return f"the games are too few to tell; about {first:,} deals would settle {settled}."


def effects_answer(findings: Findings, questions: Questions) -> list[str]:
    """A headline, then the main agent's stories, then the other agents' on the first variant."""
    main, *others = (
        [_Story(own, questions, findings.seats) for own in _by_change(effects).values()]
        for agent in findings.agents
        if (effects := [e for e in findings.effects if e.agent == agent])
    )
    main.sort(key=lambda s: (s.seat_gap("after"), -abs(s.clear[0].size) if s.clear else 0))
    headline = main[0].headline() if len(main) == 1 else _headline_of_several(main, questions)
    seconds = [story for stories in others for story in stories if story.change == main[0].change]
    return [headline, *(story.sentence() for story in main[:_MOST_VARIANTS_TOLD] + seconds)]


def _headline_of_several(stories: Sequence[_Story], questions: Questions) -> str:
    changing, total = sum(bool(story.clear) for story in stories), len(stories)
    unsettled = [story for story in stories if story.is_unsettled]
    unmeasured = [story.change for story in stories if not story.is_measured]
    parts = [f"{changing} of {total} variants clearly change{'s' * (changing == 1)} the game"]
    if not changing:
        parts = [] if unsettled or unmeasured else ["no variant makes a difference that matters"]
    if unsettled:
        parts.append(f"the games are too few to judge {joined(s.change for s in unsettled)}")
    if unmeasured:
        parts.append(f"{joined(unmeasured)} never came into play")
    leading = stories[:1] if changing else unsettled[:1]
    count = f"Varying {joined(questions.varied_keys())}, {'; '.join(parts)}."
    return " ".join([count, *(story.headline() for story in leading)])


def effects_method(findings: Findings) -> str:
    comparisons = sum(e.measure.is_main for e in findings.effects + findings.worth)
    return (
        "Every game is compared with the one on the same deal under the unchanged rules. An "
        f"effect is clear if it survives Holm's correction over all {comparisons:,} main "
        "comparisons. It is negligible if, after a like correction, it lies within "
        f"{100 * NEGLIGIBLE_CHANGE:g} percentage points of a share, or for another measure within "
        f"the larger of {NEGLIGIBLE_CHANGE:.0%} of its mean and {NEGLIGIBLE_DEVIATIONS:.0%} of its "
        "standard deviation. Otherwise it is inconclusive, and the table says how many deals "
        "would probably show an effect of the size seen, or one just beyond negligible."
    )


def _effect_cells(effect: PairedEffect | None) -> list[Cell | str]:
    if effect is None:
        return [words.NOTHING] * 3
    if effect.verdict == NOT_MEASURED:
        note = f"acted in {effect.acted_in:,} of {counted(effect.effect.deals, 'deal')}"
        return [words.NOTHING, words.NOTHING, Cell(effect.verdict, note)]
    measure, is_clear = effect.measure, effect.verdict == CLEAR
    tint = math.copysign(0.6, effect.effect.mean) if is_clear else 0.0
    needed = f"needs {effect.deals_needed:,} deals" if effect.deals_needed else ""
    return [
        f"{measure_value(measure, effect.before)} → {measure_value(measure, effect.after)}",
        cell(effect.effect, measure.is_share, signed=True, tint=tint, strong=is_clear),
        Cell(effect.verdict, needed, strong=is_clear),
    ]


def effect_table(
    heading: str,
    labelled: Sequence[tuple[str, PairedEffect]],
    agents: Sequence[str],
    caption: str,
    folded: bool = False,
) -> DataTable:
    """A row for each label, with the agents side by side or, if there are many, stacked."""
    found = {(label, effect.agent): effect for label, effect in labelled}
    labels = dict.fromkeys(label for label, _ in labelled)
    if len(agents) > _MOST_ABREAST:
        stacked: list[list[Cell | str]] = [
            [label * (agent == agents[0]), agent, *_effect_cells(found.get((label, agent)))]
            for label in labels
            for agent in agents
        ]
        headings = [heading, "Agent", "From, to", "Effect", "Verdict"]
        return DataTable(headings, stacked, caption, 2, folded)
    rows = [
        [label, *itertools.chain(*(_effect_cells(found.get((label, agent))) for agent in agents))]
        for label in labels
    ]
    headings = [heading, *itertools.chain(*([agent, "Effect", "Verdict"] for agent in agents))]
    return DataTable(headings, rows, caption, folded=folded)


def effect_charts(effects: Sequence[PairedEffect], description: str) -> list[Block]:
    """One figure with a panel for each main measure, or none if nothing was measured."""
    measured = [e for e in effects if e.measure.is_main and e.verdict != NOT_MEASURED]
    plotted = list(_by_change(measured))[:_MOST_PLOTTED]
    series: dict[Measure, dict[str, dict[str, Estimate]]] = {}
    for e in measured:
        if e.change in plotted:
            series.setdefault(e.measure, {}).setdefault(e.agent, {})[e.change] = e.effect
    panels = [
        Panel(capital(measure.label), by_agent, measure.is_share, reference=0, is_change=True)
        for measure, by_agent in series.items()
    ]
    return [Figure(description, panels)] if panels else []


def effects_sections(findings: Findings) -> list[Section]:
    blocks: list[Block] = [
        "Each effect is the variant minus the unchanged rules. Effects on shares, and a seat's "
        "advantage over its fair share of wins, are in percentage points.",
        *effect_charts(findings.effects, "The effect of each variant on each measure"),
    ]
    by_change = _by_change(findings.effects)
    for change, own in by_change.items():
        for is_main, caption in (True, change), (False, f"{change}: points and moves in detail"):
            labelled = [(capital(e.measure.label), e) for e in own if e.measure.is_main == is_main]
            folded = not is_main or len(by_change) > _MOST_VARIANTS_TOLD
            blocks.append(effect_table("Measure", labelled, findings.agents, caption, folded))
    return [Section("Effects", blocks)]
