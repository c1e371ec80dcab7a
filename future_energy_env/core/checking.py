"""`check_game`: plays a game at random, and names the first promise that it breaks."""

import hashlib
import json
import os
import pickle
import random
import subprocess
import sys
import traceback
from collections import Counter
from pathlib import Path
from types import FrameType
from typing import Any

from future_energy_env.core.game import Game
from future_energy_env.core.history import SharedEvent
from future_energy_env.core.house_rules.position import HousePosition
from future_energy_env.core.plain.checks import Checker, Effort, with_moves
from future_energy_env.core.plain.ruleset import PlainRuleset
from future_energy_env.core.registry import load_game
from future_energy_env.core.seeds import check_seed
from future_energy_env.core.state import State
from future_energy_env.core.user_rules.code import UserRules
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import RuleError
from future_energy_env.io.installed import OUR_PACKAGES, is_library_path

_POSITIONS, _OUTCOMES = 10, 40
_MOST_GAMES = 100_000
_TRACED_GAMES = 5
_ADJUSTED = SharedEvent.MONEY_ADJUSTED, SharedEvent.POINTS_ADJUSTED
_PARTS = "observation", "legal moves", "text"
_OUTSIDE = "or something kept outside the position and memory, such as on self"


def check_game(game: Any, games: int = 20, seed: int = 0) -> int:
    """Test that a game keeps its promises. Returns how many moves it played to do so.

    It looks for a secret that reaches a seat, a faulty `resample`, chance that does not come from
    `rng`, a position that its copy shares, a position without a legal move, a game without an end,
    an observation that changes size or leaves its range, and a file that is read during play.
    Loading a `GameRules` runs a quick form of this. A compiled game, with or without a house rule,
    is tested through its states and views.

    Args:
        game: A `Game`, or whatever `load_game` takes as a name.
        games: How many to play, with random moves.
        seed: The first game's deal. The others count on from it.

    Raises:
        RuleError: It names the promise, the seed, and the moves that lead there.
    """
    loaded = game if isinstance(game, Game) else load_game(game)
    return check_and_count(loaded, games, seed)["moves"]


def check_and_count(game: Game, games: int, seed: int) -> Counter[str]:
    """As `check_game`. It counts "moves", and a house rule's "questions" and "adjustments"."""
    games, seed = check_whole("games", games, 1, _MOST_GAMES), check_seed(seed)
    if isinstance(ruleset := game.ruleset, PlainRuleset):
        effort = Effort(games, _POSITIONS, _OUTCOMES, is_thorough=True)
        checked = Checker(ruleset.backend, effort, ruleset.hidden_actions).run(seed)
        counts = Counter(moves=checked.moves)
    else:
        counts = sum((_check_states(game, seed + n) for n in range(games)), Counter[str]())
    if ruleset.code and issubclass(ruleset.code.kind, UserRules):
        _check_in_another_process(game, ruleset.code.title)
    return counts


def _check_states(game: Game, seed: int) -> Counter[str]:
    title = game.ruleset.code.title if game.ruleset.code else game.ruleset.title
    chance, moves = random.Random(0), list[int]()
    try:
        state = game.new_state(seed)
        while True:
            is_examined = state.is_terminal or chance.random() * len(moves) < _POSITIONS
            broken = _broken_promise(state) if is_examined else ""
            if not state.is_terminal and len(moves) >= game.ruleset.max_decisions():
                broken = f"no end: the game goes on past its limit of {len(moves):,} moves"
            if not (state.is_terminal or state.legal_actions()):
                broken = f"no legal move for seat {state.current_player}, but the game goes on"
            if broken:
                raise RuleError(f"{title}: {broken}")
            if state.is_terminal:
                asked = state.position.answers if isinstance(state.position, HousePosition) else 0
                adjusted = sum(kind in _ADJUSTED for kind in state.kinds_since(0))
                return Counter(moves=len(moves), questions=asked, adjustments=adjusted)
            moves.append(chance.choice(state.legal_actions()))
            state.apply(moves[-1])
    except RuleError as error:
        names = list(map(game.action_name, moves))
        raise with_moves(str(error), seed, game.num_players, names) from error.__cause__


