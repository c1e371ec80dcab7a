"""What the levels of skill agree on, and how retraining went."""

from collections.abc import Sequence

from future_energy_env.arena.balance.analysis.findings import Findings
from future_energy_env.arena.balance.analysis.gains import Skill
from future_energy_env.arena.balance.analysis.levels import Gap, Reading
from future_energy_env.arena.runs.conditions import BASELINE
from future_energy_env.arena.runs.reports.document import Block, Cell, DataTable, Section
from future_energy_env.arena.runs.reports.words import capital, cell, counted, joined, phrase

_MOST_TOLD = 3


def _is_signed(reading: Reading) -> bool:
    return bool(reading.change) or reading.measure.is_advantage


def _cell(reading: Reading, is_strong: bool = False) -> Cell:
    return cell(reading.value, reading.measure.is_share, _is_signed(reading), strong=is_strong)


def _told(gaps: Sequence[Gap]) -> str:
    changes = {gap.weak.change for gap in gaps}
    common = changes.pop() if len(changes) == 1 else ""
    told = [
        f"{gap.weak.measure.label}{_under(gap.weak.change) * (not common)} "
        f"({_cell(gap.strong).text} against {_cell(gap.weak).text})"
        for gap in sorted(gaps, key=lambda gap: gap.p_value)
    ]
    more = len(told) - _MOST_TOLD
    return joined(told[:_MOST_TOLD] + [f"{more} more"] * (more > 0)) + _under(common)


def _under(change: str) -> str:
    return change and f" under {change}"


def levels_answer(findings: Findings) -> list[str]:
    sentences = [_retraining(label, match) for label, match in findings.retrained.items()]
    sentences = sentences[1:][:_MOST_TOLD] or sentences
    weak, *others = findings.agents
    for strong in others:
        gaps = [g for g in findings.gaps if (g.weak.agent, g.strong.agent) == (weak, strong)]
        clear = [gap for gap in gaps if gap.is_clear]
        if of_effects := [gap for gap in clear if gap.weak.change]:
            sentences.append(f"{strong} and {weak} disagree about {_told(of_effects)}.")
        if of_base := [gap for gap in clear if not gap.weak.change]:
            sentences.append(
                f"In the unchanged game, {strong} differs from {weak} in {_told(of_base)}."
            )
        if possible := [gap for gap in gaps if not gap.is_clear]:
            sentences.append(f"{strong} may differ from {weak} in {_told(possible)}.")
        if not gaps:
            deals = max(b.value.deals for b in findings.base if b.agent == strong)
            what = "base figure or effect" if findings.effects or findings.worth else "main figure"
            sentences.append(
                f"In {counted(deals, 'deal')}, no {what} of {strong} clearly differs from {weak}'s."
            )
    return sentences


def _retraining(label: str, match: Skill) -> str:
    share = match.win_share
    verdict = "stronger than" if share.low > 0.5 else "weaker than" if share.high < 0.5 else ""
    return (
        f"The policy retrained for {'the unchanged game' if label == BASELINE else label} is "
        f"{verdict or 'about as strong as'} {match.weaker} there: it wins "
        f"{phrase(share, is_share=True)} of their games, where an equal wins half."
    )


def levels_sections(findings: Findings) -> list[Section]:
    if len(findings.agents) < 2:
        return []
    base = {(b.measure, b.agent): b for b in findings.base}
    apart = {
        (g.strong.measure, g.strong.agent)
        for g in findings.gaps
        if g.is_clear and not g.weak.change
    }
    rows: list[list[Cell | str]] = [
        [
            capital(what.label),
            *(
                _cell(base[what, agent], (what, agent) in apart)
                if (what, agent) in base
                else cell(None)
                for agent in findings.agents
            ),
        ]
        for what in dict.fromkeys(what for what, _ in base)
    ]
    caption = "The unchanged game. A bold figure clearly differs from one to its left."
    blocks: list[Block] = [DataTable(["Measure", *findings.agents], rows, caption)]
    if gaps := [gap for gap in findings.gaps if gap.weak.change]:
        rows = [
            [
                gap.weak.change,
                capital(gap.weak.measure.label),
                f"{gap.weak.agent} and {gap.strong.agent}",
                _cell(gap.weak),
                _cell(gap.strong),
                Cell("clear" if gap.is_clear else "possible", strong=gap.is_clear),
            ]
            for gap in gaps
        ]
        headings = ["Change", "Measure", "Agents", "The first", "The second", "Difference"]
        caption = "These effects depend on how well the game is played. Treat them with care."
        blocks.append(DataTable(headings, rows, caption, labels=3, brief=True))
    if findings.retrained:
        rows = [
            [
                label,
                f"{m.games:,}",
                cell(m.win_share, is_share=True),
                cell(m.score_lead, signed=True),
            ]
            for label, m in findings.retrained.items()
        ]
        start = next(iter(findings.retrained.values())).weaker
        caption = f"Each retrained policy against {start}, with half the seats each"
        blocks.append(DataTable(["Retrained for", "Games", "Wins", "Score lead"], rows, caption))
    return [Section("Levels of skill", blocks)]
