"""From a query to what /translate answers."""

import asyncio
from itertools import islice
from typing import Any

import numpy as np

from matrex.serving.alignments import alignment
from matrex.serving.lanes import Found, Job, Lanes
from matrex.serving.lines import Lines
from matrex.serving.models import Model, Models
from matrex.serving.queries import Limits, Query, require_within
from matrex.terms.passages import page_of
from matrex_core.arrays import offsets_of, row_of_each
from matrex_core.errors import InputError
from matrex_core.photos.layer import Photos


async def answer(query: Query, models: Models, lanes: Lanes, limits: Limits) -> dict[str, Any]:
    common, source, html = {}, query.source, query.format == "html"
    if source == "auto":
        detected = models.detect(query.texts, models.into(query.target))[0]
        common, source = {"detectedLanguage": detected._asdict()}, detected.language
    model, texts = models.between(source, query.target), [Lines.of(text, html) for text in query.texts]
    lines = [line for text in texts for line in text.lines]
    _check(query, model, await asyncio.to_thread(_passages, lines) if html else lines, limits)
    photos = None
    if any(query.photos):
        album = await asyncio.to_thread(Photos.of, query.photos)
        owners = row_of_each(offsets_of([len(text.lines) for text in texts]))
        photos = album.select(owners % len(album))  # A lone photo goes with every text.
    found = iter(
        await lanes.translate(Job(model.for_html if html else model.translator, query.n, lines, photos))
    )

    def fields() -> list[dict[str, Any]]:
        return [_fields(query, model, text, list(islice(found, len(text.lines)))) | common for text in texts]

    each = await asyncio.to_thread(fields) if query.alignments or query.nbest else fields()
    return each[0] if isinstance(query.q, str) else {name: [one[name] for one in each] for name in each[0]}


def _passages(documents: list[str]) -> list[str]:
    """The lines that the model will be given."""
    return [passage.text for document in documents for passage in page_of(document).passages]


def _check(query: Query, model: Model, lines: list[str], limits: Limits) -> None:
    require_within(len(lines), limits.lines, "lines")
    require_within(max(map(len, lines)), limits.line_characters, "characters in one line")
    require_within(len(lines) * query.n, limits.hypotheses, "translations of lines")
    require_within(sum(map(bool, query.photos)), limits.photos, "photos")
    if any(query.photos) and not model.uses_photos:
        raise InputError("this model takes no photos")
    if isinstance(query.photo, list) and len(query.photo) != len(query.texts):
        raise InputError("photo must list one photo, or null, for each text of q")
    if query.alignments and not model.has_links:
        raise InputError("this model gives no word links, so it has no alignments")
    if query.alignments and query.format == "html":
        raise InputError("alignments are for format text")


def _fields(query: Query, model: Model, text: Lines, found: Found) -> dict[str, Any]:
    # The k-th translation of a text takes the k-th of each line, or its last.
    ranked = [[own[min(k, len(own) - 1)] for own in found] for k in range(max(map(len, found)))]
    versions = [text.joined(line.text for line in lines) for lines in ranked]
    fields: dict[str, Any] = {"translatedText": versions[0]}
    if query.alternatives:
        fields["alternatives"] = versions[1 : query.alternatives + 1]
    if query.nbest:
        fields["nbest"] = [
            {
                "text": version,
                "score": sum(line.score for line in lines),
                "features": {
                    name: np.sum([line.features[name] for line in lines], axis=0).tolist()
                    for name in lines[0].features
                },
            }
            for version, lines in zip(versions[: query.nbest], ranked, strict=False)
        ]
    if query.alignments:
        fields["alignments"] = alignment(text, ranked[0])
    return fields
