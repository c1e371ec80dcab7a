"""The protocol, as a program meets it and as the manual gives it; and `check`."""

import json
import re
import shutil
from collections import Counter

import pytest

import future_energy_env as fe
from future_energy_env.arena import check_entrant, run_tournament
from tests.arena.helpers import (
    STARTERS,
    logs_of,
    need,
    short_game,
    write_bot,
    write_folder,
    write_program,
)
from tests.doc_tables import Page, quoted
from tests.support import run_command, walk

pytestmark = pytest.mark.slow
GAME = short_game(num_players=2)
RECORDER = """
    import json, sys
    for line in sys.stdin:
        print(line, end="", file=open({diary!r}, "a"))
        if "scores" not in (message := json.loads(line)):
            answer = {{"action": message.get("legal", "-")[-1].upper(), "why": "It is the last."}}
            print(json.dumps(answer), flush=True)
"""


@pytest.mark.parametrize("name", fe.game_ids())
def test_a_program_is_told_what_its_seat_sees_and_each_event_once(tmp_path, name):
    game, diary = fe.load_game(name, num_players=3), tmp_path / "diary"
    manifest = 'run = ["python", "bot.py"]\nobservation = true'
    bot = write_folder(
        tmp_path / "bot", bot_toml=manifest, bot_py=RECORDER.format(diary=str(diary))
    )
    settings = {"deals": 1, "move_time": 9, "out": tmp_path, "sandbox": False}
    results = run_tournament([bot, "random", "greedy"], game, **settings)
    assert not results.standings.forfeits
    messages = iter(map(json.loads, diary.read_text().splitlines()[1:]))  # after the trial start
    for record in map(results.record, range(3)):
        seat, start, told = record.players.index("bot"), next(messages), Counter()
        assert start.pop("seed") < 2**31
        actions = list(map(game.action_name, range(game.num_actions)))
        about = {"protocol": 1, **game.describe(), "actions": actions, "player": seat}
        assert start == {"type": "start", **about}
        for view in (state.view(seat) for state in record.states() if state.current_player == seat):
            message = next(messages)
            for event in message.pop("events"):
                named = event.pop("action", None)
                assert named == (actions[event["subject"]] if event["kind"] == "decision" else None)
                told[fe.Event(**event)] += 1
            assert told == Counter(view.history)
            assert message == {
                "type": "act",
                "legal": [actions[action] for action in view.legal_actions],
                "position": view.position,
                "seconds": 9,
                "observation": view.observation.tolist(),
            }
        ending = {key: record.result[key] for key in ("scores", "winners")}
        assert next(messages) == {"type": "end", **ending}


@pytest.mark.parametrize(
    ("name", "options"),
    [("future_energy", {}), ("power_grid", {}), ("powerline", {"num_players": 1})],
)
def test_the_manual_lists_every_key_of_a_position(name, options):
    game, keys = fe.load_game(name, **options), set()
    for state in walk(game, seed=0):
        position = state.view(0).position
        keys |= {*position, *(f"players[].{key}" for key in position["players"][0])}
        keys |= {f"{p}.{key}" for p in ("pending", "auction") for key in position.get(p, ())}
    listed = {key for row in Page("bots").rows(game.ruleset.title) for key in quoted(row[0])}
    assert listed == keys - {"players", "pending", "auction"}
    (kinds,) = re.findall(rf"^\| {game.ruleset.title} \|(.*)", Page("bots").text, re.M)
    assert ("decision", *quoted(kinds)) == game.ruleset.event_kinds.labels()


MISDEEDS = [
    ("print('thinking...', flush=True)", "protocol", "not a JSON object: 'thinking...'"),
    ("print('[1]', flush=True)", "protocol", "not a JSON object"),
    ("os.write(1, b'\\xff\\xfe\\xfd\\n')", "protocol", "not a JSON object"),
    ("print('[' * 60_000, flush=True)", "protocol", "not a JSON object"),
    ("[print('x' * 999, end='') for _ in iter(int, 1)]", "protocol", "over the limit of 1 MB"),
    ("print('{\"action\": 3}', flush=True)", "protocol", 'instead of {"action": name}'),
    ('print(\'{"action": "fly"}\', flush=True)', "illegal", "unknown action 'fly'"),
    ('print(\'{"action": "decline"}\', flush=True)', "illegal", "is illegal for player_"),
    ("1 / 0", "exit", "code 1; it last printed: ZeroDivisionError"),
    ("os.kill(os.getpid(), signal.SIGSEGV)", "exit", "signal 11"),
    ("time.sleep(600)", "timeout", "more than 2 s for a move"),
]


