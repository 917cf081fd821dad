"""Refuse requests that come by another name, from another site, or with too large a body."""

from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 1_500_000  # bytes: room for the longest text with every character escaped

_TOO_LARGE = f"the request is larger than {MAX_BODY:,} bytes; send less text"


def host_name(host: str) -> str:
    """Without its port, and an IPv6 address without its brackets."""
    name, _, port = host.lower().rpartition(":")
    has_port = port.isdecimal() and (name.endswith("]") or ":" not in name) and name
    return (name if has_port else host.lower()).strip("[]")


@dataclass(frozen=True)
class Guard:
    """A web page can point its own name at 127.0.0.1, or post there outright. Host and Origin give it away."""

    app: ASGIApp
    hosts: Collection[str]
    origins: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(Headers(scope=scope))):
            await JSONResponse({"detail": refusal[1]}, refusal[0])(scope, receive, send)
            return
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_BODY:  # a chunked body states no length
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def unstored(message: Message) -> None:
            if message["type"] == "http.response.start":  # a profile must not stay in a browser's cache
                MutableHeaders(scope=message)["Cache-Control"] = "no-store"
            await send(message)

        await self.app(scope, counted, unstored)

    def _refusal(self, headers: Headers) -> tuple[int, str] | None:
        host, origin, length = (headers.get(name, "").lower() for name in ("host", "origin", "content-length"))
        if host_name(host) not in self.hosts:
            return 403, "this Host is not allowed; start the server with --allow-host"
        if "origin" in headers and origin not in (f"http://{host}", f"https://{host}", *self.origins):
            return 403, "this Origin is not allowed; start the server with --allow-origin"
        if length.isdecimal() and int(length) > MAX_BODY:
            return 413, _TOO_LARGE
        return None
