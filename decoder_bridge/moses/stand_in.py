"""What the `moses` command does with its flags, done by our decoder."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import BinaryIO

from decoder_bridge.decoder import Decoder
from decoder_bridge.features import UNKNOWN_NAME
from decoder_bridge.moses.exporting import moses_spelling
from decoder_bridge.moses.importing import MosesModel
from decoder_bridge.moses.ini import ABBREVIATIONS, COMMAND_LINE, Ini, weight_lines
from decoder_bridge.moses.markup import parse_markup, walls_at_punctuation
from decoder_bridge.nbest import MAX_NBEST, NBestList, batches
from matrex_core.corpus.escaping import unescape
from matrex_core.corpus.files import (
    STANDARD_STREAM,
    check_output,
    open_output,
    put_lines,
    read_lines,
    write_lines,
)
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError, require_range
from matrex_core.parallel import use_threads

_HANDLED = frozenset(
    (
        *("input-file", "n-best-list", "show-weights", "xml-input", "monotone-at-punctuation"),
        *("alignment-output-file", "print-alignment-info", "print-alignment-info-in-n-best"),
    )
)


def run_as_moses(given: Mapping[str, Sequence[str]]) -> None:
    """`given` holds each flag's name, without its dash, and its values."""
    flags = {ABBREVIATIONS.get(name, name): values for name, values in given.items()}
    if len(config := flags.pop("config", [])) != 1:
        raise InputError("name one moses.ini with -f")
    model = MosesModel.of(ini := Ini.read(config[0], flags), _HANDLED)
    if ini.is_on("show-weights"):
        write_lines(
            f"{line.name} UNTUNEABLE"
            if name == UNKNOWN_NAME
            else weight_lines({line.name: model.weights[name]})[0]
            for name, line in model.features.items()
        )
        return
    source, links_path = ini.text("input-file", STANDARD_STREAM), ini.text("alignment-output-file", "")
    nbest_path, size = _nbest_list(ini)
    for path in filter(None, (nbest_path, links_path)):
        check_output(path, [source, ini.path, *model.files().values()])
    lines = read_lines(source)
    threads = None if ini.words("threads") in ([], ["all"]) else ini.integer("threads", 1)
    with use_threads(threads), ExitStack() as stack:
        files: list[BinaryIO | None] = [
            stack.enter_context(open_output(path)) if path else None for path in (nbest_path, links_path)
        ]
        for first, nbest, texts in _translate(ini, model.decoder(), lines, source, size):
            links = [] if nbest.links is None else list(nbest.links.select(nbest.offsets[:-1]).lines())
            if ini.is_on("print-alignment-info"):
                texts = list(map("{} ||| {}".format, texts, links))
            if nbest_path != STANDARD_STREAM:
                write_lines(texts)
            for file, content in zip(
                files, (_as_moses_lists(model, nbest).moses_lines(first), links), strict=True
            ):
                if file:
                    put_lines(content, file)


def _nbest_list(ini: Ini) -> tuple[str, int]:
    """Lists are distinct whether that is asked for or not."""
    words = [line.text for line in ini.sections.get("n-best-list", [])]
    words = words[0].split() if len(words) == 1 else words
    if "n-best-list" not in ini.sections:
        return "", 1
    if len(words) < 2 or words[2:] not in ([], ["distinct"]):
        raise InputError("-n-best-list takes FILE SIZE [distinct]")
    size = ini.as_integer(COMMAND_LINE, "the n-best size", words[1])
    require_range("the n-best size", size, 1, MAX_NBEST)
    return words[0], size


def _translate(
    ini: Ini, decoder: Decoder, lines: list[str], path: str, size: int
) -> Iterator[tuple[int, NBestList, list[str]]]:
    """For each batch, its first line's number, its lists, and its best translations in Moses' spelling."""
    given = parse_markup(lines, ini.text("xml-input", "pass-through"), path)
    spelt_so = set(given.tokens.vocabulary.words)
    given = replace(given, tokens=given.tokens.map_words(unescape))
    if ini.is_on("monotone-at-punctuation"):
        walls = walls_at_punctuation(given.tokens)
        given = replace(given, walls=walls if given.walls is None else walls | given.walls)
    for batch in batches(given.tokens, size):
        nbest = decoder.decode(given.part(batch), size)
        best: Side = nbest.top(1).tokens.map_words(
            lambda word: word if word in spelt_so else moses_spelling(word)
        )
        yield batch.start, nbest, best.lines()


def _as_moses_lists(model: MosesModel, nbest: NBestList) -> NBestList:
    """With the ini's features alone, under its names."""
    listed = {name: line.name for name, line in model.features.items() if name != UNKNOWN_NAME}
    nbest = nbest.with_layout({name: nbest.layout[name] for name in listed})
    return replace(
        nbest,
        layout={theirs: nbest.layout[name] for name, theirs in listed.items()},
        links=nbest.links if model.ini.is_on("print-alignment-info-in-n-best") else None,
    )
