"""The report on restricted play: `--without`, `--always` and the first part of `--strategies`."""

import math
from collections.abc import Iterator, Sequence

from future_energy_env.arena.balance import strategies as verdicts
from future_energy_env.arena.balance.effects import (
    CLEAR,
    INCONCLUSIVE,
    LEAST_SHARE_ACTED,
    NEGLIGIBLE,
    NOT_MEASURED,
)
from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.reports.wording import (
    Answer,
    Subject,
    Wording,
    amount,
    how_sure,
    percent,
    shares_compared,
    sureness,
    without_range,
)
from future_energy_env.arena.balance.series import RETRAINED
from future_energy_env.arena.balance.strategies import HARMLESS, MoveVerdict, RestrictionCost
from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import (
    Block,
    Cell,
    DataTable,
    Figure,
    Panel,
    Section,
)
from future_energy_env.arena.runs.reports.words import capital, cell, counted, joined
from future_energy_env.arena.runs.statistics import Estimate
from future_energy_env.core.restrictions import ALWAYS, WITHOUT

METHOD = (
    "Restricted play follows Jaffe and others (2012). One player is denied a kind of move, or must "
    "make it, unless nothing else is legal; its rivals are unrestricted copies of it. Each game is "
    "played again for every seat, from the first move that the restriction would change. In place "
    "of a denied move, the player makes the allowed one that it rates highest. Unless it was "
    "retrained it does not plan for the restriction, so a cost is an upper bound. A cost is clear "
    "if it survives Holm's correction over all the restrictions. A restriction is harmless if, "
    f"after a like correction, it moves the win share by under {100 * HARMLESS:g} percentage "
    "points in the games that offer the choice. A move is essential if doing without it costs "
    f"{verdicts.VITAL:.0%} of a player's wins."
)
_MOST_TOLD, _MOST_PLOTTED = 6, 16


def _costs(findings: Findings, agent: str) -> dict[tuple[str, str], RestrictionCost]:
    return {(cost.how, cost.move): cost for cost in findings.restrictions if cost.agent == agent}


def _agents(findings: Findings) -> list[str]:
    return [agent for agent in [*findings.strongest_first, RETRAINED] if _costs(findings, agent)]


def _habit(cost: RestrictionCost, wording: Wording) -> str:
    """As in "never buying a contract"."""
    return f"{'always' if cost.how == ALWAYS else 'never'} {wording.move(cost.move)}"


def _after(cost: RestrictionCost) -> Estimate:
    """The restricted player's own figure. One that never bound changes nothing."""
    if cost.verdict == NOT_MEASURED:
        return cost.effect._replace(mean=cost.before)
    mean, low, high = (max(0.0, cost.before + each) for each in cost.effect[:3])
    return cost.effect._replace(mean=mean, low=low, high=high)


def _result(cost: RestrictionCost, wording: Wording) -> str:
    after = _after(cost).mean
    if wording.seats == 1:
        return f"scores {wording.points(after)} instead of {amount(cost.before)}"
    return f"wins {shares_compared(cost.before, after)}"


def _why_unmeasured(cost: RestrictionCost) -> str:
    if not cost.had_the_choice:
        return "it was never a choice"
    return f"the players {'always' if cost.how == ALWAYS else 'never'} chose it anyway"


def _sentence(cost: RestrictionCost, wording: Wording) -> str:
    habit, result = _habit(cost, wording), _result(cost, wording)
    if cost.verdict == NOT_MEASURED:
        return f"{habit} was not measured: {_why_unmeasured(cost)}"
    if cost.verdict == INCONCLUSIVE:
        return f"too few games to tell what {habit} does; so far such a player {result}"
    verb = "pays" if cost.effect.mean > 0 else "is costly"
    verb = "makes little difference" if cost.verdict == NEGLIGIBLE else verb
    return f"{habit} {verb}: such a player {result}"


def _how_sure(cost: RestrictionCost, wording: Wording, each: str) -> str:
    sure = how_sure(cost.verdict, cost.p_value, cost.deals_needed)
    rule = " One player kept to it; the others played freely." if wording.seats > 1 else ""
    return f"{sure} {wording.evidence(cost.agent, cost.games, each)}{rule}"


def _subject(cost: RestrictionCost, wording: Wording) -> Subject:
    return Subject(cost.label, cost.agent, verdicts.own_result(wording.seats))


def restrictions_answer(findings: Findings, wording: Wording) -> Answer:
    """For `--without` and `--always`: each restriction, the costliest first."""
    lead, *others = agents = _agents(findings)
    first, *rest = sorted(_costs(findings, lead).values(), key=lambda cost: _after(cost).mean)
    sentences = [_how_sure(first, wording, "")]
    if first.verdict != NOT_MEASURED and wording.seats > 1:
        way = "further behind" if first.lead.mean < 0 else "further ahead of"
        sentences.append(
            f"That changed its play in {percent(first.bound)} of games. On average it ends "
            f"{wording.points(abs(first.lead.mean))} {way} its rivals."
        )
    sentences += [f"{capital(_sentence(cost, wording))}." for cost in rest[:_MOST_TOLD]]
    for agent in others:
        if same := _costs(findings, agent).get((first.how, first.move)):
            sentences.append(f"Among {wording.players(agent)}, {_sentence(same, wording)}.")
    sentences += _not_adapted(agents)
    chart = Figure("Each restricted player's results", _panels(findings, agents, wording)[:1])
    headline = f"{capital(_sentence(first, wording))}."
    return Answer(headline, sentences, chart, _subject(first, wording))


