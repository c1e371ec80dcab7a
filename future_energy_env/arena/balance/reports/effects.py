"""The report on `--vary`, with the tables that it shares with `--worth`."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from future_energy_env.arena.balance.effects import (
    CLEAR,
    INCONCLUSIVE,
    LEAST_SHARE_ACTED,
    NEGLIGIBLE,
    NOT_MEASURED,
    PairedEffect,
)
from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.measures import (
    MARGIN,
    NEGLIGIBLE_CHANGE,
    NEGLIGIBLE_DEVIATIONS,
    ROUNDS,
    SCORE,
    Measure,
    ordinal,
)
from future_energy_env.arena.balance.reports.wording import (
    Answer,
    Wording,
    percent,
    sureness,
    would_settle,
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
from future_energy_env.arena.runs.reports.words import capital, cell, counted, joined
from future_energy_env.arena.runs.statistics import Estimate
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.io.per_seat import per_seat_keys
from future_energy_env.io.schema import fold

UNCHANGED = "as it is now"
_MOST_VARIANTS_TOLD, _MOST_EFFECTS_TOLD, _MOST_PLOTTED, _MOST_CHARTS = 4, 3, 12, 6
_STEM_LETTERS = 5
_FELT = (ROUNDS, SCORE, MARGIN)  # with the seats, what players notice first


class Questions:
    """Works out which measures each variant is about, so that its story can begin with them."""

    def __init__(self, run: StoredRun, wording: Wording) -> None:
        self._targets, self._wording = run.settings.get("targets", {}), wording
        self._per_seat_keys = {key for g in wording.hooks.interventions for key in g.changes(0)}
        if game := wording.game:
            self._per_seat_keys.update(map(".".join, per_seat_keys(game.ruleset.components_schema)))

    def asked(self, variant: str, measures: Iterable[Measure]) -> list[Measure]:
        """The targets; else the seats, if it treats them differently; else a namesake of its key.

        A namesake is a measure such as "tolls_paid" for the key "tolls.bank".
        """
        changes, measures = self._wording.changes(variant), list(measures)
        if "num_players" in map(fold, changes):  # its seats are not those of the unchanged game
            measures = [each for each in measures if not each.is_advantage]
        seats = [each for each in measures if each.is_advantage]
        if self._targets:
            targeted = [m for m in measures if {m.key, m.target_key} & self._targets.keys()]
            # The seats' shares make sense only together.
            return list(dict.fromkeys(seats * any(m.is_advantage for m in targeted) + targeted))
        if seats and any(self._is_per_seat(fold(key), value) for key, value in changes.items()):
            return seats
        # Whatever is switched off then happens never, which is no finding.
        keys = [key for key, value in changes.items() if value is not False]
        stems = _stems(" ".join(keys)) - _stems("points")
        namesakes = [each for each in measures if stems & _stems(each.key)]
        return sorted(namesakes, key=lambda each: -len(stems & _stems(each.key)))[:1]

    def _is_per_seat(self, key: str, value: Any) -> bool:
        """Whether it sets one seat's entry, or a value for each seat."""
        is_entry = key.rpartition(".")[0] in self._per_seat_keys
        return is_entry or (key in self._per_seat_keys and isinstance(value, list | dict))


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM_LETTERS] for word in re.findall("[a-z]{4,}", fold(text))}


def by_change(effects: Iterable[PairedEffect]) -> dict[str, list[PairedEffect]]:
    grouped: dict[str, list[PairedEffect]] = {}
    for effect in effects:
        grouped.setdefault(effect.change, []).append(effect)
    return grouped


def is_notable(effect: PairedEffect) -> bool:
    """Whether it is clear, and large enough for players to notice."""
    return effect.verdict == CLEAR and abs(effect.size) >= 1


def _largest_first(effects: Iterable[PairedEffect]) -> list[PairedEffect]:
    return sorted(effects, key=lambda effect: -abs(effect.size))


