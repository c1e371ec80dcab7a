"""All that a balance run shows, whichever of its experiments it holds."""

from dataclasses import dataclass

from future_energy_env.arena.analysis import effects
from future_energy_env.arena.analysis.effects import Disagreement, Effect
from future_energy_env.arena.analysis.faults import Forfeits, count_forfeits
from future_energy_env.arena.analysis.gains import OfferGains, Skill, offer_gains, skill
from future_energy_env.arena.analysis.health import Health, health
from future_energy_env.arena.analysis.targets import Aim, aims, distance
from future_energy_env.arena.storage.reader import StoredRun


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
    agents: list[str]  # the quick one, then the strong one if there is one
    health: list[Health]
    offer_gains: list[OfferGains]
    skill: list[Skill]
    effects: list[Effect]
    worth: list[Effect]
    disagreements: list[Disagreement]
    tuning: Tuning | None
    forfeits: list[Forfeits]


def findings(run: StoredRun) -> Findings:
    baselines = {_agent(run, number): number for number in run.find("baseline")}
    agents = list(baselines) or [run.entrants[0].name]
    changed = any(c.role in ("variant", "given", "trial") for c in run.conditions)
    of_variants, of_gifts = effects.effects_and_worth(run)
    return Findings(
        seats=run.conditions[0].seats,
        games=sum(run.played),
        agents=agents,
        health=[] if changed else [health(run, number) for number in baselines.values()],
        offer_gains=[
            offer_gains(run, number, baselines[_agent(run, number)])
            for number in run.find("refusal")
            if _agent(run, number) in baselines
            and run.played[baselines[_agent(run, number)]] >= run.played[number]
        ],
        skill=[skill(run, number) for number in run.find("skill")],
        effects=of_variants,
        worth=of_gifts,
        disagreements=effects.disagreements(of_variants + of_gifts, agents[0]),
        tuning=_tuning(run) if run.find("trial") else None,
        forfeits=count_forfeits(run),
    )


def _agent(run: StoredRun, number: int) -> str:
    return run.entrants[run.conditions[number].lineup[0]].name


def _tuning(run: StoredRun) -> Tuning:
    targets = run.settings["targets"]
    trials = [
        Trial(run.conditions[number].label, distance(aims(run, number, targets)))
        for number in run.find("trial")
    ]
    before, after = (
        {_agent(run, number): aims(run, number, targets) for number in run.find(role)}
        for role in ("baseline", "variant")
    )
    return Tuning(trials, min(trials, key=lambda trial: trial.distance).label, before, after)
