"""A Moses model as one of ours. What we cannot run is refused by name."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from decoder_bridge import features
from decoder_bridge.decoder import MOST_OPTIONS, MOST_POPS, Decoder, SearchSettings
from decoder_bridge.features import MAIN_LM, REORDERING_NAME, TABLE_NAME, UNKNOWN_NAME
from decoder_bridge.moses.ini import PLAIN_FEATURES, FeatureLine, Ini
from decoder_bridge.nbest_reader import LARGEST_VALUE
from decoder_bridge.search import MAX_DISTORTION_LIMIT
from matrex_core.errors import InputError
from matrex_core.lm.arpa_reader import read_arpa
from matrex_core.lm.kenlm_model import is_binary
from matrex_core.lm.kneser_ney import train_lm
from matrex_core.lm.model import LanguageModel
from matrex_core.progress import notice
from phrase_tables.moses_reader import read_moses_tables

_LM_KINDS = "KENLM", "SRILM", "IRSTLM"
_OUR_NAMES = {
    "PhraseDictionaryMemory": TABLE_NAME,
    "LexicalReordering": REORDERING_NAME,
    **{kind: name for name, kind in PLAIN_FEATURES.items()},
}
_BINARISED = (
    "PhraseDictionaryBinary",
    "PhraseDictionaryCompact",
    "PhraseDictionaryOnDisk",
    "ProbingPT",
    "Mmsapt",
)
_FACTOR_KEYS = "factor", "input-factor", "output-factor"
_KEYS = {
    *_FACTOR_KEYS,
    "num-features",
    "path",
    "table-limit",
    "type",
    "order",
    "lazyken",
    "load",
    "cache-size",
}
_REORDERING_TYPES = {
    f"{model}msd-bidirectional-fe{ending}" for model in ("", "wbe-", "phrase-") for ending in ("", "-allff")
}
_SECTIONS = {
    *(
        "feature",
        "feature-overwrite",
        "weight",
        "weight-overwrite",
        "mapping",
        "input-factors",
        "output-factors",
    ),
    *("inputtype", "search-algorithm", "distortion-limit", "cube-pruning-pop-limit", "stack", "ttable-limit"),
    # These steer only how Moses itself works.
    *("threads", "verbose", "beam-threshold", "cube-pruning-diversity", "cube-pruning-lazy-scoring"),
    *("cube-pruning-deterministic-search", "n-best-factor", "max-trans-opt-per-coverage", "minphr-memory"),
    *("minlexr-memory", "max-partial-trans-opt", "use-persistent-cache", "persistent-cache-size"),
}
_POPS_FOR_EACH_IN_A_STACK = 5


@dataclass(frozen=True)
class MosesModel:
    """A checked moses.ini. Both dictionaries go by our names of the features, in the ini's order."""

    ini: Ini
    features: dict[str, FeatureLine]
    weights: dict[str, list[float]]

    @classmethod
    def of(cls, ini: Ini, handled: frozenset[str] = frozenset()) -> Self:
        """`handled` names further sections, which the caller acts on."""
        lines = _by_our_names(ini)
        _check_sections(ini, handled)
        if TABLE_NAME not in lines:
            raise InputError(f"{ini.path} has no phrase table: [feature] lacks PhraseDictionaryMemory")
        given, weights = ini.weights(), {}
        for name, line in lines.items():
            number, weights[name] = given.pop(line.name, (line.number, [1.0] * (name == UNKNOWN_NAME)))
            size = len(features.default_weights().get(name, [0]))
            if name == TABLE_NAME:
                size = ini.as_integer(line.number, "num-features", line.settings.get("num-features", "4"))
            if len(weights[name]) != size or not all(abs(one) < LARGEST_VALUE for one in weights[name]):
                raise ini.error(number, f"{line.name} needs {size} finite weights, not {weights[name]}")
        for name, (number, _) in given.items():
            raise ini.error(number, f"there are weights for {name}, which is not among the features")
        return cls(ini, lines, weights)

    def files(self) -> dict[str, Path]:
        return {name: self.ini.file_of(line) for name, line in self.features.items() if _has_file(name, line)}

    def decoder(self) -> Decoder:
        files = self.files()
        table, reordering = files.pop(TABLE_NAME), files.pop(REORDERING_NAME, None)
        for name, path in files.items():
            if is_binary(path):
                cause = f"{path} is a binarised language model; give the ARPA file that it was built from"
                raise self.ini.error(self.features[name].number, cause)
        search = self._search()
        lms: dict[str, LanguageModel] = {name: read_arpa(path) for name, path in files.items()}
        return Decoder(
            read_moses_tables(table, reordering, scores=len(self.weights[TABLE_NAME])),
            lms.pop(MAIN_LM) if lms else train_lm(["unused"], 1),
            self.weights,
            search,
            lms,
        )

    def _search(self) -> SearchSettings:
        ini, table = self.ini, self.features[TABLE_NAME]
        jump = ini.integer("distortion-limit", -1)
        if not 0 <= jump <= MAX_DISTORTION_LIMIT:
            jump = MAX_DISTORTION_LIMIT
            notice(f"The distortion limit is {jump}, the most that MaTrEx allows.")
        if ini.integer("search-algorithm", 0):
            pops = ini.integer("cube-pruning-pop-limit", 1000)
        else:
            pops = _POPS_FOR_EACH_IN_A_STACK * ini.integer("stack", 200)
        options = ini.as_integer(table.number, "table-limit", table.settings.get("table-limit", "20"))
        options = ini.integer("ttable-limit", options)
        return SearchSettings(
            min(pops or MOST_POPS, MOST_POPS), jump, min(options or MOST_OPTIONS, MOST_OPTIONS)
        )