class Story:
    """One variant as one agent played it. `focus` is the effect that its headline is about."""

    def __init__(self, effects: Sequence[PairedEffect], questions: Questions, wording: Wording):
        self.change, self.agent, self._wording = effects[0].change, effects[0].agent, wording
        self.effects = {effect.measure: effect for effect in effects}
        asked = [self.effects[measure] for measure in questions.asked(self.change, self.effects)]
        self._main = [effect for effect in effects if effect.measure.is_main]
        self.seats = [effect for effect in asked if effect.measure.is_advantage]
        # A count that drops to nothing is only the change itself, seen again.
        self.notable = _largest_first(e for e in self._main if is_notable(e) and e.after)
        self.notable.sort(key=lambda e: not (e.measure.is_advantage or e.measure in _FELT))
        self.unsettled = _largest_first(e for e in self._main if e.verdict == INCONCLUSIVE)
        self.is_measured = effects[0].verdict != NOT_MEASURED
        pool = _largest_first(self.seats or asked)
        candidates = [*filter(is_notable, pool), *(() if self.seats else self.notable)]
        candidates += [
            e for e in (self.seats and pool) or self.unsettled if e.verdict == INCONCLUSIVE
        ]
        self.focus = [*candidates, *pool, *self._main][0]
        is_same_table = "num_players" not in map(fold, wording.changes(self.change))
        if is_notable(self.focus) and self.focus.measure.is_advantage and is_same_table:
            self.seats = [effect for effect in effects if effect.measure.is_advantage]
        # Where a rule hardly ever comes into play, the games say nothing of what it does then.
        deals, acted_in = effects[0].effect.deals, effects[0].acted_in
        self.is_rare = acted_in < LEAST_SHARE_ACTED * deals and not is_notable(self.focus)

    def seat_gap(self, when: str) -> float:
        """How far the worst seat is from fair, "before" or "after". Infinite if not asked about."""
        return max((abs(getattr(effect, when)) for effect in self.seats), default=math.inf)

    def on_the_seats(self) -> str:
        widening = self.seat_gap("after") - self.seat_gap("before")
        if abs(widening) <= NEGLIGIBLE_CHANGE:
            return "shifts the seats' chances, but makes them no fairer"
        return f"makes the seats {'less fair' if widening > 0 else 'fairer'}"

    def contradicts(self, lead: "Story") -> bool:
        """Whether this agent's games would lead a designer to another decision."""
        if not (is_notable(lead.focus) and (own := self.effects.get(lead.focus.measure))):
            return False
        if self.seats and lead.seats and is_notable(self.focus):
            return self.on_the_seats() != lead.on_the_seats()
        return is_notable(own) and own.effect.mean * lead.focus.effect.mean < 0

    def told(self, effect: PairedEffect) -> str:
        return self._wording.effect(effect.measure, effect.before, effect.after, self.change)

    def headline(self) -> str:
        change, focus = self._wording.change(self.change), self.focus
        if not self.is_measured:
            games = counted(focus.effect.deals, "game")
            return (
                f"{capital(change)} was not measured: "
                f"the rule never came up, or never mattered, in {games}."
            )
        if self.is_rare:
            games = f"{focus.acted_in:,} of {counted(focus.effect.deals, 'game')}"
            return f"{capital(change)} hardly ever came up: it altered only {games}."
        if is_notable(focus) and self.seats:
            return f"{capital(change)} {self.on_the_seats()}: {self.told(focus)}."
        if is_notable(focus):
            return f"{capital(change)}: {self.told(focus)}."
        seats = " to the seats" * bool(self.seats)
        if focus.verdict == INCONCLUSIVE:
            return f"Too few games to tell what {change} does{seats}."
        return f"{capital(change)} makes no difference{seats} that players would notice."

    def how_sure(self) -> str:
        focus = self.focus
        evidence = self._wording.evidence(self.agent, focus.effect.deals, "each way")
        if self.is_rare:
            return f"How sure: we cannot tell what it does when it does come up. {evidence}"
        if is_notable(focus):
            return f"How sure: {sureness(focus.p_value)}. {evidence}"
        if focus.verdict == INCONCLUSIVE:
            hint = f" So far {self.told(focus)}, but that could be chance." * bool(
                focus.effect.mean
            )
            return f"How sure: not yet.{hint}{would_settle(focus.deals_needed)} {evidence}"
        return f"How sure: very. {evidence}"

    def _seat_shares(self) -> str:
        after, before = (
            ", ".join(percent(self._wording.plain(e.measure, getattr(e, when))) for e in self.seats)
            for when in ("after", "before")
        )
        return f"the seats in order win {after} of games, instead of {before}"

    def details(self) -> Iterator[str]:
        if self.is_rare:
            return
        if self.seats:
            fair = percent(1 / self._wording.seats)
            yield f"With the change, {self._seat_shares()}. A fair share is {fair}."
        others = [e for e in self.notable if e is not self.focus and e not in self.seats]
        if others:
            yield f"It also changes: {'; '.join(map(self.told, others[:_MOST_EFFECTS_TOLD]))}."
        settled = [e for e in self._main if e.verdict in (CLEAR, NEGLIGIBLE) and not is_notable(e)]
        if len(settled) == len(self._main):
            yield "It hardly changes anything: not the seats' chances, the length or the scores."
        elif names := self._names(settled):
            yield f"It hardly changes: {names}."
        # The seats' shares add up, so it makes no sense to doubt some beside one that has moved.
        told = self.seats if is_notable(self.focus) else []
        if names := self._names([e for e in self.unsettled if e not in told]):
            yield f"Still open: it would take more games to see any effect on {names}."

    def _names(self, effects: Sequence[PairedEffect]) -> str:
        others = (e.measure for e in effects if not e.measure.is_advantage)
        names = [self._wording.name(measure).split(",")[0] for measure in others]
        seats = sorted(e.measure.label.split()[0] for e in effects if e.measure.is_advantage)
        if len(seats) == self._wording.seats:
            return joined(["the seats' chances", *names])
        return joined([f"the chances of the {joined(seats)} seat"] * bool(seats) + names)

    def second_opinion(self, lead: "Story", findings: Findings) -> str:
        """On the effect that the headline is about, and on any other that is clearly disputed."""
        players, focus = self._wording.players(self.agent), lead.focus
        own = self.effects.get(focus.measure)
        if own is None or not self.is_measured:
            return f"Among {players} the rule never came up."
        if not is_notable(focus) and is_notable(self.focus):
            games = counted(self.focus.effect.deals, "game")
            return f"Among {players}, over {games}, there is an effect: {self.told(self.focus)}."
        disputed = [
            gap.weak.measure
            for gap in findings.disagreements
            if gap.weak.change == self.change
            and {gap.weak.agent, gap.strong.agent} == {self.agent, lead.agent}
        ]
        if self.seats and is_notable(self.focus):
            return f"Among {players} it {self.on_the_seats()}: {self._seat_shares()}."
        if own.verdict == INCONCLUSIVE:
            sentence = f"Among {players} the games are too few to tell."
        elif not is_notable(own):
            sentence = (
                f"Among {players} it makes no such difference{' either' * (not is_notable(focus))}."
            )
        else:
            is_same = own.effect.mean * focus.effect.mean > 0
            way = "it goes the same way" if is_same else "it goes the other way"
            sentence = f"Among {players} {way}: {self.told(own)}."
        rest = [self.effects[measure] for measure in disputed if measure != focus.measure]
        told = "; ".join(map(self.told, _largest_first(filter(is_notable, rest))[:2]))
        return sentence + f" Its other effects differ among them: {told}." * bool(told)


