"""What stands around every route: the check of the Host header, and errors in LibreTranslate's shape."""

from dataclasses import dataclass
from ipaddress import ip_address

from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from matrex.serving.logs import log_failure
from matrex_core.errors import InputError


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    local_only: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        try:
            # Any web page can point a name of its own at this machine, and would then read the answers.
            if self.local_only and not is_loopback(_host(scope)):
                raise HTTPException(403, "This server answers only to localhost; see --host")
            await self.app(scope, receive, send)
        except ClientDisconnect:
            pass
        except Exception as error:  # Further out, its message would be logged.
            await _response(error)(scope, receive, send)


async def refuse(_: Request, error: Exception) -> JSONResponse:
    return _response(error)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _host(scope: Scope) -> str:
    host = Headers(scope=scope).get("host", "")
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _response(error: Exception) -> JSONResponse:
    if isinstance(error, InputError):
        return JSONResponse({"error": f"Invalid request: {error}"}, 400)
    if isinstance(error, HTTPException):
        # Its body may be unread, and to keep the connection would mean reading it to the end.
        headers = {**(error.headers or {}), "Connection": "close"}
        return JSONResponse({"error": error.detail}, error.status_code, headers)
    log_failure(error)
    return JSONResponse({"error": f"Cannot translate text: {type(error).__name__}"}, 500)
