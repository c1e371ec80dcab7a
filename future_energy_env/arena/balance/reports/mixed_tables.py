"""The report on mixed tables."""

from future_energy_env.arena.balance.effects import CLEAR, NEGLIGIBLE
from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.measures import ordinal, seat_advantage
from future_energy_env.arena.balance.mixed_tables import MixedTable
from future_energy_env.arena.balance.reports.wording import Answer, Wording, how_sure, percent
from future_energy_env.arena.runs.reports.document import (
    Block,
    Cell,
    DataTable,
    Figure,
    Panel,
    Section,
)
from future_energy_env.arena.runs.reports.words import capital, cell, counted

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


def _sentence(table: MixedTable, wording: Wording) -> str:
    guest, host, after = table.guest, table.host, table.by_distance[1].mean
    if table.edge is None:
        first, second = (percent(share.mean) for share in table.guest_by_seat)
        return f"against {host}, {guest} wins {first} in the 1st seat, and {second} in the 2nd"
    return (
        f"among {wording.players(host)}, the one seated directly after {wording.one_player(guest)} "
        f"wins {percent(after)} of games, and the others {percent(after - table.edge.mean)} each"
    )


def mixed_answer(findings: Findings, wording: Wording) -> Answer:
    table, *others = _ordered(findings)
    evidence, told = wording.evidence(table.host, table.games), _sentence(table, wording)
    if table.edge is None:  # a table for two
        headline, sentences = f"{capital(told)}.", [evidence]
    else:
        verdict = {
            CLEAR: "Who sits before whom matters",
            NEGLIGIBLE: "It hardly matters who sits before whom",
        }.get(table.verdict, "Too few games to tell whether the order matters")
        headline, sure = f"{verdict}: {told}.", how_sure(table.verdict, table.p_value)
        sentences = [f"{sure} {evidence} One seat went to {wording.introduced(table.guest)}."]
    if table.verdict == CLEAR and (usual := _own_table(findings, table.host)):
        after = [share.mean for share in table.next_host_by_seat]
        seat = max(range(len(usual)), key=lambda seat: abs(after[seat] - usual[seat]))
        sentences.append(
            f"It matters most in the {ordinal(seat)} seat, which then wins "
            f"{percent(after[seat])} of games instead of {percent(usual[seat])}."
        )
    sentences += [f"{capital(_sentence(other, wording))}." for other in others[: _MOST_TOLD - 1]]
    return Answer(headline, sentences, Figure("A mixed table", [_panel(table, wording)]))


def _panel(table: MixedTable, wording: Wording) -> Panel:
    guest, host, seats = wording.agent(table.guest), wording.agent(table.host), wording.seats
    places = ["directly after", *(f"{n} seats after" for n in range(2, seats))]
    labels = [guest, *(f"{host}, {place} {table.guest}" for place in places)]
    title = f"Games won, with {wording.one_player(table.guest)} among {wording.players(table.host)}"
    bars = {"": dict(zip(labels, table.by_distance, strict=True))}
    return Panel(title, bars, True, 1 / seats, "a fair share")


def mixed_sections(findings: Findings, wording: Wording) -> list[Section]:
    if not (tables := _ordered(findings)):
        return []
    blocks: list[Block] = [Figure("Mixed tables", [_panel(table, wording) for table in tables])]
    for table in tables:
        guest, host = table.guest, table.host
        usual = [percent(share) for share in _own_table(findings, host)] or [""] * wording.seats
        rows: list[list[Cell | str]] = []
        for seat in range(wording.seats):
            after = cell(table.next_host_by_seat[seat], is_share=True)
            alone = cell(table.guest_by_seat[seat], is_share=True)
            rows.append([f"{ordinal(seat)} seat", after, usual[seat], alone])
        headings = ["Wins in the", f"{host} directly after {guest}", f"{host} among its own", guest]
        caption = f"One {guest} among {host}, by seat, in {counted(table.games, 'game')}"
        blocks.append(DataTable(headings, rows, caption, folded=table is not tables[0]))
    return [Section("Who sits before whom", blocks)]
