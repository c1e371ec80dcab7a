"""The report on `--boards`: whether a finding holds whatever the board."""

import math
from collections.abc import Sequence

from future_energy_env.arena.balance.boards import Robustness
from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.measures import NEGLIGIBLE_CHANGE, negligible_change
from future_energy_env.arena.balance.reports.wording import Answer, Wording, amount, percent
from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import (
    Block,
    Cell,
    DataTable,
    Figure,
    Section,
    Strip,
)
from future_energy_env.arena.runs.reports.words import cell, number, span
from future_energy_env.arena.runs.storage.reader import StoredRun

METHOD = (
    "One agent plays every seat, and each board counts as one observation. Where more deals are "
    "called for, the boards should grow in proportion. A mean's interval allows for the luck of "
    "the deals and that of the boards; more deals shrink only the first. A clear finding is likely "
    "on any board if the range for one more board's true figure excludes zero, and holds on every "
    "board if each board's own games also point its way."
)
_HOLDS = {
    "every board": "on every board",
    "any board": "likely on any board",
    "on average": "only on average",
}


def over_boards(answer: Answer, findings: Findings, wording: Wording) -> Answer:
    """The same answer, led by whether it holds, and with a chart of the boards."""
    if not (subject := answer.subject):
        return answer
    alike = {
        each.agent: each
        for each in findings.boards
        if (each.subject, each.measure) == (subject.change, subject.measure)
    }
    if not (own := alike.get(subject.agent)):
        return answer
    boards = len(own.each_board)
    holds = {
        "every board": f" This holds on all {boards} made-up boards tried.",
        "any board": f" This is likely on any board: {own.agreeing} of {boards} showed it.",
        "on average": f" This holds on average over {boards} made-up boards, but not on each.",
    }.get(own.holds or "", "")
    ends, board = own.another_board, "On another board like them, expect"
    if not math.isfinite(ends[0]):
        ends, board = (min(own.each_board), max(own.each_board)), "The boards gave"
    spread = f"{board} {_range(own, *ends, wording)}."
    sentences = [*answer.sentences[:1], spread, *answer.sentences[1:]]
    ordered = [alike[agent] for agent in findings.strongest_first if agent in alike]
    chart = _chart(ordered, findings, wording)
    return answer._replace(headline=answer.headline + holds, sentences=sentences, chart=chart)


def _range(found: Robustness, low: float, high: float, wording: Wording) -> str:
    measure = found.measure
    if not found.subject:
        ends = [wording.plain(measure, end) for end in (low, high)]
        shown = [percent(min(1, max(0, end))) if measure.is_share else amount(end) for end in ends]
        return " to ".join(shown)
    change = span(low, high, measure.is_share, True, 0 if measure.is_share else 1)
    what = "wins in 100 games" if measure.is_share else wording.name(measure)
    return f"a change of {change} in {what}"


def _chart(alike: Sequence[Robustness], findings: Findings, wording: Wording) -> Figure:
    measure, is_change = alike[0].measure, bool(alike[0].subject)
    shift = 0.0 if is_change else wording.plain(measure, 0.0)
    series = {wording.agent(f.agent): [mean + shift for mean in f.each_board] for f in alike}
    usual = [e.before for e in findings.effects + findings.worth if e.measure == measure]
    small = negligible_change(measure, usual[0]) if usual else NEGLIGIBLE_CHANGE * measure.is_share
    title = f"Change in {wording.name(measure)}" if is_change else wording.title(measure)
    if is_change and measure.is_share:
        title += ", in games out of 100"
    line = "no change" if is_change else "a fair share" if shift else "zero"
    return Figure(title, [Strip(title, series, measure.is_share, shift, line, is_change, small)])


def _name(found: Robustness, wording: Wording) -> Cell:
    name = wording.title(found.measure)
    if found.measure.is_advantage and not found.subject:
        name += " over a fair share"
    return Cell(name, wording.change(found.subject))


def boards_sections(run: StoredRun, findings: Findings, wording: Wording) -> list[Section]:
    if not findings.boards:
        return []
    blocks: list[Block] = []
    errors: list[list[Cell | str]] = []
    for agent in dict.fromkeys([findings.strongest, *(each.agent for each in findings.boards)]):
        rows: list[list[Cell | str]] = []
        for found in (each for each in findings.boards if each.agent == agent):
            is_share = found.measure.is_share
            has_sign, digits = (
                bool(found.subject) or found.measure.is_advantage,
                1 if is_share else 2,
            )
            name, mean = _name(found, wording), cell(found.value, is_share, has_sign)
            if found.holds:
                agreeing = f"{found.agreeing} of {len(found.each_board)} boards agree"
                rows.append([name, mean, Cell(_HOLDS[found.holds], agreeing)])
            parts = (
                number(e, is_share, digits=digits) for e in (found.deal_error, found.board_error)
            )
            another = span(*found.another_board, is_share, has_sign, digits) or words.NOTHING
            errors.append([name, agent, mean, *(part.removesuffix("%") for part in parts), another])
        caption = f"Clear findings among {wording.players(agent)}; wins are in games out of 100"
        if rows:
            blocks.append(DataTable(["", "Average", "Holds"], rows, caption))
    headings = ["", "Agent", "Mean", "Error from deals", "Error from boards", "On another board"]
    blocks.append(DataTable(headings, errors, "Every figure, with its errors", 2, folded=True))
    seeds = dict.fromkeys(str(c.details["board"]) for c in run.conditions if "board" in c.details)
    blocks.append(f"The boards' seeds, for components generate: {', '.join(seeds)}.")
    return [Section("What holds from board to board", blocks)]
