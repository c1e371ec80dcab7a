"""The report on the players: who was chosen, where they disagree, and how retraining went."""

from collections.abc import Mapping, Sequence
from typing import Any

from future_energy_env.arena.balance.agents import AgentEstimate, AgentGap, HeadToHead
from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.reports.wording import Wording, percent
from future_energy_env.arena.balance.series import MATCHES
from future_energy_env.arena.runs.conditions import BASELINE
from future_energy_env.arena.runs.reports.document import Block, Cell, DataTable, Section
from future_energy_env.arena.runs.reports.words import capital, cell, counted, joined
from future_energy_env.arena.runs.storage.reader import StoredRun

_MOST_TOLD, _MOST_SUSPECTS = 3, 2
_EVEN_MATCH = 0.05  # two policies are about as strong if the interval lies this near to a half


def _cell(estimate: AgentEstimate, is_bold: bool = False) -> Cell:
    is_signed = bool(estimate.change) or estimate.measure.is_advantage
    return cell(estimate.value, estimate.measure.is_share, is_signed, strong=is_bold)


def _told(gaps: Sequence[AgentGap]) -> str:
    """The clearest first. A change that they all share is named once, at the end."""
    changes = {gap.weak.change for gap in gaps}
    common = changes.pop() if len(changes) == 1 else ""
    told = [
        f"{gap.weak.measure.label}{'' if common else _under(gap.weak.change)} "
        f"({_cell(gap.strong).text} against {_cell(gap.weak).text})"
        for gap in sorted(gaps, key=lambda gap: gap.p_value)
    ]
    more = len(told) - _MOST_TOLD
    return joined(told[:_MOST_TOLD] + [f"{more} more"] * (more > 0)) + _under(common)


def _under(change: str) -> str:
    return change and f" under {change}"


def _rules(label: str) -> str:
    return "the unchanged game" if label == BASELINE else label


def agents_answer(run: StoredRun, findings: Findings, wording: Wording) -> list[str]:
    sentences = [_retraining(label, match) for label, match in findings.retrained.items()]
    # The first is about the unchanged game, which is told only if there is no variant.
    sentences = sentences[1 : 1 + _MOST_TOLD] or sentences
    for match in run.settings.get(MATCHES, ()):
        if not match["is_stronger"]:
            sentences.append(
                f"Left out: {wording.agent(match['player'])} was not shown to beat "
                f"{findings.agents[0]} here; {_match_result(match)}."
            )
    return sentences


def _comparisons(findings: Findings) -> list[str]:
    sentences = []
    main, *others = findings.agents
    for other in others:
        gaps, unsettled = (
            [gap for gap in found if (gap.weak.agent, gap.strong.agent) == (main, other)]
            for found in (findings.gaps, findings.unsettled_gaps)
        )
        clear = [gap for gap in gaps if gap.is_clear]
        if of_effects := [gap for gap in clear if gap.weak.change]:
            sentences.append(f"{other} and {main} disagree about {_told(of_effects)}.")
        if of_base := [gap for gap in clear if not gap.weak.change]:
            sentences.append(
                f"In the unchanged game, {other} differs from {main} in {_told(of_base)}."
            )
        if possible := [gap for gap in gaps if not gap.is_clear]:
            sentences.append(f"{other} may differ from {main} in {_told(possible)}.")
        if not gaps and unsettled:
            sentences.append(
                f"Too few games to tell whether {other} finds what {main} does; they are furthest "
                f"apart in {_told(unsettled[:_MOST_SUSPECTS])}."
            )
        elif not gaps:
            sentences.append(f"{other} and {main} agree on every main figure.")
    return sentences


def _match_result(match: Mapping[str, Any]) -> str:
    return (
        f"in {_rules(match['worst_rules'])} it won {percent(match['win_share'])} of "
        f"a match of {counted(match['deals'], 'deal')}, where an equal wins half"
    )


def agents_method(run: StoredRun, findings: Findings) -> list[str]:
    sentences = []
    if len(findings.agents) > 1:
        sentences.append(
            f"The headline follows {findings.strongest}. Each agent in turn challenged the best "
            "before it, and took over if it won their matches and clearly lost under no set of "
            "rules."
        )
    for match in (match for match in run.settings.get(MATCHES, ()) if match["is_stronger"]):
        several = f"under each of {match['rule_sets']} sets of rules. At its worst,"
        sentences.append(
            f"{match['player']} is the strong player because it clearly beat {run.entrants[0].name}"
            f" {several if match['rule_sets'] > 1 else 'before the run:'} {_match_result(match)}."
        )
    return sentences


def _retraining(label: str, match: HeadToHead) -> str:
    share, policy = match.win_share, f"player retrained for {_rules(label)}"
    result = f"it wins {percent(share.mean)} of their games, where an equal wins half"
    if share.low > 0.5 or share.high < 0.5:
        verdict = "stronger than" if share.low > 0.5 else "weaker than"
    elif max(share.high - 0.5, 0.5 - share.low) <= _EVEN_MATCH:
        verdict = "about as strong as"
    else:
        return f"Too few games to tell whether the {policy} beats {match.weaker} there: {result}."
    return f"The {policy} is {verdict} {match.weaker} there: {result}."


def agents_sections(findings: Findings, wording: Wording) -> list[Section]:
    if len(findings.agents) < 2 or not findings.base:
        return []
    introduced = "; ".join(map(wording.introduced, findings.strongest_first))
    blocks: list[Block] = [f"The players: {introduced}.", *_comparisons(findings)]
    blocks.append(_baseline_table(findings))
    if gaps := [gap for gap in findings.gaps if gap.weak.change]:
        blocks.append(_gaps_table(gaps))
    if findings.retrained:
        blocks.append(_retraining_table(findings.retrained))
    return [Section("The players compared", blocks, folded=True)]


def _baseline_table(findings: Findings) -> DataTable:
    clear = {gap.strong for gap in findings.gaps if gap.is_clear}
    cells = {(b.measure, b.agent): _cell(b, b in clear) for b in findings.base}
    rows: list[list[Cell | str]] = [
        [capital(measure.label), *(cells.get((measure, by), cell(None)) for by in findings.agents)]
        for measure in dict.fromkeys(measure for measure, _ in cells)
    ]
    caption = "The unchanged game. A bold figure clearly differs from one to its left."
    return DataTable(["Measure", *findings.agents], rows, caption)


def _gaps_table(gaps: Sequence[AgentGap]) -> DataTable:
    rows: list[list[Cell | str]] = [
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
    caption = "These effects depend on who plays. Treat them with care."
    return DataTable(headings, rows, caption, labels=3)


def _retraining_table(matches: Mapping[str, HeadToHead]) -> DataTable:
    rows: list[list[Cell | str]] = [
        [label, f"{m.games:,}", cell(m.win_share, is_share=True), cell(m.score_lead, signed=True)]
        for label, m in matches.items()
    ]
    start = next(iter(matches.values())).weaker
    caption = f"Each retrained policy against {start}, with half the seats each"
    return DataTable(["Retrained for", "Games", "Wins", "Score lead"], rows, caption)
