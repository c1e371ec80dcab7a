"""`future-energy replay`"""

from pathlib import Path
from typing import Annotated

import typer

from future_energy_env.cli import common, records
from future_energy_env.core.records import transcript
from future_energy_env.io.errors import OptionError, require_extra
from future_energy_env.io.files import write_text
from future_energy_env.table.server_state import ServerState


def replay(
    file: records.RecordFile,
    html: Annotated[
        Path | None, typer.Option(help="Write a page that steps through the game, offline.")
    ] = None,
    out: common.Out = None,
    as_json: common.AsJson = False,
    force: common.Force = False,
    serve: Annotated[
        bool, typer.Option("--serve", help="Open a local page that also reviews and plays on.")
    ] = False,
    port: records.Port = 0,
    browser: records.Browser = True,
    game: records.OwnRules = None,
) -> None:
    """Print a recorded game move by move, and verify its result."""
    record = records.open_record(file, html, out, force, game)
    if serve:
        if html or out or as_json:
            raise OptionError("--serve writes nothing; leave out --html, --out and --json")
        require_extra("table", "--serve", "flask")
        records.serve(ServerState(record, records.reviewer()), port, browser)
        return
    if html is not None:
        records.write_page(html, record, file)
        if not as_json and out is None:
            record.replay()  # raises if the result differs
            return
    if as_json:
        events = [event._asdict() for event in record.replay().full_history()]
        common.report({"events": events, "result": record.result}, None, as_json, out)
        return
    lines = []
    # Printed as they come, so that a move that differs is seen after those before it.
    for line in transcript(record):
        common.say(line)
        lines.append(line)
    if out is not None:
        write_text(out, "\n".join(lines) + "\n")
