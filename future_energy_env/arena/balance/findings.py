"""`Findings`: every figure of a balance run, worked out from its stored games."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from future_energy_env.arena.balance import agents
from future_energy_env.arena.balance.agents import AgentEstimate, AgentGap, Disagreement, HeadToHead
from future_energy_env.arena.balance.boards import Robustness, robustness
from future_energy_env.arena.balance.cards import CardFindings, judge_cards
from future_energy_env.arena.balance.effects import (
    CLEAR,
    NOT_MEASURED,
    PairedEffect,
    effects_and_worth,
)
from future_energy_env.arena.balance.health import Health, OfferGains, check_health, offer_gains
from future_energy_env.arena.balance.leaders import (
    Kingmakers,
    LeaderStage,
    kingmakers,
    leader_stages,
)
from future_energy_env.arena.balance.measures import Measure, seat_advantage
from future_energy_env.arena.balance.mixed_tables import MixedTable, mixed_tables
from future_energy_env.arena.balance.rule_use import RuleUse, rule_uses
from future_energy_env.arena.balance.series import find_series, series_by_agent
from future_energy_env.arena.balance.strategies import (
    MoveVerdict,
    PlaceWorth,
    RestrictionCost,
    judge_moves,
    own_result,
    place_worths,
    restriction_costs,
)
from future_energy_env.arena.balance.style import PlayStyle, play_styles
from future_energy_env.arena.balance.tuning import Tuning, tuning_results
from future_energy_env.arena.runs.statistics import ALPHA
from future_energy_env.arena.runs.storage.reader import Forfeits, StoredRun, count_forfeits

_TAKERS_GAIN = Measure("takers_gain", "the gain from accepting an offer")


@dataclass(frozen=True)
class Findings:
    """A part is empty unless the run asked for it. The field names are the keys of the JSON."""

    seats: int
    games: int
    agents: list[str]  # the main one first
    health: list[Health]  # one for each agent
    offer_gains: list[OfferGains]
    skill: list[HeadToHead]
    effects: list[PairedEffect]  # of the variants
    worth: list[PairedEffect]  # of the gifts
    disagreements: list[Disagreement]
    tuning: Tuning | None
    forfeits: list[Forfeits]
    base: list[AgentEstimate]  # the main measures of the unchanged game
    gaps: list[AgentGap]  # where agents differ, in those or in an effect
    unsettled_gaps: list[AgentGap]  # where the games are too few to tell whether they do
    cards: CardFindings | None
    retrained: dict[str, HeadToHead]  # by variant: its policy against the one that it started from
    boards: list[Robustness]
    strongest: str  # of the agents; the headline follows it
    restrictions: list[RestrictionCost]
    moves: list[MoveVerdict]
    places: list[PlaceWorth]
    styles: list[PlayStyle]
    leaders: list[LeaderStage]
    kingmakers: Kingmakers | None
    mixed_tables: list[MixedTable]
    rule_uses: list[RuleUse]  # of a house rule's questions

    @property
    def strongest_first(self) -> list[str]:
        """The agents, in the order in which reports show them."""
        return sorted(self.agents, key=lambda agent: agent != self.strongest)


def analyse(run: StoredRun) -> Findings:
    baselines = series_by_agent(run, "baseline")
    names = list(baselines or series_by_agent(run, "restricted")) or [run.entrants[0].name]
    # --strategies describes the unchanged game too, but --worth of a place does not.
    is_health_check = not run.settings.get("places") and not any(
        each.role in ("variant", "given", "trial", "card") for each in run.conditions
    )
    seats, costs = run.settings["options"]["num_players"], restriction_costs(run)
    health = [check_health(each, len(baselines)) for each in baselines.values() if is_health_check]
    refusals = series_by_agent(run, "refusal").values()
    gains = list(filter(None, map(offer_gains, refusals)))
    of_variants, of_gifts = effects_and_worth(run)
    effects, base = of_variants + of_gifts, agents.baseline_estimates(run)
    gaps, unsettled = agents.compare_agents(base, effects)
    by_board = _over_boards(base, health, gains, effects, costs, seats)
    return Findings(
        seats=seats,
        games=sum(run.played),
        agents=names,
        health=health,
        offer_gains=gains,
        skill=[agents.head_to_head(match) for match in find_series(run, "skill").values()],
        effects=of_variants,
        worth=of_gifts,
        disagreements=agents.disagreements(gaps, effects),
        tuning=tuning_results(run) if run.find("trial") else None,
        forfeits=count_forfeits(run),
        base=base,
        gaps=gaps,
        unsettled_gaps=unsettled,
        cards=judge_cards(run) if "card_deals" in run.settings else None,
        retrained={
            label: agents.head_to_head(match)
            for (label, _), match in find_series(run, "retrained").items()
        },
        boards=list(by_board) if "boards" in run.settings else [],
        strongest=agents.strongest_agent(run, names),
        restrictions=costs,
        moves=judge_moves(costs),
        places=place_worths(run),
        styles=list(play_styles(run)),
        leaders=leader_stages(run),
        kingmakers=kingmakers(run),
        mixed_tables=mixed_tables(run),
        rule_uses=rule_uses(run),
    )


def _over_boards(
    base: Sequence[AgentEstimate],
    health: Sequence[Health],
    gains: Sequence[OfferGains],
    effects: Sequence[PairedEffect],
    costs: Sequence[RestrictionCost],
    seats: int,
) -> Iterator[Robustness]:
    unfair = {
        (one.agent, seat_advantage(number))
        for one in health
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
        if e.measure.is_main and e.verdict != NOT_MEASURED:
            yield robustness(e.change, e.agent, e.measure, e.effect, e.verdict == CLEAR)
    for c in costs:
        if c.verdict != NOT_MEASURED:
            yield robustness(c.label, c.agent, own_result(seats), c.effect, c.verdict == CLEAR)