def stories_of(findings: Findings, questions: Questions, wording: Wording) -> list[Story]:
    """The strongest agent's first. Among those, the most even seats or the largest effect."""
    stories = [
        Story(own, questions, wording)
        for agent in findings.agents
        for own in by_change(e for e in findings.effects if e.agent == agent).values()
    ]
    return sorted(
        stories,
        key=lambda s: (
            s.agent != findings.strongest,
            s.seat_gap("after"),
            -abs(s.focus.size) * is_notable(s.focus),
        ),
    )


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
    subject = lead.change, lead.agent, lead.focus.measure.key
    return Answer(headline, sentences, story_chart(lead, findings, wording), subject)


def before_and_after(effect: PairedEffect, wording: Wording) -> tuple[Estimate, Estimate]:
    """Only the second has an interval, which is that of the change."""
    before = wording.plain(effect.measure, effect.before)
    after, change = wording.plain(effect.measure, effect.after, effect.change), effect.effect
    low, high = (after + end - change.mean for end in (change.low, change.high))
    return Estimate(before, -math.inf, math.inf, 0, 0), Estimate(after, low, high, 0, change.deals)


def story_chart(story: Story, findings: Findings, wording: Wording) -> Figure | None:
    if story.is_rare:
        return None
    if not story.seats:
        panel = _measure_panel(story.focus.measure, findings, wording)
        return Figure(f"{panel.axis}, before and after", [panel])
    pairs = {
        f"{ordinal(seat + 1)} seat": before_and_after(effect, wording)
        for seat, effect in enumerate(story.seats)
    }
    series = {
        name: {seat: pair[n] for seat, pair in pairs.items()}
        for n, name in enumerate([UNCHANGED, "with the change"])
    }
    title = f"Games won, among {wording.players(story.agent)}"
    return Figure(
        title,
        [Panel(title, series, True, 1 / len(pairs), "a fair share", colours=BEFORE_AND_AFTER)],
    )


