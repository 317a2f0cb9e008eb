"""Who may see the viewer, and what its pages may do."""

import ipaddress
import logging
import secrets
import socket
from urllib.parse import quote, urlsplit

from flask import Flask, abort, redirect, request
from waitress.server import create_server
from werkzeug import Response

from imgfilter.errors import ArgumentError
from imgfilter.results import Results
from imgfilter.viewer.views import add_views

MAX_UPLOAD = 200 * 2**20

_LEAST_TOKEN = 12
_COOKIE = "imgfilter-token"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Viewer:
    """Listens from the moment it is made. `url` is its address, with the token if there is one."""

    def __init__(
        self,
        results: Results,
        host: str = "127.0.0.1",
        port: int = 0,
        token: str | None = None,
        vision_model: str | None = None,
    ) -> None:
        if token is not None and len(token) < _LEAST_TOKEN:
            raise ArgumentError(f"a token needs at least {_LEAST_TOKEN} characters")
        try:
            listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            raise ArgumentError(
                f"cannot listen on {host}, port {port}: {error.strerror}; try another --port"
            ) from error
        bound, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        token = token or (None if address.is_loopback else secrets.token_urlsafe(18))
        name = socket.gethostname() if address.is_unspecified else host
        self.url = f"http://{f'[{name}]' if ':' in name else name}:{port}/" + (
            f"?token={quote(token)}" if token else ""
        )
        names = None if address.is_unspecified else {host.lower(), bound, "localhost"}
        results.pictures()  # any indexing happens now, not on the first visit
        self._server = create_server(
            create_app(results, names, token, vision_model),
            sockets=[listener],
            threads=6,
            max_request_body_size=MAX_UPLOAD,
        )

    def run(self) -> None:
        """Serve until Ctrl-C."""
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page of thumbnails always queues
        self._server.run()


def create_app(results: Results, names: set[str] | None, token: str | None, vision_model: str | None = None) -> Flask:
    """`names` are the hosts that a request may name. Without them, the token alone keeps other sites out."""
    app = Flask(__name__)

    @app.before_request
    def admit() -> Response | None:
        if names is not None and urlsplit(f"//{request.host}").hostname not in names:
            abort(403, "This is not the viewer's address.")
        if request.origin not in (None, f"{request.scheme}://{request.host}"):
            abort(403, "Other sites may not use the viewer.")
        if token is None:
            return None
        given = request.args.get("token", request.cookies.get(_COOKIE, ""))
        if not secrets.compare_digest(given.encode(), token.encode()):
            abort(403, "Open the address that `imgfilter view` printed, with its token.")
        if "token" not in request.args:
            return None
        welcome = redirect("/")  # takes the token out of the address bar
        welcome.set_cookie(_COOKIE, token, httponly=True, samesite="Lax")
        return welcome

    @app.after_request
    def restrict(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    app.jinja_env.globals["max_upload"] = MAX_UPLOAD
    add_views(app, results, vision_model)
    return app
