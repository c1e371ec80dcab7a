"""The browser table's server. It needs the `table` extra, and answers only its own page."""

import os
import socket
import threading
from collections.abc import Callable
from typing import Any

import flask
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadRequest, Conflict, Forbidden, HTTPException
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from future_energy_env.core.input.checks import check_whole
from future_energy_env.core.input.errors import AgentError, InputError, OptionError
from future_energy_env.table.content import snapshot
from future_energy_env.table.live import Table
from future_energy_env.table.pages import render_page
from future_energy_env.table.replay import replay_page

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


def _commands(table: Table) -> dict[str, Callable[[Answer], Answer | None]]:
    def move(body: Answer) -> None:
        if type(body.get("action")) is not int:
            raise BadRequest("action: expected the number of an action")
        table.play(body["action"])

    def hint(body: Answer) -> Answer:
        shares = [(choice.action, share) for choice, share in table.hint()]
        return {"hint": {"agent": table.adviser_name, "shares": shares}}

    return {
        "move": move,
        "advance": lambda body: table.advance(),
        "undo": lambda body: table.undo(),
        "hint": hint,
        "save": lambda body: {"saved": str(table.save_copy())},
    }


def create_app(table: Table) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_REQUEST
    app.before_request(_refuse_strangers)
    commands, lock = _commands(table), threading.Lock()

    @app.after_request
    def protect(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> ResponseReturnValue:
        return {"error": error.description}, error.code or 500

    @app.get("/")
    def page() -> str:
        return render_page("table", table.game.ruleset.title)

    @app.get("/api/table")
    def current() -> Answer:
        with lock:
            return {"table": snapshot(table)}

    @app.get("/replay")
    def replay() -> str:
        with lock:
            if not table.is_over:
                raise Conflict("the replay shows every secret, so it waits for the game's end")
            record = table.record()
        return replay_page(record)

    @app.post(f"/api/<any({','.join(commands)}):name>")
    def command(name: str) -> ResponseReturnValue:
        try:
            body = flask.request.get_json()
        except RecursionError:
            body = None
        if not isinstance(body, dict) or not isinstance(body.get("version"), str):
            raise BadRequest("expected a JSON object with the table's version")
        with lock:
            if body["version"] != table.version:
                stale = "the game has moved on since that was chosen, so nothing was changed"
                return {"error": stale, "table": snapshot(table)}, 409
            try:
                answer = commands[name](body) or {}
            except InputError as error:
                if isinstance(error, AgentError) and error.__cause__:
                    app.logger.error("%s", error, exc_info=error.__cause__)
                return {"error": str(error), "table": snapshot(table)}, 422
            return {**answer, "table": snapshot(table)}

    return app


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """A line for every click would bury the address and the bots' errors."""


def open_server(table: Table, port: int = 0) -> BaseWSGIServer:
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
