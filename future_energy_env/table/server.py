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
from future_energy_env.table.content import snapshot
from future_energy_env.table.live import Table
from future_energy_env.table.pages import render_page
from future_energy_env.table.replay import page_of
from future_energy_env.table.room import Room

LOOPBACK = "127.0.0.1"
_LARGEST_REQUEST = 4096
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}

Answer = dict[str, Any]


def _refuse_strangers() -> None:
    """Another site's page can make a browser call this port, or point its own name at it."""
    request = flask.request
    port = request.environ["SERVER_PORT"]
    suffixes = [f":{port}", ""] if port == "80" else [f":{port}"]
    host = request.headers.get("Host", "").lower()
    if host not in [name + suffix for name in (LOOPBACK, "localhost") for suffix in suffixes]:
        raise Forbidden(f"this table answers only at http://{LOOPBACK}:{port}/")
    is_foreign = request.headers.get("Origin", f"http://{host}") != f"http://{host}"
    is_foreign |= request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    # A link from elsewhere, such as a notebook, may open the page, which holds nothing by itself.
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
    shares = [(choice.action, share) for choice, share in table.hint()]
    return {"hint": {"agent": table.adviser_name, "shares": shares}}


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


def create_app(table: Table | Room) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_REQUEST
    app.before_request(_refuse_strangers)

    @app.after_request
    def protect(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> ResponseReturnValue:
        return {"error": error.description}, error.code or 500

    room, lock = table if isinstance(table, Room) else Room(table), threading.Lock()
    _add_table(app, room, lock)
    _add_studies(app, room, lock)
    return app


def _add_table(app: flask.Flask, room: Room, lock: threading.Lock) -> None:
    def in_play() -> Table:
        if room.table is None:
            raise Conflict("no game is being played; play on from a position of the replay")
        return room.table

    def shown() -> Answer:
        origin = room.origin and "/replay?game={}#{}".format(*room.origin)
        return {"table": {**snapshot(in_play()), "origin": origin}}

    @app.get("/")
    def page() -> ResponseReturnValue:
        if room.table is None:
            return flask.redirect("/replay")
        game = room.table.game
        return render_page("table", game.ruleset.title, game, {"reviews": bool(room.reviewer)})

    @app.get("/api/table")
    def current() -> Answer:
        with lock:
            return shown()

    @app.post(f"/api/<any({','.join(_COMMANDS)}):name>")
    def command(name: str) -> ResponseReturnValue:
        if not isinstance((body := _body()).get("version"), str):
            raise BadRequest("expected a JSON object with the table's version")
        with lock:
            if body["version"] != in_play().version:
                stale = "the game has moved on since that was chosen, so nothing was changed"
                return {"error": stale, **shown()}, 409
            try:
                answer = _COMMANDS[name](in_play(), body) or {}
            except InputError as error:
                if isinstance(error, AgentError) and error.__cause__:
                    app.logger.error("%s", error, exc_info=error.__cause__)
                return {"error": str(error), **shown()}, 422
            return {**answer, **shown()}


def _add_studies(app: flask.Flask, room: Room, lock: threading.Lock) -> None:
    def known(key: object) -> str:
        if not isinstance(key, str) or key not in room.studies:
            raise NotFound("this server has no such game; it may have been restarted")
        return key

    @app.get("/replay")
    def replay() -> str:
        with lock:
            if (key := flask.request.args.get("game") or room.latest_study()) is None:
                raise Conflict("the replay shows every secret, so it waits for the game's end")
        extras = {"study": known(key), "reviews": bool(room.reviewer)}
        return page_of(room.studies[key].record, extras)

    @app.get("/api/review")
    def review() -> Answer:
        return room.studies[known(flask.request.args.get("game"))].status()

    @app.post("/api/review/<any(start,stop):order>")
    def steer_review(order: str) -> Answer:
        study = room.studies[known(_body().get("game"))]
        if room.reviewer is None:
            raise Conflict("this server was started without a reviewer")
        with lock:
            study.start(room.reviewer) if order == "start" else study.stop()
        return study.status()

    @app.post("/api/play-on")
    def play_on() -> ResponseReturnValue:
        body = _body()
        with lock:
            try:
                room.play_on(known(body.get("game")), body.get("move", ""), body.get("seat", ""))
            except InputError as error:
                return {"error": str(error)}, 422
        return {}


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """A line for every click would bury the address and the bots' errors."""


def open_server(table: Table | Room, port: int = 0) -> BaseWSGIServer:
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
