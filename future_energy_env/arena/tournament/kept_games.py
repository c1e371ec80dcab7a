"""What `check --out` keeps of each game, so that a bot's author can find its fault."""

import shutil
from pathlib import Path

import numpy as np

from future_energy_env.arena.runs.schedule import schedule_of
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.arena.tournament.generated_folder import GeneratedFolder
from future_energy_env.bots.entrants import Entrant, Failure
from future_energy_env.bots.programs import transcript_files
from future_energy_env.core.game import Game
from future_energy_env.core.user_rules.code import CodeText
from future_energy_env.io.files import replacing, write_text

_SCRIPT = '''\
"""Run this in your debugger. It gives your bot each of its decisions in game {game} again."""

from pathlib import Path

from future_energy_env.arena import rerun_entrant

record = Path(__file__).with_suffix(".json")
print(rerun_entrant({entrant!r}, record, seat={seat}, seed={seed}{rules}))
'''


def keep_games(entrant: Entrant, run: StoredRun, folder: GeneratedFolder) -> None:
    """Of the run's first entrant, which has one seat in a game."""
    from future_energy_env.table.replay import replay_page  # slow to import

    (condition,) = run.conditions
    schedule = schedule_of(condition, run.settings["seed"], np.array(condition.deals))
    logs = {log.game: log.output for log in run.logs(0)}
    for row, seat in np.argwhere(schedule.seating == 0).tolist():
        game, seed = int(schedule.games[row]), int(schedule.agent_seeds[row, seat])
        record, stem = run.record(game), f"game-{game}"
        record.save(folder.file(f"{stem}.json"))
        write_text(folder.file(f"{stem}.html"), replay_page(record))
        _keep_log(folder.file(f"{stem}.log"), logs.get(game, b""))
        if not _keep_transcript(entrant, seat, seed, folder, stem) and entrant.spec:
            text, rules = _from_anywhere(entrant), _own_rules(record.game)
            script = _SCRIPT.format(game=game, entrant=text, seat=seat, seed=seed, rules=rules)
            write_text(folder.file(f"{stem}.py"), script)


def keep_failure(entrant: Entrant | None, failure: Failure, folder: GeneratedFolder) -> None:
    """Of one that did not load, or did not answer its trial start."""
    _keep_log(folder.file("start.log"), failure.output)
    if entrant:
        _keep_transcript(entrant, 0, 0, folder, "start")


def _keep_log(path: Path, output: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(output)


def _keep_transcript(
    entrant: Entrant, seat: int, seed: int, folder: GeneratedFolder, stem: str
) -> bool:
    """Returns whether there is one, as there is of a program."""
    assert entrant.transcripts is not None
    files = [file for file in transcript_files(entrant.transcripts, seat, seed) if file.exists()]
    for file in files:
        with replacing(folder.file(stem + "".join(file.suffixes))) as temporary:
            shutil.copyfile(file, temporary)
    return bool(files)


def _own_rules(game: Game) -> str:
    """The script's argument that names the user's own game or house rule, if there is one."""
    texts = (game.name, *game.options.values())
    named = [text.code.reference for text in texts if isinstance(text, CodeText)]
    return f", game={named!r}" if named else ""


def _from_anywhere(entrant: Entrant) -> str:
    """Its spec with a full path, since a debugger may start in any folder."""
    assert entrant.spec is not None
    if entrant.source is None:
        return entrant.spec.text
    path = entrant.source.expanduser().resolve()
    return str(path) if entrant.folder else entrant.spec.moved(path, {}).text
