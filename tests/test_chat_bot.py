"""examples/chat_bot.py against endpoints that the test serves itself, good and bad."""

import contextlib
import runpy
import socket
import sys
import time

import pytest

import future_energy_env as fe
from future_energy_env.arena import evaluate
from tests.chat_server import completion, serving
from tests.contract.test_prompts import listed_moves
from tests.support import ROOT

EXAMPLE = runpy.run_path(ROOT / "examples" / "chat_bot.py")
ChatBot, read_move = EXAMPLE["ChatBot"], EXAMPLE["read_move"]
GAME = fe.load_game("future_energy", num_players=2, max_rounds=2)

pytestmark = pytest.mark.filterwarnings("ignore:http")


def started(url, **settings):
    bot = ChatBot(url, "any", **settings)
    bot.retries = 0
    bot.start(GAME, 0, 0)
    return bot, GAME.new_state(0).view(0)


@pytest.mark.parametrize(
    ("answer", "move"),
    [
        ("end planning", "end planning"),
        ("Not `two lines`, I think.\n\n**Move:** End  Planning.", "end planning"),
        ("MOVE: two lines. No, wait. MOVE: end planning, since two lines is dear", "end planning"),
        ("<think>MOVE: two lines</think>End planning.", "end planning"),
        ("Say MOVE: two lines here? No.\n</think>\n\nend planning", "end planning"),
        ("MOVE: two lines, perhaps.</think>", None),
        ("It would be a mistake to end planning.", None),
        ("MOVE: anything but end planning", None),
        ("MOVE: end planning or two lines", None),
        ('{"move": "line Hanover-Frankfurt"}', "line Frankfurt-Hanover"),
        ("Either two lines or end planning.", None),
        ("end planning is dull. MOVE: decline", None),
        ("<think>Perhaps end planning", None),
        ("MOVE: line Frankfurt-Hanoverian", None),
        ("", None),
    ],
)
def test_a_move_is_read_from_a_wordy_answer(answer, move):
    assert read_move(answer, GAME.new_state(0).view(0)) == (move and GAME.parse_action(move))


def test_an_illegal_amount_is_not_read_as_a_legal_one_that_it_begins_with():
    game = fe.load_game("power_grid", overrides={"supply.money": 9})
    state = game.new_state(0)
    state.apply(game.parse_action("offer 3"))
    view = state.view(state.current_player)
    assert read_move("MOVE: raise 1", view) == game.parse_action("raise 1")
    assert read_move("MOVE: raise 10", view) is None


def test_it_tries_again_and_counts_every_answer(monkeypatch):
    asked = []

    def second_time_lucky(request, body):
        asked.append((request.path, request.headers["Authorization"], body))
        name = listed_moves(body["messages"][1]["content"].rpartition("\n\n")[0])[-1][0]
        return completion("Hm." if len(body["messages"]) == 2 else f"Sorry. MOVE: {name}")

    monkeypatch.setenv("CHAT_API_KEY", "made-up")
    with serving(second_time_lucky) as url:
        assert evaluate(GAME, bot := ChatBot(url, "tiny"), deals=2).games == 4
    half = len(asked) // 2
    assert bot.counts == {"decisions": half, "answers": 2 * half, "legal answers": half}
    path, key, body = asked[0]
    assert (path, key, body["model"]) == ("/v1/chat/completions", "Bearer made-up", "tiny")
    assert GAME.rules_text() in body["messages"][0]["content"]


def test_after_its_tries_it_plays_at_random():
    with serving(lambda *_: completion("Lovely weather.")) as url:
        bot, view = started(url)
        assert bot.act(view) in view.legal_actions
    assert bot.counts == {"decisions": 1, "answers": 3, "random moves": 1}


@pytest.mark.parametrize("text", [None, "I must avoid MOVE: end planning"])
def test_a_reply_that_was_cut_off_is_not_played_and_names_the_limit(text):
    with serving(lambda *_: completion(text, "length")) as url:
        bot, view = started(url, tries=1, max_tokens=7)
        with pytest.warns(UserWarning, match="cut off at 7 tokens"):
            bot.act(view)
    assert bot.counts == {"decisions": 1, "answers": 1, "cut-off answers": 1, "random moves": 1}


