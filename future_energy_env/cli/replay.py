"""`future-energy replay`"""

from pathlib import Path
from typing import Annotated

import typer

from future_energy_env.cli import common
from future_energy_env.core.input.errors import OptionError
from future_energy_env.core.input.files import write_text
from future_energy_env.core.saved.records import load_record
from future_energy_env.core.saved.transcript import transcript
from future_energy_env.table import replay_page


def replay(
    file: Annotated[Path, typer.Argument(help="A game record.")],
    html: Annotated[
        Path | None, typer.Option(help="Write a page that steps through the game, offline.")
    ] = None,
    out: common.Out = None,
    as_json: common.AsJson = False,
) -> None:
    """Print a recorded game move by move, and verify its result."""
    if file.suffix.lower() == ".sqlite" or file.expanduser().is_dir():
        raise OptionError(
            f"{file} is no game record. To take game 0 out of a run: "
            f"future-energy tournament --open {file} --record 0"
        )
    record = load_record(file)
    for flag, target in ("--html", html), ("--out", out):
        if target is not None and target.expanduser().resolve() == file.expanduser().resolve():
            raise OptionError(f"{flag} {target}: that is the record itself; name another file")
    if html is not None:
        with common.progress_bar("Drawing", len(record.actions)) as progress:
            write_text(html, replay_page(record, progress))
        common.console(stderr=True).print(f"Wrote {html}", soft_wrap=True)
        if not as_json and out is None:
            record.replay()
            return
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
