"""The routes."""

import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from matrex.serving.answers import answer
from matrex.serving.guard import Guard, refuse
from matrex.serving.lanes import Lanes
from matrex.serving.models import Models
from matrex.serving.queries import Limits, Query, Texts, read_query
from matrex.systems.translator import Translator
from matrex_core.parallel import thread_count


def create_app(
    translators: Translator | Iterable[Translator], *, local_only: bool = True, limits: Limits = Limits()
) -> FastAPI:
    """An ASGI application. With `local_only` it refuses requests whose Host is not a loopback address."""
    models = Models(translators if isinstance(translators, Iterable) else [translators])
    lanes, languages = Lanes(thread_count()), models.languages()
    photos = any(model.uses_photos for model in models.all)
    offered = [
        {
            "source": model.source,
            "target": model.target,
            "photos": model.uses_photos,
            "alignments": model.has_links,
        }
        for model in models.all
    ]
    page = Path(__file__).with_name("page.html").read_text(encoding="utf-8")

    async def translate(request: Request) -> Response:
        return _json(await answer(await read_query(request, Query, limits, photos), models, lanes, limits))

    async def detect(request: Request) -> Response:
        query = await read_query(request, Texts, limits)
        return _json([found._asdict() for found in models.detect(query.texts, models.all)])

    # FastAPI's own pages load scripts from elsewhere.
    app = FastAPI(openapi_url=None, exception_handlers={HTTPException: refuse})
    app.add_middleware(Guard, local_only=local_only)
    app.add_route("/translate", translate, ["POST"])
    app.add_route("/detect", detect, ["POST"])
    app.add_route("/languages", lambda _: _json(languages), ["GET", "POST"])
    app.add_route("/health", lambda _: _json({"status": "ok", "models": offered, "limits": asdict(limits)}))
    app.add_route("/", lambda _: HTMLResponse(page, headers={"Content-Security-Policy": _policy(page)}))
    return app


def _json(content: object) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")


def _policy(page: str) -> str:
    """The page may run its own script and style, and talk to this server."""
    own = (
        f"{tag}-src 'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'"
        for tag, code in re.findall(r"<(script|style)>(.*?)</\1>", page, re.DOTALL)
    )
    return "; ".join(["default-src 'none'", "connect-src 'self'", "img-src data:", *own])