def _not_adapted(agents: Sequence[str]) -> list[str]:
    note = "The restricted player did not plan around its habit, so one who did might lose less."
    return [] if RETRAINED in agents else [note]


def strategies_answer(findings: Findings, wording: Wording) -> Answer:
    lead, *others = agents = _agents(findings)
    costs, moves = _costs(findings, lead), [m for m in findings.moves if m.agent == lead]
    winning = [cost for cost in costs.values() if cost.verdict == CLEAR and cost.effect.mean > 0]
    unsettled = [cost for cost in costs.values() if cost.verdict == INCONCLUSIVE]
    dominant = [costs[WITHOUT, move.move] for move in moves if move.is_dominant]
    denials = [cost for cost in costs.values() if cost.how == WITHOUT]
    worst = min(dominant or denials, key=lambda cost: _after(cost).mean)
    could_win = [
        cost for cost in unsettled if cost.effect.high > (HARMLESS if wording.seats > 1 else 0)
    ]
    if winning:
        focus = max(winning, key=lambda cost: cost.effect.mean)
        habit, result = _habit(focus, wording), _result(focus, wording)
        headline = f"One simple habit wins: {habit}. Such a player {result}."
    elif dominant:
        focus = worst
        always = "always doing it is as good as choosing"
        if costs[ALWAYS, focus.move].verdict == NOT_MEASURED:
            always = "the players do it whenever they can"
        headline = (
            f"{capital(wording.move(focus.move))} is no real decision: {always}, and a player who "
            f"never does {_result(focus, wording)}."
        )
    elif could_win:
        focus = max(could_win, key=lambda cost: cost.effect.mean)
        headline = (
            f"Too few games to tell whether a simple habit wins; watch {_habit(focus, wording)}."
        )
    elif worst.verdict == CLEAR:
        focus = worst
        headline = (
            f"No simple habit wins. What players need most is {wording.move(worst.move)}: one "
            f"who never does {_result(worst, wording)}."
        )
    else:
        focus = worst
        headline = "No simple habit wins: always or never making one kind of move does not pay."
    sentences = [_how_sure(focus, wording, "for each habit")]
    sentences += _lists(moves, costs, focus, wording)
    forced = [cost for cost in costs.values() if cost.how == ALWAYS and cost.bound]
    if forced and not winning:
        best = max(forced, key=lambda cost: cost.effect.mean)
        sentences.append(
            f"Always making one kind of move was tried too. The best such habit is "
            f"{_habit(best, wording)}, which {_result(best, wording)}."
        )
    sentences += _not_adapted(agents)
    sentences += (_disputed(findings, lead, other, wording) for other in others)
    chart = Figure("Each restricted player's results", _panels(findings, [lead], wording)[:1])
    return Answer(headline, sentences, chart, _subject(focus, wording))


def _lists(
    moves: Sequence[MoveVerdict],
    costs: dict[tuple[str, str], RestrictionCost],
    focus: RestrictionCost,
    wording: Wording,
) -> Iterator[str]:
    def listed(how: str, chosen: Sequence[MoveVerdict]) -> str:
        told = []
        for cost in sorted((costs[how, m.move] for m in chosen), key=lambda c: _after(c).mean):
            after = _after(cost).mean
            result = f"wins {percent(after)}" if wording.seats > 1 else f"scores {amount(after)}"
            without = " without it" if how == WITHOUT else ""
            told.append(f"{wording.move(cost.move)} ({result}{without})")
        return "; ".join(told)

    # Whether a move is needed is open only if doing without it was tried.
    unclear = [m for m in moves if m.need == verdicts.UNCLEAR and (WITHOUT, m.move) in costs]
    needless = [costs[WITHOUT, m.move] for m in moves if m.need == verdicts.NEEDLESS]
    # Doing without a move that is seldom made costs little, however good it is when it is made.
    seldom = {cost.move: cost.bound for cost in needless if cost.bound < LEAST_SHARE_ACTED}
    for need, title in (
        (verdicts.ESSENTIAL, "Cannot be done without"),
        (verdicts.NEEDLESS, "Can be given up at little cost"),
        (verdicts.HARMFUL, "Better avoided"),
        (verdicts.USEFUL, "Useful, but not essential"),
    ):
        if chosen := [move for move in moves if move.need == need and move.move not in seldom]:
            yield f"{title}: {listed(WITHOUT, chosen)}."
    rare = (
        f"{wording.move(m)} (in {percent(share)} of games)" for m, share in seldom.items() if share
    )
    if names := joined(rare):
        yield f"Hardly ever chosen, so the games say little of its worth: {names}."
    if names := joined(wording.move(move) for move, share in seldom.items() if not share):
        yield f"Nobody ever chose: {names}. Doing without it was therefore {NOT_MEASURED}."
    if not (unclear or any(m.need in (verdicts.NEEDLESS, verdicts.HARMFUL) for m in moves)):
        yield "Every kind of move earns its place."
    if chosen := [m for m in moves if m.habit == verdicts.WINS and m.move != focus.move]:
        yield f"Always doing it wins too: {listed(ALWAYS, chosen)}."
    automatic = [m for m in moves if m.is_dominant and m.habit == verdicts.NO_THOUGHT]
    if names := joined(wording.move(m.move) for m in automatic if m.move != focus.move):
        yield f"Always right, so no real decision: {names}."
    if names := joined(wording.move(m.move) for m in unclear):
        yield f"May or may not be needed, since the games are too few: {names}."
    if names := joined(wording.move(m.move) for m in moves if m.need == verdicts.NO_CHOICE):
        yield f"Not measured, since it was never a choice: {names}."


