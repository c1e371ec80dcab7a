"""`Story`: what a report says about one variant, and which of its effects it begins with."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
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
    ROUNDS,
    SCORE,
    SPREAD,
    Measure,
    ordinal,
)
from future_energy_env.arena.balance.reports.wording import (
    Subject,
    Wording,
    how_sure,
    percent,
    still_possible,
    would_settle,
)
from future_energy_env.arena.runs.reports.words import capital, counted, joined
from future_energy_env.io.schema import fold

_MOST_TOLD = 3  # effects, beside the headline's
_STEM_LETTERS = 5
_FELT = (ROUNDS, SCORE, MARGIN, SPREAD)  # after the seats' chances, what players notice first
# A change does "almost nothing" if no more than this part of the measures is still open, and none
# of those can be over so many times a negligible effect.
_MOST_OPEN, _MOST_OVER_NEGLIGIBLE = 1 / 3, 2


def _is_same_table(changes: Mapping[str, Any]) -> bool:
    """With another number of players, the seats are not those of the unchanged game."""
    return "num_players" not in map(fold, changes)


def _treats_seats_apart(changes: Mapping[str, Any], per_seat_keys: Collection[str]) -> bool:
    """Whether it sets one seat's entry, or a value for each seat."""
    return any(
        fold(key).rpartition(".")[0] in per_seat_keys
        or (fold(key) in per_seat_keys and isinstance(value, list | dict))
        for key, value in changes.items()
    )


def _asked_about(
    change: str, measures: Sequence[Measure], targets: Collection[str], wording: Wording
) -> list[Measure]:
    """The targets; else the seats, if the change treats them apart; else a namesake of its key.

    A namesake is a measure such as "tolls_paid" for the key "tolls.bank".
    """
    changes = wording.changes(change)
    measures = [each for each in measures if _is_same_table(changes) or not each.is_advantage]
    seats = [each for each in measures if each.is_advantage]
    if targets:
        targeted = [each for each in measures if each.key in targets or each.target_key in targets]
        if any(each.is_advantage for each in targeted):  # their shares make sense only together
            return seats + [each for each in targeted if not each.is_advantage]
        return targeted
    if seats and _treats_seats_apart(changes, wording.per_seat_keys):
        return seats
    # Whatever is switched off then happens never, which is no finding.
    keys = [key for key, value in changes.items() if value is not False]
    stems = _stems(" ".join(keys)) - _stems("points")
    namesakes = [each for each in measures if stems & _stems(each.key)]
    return sorted(namesakes, key=lambda each: -len(stems & _stems(each.key)))[:1]


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM_LETTERS] for word in re.findall("[a-z]{4,}", fold(text))}


def by_change(effects: Iterable[PairedEffect]) -> dict[str, list[PairedEffect]]:
    grouped: dict[str, list[PairedEffect]] = {}
    for effect in effects:
        grouped.setdefault(effect.change, []).append(effect)
    return grouped


def largest_first(effects: Iterable[PairedEffect]) -> list[PairedEffect]:
    return sorted(effects, key=lambda effect: -abs(effect.size))


def _is_felt(effect: PairedEffect) -> bool:
    return effect.measure.is_advantage or effect.measure in _FELT


