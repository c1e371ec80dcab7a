"""What `play`, `replay` and `review` share: opening a record, writing beside it, and serving it."""

import contextlib
import functools
import os
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from future_energy_env.cli import common
from future_energy_env.core.records import Record, load_record
from future_energy_env.core.reviews import Review, Reviewer
from future_energy_env.io.errors import OptionError
from future_energy_env.io.files import write_text
from future_energy_env.table import replay_page
from future_energy_env.table.server_state import ServerState

RecordFile = Annotated[Path, typer.Argument(help="A game record.")]
OwnRules = Annotated[
    str | None,
    typer.Option(
        "--game",
        "--house-rule",
        metavar="FILE.py:Class",
        help="Your own game or house rule, if the record was played by one.",
    ),
]
Port = Annotated[int, typer.Option(help="The page's port. By default a free one.")]
Browser = Annotated[bool, typer.Option(help="Open the page in your browser.")]

REVIEW_THREADS = min(os.cpu_count() or 1, 4)  # more would only wait for the GIL


def open_record(
    file: Path, html: Path | None, out: Path | None, force: bool, game: str | None
) -> Record:
    """Load the record, after checking that writing --html and --out would lose nothing."""
    if file.suffix.lower() == ".sqlite" or file.expanduser().is_dir():
        raise OptionError(
            f"{file} is no game record. To take game 0 out of a run: "
            f"future-energy tournament --open {file} --record 0"
        )
    record, taken = load_record(file, game), {file.expanduser().resolve(): "the record itself"}
    for flag, target in ("--html", html), ("--out", out):
        if target is not None:
            if (real := target.expanduser().resolve()) in taken:
                raise OptionError(f"{flag} {target}: that is {taken[real]}; name another file")
            taken[real] = f"also the file for {flag}"
            if not force:
                common.refuse_to_lose(flag, target, ", or replace it with --force")
    return record


def write_page(html: Path, record: Record, file: Path, review: Review | None = None) -> None:
    """The offline replay of the record in that file."""
    with common.progress_bar("Drawing", len(record.actions)) as progress:
        write_text(html, replay_page(record, progress, review=review, file=file.name))
    common.say(f"Wrote {html}", stderr=True)


def reviewer() -> Reviewer:
    from future_energy_agents import review_record  # slow to import

    return functools.partial(review_record, threads=REVIEW_THREADS)


def serve(server_state: ServerState, port: int, browser: bool) -> None:
    """Serve the page on loopback until Ctrl-C."""
    from future_energy_env.table.server import address_of, open_server

    with contextlib.closing(server_state), contextlib.suppress(KeyboardInterrupt):
        server = open_server(server_state, port)
        what = "table" if server_state.table else "replay"
        print(f"The {what} is at {address_of(server)} (Ctrl-C closes it)", flush=True)
        if browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[address_of(server)], daemon=True).start()
        server.serve_forever()
