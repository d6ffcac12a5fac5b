"""The translators on offer, and which one a pair of language codes means."""

from collections.abc import Iterable
from io import BytesIO
from typing import Any, NamedTuple

from babel import Locale
from py3langid.langid import MODEL_FILE, LanguageIdentifier  # type: ignore[import-untyped]

from matrex.systems.translator import Translator, require_translator
from matrex.systems.wrapping import languages_of
from matrex.terms.markup import MarkupTranslator
from matrex_core.corpus.side import as_side
from matrex_core.errors import InputError
from matrex_core.progress import notice
from matrex_core.text.languages import base_language

UNKNOWN = "und"  # ISO 639's code for it.
_SAMPLE = "Hello <b>there</b>, No. 1. 你好。"
_SAMPLED_CHARACTERS = 1_000


class Detected(NamedTuple):
    language: str
    confidence: float  # In percent, among the languages on offer.


class Model:
    """A translator that has been warmed up: no request waits for kernels, tables or networks to load."""

    def __init__(self, translator: Translator) -> None:
        require_translator(translator)
        self.translator, self.for_html = translator, MarkupTranslator(translator)
        self.source, self.target = (code or UNKNOWN for code in languages_of(translator))
        self.uses_photos = _takes_pictures(translator)
        sample = as_side([_SAMPLE]).with_photos([_blank_photo()] if self.uses_photos else None)
        self.has_links = bool(translator.hypotheses(sample, 2)[0][0].linked_spans(_SAMPLE))
        self.for_html.hypotheses(sample, 1)


class Models:
    def __init__(self, translators: Iterable[Translator]) -> None:
        self.all: list[Model] = []
        for model in map(Model, translators):
            if any((other.source, other.target) == (model.source, model.target) for other in self.all):
                raise InputError(f"two models go from {model.source} to {model.target}; serve them apart")
            self.all.append(model)
        if not self.all:
            raise InputError("there is no model to serve")
        self._identifier = None
        if len({model.source for model in self.all}) > 1:
            self._identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)

    def languages(self) -> list[dict[str, Any]]:
        """As /languages lists them."""
        names = Locale("en").languages
        return [
            {
                "code": code,
                "name": names.get(base_language(code), code),
                "targets": [model.target for model in self.all if model.source == code],
            }
            for code in dict.fromkeys(code for model in self.all for code in (model.source, model.target))
        ]

    def into(self, target: str) -> list[Model]:
        return _having(self.all, "target", target)

    def between(self, source: str, target: str) -> Model:
        return _having(self.into(target), "source", source)[0]

    def detect(self, texts: list[str], models: list[Model]) -> list[Detected]:
        """The source languages of `models`, the likeliest first."""
        codes = list(dict.fromkeys(model.source for model in models))
        if self._identifier is None or len(codes) == 1:
            return [Detected(codes[0], 100.0)]
        chances = dict(self._identifier.rank(" ".join(texts)[:_SAMPLED_CHARACTERS]))
        if unknown := [code for code in codes if base_language(code) not in chances]:
            raise InputError(f"{unknown[0]} cannot be detected; name the source language")
        weights = {code: float(chances[base_language(code)]) + 1e-30 for code in codes}
        found = (Detected(code, round(100 * weights[code] / sum(weights.values()), 1)) for code in codes)
        return sorted(found, key=lambda one: -one.confidence)


def _having(models: list[Model], side: str, code: str) -> list[Model]:
    """With that very code, or else with that language, or else with none that is known."""
    for key, wanted in ((str.lower, code), (base_language, code), (str.lower, UNKNOWN)):
        if having := [model for model in models if key(getattr(model, side)) == key(wanted)]:
            return having
    offered = ", ".join(dict.fromkeys(getattr(model, side) for model in models))
    raise InputError(f"{code[:20]} is not supported as a {side} language; choose from {offered}")


def _takes_pictures(translator: Translator) -> bool:
    """A model that was trained on ready-made features has no network to look at a picture with."""
    if not getattr(translator, "uses_photos", False):
        return False
    try:
        translator.translate([_SAMPLE], photos=[_blank_photo()])
    except InputError as error:
        notice(f"Serving without photos: {error}.")
        return False
    return True


def _blank_photo() -> bytes:
    from PIL import Image  # It comes with the models that take photos.

    file = BytesIO()
    Image.new("RGB", (8, 8)).save(file, "PNG")
    return file.getvalue()
