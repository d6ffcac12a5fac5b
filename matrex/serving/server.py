"""The socket, and uvicorn on it."""

import socket
from collections.abc import Iterable

import uvicorn

from matrex.serving.app import create_app
from matrex.serving.guard import is_loopback
from matrex.systems.translator import Translator
from matrex_core.errors import InputError
from matrex_core.progress import notice, without_bars


def serve(translators: Iterable[Translator], host: str, port: int) -> None:
    """Until interrupted. The port is claimed first, and listened on once the models are warm."""
    with _bound(host, port) as listener, without_bars():
        address, port = listener.getsockname()[:2]
        config = uvicorn.Config(
            create_app(translators, local_only=is_loopback(address)),
            http="h11",  # It limits the size of headers, which httptools does not.
            ws="none",
            access_log=False,  # Query strings hold text.
            log_level="error",
            timeout_graceful_shutdown=10,
        )
        config.load()
        listener.listen(config.backlog)
        notice(f"Serving on http://{f'[{address}]' if ':' in address else address}:{port}")
        if not is_loopback(address):
            notice("Anyone who can reach this address can use it: there are no keys and no encryption.")
        uvicorn.Server(config).run([listener])


def _bound(host: str, port: int) -> socket.socket:
    # Without the protocol, asyncio leaves Nagle's algorithm on, which holds each answer back by 40 ms.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise InputError(
            f"cannot listen on {host}, port {port}: {error.strerror}; choose another --port or --host"
        ) from error
    return listener
