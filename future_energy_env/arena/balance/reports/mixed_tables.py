"""The report on mixed tables."""

from future_energy_env.arena.balance.effects import CLEAR, NEGLIGIBLE
from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.measures import ordinal, seat_advantage
from future_energy_env.arena.balance.mixed_tables import MixedTable
from future_energy_env.arena.balance.reports.wording import Wording, percent
from future_energy_env.arena.runs.reports.document import (
    Block,
    Cell,
    DataTable,
    Figure,
    Panel,
    Section,
)
from future_energy_env.arena.runs.reports.words import cell, counted

_MOST_TOLD = 3


def _ordered(findings: Findings) -> list[MixedTable]:
    """Tables of the strongest agent first, and then those where the order matters most."""
    return sorted(
        findings.mixed_tables,
        key=lambda t: (t.host != findings.strongest, -abs(t.edge.mean) if t.edge else 0),
    )


def _own_table(findings: Findings, agent: str) -> list[float]:
    """Each seat's win share when that agent has every seat."""
    seats = [seat_advantage(seat) for seat in range(findings.seats)]
    own = (each for each in findings.base if each.agent == agent and each.measure in seats)
    return [each.value.mean + 1 / findings.seats for each in own]


def _sentence(table: MixedTable, findings: Findings, wording: Wording) -> str:
    guest, host, (alone, after, *_) = table.guest, table.host, table.by_distance
    if table.edge is None:
        first, second = (percent(share.mean) for share in table.guest_by_seat)
        return f"Against {host}, {guest} wins {first} in the 1st seat, and {second} in the 2nd."
    verdict = {CLEAR: "Who sits before whom matters", NEGLIGIBLE: "The order hardly matters"}
    sentence = (
        f"{verdict.get(table.verdict, 'Too few games to judge the order')}: when "
        f"{wording.one_player(guest)} joins a table of {wording.players(host)}, whoever plays "
        f"directly after it wins {percent(after.mean)} of games, and each of the others "
        f"{percent(after.mean - table.edge.mean)}. The newcomer wins {percent(alone.mean)}."
    )
    if table.verdict == CLEAR and (usual := _own_table(findings, host)):
        gaps = [
            abs(mixed.mean - own) for mixed, own in zip(table.next_host_by_seat, usual, strict=True)
        ]
        seat = gaps.index(max(gaps))
        sentence += (
            f" With the newcomer before it, the {ordinal(seat + 1)} seat wins "
            f"{percent(table.next_host_by_seat[seat].mean)} instead of {percent(usual[seat])}."
        )
    return sentence


def mixed_sentences(findings: Findings, wording: Wording) -> list[str]:
    return [_sentence(table, findings, wording) for table in _ordered(findings)[:_MOST_TOLD]]


def mixed_sections(findings: Findings, wording: Wording) -> list[Section]:
    panels, blocks = [], list[Block]()
    for table in _ordered(findings):
        guest, host, seats = table.guest, table.host, len(table.by_distance)
        places = ["directly after it", *(f"{n} seats after it" for n in range(2, seats))]
        labels = [wording.agent(guest), *(f"{host}, {place}" for place in places)]
        title = f"Games won, with one {guest} among {wording.players(host)}"
        bars = {"": dict(zip(labels, table.by_distance, strict=True))}
        panels.append(Panel(title, bars, True, 1 / seats, "a fair share"))
        usual = [*map(percent, _own_table(findings, host)), *[""] * seats]
        rows: list[list[Cell | str]] = [
            [f"{ordinal(seat + 1)} seat", cell(after, True), usual[seat], cell(alone, True)]
            for seat, (after, alone) in enumerate(
                zip(table.next_host_by_seat, table.guest_by_seat, strict=True)
            )
        ]
        headings = ["Wins in the", f"{host} directly after {guest}", f"{host} among its own", guest]
        caption = f"One {guest} among {host}, by seat, in {counted(table.games, 'game')}"
        blocks.append(DataTable(headings, rows, caption, folded=bool(blocks)))
    return (
        [Section("Who sits before whom", [Figure("Mixed tables", panels), *blocks])]
        if panels
        else []
    )
