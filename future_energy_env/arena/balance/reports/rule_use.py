"""The report on a house rule's use, which tells "no effect" from "never taken" or "never asked"."""

from collections.abc import Iterator

from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.reports.wording import Subject, Wording, amount, percent
from future_energy_env.arena.balance.rule_use import RuleUse
from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import Cell, DataTable, Section
from future_energy_env.arena.runs.reports.words import capital, cell, counted, joined
from future_energy_env.core.house_rules.rule import HOUSE_RULE, LOOKAHEAD
from future_energy_env.io.schema import fold

METHOD = (
    "In the settings, a house rule's name is followed by @ and a checksum of its source. That is "
    "how a run notices that the rule has been edited."
)


def use_sentences(findings: Findings, subject: Subject | None, wording: Wording) -> Iterator[str]:
    """On the rules that the headline is about or, if those ask nothing, on the unchanged ones."""
    change, agent = subject[:2] if subject else ("", findings.strongest)
    uses = {use.change: use for use in findings.rule_uses if use.agent == agent}
    if use := uses.get(change) or uses.get(""):
        yield _use_sentence(use, wording)
    elif HOUSE_RULE in map(fold, wording.changes(change)):
        for e in [e for e in findings.effects if (e.change, e.agent) == (change, agent)][:1]:
            yield f"It altered the result of {percent(e.acted_in / e.effect.deals)} of games."


def _use_sentence(use: RuleUse, wording: Wording) -> str:
    if not use.answers:
        return f"The house rule never asked anything, in {counted(use.asked.deals, 'game')}."
    sentence = f"The house rule asked {amount(use.asked.mean)} times a game."
    sentence += f" The answers were {_answers(use)}."
    if unused := joined(f"“{name}”" for name, share in use.answers.items() if not share):
        sentence += f" Never given: {unused}."
    if LOOKAHEAD in (options := wording.options(use.change)):
        moves = options[LOOKAHEAD]
        reach = f"{counted(moves, 'move')} ahead" if moves else "to the end of the game"
        sentence += f" To choose one, built-in players look {reach} ({LOOKAHEAD}={moves})."
    return sentence


def _answers(use: RuleUse) -> str:
    ranked = sorted(use.answers.items(), key=lambda pair: -pair[1])
    return joined(f"“{name}” {percent(share)}" for name, share in ranked if share)


def use_sections(findings: Findings, wording: Wording) -> list[Section]:
    rows: list[list[Cell | str]] = [
        [
            Cell(capital(wording.change(use.change)) or "As it is now", wording.agent(use.agent)),
            _answers(use) or words.NOTHING,
            cell(use.asked),
            percent(use.share_of_games),
        ]
        for use in findings.rule_uses
    ]
    headings = ["", "Answers", "Asked in a game", "Games with any"]
    table = DataTable(headings, rows, labels=2, brief=len(rows) > 1)
    return [Section("How the house rule was used", [table])] if rows else []
