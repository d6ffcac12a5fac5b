"""Results as HTML. Plots are styled elements, so the browser's fonts draw every script."""

import base64
import io
import math
import unicodedata
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from matrex.tasks.summary import METRIC_NAMES, cell, columns, marks
from matrex_core.corpus.files import FilePath, write_lines
from matrex_core.errors import InputError
from matrex_core.photos.layer import Photo
from matrex_core.text.languages import base_language

_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}


def write_report(results: dict[str, Any], path: FilePath) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": cell, "marks": marks, "columns": columns, "thumbnail": cache(_thumbnail)}
    page = environment.get_template("page.html").render(
        results, metric_names=METRIC_NAMES, axis=_axis, direction=_direction, times=_times(results["steps"])
    )
    write_lines([page], path)


def _axis(test: dict[str, Any], metric: str) -> dict[str, float]:
    scores = [system["scores"][metric] for system in test["systems"]]
    low = math.floor(min(min(own["low"], *own["runs"]) for own in scores))
    high = max(math.ceil(max(max(own["high"], *own["runs"]) for own in scores)), low + 1)
    return {"low": low, "high": high, "scale": 100 / (high - low)}


def _direction(language: str | None, text: str) -> str:
    """A browser would go by the first letter, which may be a copied word of the other language."""
    if language:
        return "rtl" if base_language(language) in _RIGHT_TO_LEFT else "ltr"
    classes = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if classes["R"] + classes["AL"] > classes["L"] else "ltr"


def _times(steps: list[dict[str, Any]]) -> dict[str, dict[str, float]]:
    """Seconds by the entry that a step first served, then by the kind of step."""
    seconds: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for step in steps:
        owner, _, kind = step["name"].partition(": ")
        seconds[owner][kind.partition(" ")[0]] += max(step["seconds"], 0)
    return seconds


def _thumbnail(path: str) -> str:
    """Pixels alone, so that no place or name in a photo's metadata travels with the report."""
    from PIL import Image

    from matrex_core.photos.pixels import read_pixels

    try:
        pixels, file = read_pixels(Photo(Path(path))), io.BytesIO()
    except InputError:  # It has gone since the step ran.
        return ""
    Image.frombytes("RGB", pixels.size, pixels.tobytes()).resize((144, 144)).save(file, "JPEG")
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
