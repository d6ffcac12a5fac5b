"""What a client asks for, read from JSON or a form, within limits."""

import asyncio
import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from fastapi import Request
from starlette.exceptions import HTTPException
from starlette.types import Message

from matrex_core.errors import InputError

_MOST_FIELDS = 20
_DATA_URL = re.compile(r"\Adata:[^,]{0,200};base64,", re.IGNORECASE)
_NO_SPACE = str.maketrans("", "", " \t\r\n")


@dataclass(frozen=True)
class Limits:
    """Of one request."""

    body_bytes: int = 2_000_000
    photo_body_bytes: int = 16_000_000  # Of JSON, if some model takes photos.
    body_seconds: float = 30
    characters: int = 100_000
    line_characters: int = 5_000  # A line cannot be interrupted, so this bounds how long others wait.
    lines: int = 2_000
    hypotheses: int = 10_000  # Lines times the length of their n-best lists.
    photos: int = 16


class Texts(msgspec.Struct):
    q: str | list[str]

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


class Query(Texts):
    source: str
    target: str
    format: Literal["text", "html"] = "text"
    alternatives: Annotated[int, msgspec.Meta(ge=0, le=99)] = 0
    nbest: Annotated[int, msgspec.Meta(ge=0, le=100)] = 0
    alignments: bool = False
    photo: bytes | list[bytes | None] | None = None  # From base64, so never a path.

    @property
    def n(self) -> int:
        return max(self.alternatives + 1, self.nbest)

    @property
    def photos(self) -> list[bytes | None]:
        return self.photo if isinstance(self.photo, list) else [self.photo] * bool(self.photo)


Asked = TypeVar("Asked", bound=Texts)


async def read_query(request: Request, kind: type[Asked], limits: Limits, photos: bool = False) -> Asked:
    is_json = "json" in request.headers.get("content-type", "").partition(";")[0].lower()
    limited = _with_limit(request, limits.photo_body_bytes if photos and is_json else limits.body_bytes)
    try:
        async with asyncio.timeout(limits.body_seconds):
            fields = await (_json_fields if is_json else _form_fields)(limited, limits)
        # As in LibreTranslate, an empty field is a missing one.
        given = {name: value for name, value in fields.items() if value not in (None, "", [])}
        for name in ("q", "source", "target"):
            if name in kind.__struct_fields__ and name not in given:
                raise InputError(f"missing {name} parameter")
        if photo := given.get("photo"):
            given["photo"] = [*map(_bare_base64, photo)] if isinstance(photo, list) else _bare_base64(photo)
        query = msgspec.convert(given, kind, strict=False)
    except TimeoutError:
        raise HTTPException(408, f"The body took more than {limits.body_seconds:g} seconds") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(str(error)) from None
    require_within(len(query.texts), limits.lines, "texts")
    require_within(sum(map(len, query.texts)), limits.characters, "characters")
    return query


def require_within(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{count:,} {what} exceed the limit of {limit:,}")


def _bare_base64(photo: object) -> object:
    """Browsers give a data: URL, and the base64 command wraps its lines."""
    return _DATA_URL.sub("", photo).translate(_NO_SPACE) if isinstance(photo, str) else photo


async def _json_fields(request: Request, limits: Limits) -> dict[str, Any]:
    body = await request.body()
    # Parsing holds the GIL, and megabytes of [[],[],...] would hold it for seconds.
    require_within(sum(map(body.count, b"[{,")), limits.characters + 2 * limits.lines, "brackets and commas")
    return msgspec.json.decode(body, type=dict[str, Any])


async def _form_fields(request: Request, limits: Limits) -> dict[str, Any]:
    form = await request.form(max_files=0, max_fields=_MOST_FIELDS, max_part_size=limits.body_bytes)
    return {**request.query_params, **form}


def _with_limit(request: Request, most: int) -> Request:
    """The same request, which is refused as soon as its body is known to be too large."""
    received = 0

    def check(size: int) -> None:
        if size > most:
            raise HTTPException(413, f"The request is larger than the limit of {most:,} bytes")

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    check(int(request.headers.get("content-length", 0)))
    return Request(request.scope, receive)
