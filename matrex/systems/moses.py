"""Whole translators to and from Moses' folders."""

from dataclasses import replace
from pathlib import Path

from decoder_bridge.moses.exporting import (
    HEADER,
    INI,
    class_models,
    features_moses_lacks,
    without_class_models,
    write_moses_model,
)
from decoder_bridge.moses.importing import MosesModel
from decoder_bridge.moses.ini import Ini, ini_spelling, weight_lines
from matrex.systems.phrase_based import PhraseBasedTranslator
from matrex.systems.translator import Translator
from matrex.systems.tuning import Tuning
from matrex_core.corpus.files import FilePath, check_output, read_lines, write_lines
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.side import Sentences, as_side
from matrex_core.errors import InputError
from matrex_core.progress import notice
from matrex_core.text.model import TextModel

# They shape the input and output of one run, and are no part of a model.
_RUN_SECTIONS = frozenset(("n-best-list", "input-file", "alignment-output-file", "print-alignment-info"))


def import_moses(
    path: FilePath, *, source_lang: str | None = None, target_lang: str | None = None
) -> PhraseBasedTranslator:
    """Read a moses.ini with its text tables and ARPA files. The result takes tokens, as Moses did."""
    ini = Ini.read(path)
    decoder = MosesModel.of(ini, _RUN_SECTIONS | {"xml-input"}).decoder()
    if ini.words("xml-input") not in ([], ["pass-through"]):
        notice("The imported model reads no XML markup; for that, run the ini with matrex-moses.")
    return PhraseBasedTranslator(TextModel(source_lang, target_lang, True), decoder)


def export_moses(
    model: Translator, folder: FilePath, *, factors: bool = False, only_for: Sentences | None = None
) -> list[str]:
    """Write moses.ini, tables and language models. Return what Moses lacks, which notices name too.

    `factors` keeps word classes, which `moses` runs but not `moses2`.
    `only_for` filters the tables to a text.
    """
    if not isinstance(model, PhraseBasedTranslator):
        raise InputError(f"only a phrase-based model can be exported, not a {type(model).__name__}")
    place, decoder = _export_folder(folder), model.decoder
    lacking = [f"the feature {name}" for name in features_moses_lacks(decoder)]
    if not factors:
        remedy = "tune the weights again, or keep it with --factors, which moses runs but not moses2"
        lacking += [f"the word classes of {name}: {remedy}" for name in class_models(decoder)]
        decoder = without_class_models(decoder)
    if model.back_off:
        lacking.append("the back-off for unknown words, all of which Moses copies")
    if model.memory is not None:
        lacking.append("the stored translations of whole sentences")
    if not model.text.tokenized:
        lacking.append(
            "the rules for raw text: prepare input with `matrex tokenize --model`, and finish output with "
            "`matrex detokenize --model`; numbers and codes are not protected, nor paragraphs divided"
        )
    if only_for is not None:
        tokens = model.text.prepare_source(as_side(only_for, "only_for")).tokens
        decoder = replace(decoder, table=decoder.table_for(tokens))
    comments = [f"Left out: {what}." for what in lacking]
    if not (prefix := ini_spelling(place)):
        comments.append(
            "Moses cannot read this folder's path, so the ini's paths are relative: run it there."
        )
    place.mkdir(parents=True, exist_ok=True)
    write_lines([HEADER, "# Unfinished."], place / INI)  # So that a killed export can be run again.
    write_moses_model(decoder, place, f"{prefix}/" if prefix else "", tuple(comments))
    for comment in comments:
        notice(comment)
    return lacking


def tune_moses(
    path: FilePath, dev: ParallelCorpus, output: FilePath, tuning: Tuning = Tuning(), *, seed: int = 1
) -> PhraseBasedTranslator:
    """Tune a moses.ini with our decoder, and write it again with the new weights."""
    model = MosesModel.of(Ini.read(path), _RUN_SECTIONS)
    files = model.files()
    check_output(output, [path, *files.values()])
    tuned = PhraseBasedTranslator(TextModel(None, None, True), model.decoder()).tune(dev, tuning, seed=seed)
    lines = dict(enumerate(read_lines(path), 1))
    if Path(output).resolve().parent != Path(path).resolve().parent:
        for name, file in files.items():
            line = model.features[name]
            moved = f"path={ini_spelling(file) or line.settings['path']}"
            lines[line.number] = lines[line.number].replace(f"path={line.settings['path']}", moved)
    for section in ("weight", "weight-overwrite"):
        for number, _ in model.ini.sections.get(section, []):
            del lines[number]
    kept = [text for text in lines.values() if text.strip() not in ("[weight]", "[weight-overwrite]")]
    weights = {line.name: tuned.decoder.weights[name] for name, line in model.features.items()}
    write_lines([*kept, "[weight]", *weight_lines(weights)], output)
    return tuned


def _export_folder(folder: FilePath) -> Path:
    place = Path(folder)
    if place.is_file():
        raise InputError(f"cannot export to {place}: it is a file")
    ours = (place / INI).is_file() and read_lines(place / INI)[:1] == [HEADER]
    if place.exists() and any(place.iterdir()) and not ours:
        raise InputError(f"{place} holds other files and is no export of ours; choose a new or empty folder")
    return place
