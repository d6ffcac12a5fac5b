from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

import matrex as mx
from matrex.cli import options
from matrex.cli.inputs import check_outputs
from matrex.cli.option_groups import with_option_groups
from matrex.cli.phrase_options import SelectionOptions


@with_option_groups
def select(
    source: Annotated[str, Argument(metavar="SRC", help="In-domain source sentences.")],
    target: Annotated[str, Argument(metavar="TGT", help="Their translations.")],
    *,
    out_of_domain: Annotated[tuple[str, str], Option(metavar="SRC TGT", help="The pairs to choose from.")],
    output: Annotated[
        tuple[str, str], Option("--output", "-o", metavar="SRC TGT", help="Where the chosen go.")
    ],
    selection: SelectionOptions,
    raw: options.Raw = False,
    threads: options.Threads = None,
    source_lang: options.SourceLang = None,
    target_lang: options.TargetLang = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Choose the out-of-domain pairs that suit a corpus. By default, those whose words all occur in it."""
    from matrex_core.corpus.readers import read_parallel_lines
    from matrex_core.progress import log

    check_outputs(list(output), [source, target, *out_of_domain])
    selector = replace(selection, select=selection.select or "vocabulary").selector()
    assert selector is not None
    corpus = mx.read_parallel(
        source, target, source_lang=source_lang, target_lang=target_lang, encoding=encoding
    )
    lines, languages = read_parallel_lines(*out_of_domain, encoding=encoding)
    with mx.use_threads(threads):
        text, tokens = mx.TextModel.learn(corpus, tokenized=not raw)
        kept = selector.select(
            tokens,
            text.prepare(
                mx.ParallelCorpus(lines[0], lines[1], source_lang=languages[0], target_lang=languages[1])
            ),
        )
    for side, path in zip(lines, output, strict=True):
        mx.write_lines((line for line, keep in zip(side, kept, strict=True) if keep), path)
    log.info(f"Selected {kept.sum():,} of {len(kept):,} pairs.")
