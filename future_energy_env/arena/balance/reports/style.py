"""The report on how the agents play: openings, timing, where winners score, and how games end."""

from collections.abc import Iterator, Sequence

from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.health import Health
from future_energy_env.arena.balance.measures import ROUNDS, ordinal
from future_energy_env.arena.balance.reports.wording import Wording, amount, currency_in, percent
from future_energy_env.arena.balance.style import MoveHabit, PlayStyle
from future_energy_env.arena.runs.reports.document import (
    Block,
    Cell,
    DataTable,
    Figure,
    Panel,
    Section,
)
from future_energy_env.arena.runs.reports.words import capital, joined
from future_energy_env.arena.runs.tallies import ACTIONS_TITLE

_MOST_TOLD, _MOST_CHARTS = 3, 6
_USUAL = 0.2  # of the players, for an opening to be mentioned
_LOPSIDED = 0.65  # of a kind of move in one half of the game, for it to count as early or late
_QUARTERS = ("1st quarter", "2nd quarter", "3rd quarter", "last quarter")


def _by_strength(findings: Findings) -> list[tuple[PlayStyle, Health]]:
    pairs = [(s, h) for s in findings.styles for h in findings.health if s.agent == h.agent]
    return sorted(pairs, key=lambda pair: pair[0].agent != findings.strongest)


def style_sentences(findings: Findings, wording: Wording) -> Iterator[str]:
    """About the strongest agent, beside the next one."""
    (style, health), *others = _by_strength(findings)
    rival = others[0][1] if others else None
    usual = sorted(style.moves.items(), key=lambda pair: -pair[1].openers.mean)[:_MOST_TOLD]
    openings = joined(
        f"{wording.move(move)} ({percent(habit.openers.mean)} of players)"
        for move, habit in usual
        if habit.openers.mean >= _USUAL
    )
    if openings:
        yield f"How they open: {wording.players(style.agent)} begin by {openings}."
    if counts := joined(_counts(style, health, rival, wording)):
        yield f"In a game: between them they {counts}."
    early, late = (
        [m for m, h in style.moves.items() if _share_in(h, half) > _LOPSIDED] for half in (0, 1)
    )
    timing = [
        f"{joined(map(wording.move, moves))} mostly in the {half} half"
        for moves, half in ((early, "first"), (late, "second"))
        if moves
    ]
    yield f"When: {'; '.join(timing) or 'no kind of move belongs to one half of the game'}."
    if wording.seats > 1:
        yield _winners(health, wording)
    yield _ending(health, rival, wording)


def _total(habit: MoveHabit) -> float:
    return sum(quarter.mean for quarter in habit.by_quarter)


def _share_in(habit: MoveHabit, half: int) -> float:
    """0 for a move that is made in under one game in ten."""
    own = sum(quarter.mean for quarter in habit.by_quarter[2 * half :][:2])
    return own / _total(habit) if _total(habit) >= 0.1 else 0.0


def _counts(style: PlayStyle, health: Health, rival: Health | None, wording: Wording) -> list[str]:
    def per_game(one: Health) -> dict[str, float]:
        moves = {
            f"moves.{kind}": use.per_game.mean for kind, use in one.uses[ACTIONS_TITLE].items()
        }
        return {key: value.mean for key, value in one.means.items()} | moves

    own, others = per_game(health), per_game(rival) if rival else {}
    keys = list(wording.hooks.glossary.counts) or [f"moves.{move}" for move in style.moves]
    told = []
    for key in filter(own.get, keys):
        has_cents = bool(currency_in(doing := wording.counting(key)))
        beside = f" ({rival.agent}: {amount(others[key], has_cents)})" if rival else ""
        told.append(doing.format(amount(own[key], has_cents)) + beside)
    return told


def _winners(health: Health, wording: Wording) -> str:
    pairs = {
        key: (source.winners.mean, source.losers(wording.seats))
        for key, source in health.sources.items()
    }
    ranked = sorted(pairs.items(), key=lambda item: item[1][1] - item[1][0])
    if len(ranked) == 1:
        won, lost = ranked[0][1]
        return f"Winners: they end with {wording.points(won)}, and the others with {amount(lost)}."
    told = joined(
        f"{wording.source(key)} ({wording.points(won)} against {amount(lost)})"
        for key, (won, lost) in ranked[:_MOST_TOLD]
        if won > lost
    )
    return f"Winners: they outscore the other players most in {told or 'nothing'}."


def _ending(health: Health, rival: Health | None, wording: Wording) -> str:
    rounds = health.means[ROUNDS.key].mean
    sentence = f"How they end it: after {amount(rounds)} rounds"
    if rival and abs(gap := rounds - rival.means[ROUNDS.key].mean) >= 0.1:
        when = f"{amount(abs(gap))} {'later' if gap > 0 else 'sooner'}"
        sentence += f", {when} than {wording.players(rival.agent)}"
    cause, share = next(iter(health.end_causes.items()))
    if wording.hooks.glossary.endings or len(health.end_causes) > 1:
        sentence += f"; {percent(share.mean)} of their games end {wording.ending(cause)}"
    return f"{sentence}."


def style_sections(findings: Findings, wording: Wording) -> list[Section]:
    styles = [style for style, _ in _by_strength(findings)]
    if not styles:
        return []
    made = [move for move in styles[0].moves if any(_total(s.moves[move]) for s in styles)]
    panels = [
        Panel(
            f"{capital(wording.move(move))}: times in a game",
            {
                wording.agent(s.agent): dict(zip(_QUARTERS, s.moves[move].by_quarter, strict=True))
                for s in styles
            },
        )
        for move in sorted(made, key=lambda move: -_total(styles[0].moves[move]))[:_MOST_CHARTS]
    ]
    blocks: list[Block] = [
        "Only decisions at which another kind of move was possible are counted here.",
        Figure("When each kind of move is made", panels),
    ]
    for style in styles:
        blocks += _tables(style, made, wording, style is not styles[0])
    return [Section("How they play", blocks)]


def _tables(style: PlayStyle, moves: Sequence[str], wording: Wording, folded: bool) -> list[Block]:
    rows: list[list[Cell | str]] = []
    for move in moves:
        habit = style.moves[move]
        both = [amount(habit.by_winner.mean), *[amount(habit.by_loser.mean)] * (wording.seats > 1)]
        shares = percent(habit.taken.mean), percent(habit.openers.mean)
        rows.append([capital(wording.move(move)), *shares, " / ".join(both)])
    headings = ["", "Chosen when possible", "Players who open so", "Times: winner / others"]
    players = wording.players(style.agent)
    blocks: list[Block] = [DataTable(headings, rows, capital(players), folded=folded)]
    if game := wording.game:
        firsts = [
            [f"{ordinal(seat)} seat", game.action_name(opening.action), percent(opening.share)]
            for seat, opening in enumerate(style.openings)
            if opening
        ]
        caption = f"The most usual first move of {players}"
        if firsts:
            blocks.append(DataTable(["", "Move", "Games"], firsts, caption, 2, folded))
    return blocks