def _has_file(name: str, line: FeatureLine) -> bool:
    return name in (TABLE_NAME, REORDERING_NAME) or line.kind in _LM_KINDS


def _by_our_names(ini: Ini) -> dict[str, FeatureLine]:
    lines: dict[str, FeatureLine] = {}
    for line in ini.features():
        lms = sum(other.kind in _LM_KINDS for other in lines.values())
        name = f"LM{lms}" if line.kind in _LM_KINDS else _OUR_NAMES.get(line.kind, "")
        if cause := _why_not(line, name, name in lines or name == f"LM{features.MOST_LMS}"):
            raise ini.error(line.number, cause)
        lines[name] = line
    return lines


def _why_not(line: FeatureLine, name: str, surplus: bool) -> str | None:
    if line.kind in _BINARISED:
        return f"{line.kind} is a binarised table; give the text table that it was built from"
    if not name:
        return f"MaTrEx has no feature {line.kind}"
    if surplus:
        most = features.MOST_LMS if line.kind in _LM_KINDS else 1
        return f"{line.name} is one {line.kind} too many: MaTrEx runs at most {most}"
    for key, value in line.settings.items():
        if key in _FACTOR_KEYS and value != "0":
            return f"{key}={value} needs factors, and MaTrEx runs only models of plain words"
        if key not in _KEYS or (key == "type" and value not in _REORDERING_TYPES):
            return f"MaTrEx cannot run {line.kind} with {key}={value}"
    return None


def _check_sections(ini: Ini, handled: frozenset[str]) -> None:
    def refuse(section: str, cause: str) -> InputError:
        number = next((line.number for line in ini.sections[section]), None)
        return InputError(f"{ini.path}: {cause}") if number is None else ini.error(number, cause)

    if "ttable-file" in ini.sections:
        raise refuse(
            "ttable-file", "[ttable-file] is of Moses 1; convert it with convert-moses-ini-to-v2.perl"
        )
    if ini.integer("search-algorithm", 0) not in (0, 1):
        raise refuse(
            "search-algorithm", "this search is for hierarchical rules; MaTrEx runs phrase-based models"
        )
    for section in ("input-factors", "output-factors"):
        if ini.words(section) not in ([], ["0"]):
            raise refuse(section, f"{section} needs factors, and MaTrEx runs only models of plain words")
    if ini.words("mapping") not in ([], ["T", "0"], ["0", "T", "0"]):
        raise refuse("mapping", "MaTrEx runs one translation step, 0 T 0, with no factors or generation")
    if ini.integer("inputtype", 0):
        raise refuse("inputtype", "MaTrEx reads plain text, not lattices, confusion networks or trees")
    for section in ini.sections:
        if section not in _SECTIONS | handled and ini.is_on(section):
            spelling = f"-{section}" if section in ini.flags else f"[{section}]"
            raise refuse(section, f"MaTrEx cannot honour {spelling}")
