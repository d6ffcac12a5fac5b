"""The commands that link stretches of words: sub-trees and chunks."""

from typing import Annotated

from typer import Option

import matrex as mx
from matrex.cli import options
from matrex.cli.aligner_options import TreeOptions
from matrex.cli.inputs import as_tokens
from matrex.cli.option_groups import with_option_groups
from matrex.cli.phrase_options import MarkerOptions, SubtreeOptions

_Links = Annotated[str | None, Option(metavar="FILE", help="Word links. By default, the native aligner's.")]


@with_option_groups
def subtrees(
    source: options.Source,
    target: options.Target = None,
    *,
    trees: TreeOptions,
    variant: SubtreeOptions,
    links: _Links = None,
    raw: options.Raw = False,
    threads: options.Threads = None,
    source_lang: options.SourceLang = None,
    target_lang: options.TargetLang = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Link the nodes of parallel trees. Writes their spans, as 0:2-0:3."""
    mx.check_output(output, [source, target, links, *trees.files()])
    aligner = variant.subtree_aligner()
    corpus = mx.read_parallel(
        source, target, source_lang=source_lang, target_lang=target_lang, encoding=encoding
    )
    with mx.use_threads(threads):
        tokens = as_tokens(trees.attach(corpus, encoding), raw)
        aligner.align(tokens, _lexicon(tokens, links, encoding)).write(output)


@with_option_groups
def chunk(
    source: options.Input = "-",
    target: options.Target = None,
    *,
    markers: MarkerOptions,
    links: _Links = None,
    raw: options.Raw = False,
    threads: options.Threads = None,
    source_lang: Annotated[
        str | None,
        Option("--source-lang", "--language", metavar="CODE", help="By default, from the file name."),
    ] = None,
    target_lang: options.TargetLang = None,
    encoding: options.Encoding = "utf-8",
    output: options.Output = "-",
) -> None:
    """Cut text into chunks at marker words. Given its translation too, link the chunks, as 0:2-0:3."""
    from matrex_core.text.model import tokenizer_for_translation

    mx.check_output(output, [source, target, links, *markers.files()])
    phrases = markers.chunk_phrases(encoding)
    if target is None:
        text = mx.read_side(source, language=source_lang, encoding=encoding)
        chunks = phrases.source_chunker.chunk(
            mx.tokenize(text, tokenizer=tokenizer_for_translation(text.language)) if raw else text,
            text.language,
        )
        return mx.write_lines(chunks.lines(), output)
    corpus = mx.read_parallel(
        source, target, source_lang=source_lang, target_lang=target_lang, encoding=encoding
    )
    phrases.check(corpus)
    with mx.use_threads(threads):
        tokens = as_tokens(corpus, raw)
        phrases.align(tokens, _lexicon(tokens, links, encoding)).write(output)


def _lexicon(tokens: "mx.ParallelCorpus", links: str | None, encoding: str) -> "mx.BilingualLexicon":
    return mx.BilingualLexicon.of(
        tokens, mx.read_links(links, encoding=encoding) if links else mx.NativeAligner().align(tokens)
    )
