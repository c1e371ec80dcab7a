"""`future-energy replay`"""

from pathlib import Path
from typing import Annotated

import typer

from future_energy_env.cli import common
from future_energy_env.core.files import write_text
from future_energy_env.core.records import load_record
from future_energy_env.core.transcript import transcript


def replay(
    file: Annotated[Path, typer.Argument(help="A game record.")],
    out: common.Out = None,
    as_json: common.AsJson = False,
) -> None:
    """Print a recorded game move by move, and verify its result."""
    record = load_record(file)
    if as_json:
        events = [event._asdict() for event in record.replay().full_history()]
        common.report({"events": events, "result": record.result}, None, as_json, out)
        return
    lines = []
    # Printed as they come, so that a move that differs is seen after those before it.
    for line in transcript(record):
        common.console().print(line, soft_wrap=True)
        lines.append(line)
    if out is not None:
        write_text(out, "\n".join(lines) + "\n")
