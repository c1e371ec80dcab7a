"""A chat endpoint on loopback, in the form of OpenAI's."""

import contextlib
import http.server
import json
import threading


def completion(text, ending="stop"):
    choice = {"message": {"content": text}, "finish_reason": ending}
    return 200, json.dumps({"choices": [choice]}).encode()


@contextlib.contextmanager
def serving(reply):
    """Gives its address. `reply(request, body)` returns a status, bytes and any headers.

    With None instead, the server hangs up.
    """

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if answer := reply(self, body):
                self.send_response(answer[0])
                for header in ("Content-Type", "application/json"), *answer[2:]:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(answer[1])

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.is_closing = threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.is_closing.set()
            server.shutdown()
