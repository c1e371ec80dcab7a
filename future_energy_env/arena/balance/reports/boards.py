"""The report on `--boards`: which findings hold whatever the board."""

from collections.abc import Sequence

from future_energy_env.arena.balance.boards import Robustness
from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import Block, Cell, DataTable, Section
from future_energy_env.arena.runs.reports.words import capital, cell, counted, joined, number, span
from future_energy_env.arena.runs.storage.reader import StoredRun

METHOD = (
    "One agent plays every seat, and each board counts as one observation. Where more deals are "
    "called for, the boards should grow in proportion."
)
_HOLDS = {
    "every board": "on every board",
    "any board": "likely on any board",
    "on average": "only on average",
    None: words.NOTHING,
}
_HOW_TO_READ = (
    "The mean is over the boards. Its interval allows for the luck of the deals and that of the "
    "boards, and the next two columns give the standard error that each would leave alone. More "
    "deals shrink only the first. Another board, such as the real one if it is like these, should "
    "have its true figure in the range given. A clear finding is likely on any board if that range "
    "excludes zero, and holds on every board if each board's own games also point its way."
)


def _name(found: Robustness) -> str:
    return f"{found.measure.label}{found.subject and f' ({found.subject})'}"


def boards_answer(findings: Findings) -> list[str]:
    sentences = []
    for agent in findings.agents:
        if not (clear := [each for each in findings.boards if each.agent == agent and each.holds]):
            continue
        every, likely, average = (
            [_name(each) for each in clear if each.holds == holds]
            for holds in ("every board", "any board", "on average")
        )
        boards, parts = len(clear[0].each_board), []
        if every:
            parts.append(
                f"True on all {boards} boards, and so likely for the real box: {joined(every)}."
            )
        if likely:
            parts.append(f"Likely for it too, though not seen on every board: {joined(likely)}.")
        if average:
            parts.append(f"True on average, but not sure for any one board: {joined(average)}.")
        sentences.append(f"{agent} has {counted(len(clear), 'clear finding')}. {' '.join(parts)}")
    return sentences


def _row(found: Robustness) -> list[Cell | str]:
    is_share, has_sign = found.measure.is_share, bool(found.subject) or found.measure.is_advantage
    digits = 1 if is_share else 2
    errors = (number(e, is_share, digits=digits) for e in (found.deal_error, found.board_error))
    return [
        Cell(capital(found.measure.label), found.subject),
        cell(found.value, is_share, has_sign, strong=found.holds is not None),
        *(error.removesuffix("%") for error in errors),
        span(*found.another_board, is_share, has_sign, digits) or words.NOTHING,
        f"{found.agreeing} of {len(found.each_board)}" if has_sign else words.NOTHING,
        Cell(_HOLDS[found.holds], strong=found.holds == "every board"),
    ]


def boards_sections(run: StoredRun, found: Sequence[Robustness]) -> list[Section]:
    if not found:
        return []
    headings = ["Figure", "Mean", "Error from deals", "Error from boards", "On another board"]
    headings += ["Boards that agree", "Holds"]
    blocks: list[Block] = [_HOW_TO_READ]
    for agent in dict.fromkeys(each.agent for each in found):
        own = [each for each in found if each.agent == agent]
        for is_clear, caption in (True, "clear findings"), (False, "other figures"):
            if rows := [_row(each) for each in own if bool(each.holds) == is_clear]:
                blocks.append(
                    DataTable(headings, rows, f"With {agent}: {caption}", folded=not is_clear)
                )
    seeds = (str(run.conditions[number].details["board"]) for number in run.find("baseline"))
    blocks.append(f"The boards' seeds, for components generate: {', '.join(dict.fromkeys(seeds))}.")
    return [Section("From board to board", blocks)]