def _broken_promise(state: State) -> str:
    seats = range(state.game.num_players)
    sights = [_sight(state, seat) for seat in seats]
    for seat, sight in enumerate(sights):
        view = state.view(seat)
        if not ((view.observation >= 0) & (view.observation <= 1)).all():
            return f"the observation of seat {seat} leaves its range of 0 to 1"
        redrawn = view.observation.tobytes(), view.action_mask.tobytes(), view.render()
        for part, one, other in zip(_PARTS, sight, redrawn, strict=True):
            if one != other:
                return f"a secret in the {part}, or a resample that changes what seat {seat} sees"
    replayed = state.game.new_state(state.seed)
    for action in state.moves():
        if action in replayed.legal_actions():
            replayed.apply(action)
    if replayed.to_dict() != (saved := state.to_dict()):
        return (
            f"chance that does not come from the game's seed, {_OUTSIDE}: "
            "the same moves gave another game"
        )
    if not state.is_terminal:
        state.clone().apply(state.legal_actions()[0])
    if state.to_dict() != saved or [_sight(state, seat) for seat in seats] != sights:
        return f"a position that its copy shares, {_OUTSIDE}: playing a copy changed the original"
    return ""


def _sight(state: State, seat: int) -> tuple[bytes, bytes, str]:
    """The `_PARTS` that the seat is shown."""
    return state.observation(seat).tobytes(), state.action_mask(seat).tobytes(), state.render(seat)


def _check_in_another_process(game: Game, title: str) -> None:
    """A worker must play the same games, though it orders sets anew and may lack the files."""
    variables = {"PYTHONHASHSEED": "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"}
    variables["PYTHONPATH"] = os.pathsep.join(sys.path)
    command = [sys.executable, "-P", "-c", f"from {__name__} import _report; _report()"]
    sent = pickle.dumps(game)
    done = subprocess.run(command, input=sent, capture_output=True, env=os.environ | variables)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise RuleError(f"{title} cannot be played in another process: {cause}")
    digests, files = json.loads(done.stdout.splitlines()[-1])
    if files:
        raise RuleError(
            f"{title}: a file that is read during play: {files[0]}. A worker may not have it, and "
            "stored games would not notice an edit to it. Read or import it at the top of your file"
        )
    for seed in (seed for seed, digest in enumerate(digests) if digest != _trace(game, seed)):
        raise RuleError(
            f"{title}: chance that does not come from rng: seed {seed} gives another game in "
            "another process. The usual cause is the order of a set: use sorted() on it"
        )


def _report() -> None:
    """In the other process: print the traces of the game on stdin, and the files that it read.

    An audit hook (PEP 578) sees those. It cannot be removed, so no other process may have it.
    """
    files: list[str] = []

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or arguments[2] & os.O_WRONLY:
            return
        if _is_users(path := Path(os.fsdecode(arguments[0])), sys._getframe(1)):
            files.append(str(path))

    sys.addaudithook(note)
    game = pickle.load(sys.stdin.buffer)
    print("\n" + json.dumps([[_trace(game, seed) for seed in range(_TRACED_GAMES)], files]))


def _is_users(path: Path, frame: FrameType) -> bool:
    """Whether the user's code, itself or through a library, is reading a file of the user's."""
    for caller, _ in traceback.walk_stack(frame):
        source = caller.f_code.co_filename
        if caller.f_globals.get("__name__", "").startswith(OUR_PACKAGES):
            break
        if not (is_library_path(source) or source.startswith("<")):  # the importer is "<frozen>"
            # A library may read its own settings, but those are elsewhere or in a hidden folder.
            folder = Path(source).parent
            near = path.relative_to(folder) if path.is_relative_to(folder) else path
            is_hidden = any(part.startswith(".") and part != ".." for part in near.parts)
            return path.is_file() and not (
                near.is_absolute() or is_hidden or is_library_path(str(path))
            )
    return False


def _trace(game: Game, seed: int) -> str:
    """A digest of all that the seats were shown in one random game, and in worlds drawn from it."""
    state, chance, total = game.new_state(seed), random.Random(0), hashlib.sha256()
    while (mover := state.current_player) is not None:
        for world in state, state.sample(mover, seed):
            for seat in range(game.num_players):
                total.update(world.observation(seat).tobytes())
        state.apply(chance.choice(state.legal_actions()))
    return f"{total.hexdigest()} {state.scores()}"
