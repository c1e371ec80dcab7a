"""`balance_report`: puts the report together from the parts that the run asked for."""

from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.reports import (
    agents,
    boards,
    cards,
    effects,
    health,
    tuning,
    worth,
)
from future_energy_env.arena.balance.reports.setup import PlayedSetup
from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import Report, Section
from future_energy_env.arena.runs.storage.reader import StoredRun


def balance_report(run: StoredRun, findings: Findings) -> Report:
    """The first sentence of the answer is its headline."""
    setup = PlayedSetup(run)
    answer: list[str] = []
    sections: list[Section] = []
    method = [
        boards.METHOD
        if "boards" in run.settings
        else "One agent plays every seat, and each deal counts as one observation."
    ]
    if findings.health:
        answer += health.health_answer(findings)
        sections += health.health_sections(findings)
        method += [health.METHOD] * (findings.seats > 1)
    if findings.tuning:
        answer += tuning.tuning_answer(findings.tuning)
        sections += tuning.tuning_sections(findings.tuning)
    if findings.effects:
        headline, *stories = effects.effects_answer(findings, effects.Questions(run, setup.game))
        answer += stories if findings.tuning else [headline, *stories]
        sections += effects.effects_sections(findings)
    if findings.worth:
        answer += worth.worth_answer(findings)
        sections += worth.worth_sections(findings)
    if findings.cards:
        decks = setup.game.ruleset.balance_hooks().decks if setup.game else ()
        answer += cards.cards_answer(findings.cards)
        sections += cards.cards_sections(findings.cards, decks, findings.seats)
        method.append(cards.METHOD)
    if findings.effects or findings.worth:
        method.append(effects.effects_method(findings))

    headline, *rest = answer or ["Too few games are stored to tell."]
    answer = [setup.with_source(headline), *rest, *boards.boards_answer(findings)]
    answer += agents.agents_answer(run, findings)
    answer += setup.answer() + words.warnings(run, findings.forfeits)
    sections += boards.boards_sections(run, findings.boards) + agents.agents_sections(findings)
    sections += setup.sections()
    if findings.forfeits:
        sections.append(words.faults_section(findings.forfeits))
    sections.append(words.settings_section(run, *method, *agents.agents_method(run)))
    return Report("Balance", answer, " ".join([words.scope(run), *setup.scope()]), sections)