class Story:
    """One variant as one agent played it.

    Attributes:
        focus: The effect that the chart, the sureness and the other agents' opinions are about.
        cause: A direct effect that the headline gives before that, such as fewer lines when they
            are dearer. A designer expects it, and wants to know what follows from it.
        seats: The effects on the seats' chances, if the story is about those.
    """

    def __init__(self, effects: Sequence[PairedEffect], targets: Collection[str], wording: Wording):
        self.change, self.agent, self._wording = effects[0].change, effects[0].agent, wording
        self.effects = {effect.measure: effect for effect in effects}
        self.is_measured = effects[0].verdict != NOT_MEASURED
        self._main = [effect for effect in effects if effect.measure.is_main]
        self._unsettled = largest_first(e for e in self._main if e.verdict == INCONCLUSIVE)
        # A count that drops to nothing is only the change itself, seen again.
        self._notable = largest_first(e for e in self._main if e.is_notable and e.after)
        self._notable.sort(key=lambda effect: not _is_felt(effect))

        measures = _asked_about(self.change, list(self.effects), targets, wording)
        asked = [self.effects[measure] for measure in measures]
        self.seats = [effect for effect in asked if effect.measure.is_advantage]
        self.focus = self._choose_focus(asked)
        self.cause: PairedEffect | None = None
        is_same_table = _is_same_table(wording.changes(self.change))
        if not (targets or _is_felt(self.focus)) and (consequence := self._consequence()):
            self.cause, self.focus = self.focus, consequence
        elif self.focus.is_notable and self.focus.measure.is_advantage and is_same_table:
            self.seats = [effect for effect in effects if effect.measure.is_advantage]
        # Where a rule hardly ever comes into play, the games say nothing of what it does then.
        deals, acted_in = effects[0].effect.deals, effects[0].acted_in
        self.is_rare = acted_in < LEAST_SHARE_ACTED * deals and not self.focus.is_notable
        self._is_nearly_settled = (
            not self._notable
            and len(self._unsettled) <= _MOST_OPEN * len(self._main)
            and all(e.at_most <= _MOST_OVER_NEGLIGIBLE * e.negligible for e in self._unsettled)
        )

    def _choose_focus(self, asked: Sequence[PairedEffect]) -> PairedEffect:
        """A notable effect, or else an open question. One that was asked about comes first."""
        asked = largest_first(self.seats or asked)
        candidates = [effect for effect in asked if effect.is_notable]
        if self.seats:  # then no other effect is an answer
            candidates += [effect for effect in asked if effect.verdict == INCONCLUSIVE]
        else:
            candidates += self._notable + self._unsettled
        return [*candidates, *asked, *self._main][0]

    def _consequence(self) -> PairedEffect | None:
        """The notable effect that matters most to a designer: on fairness, length, then scores."""
        seats = [effect for effect in self._notable if effect.measure.is_advantage]
        felt = [effect for each in _FELT for effect in self._notable if effect.measure == each]
        return next(iter(seats + felt), None)

    @property
    def subject(self) -> Subject:
        return Subject(self.change, self.agent, self.focus.measure)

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
        if not (lead.focus.is_notable and (own := self.effects.get(lead.focus.measure))):
            return False
        if self.seats and lead.seats and self.focus.is_notable:
            return self.on_the_seats() != lead.on_the_seats()
        return own.is_notable and own.effect.mean * lead.focus.effect.mean < 0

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
        if focus.is_notable and self.seats:
            return f"{capital(change)} {self.on_the_seats()}: {self.told(focus)}."
        if focus.is_notable:
            told = ", and ".join(map(self.told, filter(None, [self.cause, focus])))
            return f"{capital(change)}: {told}."
        seats = " to the seats" if self.seats else ""
        if focus.verdict == INCONCLUSIVE and self._is_nearly_settled:
            return (
                f"{capital(change)} changes almost nothing. "
                f"Only a small effect on {self._names(self._unsettled)} is still possible."
            )
        if focus.verdict == INCONCLUSIVE:
            return f"Too few games to tell what {change} does{seats}."
        return f"{capital(change)} makes no difference{seats} that players would notice."

    def how_sure(self) -> str:
        focus = self.focus
        evidence = self._wording.evidence(self.agent, focus.effect.deals, "each way")
        if self.is_rare:
            return f"How sure: we cannot tell what it does when it does come up. {evidence}"
        if focus.verdict != INCONCLUSIVE:
            verdict = CLEAR if focus.is_notable else NEGLIGIBLE
            return f"{how_sure(verdict, focus.p_value)} {evidence}"
        name, sure = self._wording.name(focus.measure).split(",")[0], "not yet."
        if self._is_nearly_settled:
            total = len(self._main)
            sure = f"very, for {total - len(self._unsettled)} of {total} measures."
        if abs(focus.size) >= 1:
            sure += f" So far {self.told(focus)}, but that could be chance."
        elif sizes := still_possible(focus):
            unit = " games in 100" * focus.measure.is_share
            sure += (
                f" So far the change in {name} is small. It could still reach {sizes[0]}{unit}, "
                f"and over {sizes[1]} would be noticed."
            )
        # With several measures open, the run is settled only when the slowest one is.
        slowest = [e.deals_needed or 0 for e in self.seats or self._unsettled]
        return f"How sure: {sure}{would_settle(max(slowest))} {evidence}"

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
        if others := [e for e in self._notable if e not in (self.cause, self.focus, *self.seats)]:
            yield f"It also changes: {'; '.join(map(self.told, others[:_MOST_TOLD]))}."
        settled = [e for e in self._main if e.verdict in (CLEAR, NEGLIGIBLE) and not e.is_notable]
        if len(settled) == len(self._main):
            yield "It hardly changes anything: not the seats' chances, the length or the scores."
        elif names := self._names(settled):
            yield f"It has no noticeable effect on {names}."
        # The seats' shares add up, so it makes no sense to doubt some beside one that has moved.
        told = self.seats if self.focus.is_notable else []
        names = self._names([e for e in self._unsettled if e not in told])
        if names and not (self._is_nearly_settled and self.focus.verdict == INCONCLUSIVE):
            yield f"Still open: it would take more games to see any effect on {names}."

    def _names(self, effects: Sequence[PairedEffect]) -> str:
        others = (e.measure for e in effects if not e.measure.is_advantage)
        names = [self._wording.name(measure).split(",")[0] for measure in others]
        seats = sorted(ordinal(e.measure.seat) for e in effects if e.measure.is_advantage)
        if len(seats) == self._wording.seats:
            names.insert(0, "the seats' chances")
        elif seats:
            names.insert(0, f"the chances of the {joined(seats)} seat")
        return joined(names, in_full=True)

    def second_opinion(self, lead: "Story", findings: Findings) -> str:
        """On the effect that the headline is about, and on any other that is clearly disputed."""
        players, focus = self._wording.players(self.agent), lead.focus
        own = self.effects.get(focus.measure)
        if own is None or not self.is_measured:
            return f"Among {players} the rule never came up."
        if not focus.is_notable and self.focus.is_notable:
            games = counted(self.focus.effect.deals, "game")
            return f"Among {players}, over {games}, there is an effect: {self.told(self.focus)}."
        disputed = [
            gap.weak.measure
            for gap in findings.disagreements
            if gap.weak.change == self.change
            and {gap.weak.agent, gap.strong.agent} == {self.agent, lead.agent}
        ]
        if self.seats and self.focus.is_notable:
            return f"Among {players} it {self.on_the_seats()}: {self._seat_shares()}."
        if own.verdict == INCONCLUSIVE:
            sentence = f"Among {players} the games are too few to tell."
        elif not own.is_notable:
            either = "" if focus.is_notable else " either"
            sentence = f"Among {players} it makes no such difference{either}."
        else:
            is_same = own.effect.mean * focus.effect.mean > 0
            way = "it goes the same way" if is_same else "it goes the other way"
            sentence = f"Among {players} {way}: {self.told(own)}."
        rest = [self.effects[measure] for measure in disputed if measure != focus.measure]
        if told := "; ".join(map(self.told, largest_first(e for e in rest if e.is_notable)[:2])):
            sentence += f" Its other effects differ among them: {told}."
        return sentence


def stories_of(findings: Findings, targets: Collection[str], wording: Wording) -> list[Story]:
    """The strongest agent's first. Among those, the most even seats or the largest effect."""

    def order(story: Story) -> tuple[bool, float, float]:
        size = abs((story.cause or story.focus).size) if story.focus.is_notable else 0.0
        return story.agent != findings.strongest, story.seat_gap("after"), -size

    stories = [
        Story(own, targets, wording)
        for agent in findings.agents
        for own in by_change(e for e in findings.effects if e.agent == agent).values()
    ]
    return sorted(stories, key=order)
