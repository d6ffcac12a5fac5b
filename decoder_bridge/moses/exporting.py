"""One of our decoders as a folder that Moses runs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from decoder_bridge.decoder import Decoder
from decoder_bridge.features import MAIN_LM, REORDERING_NAME, TABLE_NAME, UNKNOWN_NAME
from decoder_bridge.moses.ini import PLAIN_FEATURES, weight_lines
from matrex_core.corpus.escaping import escaper
from matrex_core.corpus.files import write_lines
from matrex_core.lm.arpa_writer import RESERVED as RESERVED_IN_ARPA
from matrex_core.lm.arpa_writer import write_arpa
from matrex_core.lm.class_model import ClassLanguageModel
from matrex_core.lm.model import LanguageModel
from phrase_tables.moses_writer import FILE_NAMES, RESERVED, write_moses_tables

HEADER = "# Written by MaTrEx."
INI = "moses.ini"
_UNKNOWN_FACTOR = "UNK"  # What Moses puts in the further factors of a copied word.
_SAMPLED_WORDS = 200_000

# A word as the tables, the language models and the input of an exported model all spell it.
moses_spelling = escaper(f"{RESERVED}|{RESERVED_IN_ARPA}")


def class_models(decoder: Decoder) -> dict[str, ClassLanguageModel]:
    return {name: lm for name, lm in decoder.lms.items() if isinstance(lm, ClassLanguageModel)}


def features_moses_lacks(decoder: Decoder) -> list[str]:
    known = {*PLAIN_FEATURES, TABLE_NAME, REORDERING_NAME, *decoder.lms}
    return [name for name in decoder.layout if name not in known and any(decoder.weights.get(name, ()))]


def without_class_models(decoder: Decoder) -> Decoder:
    """The word penalty takes over their mean cost of a word, so that translations keep their length."""
    dropped, words = class_models(decoder), decoder.table.target_tokens[:_SAMPLED_WORDS]
    weights = {name: values for name, values in decoder.weights.items() if name not in dropped}
    for name, lm in dropped.items():
        ids = lm.word_ids(decoder.table.target_vocabulary.words)[words]
        # The median, since this running text has no marks between its sentences.
        cost = -float(np.median(lm.score_words(ids, np.array([0, len(ids)]))[0]))
        weights["WordPenalty0"] = [
            weights.get("WordPenalty0", [0])[0] + decoder.weights.get(name, [0])[0] * cost
        ]
    kept = {name: lm for name, lm in decoder.more_lms.items() if name not in dropped}
    return replace(decoder, weights=weights, more_lms=kept)


def write_moses_model(
    decoder: Decoder, folder: Path, prefix: str = "", comments: tuple[str, ...] = ()
) -> None:
    """Word classes become further output factors. `prefix` goes before each file's name in the ini."""
    factors = class_models(decoder)
    spellers = [_class_speller(lm) for lm in factors.values()]
    write_moses_tables(
        decoder.table,
        folder,
        moses_spelling,
        lambda word: "".join(f"|{spell(word)}" for spell in spellers),
    )
    table_factors = "input-factor=0 output-factor=" + ",".join(map(str, range(1 + len(factors))))
    lines = [
        *PLAIN_FEATURES.values(),
        f"PhraseDictionaryMemory name={TABLE_NAME} num-features={decoder.layout[TABLE_NAME]} "
        f"path={prefix}{FILE_NAMES[0]} {table_factors} table-limit={decoder.search.table_limit}",
        f"LexicalReordering name={REORDERING_NAME} num-features=6 type=wbe-msd-bidirectional-fe-allff "
        f"path={prefix}{FILE_NAMES[1]} input-factor=0 output-factor=0",
    ]
    for number, (name, lm) in enumerate(decoder.lms.items()):
        file = "lm.arpa" if name == MAIN_LM else f"lm{number}.arpa"
        factor = 1 + list(factors).index(name) if name in factors else 0
        write_arpa(_over_classes(factors[name]) if factor else lm, folder / file, moses_spelling)
        lines.append(f"KENLM name={name} factor={factor} path={prefix}{file} order={lm.order}")
    lacking = features_moses_lacks(decoder)
    weights = {name: decoder.weights.get(name, [0] * size) for name, size in decoder.layout.items()}
    weights = {
        UNKNOWN_NAME: [decoder.unknown_weight],
        **{k: v for k, v in weights.items() if k not in lacking},
    }
    sections: dict[str, Sequence[object]] = {
        "input-factors": [0],
        "mapping": ["0 T 0"],
        "distortion-limit": [decoder.search.distortion_limit],
        "search-algorithm": [1],
        "cube-pruning-pop-limit": [decoder.search.pop_limit],
        "feature": lines,
        "weight": weight_lines(weights),
    }
    body = (str(line) for name, own in sections.items() for line in ("", f"[{name}]", *own))
    write_lines([HEADER, *(f"# {comment}" for comment in comments), *body], folder / INI)


def _class_names(lm: ClassLanguageModel) -> list[str]:
    return [_UNKNOWN_FACTOR if at == lm.classes[-1] else f"C{at}" for at in range(lm.class_count)]


def _class_speller(lm: ClassLanguageModel) -> Callable[[str], str]:
    names = _class_names(lm)
    return lambda word: names[lm.classes[lm.vocabulary.id(word)]]


def _over_classes(lm: ClassLanguageModel) -> LanguageModel:
    """Fit only for writing: its vocabulary is in the order of the ids, not of the alphabet."""
    return LanguageModel(replace(lm.vocabulary, words=_class_names(lm)), lm.counts, lm.automaton)
