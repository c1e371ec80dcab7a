"""`balance_report`: puts the report together from the parts that the run asked for."""

from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.leaders import COMMON
from future_energy_env.arena.balance.reports import (
    agents,
    boards,
    cards,
    effects,
    health,
    leaders,
    mixed_tables,
    places,
    rule_use,
    strategies,
    style,
    tuning,
    worth,
)
from future_energy_env.arena.balance.reports.setup import PlayedSetup
from future_energy_env.arena.balance.reports.stories import stories_of
from future_energy_env.arena.balance.reports.wording import Answer, Wording
from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import Report, Section
from future_energy_env.arena.runs.reports.words import counted
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.core.house_rules.rule import HOUSE_RULE

_SURENESS = (
    "“All but certain”, “very likely” and “likely” stand for corrected p-values under 0.001, 0.01 "
    "and 0.05. They say how sure a figure is for these computer players, not for people."
)


def balance_report(run: StoredRun, findings: Findings) -> Report:
    """The first part that the run asked for gives the headline and the chart beside it."""
    setup = PlayedSetup(run)
    wording = Wording(run, setup.game)
    answers = _answers(run, findings, wording) or [Answer("Too few games are stored to tell.")]
    answers[0] = boards.over_boards(answers[0], findings, wording)
    if findings.mixed_tables:  # they are the question, unless something else was asked
        is_asked = findings.health and not findings.restrictions and findings.seats > 2
        mixed = mixed_tables.mixed_answer(findings, wording)
        answers = [mixed, *answers] if is_asked else [*answers, mixed]
    first, *others = answers
    # Whatever could change a designer's decision comes before the chart.
    notes, kingmakers = setup.answer(), findings.kingmakers
    urgent = [notes.pop(0)] if setup.is_changed else []
    urgent += rule_use.use_sentences(findings, first.subject, wording)
    if kingmakers:
        place = urgent if kingmakers.verdict == COMMON else notes
        place.append(leaders.kingmakers_sentence(kingmakers))
    answer = [setup.with_source(first.headline), *first.sentences]
    answer[2:2] = urgent  # after the sentence on how sure the headline is
    for other in others:
        answer += [other.headline, *other.sentences]
    answer += leaders.leaders_sentences(findings, wording)
    if findings.restrictions and findings.styles:  # --strategies
        answer += [places.places_sentence(findings, wording)] if findings.places else []
        answer += style.style_sentences(findings, wording)
    answer += agents.agents_answer(run, findings, wording)
    answer += notes + words.warnings(run, findings.forfeits)

    sections = _sections(run, findings, wording) + setup.sections()
    if findings.forfeits:
        sections.append(words.faults_section(findings.forfeits))
    sections.append(words.settings_section(run, *_method(run, findings)))
    title = f"{run.title}, {'solo' if findings.seats == 1 else f'{findings.seats} players'}"
    scope = [
        f"{title}. Ranges are 95% intervals.",
        *setup.scope(),
        "People may play otherwise than these computer players.",
    ]
    return Report(
        f"Balance of {title}",
        answer,
        " ".join(scope),
        sections,
        first.chart,
        stacks_tables=True,
        chart_after=3 + len(urgent),
    )


def _answers(run: StoredRun, findings: Findings, wording: Wording) -> list[Answer]:
    if findings.restrictions:
        is_survey = run.settings["strategies"]
        tell = strategies.strategies_answer if is_survey else strategies.restrictions_answer
        return [tell(findings, wording)]
    stories = stories_of(findings, run.settings.get("targets", {}), wording)
    answers = [health.health_answer(findings, wording)] if findings.health else []
    if findings.tuning:
        answers.append(tuning.tuning_answer(findings, stories, wording))
    elif stories:
        answers.append(effects.effects_answer(findings, stories, wording))
    if findings.worth:
        answers.append(worth.worth_answer(findings, wording))
    if findings.places:
        answers.append(places.places_answer(findings, wording))
    if findings.cards:
        answers.append(cards.cards_answer(findings.cards, wording))
    return answers


def _sections(run: StoredRun, findings: Findings, wording: Wording) -> list[Section]:
    sections = mixed_tables.mixed_sections(findings, wording)
    sections += boards.boards_sections(run, findings, wording)
    if findings.restrictions:
        sections += strategies.strategies_sections(findings, wording)
    if findings.tuning:
        sections += tuning.tuning_sections(findings, findings.tuning, wording)
    sections += rule_use.use_sections(findings, wording)
    if findings.effects:
        sections += effects.effects_sections(findings, wording)
    if findings.worth:
        sections += worth.worth_sections(findings, wording)
    if findings.places:
        is_alone = not (findings.restrictions or findings.effects or findings.worth)
        sections += places.places_sections(findings, wording, has_map=not is_alone)
    if findings.cards:
        sections += cards.cards_sections(findings.cards, wording)
    sections += style.style_sections(findings, wording)
    sections += leaders.leaders_sections(findings, wording)
    if findings.health:
        sections += health.health_sections(findings, wording)
    return sections + agents.agents_sections(findings, wording)


def _method(run: StoredRun, findings: Findings) -> list[str]:
    plain = "One agent plays every seat, and each deal counts as one observation."
    stored = (
        f"The run stored {counted(findings.games, 'game')}, counting every set of rules and every "
        "side test, but not the replays that try out a habit."
    )
    parts = (
        (boards.METHOD if "boards" in run.settings else plain, True),
        (stored, True),
        (_SURENESS, True),
        (health.METHOD, findings.health and findings.seats > 1),
        (strategies.METHOD, findings.restrictions),
        (places.METHOD, findings.places),
        (leaders.LEADERS_METHOD, findings.leaders),
        (leaders.KINGMAKERS_METHOD, findings.kingmakers),
        (cards.METHOD, findings.cards),
        (effects.effects_method(findings), findings.effects or findings.worth),
        (rule_use.METHOD, any(HOUSE_RULE in each.rules["options"] for each in run.conditions)),
    )
    return [text for text, applies in parts if applies] + agents.agents_method(run, findings)