def test_each_misdeed_of_a_program_forfeits_with_its_cause(tmp_path):
    entrants = [
        write_program(tmp_path / "bots" / f"{number:02}", moving=deed)
        for number, (deed, _, _) in enumerate(MISDEEDS)
    ]
    game = fe.load_game("future_energy", num_players=2, max_rounds=1)
    results = run_tournament([*entrants, "random"], game, deals=1, out=tmp_path, move_time=2)
    found = [(each.entrant, each.kind, each.count) for each in results.standings.forfeits]
    assert found == [(f"{n:02}", kind, 2) for n, (_, kind, _) in enumerate(MISDEEDS)]
    for forfeits, (_, _, text) in zip(results.standings.forfeits, MISDEEDS, strict=True):
        assert text in forfeits.text
    assert results.standings.entrants[0].name == "random"


def test_too_much_output_is_cut_in_the_middle_and_forfeits_nothing(tmp_path):
    moving = "print('<' * 3_000_000, moves, file=sys.stderr)"
    bot = write_program(tmp_path / "bot", "print('first', file=sys.stderr)", moving)
    results = run_tournament([bot, "random"], GAME, deals=1, out=tmp_path)
    assert not results.standings.forfeits
    for log in logs_of(results):
        moves, cut = int(log.split()[-1]), re.search(r"\n\[([\d,]+) bytes are cut here]\n", log)
        assert log.startswith("first\n<<<") and len(log) == 32 * 1024 + len(cut[0])
        printed = 6 + sum(3_000_002 + len(str(move + 1)) for move in range(moves))
        assert int(cut[1].replace(",", "")) == printed - 32 * 1024


def test_a_moments_excess_of_memory_forfeits_and_the_next_game_starts_afresh(tmp_path):
    source = """
        class Bot(fe.Agent):
            def act(self, view):
                return view.legal_actions[len(b"x" * (300_000_000 * (self.player == 0))) * 0]
    """
    moving = "len(b'x' * (300_000_000 * (message['position']['to_move'] == 0)))"
    entrants = [write_bot(tmp_path, source), write_program(tmp_path / "bot", moving=moving)]
    results = run_tournament(entrants, GAME, deals=1, move_time=60, memory=280, out=tmp_path)
    faults = [(f.entrant, f.seat, f.kind, f.text) for f in results.stored.faults()]
    assert faults == [(each, 0, "memory", "used more than 280 MB of memory") for each in (0, 1)]


def test_the_memory_of_a_bots_children_counts_and_nodes_reservations_do_not(tmp_path):
    need("node")
    child = "[sys.executable, '-c', 'x = b\"x\" * 80_000_000; print(flush=True); input()']"
    loading = f"""
        children = [subprocess.Popen({child}, stdin=-1, stdout=-1) for _ in range(3)]
        [each.stdout.readline() for each in children]
    """
    (problem,) = check_entrant(write_program(tmp_path, loading), GAME, memory=200).problems
    assert "more than 200 MB" in problem
    found = check_entrant(STARTERS / "javascript", GAME, deals=1, memory=200)
    assert found.passed and 10 < found.memory < 200


def test_pages_that_forks_share_count_once(tmp_path):
    loading = """
        weights = b"x" * 100_000_000
        for _ in range(3):
            os.fork() or time.sleep(600)
    """
    found = check_entrant(write_program(tmp_path, loading), GAME, deals=1, memory=200)
    assert found.passed and 95 < found.memory < 140


def test_check_says_what_would_forfeit_with_its_log_time_and_memory(tmp_path, capsys):
    short = ["--players", 2, "--set", "max_rounds=2", "--deals", 1]
    moving = "print('move', moves, '\\x1b[2J', file=sys.stderr); time.sleep(moves == 2)"
    bot = write_program(tmp_path / "ada", "weights = b'x' * 100_000_000", moving)
    code, out, _ = run_command(capsys, "check", bot, *short, "--json")
    found = json.loads(out)
    assert (code, found["passed"], found["games"]) == (0, True, 2)
    assert found["slowest_move"] >= 1 and 95 < found["memory"] < 140
    assert (found["confined"], found["memory_limit"]) == (bool(shutil.which("bwrap")), 2048)

    code, out, _ = run_command(capsys, "check", bot, *short, "--move-time", 0.9, "--memory", 500)
    assert code == 1
    for part in ("ada forfeited 2 of 2 games", "more than 0.9 s", "move 2", "of 500 MB allowed"):
        assert part in out
    assert "\x1b" not in out

    broken = write_program(
        tmp_path / "bob", manifest='build = ["sh", "-c", "echo Oh; echo no; false"]'
    )
    code, out, _ = run_command(capsys, "check", broken, *short)
    assert code == 1 and "Oh\nno" in out and "its build failed" in out
    assert run_command(capsys, "check", "greedy", *short)[0] == 0
    assert "holds 2 entrants" in run_command(capsys, "check", tmp_path)[2]
