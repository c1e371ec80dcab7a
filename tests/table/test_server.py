"""The table's server: whom it answers, what it tells, and what it refuses."""

import dataclasses
import json
import socket
import urllib.request

import pytest

import future_energy_env as fe
from future_energy_env.core.state import State
from future_energy_env.table.pages import table_data
from future_energy_env.table.server import create_app, open_server
from future_energy_env.table.server_state import ServerState
from tests.support import finished
from tests.table.browser import serving
from tests.table.helpers import future_energy, play_on, sized

HERE = "http://127.0.0.1:8123"


def post(table, name, headers=None, **body):
    body = {"version": table.version} | body
    client = create_app(table).test_client()
    return client.post(f"/api/{name}", base_url=HERE, json=body, headers=headers)


def get(table, path, headers=None):
    return create_app(table).test_client().get(path, base_url=HERE, headers=headers)


def test_it_listens_on_loopback_only_and_names_a_port_that_is_taken(new_table):
    table = new_table()
    server = open_server(table)
    assert server.socket.getsockname()[0] == "127.0.0.1"
    with pytest.raises(fe.OptionError, match=f"port {server.port} cannot be used"):
        open_server(table, server.port)
    server.server_close()


def test_a_real_request_is_answered_while_another_connection_idles(new_table):
    table = new_table()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with serving(table) as address:
        port = int(address.rstrip("/").rpartition(":")[2])
        with socket.create_connection(("127.0.0.1", port)):
            answer = json.load(direct.open(f"{address}api/table", timeout=30))
    assert answer["table"]["version"] == table.version


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:8123"},
        {"Host": "127.0.0.1:9"},
        {"Host": "localhost.example:8123"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "navigate"},
    ],
)
def test_other_hosts_and_origins_are_refused(new_table, headers):
    table = new_table()
    action = table.view().legal_actions[0]
    for answer in (post(table, "move", headers, action=action), get(table, "/api/table", headers)):
        assert answer.status_code == 403
        assert list(answer.json) == ["error"]
    assert table.state.moves() == []


def test_its_own_page_and_a_link_to_it_are_let_in(new_table):
    table = new_table()
    own = {"Host": "localhost:8123", "Origin": "http://localhost:8123"}
    assert post(table, "move", own, action=table.view().legal_actions[0]).status_code == 200
    page = get(table, "/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"})
    assert page.status_code == 200
    assert page.headers["X-Frame-Options"] == "DENY"


def test_a_repeated_or_stale_command_changes_nothing(new_table):
    table = new_table()
    old, action = table.version, table.view().legal_actions[0]
    assert post(table, "move", action=action).status_code == 200
    for name in ("move", "undo", "advance"):
        answer = post(table, name, version=old, action=action)
        assert answer.status_code == 409
        assert "moved on" in answer.json["error"]
        assert answer.json["table"]["version"] == table.version
    assert table.state.moves() == [action]
    table.undo()
    assert post(table, "move", version=old, action=action).status_code == 409


@pytest.mark.parametrize(
    ("name", "body", "status", "message"),
    [
        ("move", {"action": 128}, 422, "is illegal for player_0"),
        ("move", {"action": 10**30}, 422, "action"),
        ("move", {"action": -1}, 422, "action"),
        ("move", {"action": True}, 400, "expected the number"),
        ("move", {}, 400, "expected the number"),
        ("move", {"version": None, "action": 0}, 400, "version"),
        ("move", {"action": "0" * 5000}, 413, "exceeds"),
        ("advance", {}, 422, "no bot is to move"),
        ("undo", {}, 422, "no move of yours"),
        ("redo", {}, 422, "no move to make again"),
        ("move", {"action": 0, "then": ["1"]}, 400, "expected the number"),
        ("move", {"action": 0, "then": 1}, 400, "expected the number"),
        ("resign", {}, 404, "not found"),
    ],
)
def test_a_bad_command_is_explained_and_changes_nothing(new_table, name, body, status, message):
    table = new_table()
    before = table.version, table.file.read_text()
    answer = post(table, name, **body)
    assert (answer.status_code, message in answer.json["error"]) == (status, True)
    assert (table.version, table.file.read_text()) == before