def strongest_first(findings: Findings) -> list[str]:
    return sorted(findings.agents, key=lambda agent: agent != findings.strongest)


def _measure_panel(measure: Measure, findings: Findings, wording: Wording) -> Panel:
    series: dict[str, dict[str, Estimate]] = {}
    for agent in strongest_first(findings):
        own = [e for e in findings.effects if (e.measure, e.agent) == (measure, agent)]
        for effect in own[:_MOST_PLOTTED]:
            before, after = before_and_after(effect, wording)
            bars = series.setdefault(wording.agent(agent), {capital(UNCHANGED): before})
            bars[capital(wording.change(effect.change))] = after
    fair = 1 / wording.seats if measure.is_advantage else None
    return Panel(wording.title(measure), series, measure.is_share, fair, "a fair share")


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


def verdict_cell(verdict: str, p_value: float, deals_needed: int | None, is_large: bool) -> Cell:
    if verdict == INCONCLUSIVE:
        return Cell("too few games", f"needs {deals_needed:,} deals" if deals_needed else "")
    if verdict == NOT_MEASURED:
        return Cell(NOT_MEASURED)
    return Cell(sureness(p_value), strong=True) if is_large else Cell("too small to notice")


def effect_table(
    heading: str,
    labelled: Sequence[tuple[str, PairedEffect]],
    wording: Wording,
    caption: str,
    folded: bool = False,
) -> DataTable:
    rows: list[list[Cell | str]] = []
    for label, e in labelled:
        verdict = verdict_cell(e.verdict, e.p_value, e.deals_needed, is_notable(e))
        if e.verdict == NOT_MEASURED:
            acted = f"acted in {e.acted_in:,} of {counted(e.effect.deals, 'deal')}"
            rows.append([label, words.NOTHING, words.NOTHING, Cell(verdict.text, acted)])
            continue
        tint = math.copysign(0.6, e.effect.mean) * is_notable(e)
        values = wording.value(e.measure, e.before), wording.value(e.measure, e.after, e.change)
        change = cell(e.effect, e.measure.is_share, signed=True, tint=tint, strong=is_notable(e))
        rows.append([label, " → ".join(values), change, verdict])
    headings = [heading, "Before → after", "Change", "Is it real?"]
    return DataTable(headings, rows, caption, folded=folded)


def effects_sections(findings: Findings, wording: Wording) -> list[Section]:
    moved = (
        e.measure for e in _largest_first(findings.effects) if e.measure.is_main and is_notable(e)
    )
    panels = [
        _measure_panel(m, findings, wording) for m in list(dict.fromkeys(moved))[:_MOST_CHARTS]
    ]
    blocks: list[Block] = [Figure("What clearly changes", panels)] if panels else []
    blocks.append(
        "In the tables, a change in wins is counted in games out of 100. The small figures give "
        "the range in which the true change very likely lies."
    )
    variants = by_change(findings.effects)
    for change, effects in variants.items():
        for agent in strongest_first(findings):
            own = [(wording.title(e.measure), e) for e in effects if e.agent == agent]
            caption = (
                f"{capital(wording.change(change))} ({change}), among {wording.players(agent)}"
            )
            is_folded = agent != findings.strongest or len(variants) > _MOST_VARIANTS_TOLD
            for is_main, title in (True, caption), (False, f"{caption}: {wording.unit} and moves"):
                if rows := [(name, e) for name, e in own if e.measure.is_main == is_main]:
                    blocks.append(effect_table("", rows, wording, title, is_folded or not is_main))
    return [Section("Everything that was measured", blocks)]
