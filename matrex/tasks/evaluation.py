"""One test condition: translate, score, test for significance, and find where systems differ most."""

from dataclasses import asdict
from statistics import fmean
from typing import Any

import numpy as np

from matrex.systems.explanation import explain
from matrex.systems.phrase_based import PhraseBasedTranslator
from matrex.systems.translator import Translator, require_translator
from matrex.systems.wrapping import languages_of
from matrex.tasks.calls import Call
from matrex.tasks.plan import Condition
from matrex.tasks.steps import Steps
from matrex_core.corpus.parallel import ParallelCorpus, require_corpus
from matrex_core.corpus.side import PHOTOS, Sentences, Side, as_side
from matrex_core.metrics.scores import metric_splitter, output_statistics
from matrex_core.metrics.significance import estimate
from matrex_core.metrics.statistics import Statistics
from matrex_core.photos.pixels import read_pixels
from matrex_core.text.languages import require_same_languages
from phrase_tables.table_smoothing import unknown_rate

_EXAMPLES = 4  # In each direction.

Result = dict[str, Any]


def evaluate(
    name: str, test: Condition, settings: dict[str, Any], steps: Steps
) -> tuple[Result, dict[str, list[list[str]]]]:
    """The test's part of the results, and each system's translations, run by run."""
    pairs, translated, scored, rows, lines = _pairs(test), translations(name, test), {}, [], {}
    for system in test.systems:
        scoring = {
            "outputs": translated[system],
            "pairs": pairs,
            "metrics": settings["metrics"],
            **test.scoring,
        }
        scored[system] = Call(_measure, scoring, f"{system}: score {name}")
        lines[system] = [output["lines"] for output in steps.value(translated[system])]
        steps.release()
    for system, runs in test.systems.items():
        baseline = test.against.get(system)
        testing = {"ours": scored[system], "theirs": baseline and scored[baseline]}
        testing |= {key: settings[key] for key in ("metrics", "trials", "seed")}
        row: Result = {"name": system, "baseline": baseline, "runs": len(runs)}
        row |= steps.value(Call(_estimates, testing, f"{system}: significance {name}"))
        row |= {"unknown": steps.value(translated[system][0])["unknown"], "differences": []}
        if baseline:
            both = {
                key: [calls[baseline], calls[system]]
                for key, calls in (
                    ("systems", {own: test.systems[own][0] for own in (baseline, system)}),
                    ("outputs", {own: translated[own][0] for own in (baseline, system)}),
                    ("scored", scored),
                )
            }
            row["differences"] = steps.value(
                Call(_differences, {"pairs": pairs, **both}, f"{system}: differences {name}")
            )
        rows.append(row)
        steps.release()
    return {"name": name, "note": test.note, **steps.value(checking(name, test)), "systems": rows}, lines


def checking(name: str, test: Condition) -> Call:
    return Call(_check, {"pairs": _pairs(test)}, f"{name}: check")


def _check(pairs: ParallelCorpus) -> Result:
    for photo in pairs.source.photos.compact().album:
        if not photo.is_features:
            read_pixels(photo)
    return describe(pairs)


def translations(name: str, test: Condition) -> dict[str, list[Call]]:
    return {
        system: [
            Call(_translate, {"system": run, "pairs": _pairs(test)}, f"{system}: translate {name}")
            for run in runs
        ]
        for system, runs in test.systems.items()
    }


def _pairs(test: Condition) -> Call:
    return Call(_test_pairs, {"data": test.data, "source": test.source})


def describe(data: object) -> Result:
    if not isinstance(data, ParallelCorpus):
        return {"lines": len(data)} if isinstance(data, Side | list) else {}
    return {
        "lines": len(data),
        "languages": [data.source.language, data.target.language],
        "references": len(data.references),
        "photos": int(data.source.photos.present.sum()),
    }


def _test_pairs(data: ParallelCorpus, source: Sentences | None) -> ParallelCorpus:
    require_corpus(data, "a test's data")
    if source is None:
        return data
    pairs = ParallelCorpus(as_side(source, "source", data.source.language), data.target, data.more_references)
    return pairs if PHOTOS in pairs.source.layers else pairs.with_photos(data.source.layers.get(PHOTOS))


def _translate(system: Translator, pairs: ParallelCorpus) -> Result:
    require_translator(system)
    complaint = "the system goes from {} to {}, but the test from {} to {}"
    require_same_languages(languages_of(system), (pairs.source.language, pairs.target.language), complaint)
    first = system
    while getattr(first, "translators", None):
        first = first.translators[0]  # type: ignore[attr-defined]
    unknown = None  # A neural model spells any word in pieces.
    if isinstance(first, PhraseBasedTranslator):
        unknown = unknown_rate(first.decoder.table, first.text.prepare_source(pairs.source).tokens)
    return {"lines": system.translate(pairs.source), "unknown": unknown}


def _measure(outputs: list[Result], pairs: ParallelCorpus, metrics: list[str], **options: Any) -> Result:
    """chrF is always among them, since it ranks single sentences best."""
    runs = [output["lines"] for output in outputs]
    found = output_statistics(runs, pairs.references, metrics=[*metrics, "chrf"], **options)
    words = Side.from_lines(line for run in runs for line in run)
    words = words if options["tokenized"] else words.split_words(metric_splitter(None, pairs.target))
    return {
        "length": fmean(words.lengths.tolist()),
        "runs": [{name: [own.values.tolist(), own.signature] for name, own in run.items()} for run in found],
    }


def _statistics(measured: Result, metric: str) -> list[Statistics]:
    return [Statistics(metric, np.array(run[metric][0]), run[metric][1]) for run in measured["runs"]]


def _estimates(ours: Result, theirs: Result | None, metrics: list[str], trials: int, seed: int) -> Result:
    scores = {}
    for metric in metrics:
        found = estimate(
            _statistics(ours, metric), _statistics(theirs, metric) if theirs else None, trials, seed
        )
        scores[metric] = asdict(found) | {"runs": list(found.runs)}
    return {"scores": scores, "length": ours["length"]}


def _differences(
    pairs: ParallelCorpus, systems: list[Translator], outputs: list[Result], scored: list[Result]
) -> list[Result]:
    """The lines on which the first run of the second system gains and loses most against the first's."""
    scores = [_statistics(own, "chrf")[0].sentence_scores() for own in scored]
    gains = scores[1] - scores[0]
    order = np.argsort(-gains, kind="stable")
    rows = np.concatenate([order[gains[order] > 0][:_EXAMPLES], order[gains[order] < 0][-_EXAMPLES:]])
    chosen = pairs.select(rows)
    phrases = [_phrases(system, chosen.source) for system in systems]
    return [
        {
            "line": row + 1,
            "source": " ".join(chosen.source[at]),
            "reference": " ".join(chosen.target[at]),
            "photo": None
            if photo is None or photo.is_features or isinstance(photo.content, bytes)
            else str(photo.content),
            "translations": [
                {"text": output["lines"][row], "chrf": float(own[row]), "phrases": explained[at]}
                for output, own, explained in zip(outputs, scores, phrases, strict=True)
            ],
        }
        for at, row in enumerate(rows.tolist())
        for photo in [chosen.source.photos[at]]
    ]


def _phrases(system: Translator, source: Side) -> list[list[Result]]:
    if not (len(source) and getattr(system, "explains", False)):
        return [[] for _ in source]
    return [
        [{"source": own.source, "target": own.target, "origins": list(own.origins)} for own in line.phrases]
        for line in explain(system, source)
    ]
