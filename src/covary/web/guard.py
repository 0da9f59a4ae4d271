"""Who may talk to the server. Every request passes here before any of its body is read."""

import secrets
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from covary.web.limits import MAX_REQUEST_BYTES, MAX_UPLOAD_BYTES, TOO_LARGE

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",  # or the browser would keep reports on disk
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    """The token is the path's first part. A cookie would also go to every other port of this machine."""

    app: ASGIApp
    token: str
    port: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._refusal(scope) or self.app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refused(403, "covary answers only its own page, on this computer.")
        given = scope["path"].removeprefix("/").partition("/")[0]
        if not secrets.compare_digest(given.encode(errors="replace"), self.token.encode()):
            return _refused(403, "Open the whole address that covary serve printed. It is new each time.")
        if "transfer-encoding" in headers:
            return _refused(411, "A request must state its size.")
        size = int(headers.get("content-length", 0))
        if scope["method"] == "PUT":
            return _refused(413, TOO_LARGE) if size > MAX_UPLOAD_BYTES else None
        if size > MAX_REQUEST_BYTES:
            return _refused(413, f"A form or plan can hold {MAX_REQUEST_BYTES // 10**6} MB. Shorten it.")
        return None

    @property
    def _hosts(self) -> list[str]:
        suffix = "" if self.port == 80 else f":{self.port}"  # as browsers write it
        return [f"127.0.0.1{suffix}", f"localhost{suffix}"]


def _refused(status: int, message: str) -> Response:
    return PlainTextResponse(message, status, {"Connection": "close"})
