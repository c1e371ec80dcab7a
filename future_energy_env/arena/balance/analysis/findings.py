"""All that a balance run shows, whichever of its experiments it holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from future_energy_env.arena.balance.analysis import levels
from future_energy_env.arena.balance.analysis.boards import Robustness, robustness
from future_energy_env.arena.balance.analysis.cards import Cards, cards
from future_energy_env.arena.balance.analysis.effects import Effect, effects_and_worth
from future_energy_env.arena.balance.analysis.gains import OfferGains, Skill, offer_gains, skill
from future_energy_env.arena.balance.analysis.health import Health, health
from future_energy_env.arena.balance.analysis.levels import Disagreement, Gap, Reading
from future_energy_env.arena.balance.analysis.measures import Measure, seat_measure
from future_energy_env.arena.balance.analysis.series import by_agent, series
from future_energy_env.arena.balance.analysis.targets import Aim, aims, distance
from future_energy_env.arena.runs.statistics import ALPHA
from future_energy_env.arena.runs.storage.reader import Forfeits, StoredRun, count_forfeits

_TAKERS_GAIN = Measure("takers_gain", "the gain from accepting an offer")


@dataclass(frozen=True)
class Trial:
    label: str
    distance: float  # from the targets, in tolerances


@dataclass(frozen=True)
class Tuning:
    trials: list[Trial]  # in the order of the search
    best: str
    # On fresh deals, by agent:
    before: dict[str, list[Aim]]
    after: dict[str, list[Aim]]


@dataclass(frozen=True)
class Findings:
    """A part is empty unless the run asked for it."""

    seats: int
    games: int
    agents: list[str]  # the quick one, then the stronger ones
    health: list[Health]
    offer_gains: list[OfferGains]
    skill: list[Skill]
    effects: list[Effect]
    worth: list[Effect]
    disagreements: list[Disagreement]
    tuning: Tuning | None
    forfeits: list[Forfeits]
    base: list[Reading]  # the unchanged game's main figures, by each agent
    gaps: list[Gap]  # between agents, in those and in the effects
    cards: Cards | None
    retrained: dict[str, Skill]  # by variant: its policy against the one that it started from
    boards: list[Robustness]


def findings(run: StoredRun) -> Findings:
    baselines = by_agent(run, "baseline")
    changed = any(c.role in ("variant", "given", "trial", "card") for c in run.conditions)
    healths = [health(run, each, len(baselines)) for each in baselines.values() if not changed]
    gains = [g for each in by_agent(run, "refusal").values() if (g := offer_gains(run, each))]
    of_variants, of_gifts = effects_and_worth(run)
    compared, base = of_variants + of_gifts, levels.base_figures(run)
    gaps = levels.gaps(base, compared)
    matches = series(run, "retrained")
    over_boards = _over_boards(base, healths, gains, compared) if "boards" in run.settings else ()
    return Findings(
        seats=run.settings["options"]["num_players"],
        games=sum(run.played),
        agents=list(baselines) or [run.entrants[0].name],
        health=healths,
        offer_gains=gains,
        skill=[skill(run, numbers) for numbers in series(run, "skill").values()],
        effects=of_variants,
        worth=of_gifts,
        disagreements=levels.disagreements(gaps, compared),
        tuning=_tuning(run) if run.find("trial") else None,
        forfeits=count_forfeits(run),
        base=base,
        gaps=gaps,
        cards=cards(run) if "card_deals" in run.settings else None,
        retrained={label: skill(run, numbers) for (label, _), numbers in matches.items()},
        boards=list(over_boards),
    )


def _over_boards(
    base: Sequence[Reading],
    healths: Sequence[Health],
    gains: Sequence[OfferGains],
    effects: Sequence[Effect],
) -> Iterator[Robustness]:
    unfair = {
        (one.agent, seat_measure(number))
        for one in healths
        for number, seat in enumerate(one.seats)
        if seat.is_unfair
    }
    for b in base:
        yield robustness("", b.agent, b.measure, b.value, (b.agent, b.measure) in unfair)
    for gain in gains:
        if (value := gain.score["taker"]).deals:
            is_clear = value.p_value() < ALPHA / len(gains)
            yield robustness(gain.title, gain.agent, _TAKERS_GAIN, value, is_clear)
    for e in effects:
        if e.measure.is_main:
            yield robustness(e.change, e.agent, e.measure, e.effect, e.verdict == "clear")


def _tuning(run: StoredRun) -> Tuning:
    targets = run.settings["targets"]
    trials = [
        Trial(label, distance(aims(run, numbers, targets)))
        for (label, _), numbers in series(run, "trial").items()
    ]
    before, after = (
        {agent: aims(run, numbers, targets) for agent, numbers in by_agent(run, role).items()}
        for role in ("baseline", "variant")
    )
    return Tuning(trials, min(trials, key=lambda trial: trial.distance).label, before, after)