@pytest.mark.parametrize(
    ("text", "kind", "status"),
    [
        ("{", "application/json", 400),
        ("[" * 4000, "application/json", 400),
        ("{}", "text/plain", 415),
    ],
    ids=["cut off", "nested", "a form"],
)
def test_a_body_that_is_no_json_object_is_refused(new_table, text, kind, status):
    client = create_app(new_table()).test_client()
    assert (
        client.post("/api/undo", base_url=HERE, data=text, content_type=kind).status_code == status
    )


@pytest.mark.parametrize("name", fe.game_ids())
def test_the_page_is_sent_the_same_whatever_is_hidden(new_table, name):
    table, differed = new_table(sized(name, -1), seat=1), False
    for _ in range(3):
        play_on(table, 5)
        true, sent = table.state, table_data(table)
        other = true.sample(table.seat, 7)
        differed |= other.to_dict()["position"] != true.to_dict()["position"]
        table.state = State(table.game, other.position, 99, bytes(true._events))
        assert table_data(table) == sent
        table.state = true
    assert differed


def test_the_seed_and_rivals_certificates_wait_for_the_end(new_table):
    game = fe.load_game("future_energy", num_players=2, max_rounds=2, given_tiles={1: "gas"})
    table = new_table(game, seed=123456789012345)
    while table.state.round == 1:
        play_on(table, 1)
    answers = [get(table, path) for path in ("/", "/api/table", "/replay")]
    answers += [post(table, "save"), post(table, "hint")]
    assert [answer.status_code for answer in answers] == [200, 200, 409, 200, 200]
    assert "player_1 draws a certificate" in answers[1].text
    for secret in ("123456789012345", "player_1 draws a certificate worth"):
        assert not any(secret in answer.text for answer in answers)
    play_on(table, 999)
    assert "player_1 draws a certificate worth" in get(table, "/replay").text
    result = get(table, "/api/table").json["table"]["result"]
    totals = [sum(points[seat] for _, points in result["items"]) for seat in (0, 1)]
    assert totals == result["scores"] == table.state.scores()


@pytest.mark.parametrize(
    ("act", "message"),
    [(lambda view: 128, "chose an illegal move"), (lambda view: {}["secret"], "with KeyError")],
)
def test_a_failing_bot_is_named_and_loses_nothing(new_table, caplog, act, message):
    class Faulty(fe.Agent):
        def act(self, view):
            return act(view)

    table = new_table(against=Faulty(), seat=1)
    answer = post(table, "advance")
    assert answer.status_code == 422
    assert answer.json["error"].startswith("Faulty") and message in answer.json["error"]
    assert "secret" not in answer.text
    assert "Traceback" in caplog.text
    assert table.state.moves() == []


def test_a_game_in_play_can_be_neither_reviewed_nor_taken_up(new_table):
    table = new_table()
    play_on(table, 3)
    for game in (table.version, "record", None, []):
        assert get(table, f"/replay?game={game}").status_code == 404
        assert get(table, f"/api/review?game={game}").status_code == 404
        for name in ("review/start", "play-on"):
            assert post(table, name, game=game, move=1, seat=1).status_code == 404


def test_a_record_is_played_on_from_any_seat_with_the_agents_that_can_be_had(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record = fe.Record.from_state(finished(future_energy(3, max_rounds=1)))
    server_state = ServerState(
        dataclasses.replace(record, players=("random", "greedy #2", "someone's bot"))
    )
    client = create_app(server_state).test_client()

    def sit(**body):
        return client.post("/api/play-on", base_url=HERE, json={"game": "record", **body})

    assert client.get("/", base_url=HERE).location == "/replay"
    assert client.get("/api/table", base_url=HERE).status_code == 409
    for body in ({"move": 999, "seat": 0}, {"move": 1, "seat": 3}, {"move": [], "seat": 0}, {}):
        assert sit(**body).status_code == 422
    assert list(tmp_path.iterdir()) == []
    assert sit(move=2, seat=0).status_code == 200
    first = server_state.table
    assert (first.names, first.record().actions) == (
        ["Human", "greedy #2", "mcts"],
        record.actions[:2],
    )
    assert sit(move=1, seat=2).status_code == 200
    assert server_state.table.names == ["random", "greedy #2", "Human"]
    assert fe.load_record(first.file).to_dict() == first.record().to_dict()