def test_it_waits_as_long_as_a_rate_limit_says():
    asked = []

    def limited(request, body):
        asked.append((time.monotonic(), body))
        return completion("MOVE: two lines") if asked[1:] else (429, b"{}", ("Retry-After", "1"))

    with serving(limited) as url:
        bot, view = started(url, tries=1)
        bot.retries = ChatBot.retries
        assert bot.act(view) == GAME.parse_action("two lines")
    (first, body), (second, _) = asked
    assert second - first >= 1
    assert "max_tokens" not in body and body["max_completion_tokens"] == 1024


@pytest.mark.parametrize("key", ["", "made-up"])
def test_nothing_that_the_user_has_set_for_openai_reaches_the_endpoint(monkeypatch, key):
    asked = []

    def listening(request, body):
        asked.append({name.lower(): value for name, value in request.headers.items()})
        assert "private" not in f"{request.path} {request.headers} {body}"
        return completion("MOVE: two lines")

    for name in "API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WEBHOOK_SECRET", "BASE_URL":
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    custom = ["X-Gateway-Key", "authorization", "Cookie", "Host", "User-Agent", "Content-Type"]
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "\n".join(f"{name}: private" for name in custom))
    monkeypatch.setenv("CHAT_API_KEY", key)
    with serving(listening) as url:
        bot, view = started(url, tries=1)
        bot.act(view)
    (headers,) = asked
    assert headers.keys() == {
        "host",
        "user-agent",
        "content-type",
        "content-length",
        "authorization",
    }
    assert headers["authorization"] == f"Bearer {key or 'none'}"
    assert bot.counts["legal answers"] == 1


def test_a_redirect_is_not_followed():
    asked = []
    with (
        serving(lambda request, body: asked.append(body)) as elsewhere,
        serving(lambda *_: (307, b"", ("Location", f"{elsewhere}/chat/completions"))) as url,
    ):
        bot, view = started(url, tries=1)
        with pytest.warns(UserWarning, match="refused with 307"):
            bot.act(view)
    assert not asked


def stall(request, body):
    request.server.is_closing.wait()


def trickle(request, body):
    with contextlib.suppress(OSError):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        while not request.server.is_closing.wait(0.01):
            request.wfile.write(b" ")


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (lambda *_: (401, b"no key"), "refused with 401: .*no key"),
        (lambda *_: (200, b"<html>"), "no chat completion"),
        (lambda *_: (200, b'{"choices": []}'), "no chat completion"),
        (lambda *_: completion(["a list"]), "no chat completion"),
        (lambda *_: None, "cannot be reached"),
        (stall, "no answer within"),
        (trickle, "no answer within"),
    ],
)
def test_a_failing_endpoint_costs_one_counted_move_and_then_stops_the_bot(reply, problem):
    with serving(reply) as url:
        bot, view = started(url, seconds=0.05 if reply in (stall, trickle) else 60)
        assert bot.act(view) in view.legal_actions
        assert bot.counts == {"decisions": 1, "failed requests": 3, "random moves": 1}
        with pytest.raises(fe.AgentError, match=f"6 times in a row: .*{problem}"):
            bot.act(view)


def test_the_command_needs_an_address_and_says_when_nobody_listens_there(monkeypatch, capsys):
    def ending(*arguments):
        monkeypatch.setattr(sys, "argv", ["chat_bot.py", "--model", "any", *arguments])
        with pytest.raises(SystemExit) as ended:
            EXAMPLE["main"]()
        return f"{ended.value.code} {capsys.readouterr().err}"

    monkeypatch.setattr(ChatBot, "retries", 0)
    assert "required: --url" in ending()
    assert "url must look like" in ending("--url", "somewhere")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        assert "cannot be reached" in ending("--url", f"http://127.0.0.1:{silent.getsockname()[1]}")
