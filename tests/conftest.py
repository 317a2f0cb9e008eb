"""Fixtures for tests that need a web site. Everything stays on loopback."""

import mimetypes
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest


class Site:
    """A web server. `requests` holds the (path, headers) of each request that it got."""

    def __init__(self, host):
        self.routes, self.requests, self.closing = {}, [], threading.Event()
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                site.requests.append((self.path, self.headers))
                site._answer(self)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((host, 0), Handler)
        self._server.handle_error = lambda *_: None  # browsers hang up whenever they like
        self.port = self._server.server_port
        self.url = f"http://{host}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, path, body="", status=200, **headers):
        """Serve `body` at `path`, and give its URL. A body of None never comes. Write x_robots_tag for X-Robots-Tag."""
        self.routes[path] = body, status, {name.replace("_", "-"): value for name, value in headers.items()}
        return self.url + path

    @property
    def paths(self):
        return [path for path, _ in self.requests]

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, handler):
        path = urlsplit(handler.path).path
        body, status, headers = self.routes.get(path, ("not found", 404, {}))
        if body is None:
            self.closing.wait()
            return
        data = body.encode() if isinstance(body, str) else body
        kind = mimetypes.guess_type(path)[0] or "text/html; charset=utf-8"
        handler.send_response(status)
        for name, value in {"content-type": kind, "content-length": len(data), **headers}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(data)


@pytest.fixture
def site():
    server = Site("127.0.0.1")
    yield server
    server.close()


@pytest.fixture
def other_site():
    """A second host, which no test names to the product."""
    server = Site("127.0.0.2")
    yield server
    server.close()
