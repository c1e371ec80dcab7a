"""The report on runaway leaders and kingmakers."""

from future_energy_env.arena.balance import leaders
from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.leaders import Kingmakers, LeaderStage
from future_energy_env.arena.balance.measures import ordinal
from future_energy_env.arena.balance.play import endgames
from future_energy_env.arena.balance.reports.wording import Wording, percent, without_range
from future_energy_env.arena.runs.reports.document import (
    BEFORE_AND_AFTER,
    Block,
    Figure,
    Panel,
    Section,
)
from future_energy_env.arena.runs.reports.words import capital, counted, game_number, joined

LEADERS_METHOD = (
    "The leader at a stage is whoever would score most if the game ended then. For comparison, "
    "each seat's later gains are taken from other games of the same players. That keeps skill, "
    "seats and luck, and removes what a lead does by itself. A gap counts if it survives Holm's "
    f"correction and passes {100 * leaders.NOTABLE:g} percentage points. Where a high score ends "
    "the game, later gains are bounded, which looks like catching up."
)
KINGMAKERS_METHOD = (
    f"Up to {endgames.MOST_DECISIONS} of the losers' decisions in the last round are each tried "
    f"with up to {endgames.MOST_MOVES} moves, and played out in {endgames.WORLDS} worlds that fit "
    "what the mover knows. The mover is a kingmaker if it wins in none of them, while two moves "
    f"each make a different rival win in at least {endgames.SURE_WORLDS}. Earlier decisions and "
    "longer plans are not tried, so the share is a lower bound."
)


def _stages(findings: Findings, agent: str) -> list[LeaderStage]:
    return [stage for stage in findings.leaders if stage.agent == agent]


def leaders_sentences(findings: Findings, wording: Wording) -> list[str]:
    if not (stages := _stages(findings, findings.strongest)):
        return []
    clear = [s for s in stages if s.verdict in (leaders.RUNS_AWAY, leaders.IS_CAUGHT)]
    stage = max(clear, key=lambda s: abs(s.excess.mean)) if clear else stages[len(stages) // 2]
    verdict = {
        leaders.RUNS_AWAY: "Leaders run away",
        leaders.IS_CAUGHT: "Leaders get caught",
        leaders.NEUTRAL: "No runaway leader",
    }.get(stage.verdict, "Too few games to judge leaders")
    return [
        f"{verdict}: whoever leads {stage.stage} wins {percent(stage.wins.mean)} of games. "
        f"If a lead neither helped nor hurt later on, that would be {percent(stage.expected)}."
    ]


def kingmakers_sentence(found: Kingmakers) -> str:
    verdict = {leaders.COMMON: "Kingmakers occur", leaders.RARE: "Kingmakers are rare"}
    sentence = (
        f"{verdict.get(found.verdict, 'Too few games to judge kingmakers')}: in "
        f"{percent(found.share.mean)} of {counted(found.share.deals, 'game')}, a player who could "
        "no longer win could choose, in the last round, which rival did."
    )
    if found.verdict == leaders.COMMON and 2 * max(found.by_seat) > sum(found.by_seat):
        seat = ordinal(found.by_seat.index(max(found.by_seat)))
        sentence += f" It was mostly the {seat} seat."
    return sentence


def leaders_sections(findings: Findings, wording: Wording) -> list[Section]:
    panels = []
    for agent in findings.strongest_first:
        if stages := _stages(findings, agent):
            played = {capital(s.stage): s.wins for s in stages}
            expected = {capital(s.stage): without_range(s.expected) for s in stages}
            series = {"as played": played, "if a lead neither helped nor hindered later": expected}
            title = f"Games won by the leader, among {wording.players(agent)}"
            panels.append(Panel(title, series, True, colours=BEFORE_AND_AFTER[::-1]))
    blocks: list[Block] = [Figure("How often the leader wins", panels)] if panels else []
    if found := findings.kingmakers:
        blocks.append(
            f"{kingmakers_sentence(found)} The true share very likely lies between "
            f"{percent(found.share.low)} and {percent(found.share.high)}. The games are those of "
            f"{wording.players(found.agent)}, and {found.finisher} played each ending out."
        )
        if found.example:
            condition, game, move = found.example
            seats = joined(f"the {ordinal(n)} {count}" for n, count in enumerate(found.by_seat))
            blocks.append(
                f"Cases by seat: {seats}. To watch one, add --record "
                f"{game_number(condition, game)} to the command, and replay it to move {move}."
            )
    title = "Leaders and kingmakers" if findings.kingmakers else "Does the leader run away?"
    return [Section(title, blocks)] if blocks else []