def _disputed(findings: Findings, lead: str, other: str, wording: Wording) -> str:
    own = {move.move: move for move in findings.moves if move.agent == lead}
    needed, unknown = (verdicts.ESSENTIAL, verdicts.USEFUL), (verdicts.UNCLEAR, verdicts.NO_CHOICE)
    told = []
    for move in (move for move in findings.moves if move.agent == other and move.move in own):
        name, usual = wording.move(move.move), own[move.move]
        is_known = move.need not in unknown and usual.need not in unknown
        if move.habit == verdicts.WINS and usual.habit != verdicts.WINS:
            told.append(f"always {name} wins")
        elif is_known and (move.need in needed) != (usual.need in needed):
            told.append(f"{name} is {move.need}")
    if not told:
        return f"Among {wording.players(other)}, nothing clearly contradicts this."
    return f"It is otherwise among {wording.players(other)}: {'; '.join(told)}."


def _panels(findings: Findings, agents: Sequence[str], wording: Wording) -> list[Panel]:
    panels, has_rivals = [], wording.seats > 1
    for how, word in (WITHOUT, "never"), (ALWAYS, "always"):
        own = [c for c in findings.restrictions if c.how == how and c.verdict != NOT_MEASURED]
        order = sorted((c for c in own if c.agent == agents[0]), key=lambda c: _after(c).mean)
        names = {c.move: capital(_habit(c, wording)) for c in order[:_MOST_PLOTTED]}
        series: dict[str, dict[str, Estimate]] = {}
        for agent in agents:
            costs = {cost.move: cost for cost in own if cost.agent == agent}
            for move in (move for move in names if move in costs):
                free = without_range(costs[move].before)
                bars = series.setdefault(wording.agent(agent), {"Playing freely": free})
                bars[names[move]] = _after(costs[move])
        if names:
            what = "Games won by" if has_rivals else f"{capital(wording.unit)} of"
            title, usual = f"{what} a player with each “{word}” habit", order[0].before
            panels.append(Panel(title, series, has_rivals, usual, "playing freely"))
    return panels


def strategies_sections(findings: Findings, wording: Wording) -> list[Section]:
    agents = _agents(findings)
    panels = _panels(findings, agents, wording)
    # The first is at the top of the report already, but with --strategies only for one agent.
    if not findings.styles or len(agents) == 1:
        panels = panels[1:]
    blocks: list[Block] = [Figure("Every habit's results", panels)] if panels else []
    for agent in agents:
        rows: list[list[Cell | str]] = []
        for cost in _costs(findings, agent).values():
            name = capital(_habit(cost, wording))
            if cost.verdict == NOT_MEASURED:
                rows.append([name, *[words.NOTHING] * 2, Cell(NOT_MEASURED, _why_unmeasured(cost))])
                continue
            is_clear = cost.verdict == CLEAR
            way = "better" if cost.effect.mean > 0 else "worse"
            verdict = {
                CLEAR: Cell(f"does {way}", sureness(cost.p_value)),
                NEGLIGIBLE: Cell("harmless", "seldom came up" * (cost.bound < LEAST_SHARE_ACTED)),
            }.get(cost.verdict, Cell("too few games"))
            tint = math.copysign(0.6, cost.effect.mean) * is_clear
            after = cell(_after(cost), wording.seats > 1, tint=tint, strong=is_clear)
            rows.append([Cell(name, f"--{cost.label}"), after, percent(cost.bound), verdict])
        games = counted(next(iter(_costs(findings, agent).values())).games, "game")
        result = "Wins" if wording.seats > 1 else "Score"
        headings = ["Habit", result, "Games it altered", "Verdict"]
        caption = f"Among {wording.players(agent)}, in {games} each"
        is_first = agent == agents[0]
        blocks.append(DataTable(headings, rows, caption, folded=not is_first, brief=is_first))
    return [Section("Each habit", blocks)]
