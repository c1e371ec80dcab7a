"""A chat endpoint on loopback, in the form of OpenAI's."""

import contextlib
import http.server
import json
import threading


def completion(text):
    return 200, json.dumps({"choices": [{"message": {"content": text}}]}).encode()


@contextlib.contextmanager
def serving(reply):
    """Gives its address. `reply(request, body)` returns a status and bytes, or None to hang up."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if answer := reply(self, body):
                self.send_response(answer[0])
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
