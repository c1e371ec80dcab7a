"""The browser table's server. It needs the `table` extra, and answers only its own page."""

import os
import socket
import threading
from collections.abc import Callable
from typing import Any

import flask
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadRequest, Conflict, Forbidden, HTTPException, NotFound
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import AgentError, InputError, OptionError
from future_energy_env.table.pages import hint_data, problem_page, render_page, table_data
from future_energy_env.table.replay import build_replay_page
from future_energy_env.table.server_state import ServerState
from future_energy_env.table.table import Table

LOOPBACK = "127.0.0.1"
_LARGEST_REQUEST = 4096
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}

Answer = dict[str, Any]


def _refuse_other_sites() -> None:
    """Guards against cross-site requests (CSRF) and DNS rebinding, which reach even loopback."""
    request = flask.request
    port = request.environ["SERVER_PORT"]
    suffixes = [f":{port}", ""] if port == "80" else [f":{port}"]
    host = request.headers.get("Host", "").lower()
    if host not in [name + suffix for name in (LOOPBACK, "localhost") for suffix in suffixes]:
        raise Forbidden(f"this table answers only at http://{LOOPBACK}:{port}/")
    is_foreign = request.headers.get("Origin", f"http://{host}") != f"http://{host}"
    is_foreign |= request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    # A link from elsewhere, such as a notebook, may open the page: it holds no game data.
    is_visit = request.path == "/" and request.headers.get("Sec-Fetch-Mode") == "navigate"
    if is_foreign and not (is_visit and request.method == "GET"):
        raise Forbidden("this table answers only its own page")


def _move(table: Table, body: Answer) -> None:
    then = body.get("then", [])
    if not isinstance(then, list) or any(type(a) is not int for a in [body.get("action"), *then]):
        raise BadRequest("action: expected the number of an action")
    table.play(body["action"], then)


def _advance(table: Table, body: Answer) -> None:
    table.advance()
    while body.get("all") and not (table.is_over or table.is_persons_turn):
        table.advance()


def _hint(table: Table, body: Answer) -> Answer:
    percents = [(choice.action, percent) for choice, percent in hint_data(table)]
    return {"hint": {"agent": table.hint_name, "percents": percents}}


_COMMANDS: dict[str, Callable[[Table, Answer], Answer | None]] = {
    "move": _move,
    "advance": _advance,
    "undo": lambda table, body: table.undo(),
    "redo": lambda table, body: table.redo(),
    "hint": _hint,
    "save": lambda table, body: {"saved": str(table.save_copy())},
}


def _body() -> Answer:
    try:
        body = flask.request.get_json()
    except RecursionError:
        body = None
    return body if isinstance(body, dict) else {}


def create_app(table: Table | ServerState) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_REQUEST
    app.before_request(_refuse_other_sites)

    @app.after_request
    def add_security_headers(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def explain_error(error: HTTPException) -> ResponseReturnValue:
        """The scripts get JSON, and a person who followed a link gets a page."""
        problem, is_script = error.description or error.name, flask.request.path.startswith("/api/")
        return {"error": problem} if is_script else problem_page(problem), error.code or 500

    server_state = table if isinstance(table, ServerState) else ServerState(table)
    lock = threading.Lock()
    _add_table_routes(app, server_state, lock)
    _add_replay_routes(app, server_state, lock)
    return app


def _add_table_routes(app: flask.Flask, server_state: ServerState, lock: threading.Lock) -> None:
    def open_table() -> Table:
        if server_state.table is None:
            raise Conflict("no game is being played; play on from a position of the replay")
        return server_state.table

    def table_answer() -> Answer:
        origin = server_state.origin and "/replay?game={}#{}".format(*server_state.origin)
        data = {**table_data(open_table()), "origin": origin}
        return {"table": {**data, "replayId": server_state.latest_replay()}}

    @app.get("/")
    def page() -> ResponseReturnValue:
        if server_state.table is None:
            return flask.redirect("/replay")
        game = server_state.table.game
        return render_page(
            "table", game.ruleset.title, game, {"reviews": bool(server_state.reviewer)}
        )

    @app.get("/api/table")
    def current() -> Answer:
        with lock:
            return table_answer()

    @app.post(f"/api/<any({','.join(_COMMANDS)}):name>")
    def command(name: str) -> ResponseReturnValue:
        if not isinstance((body := _body()).get("version"), str):
            raise BadRequest("expected a JSON object with the table's version")
        with lock:
            if body["version"] != open_table().version:
                stale = "the game has moved on since that was chosen, so nothing was changed"
                return {"error": stale, **table_answer()}, 409
            try:
                answer = _COMMANDS[name](open_table(), body) or {}
            except InputError as error:
                if isinstance(error, AgentError) and error.__cause__:
                    app.logger.error("%s", error, exc_info=error.__cause__)
                return {"error": str(error), **table_answer()}, 422
            return {**answer, **table_answer()}


def _add_replay_routes(app: flask.Flask, server_state: ServerState, lock: threading.Lock) -> None:
    def checked_id(replay_id: object) -> str:
        if not isinstance(replay_id, str) or replay_id not in server_state.replays:
            raise NotFound("this server has no such game; it may have been restarted")
        return replay_id

    @app.get("/replay")
    def replay() -> str:
        with lock:
            replay_id = flask.request.args.get("game") or server_state.latest_replay()
        if replay_id is None:
            raise Conflict("the replay shows every secret, so it waits for the game's end")
        extras = {"replayId": checked_id(replay_id), "reviews": bool(server_state.reviewer)}
        return build_replay_page(server_state.replays[replay_id].record, extras)

    @app.get("/api/review")
    def review() -> Answer:
        return server_state.replays[checked_id(flask.request.args.get("game"))].review_status()

    @app.post("/api/review/<any(start,stop):order>")
    def control_review(order: str) -> Answer:
        served = server_state.replays[checked_id(_body().get("game"))]
        if server_state.reviewer is None:
            raise Conflict("this server was started without a reviewer")
        with lock:
            if order == "start":
                served.start_review(server_state.reviewer)
            else:
                served.stop_review()
        return served.review_status()

    @app.post("/api/play-on")
    def play_on() -> ResponseReturnValue:
        body = _body()
        with lock:
            try:
                server_state.play_on(
                    checked_id(body.get("game")), body.get("move", ""), body.get("seat", "")
                )
            except InputError as error:
                return {"error": str(error)}, 422
        return {}


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Log nothing: a line for every click would bury the address and the bots' errors."""


def open_server(table: Table | ServerState, port: int = 0) -> BaseWSGIServer:
    """A server that is listening on loopback; call its `serve_forever`. Port 0 takes a free one."""
    port = check_whole("port", port, 0, 65535)
    try:
        # Bound here, since Werkzeug would exit the process if the port is taken.
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise OptionError(f"port {port} cannot be used: {reason}") from None
    with listener:
        return make_server(
            LOOPBACK,
            listener.getsockname()[1],
            create_app(table),
            threaded=True,
            request_handler=_QuietHandler,
            fd=listener.fileno(),
        )


def address_of(server: BaseWSGIServer) -> str:
    return f"http://{LOOPBACK}:{server.port}/"
