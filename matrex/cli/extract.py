from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import matrex as mx
from matrex.cli import options
from matrex.cli.aligner_options import TreeOptions
from matrex.cli.inputs import as_tokens
from matrex.cli.option_groups import with_option_groups
from matrex.cli.phrase_options import PhraseOptions
from matrex.cli.resources import Resources


@with_option_groups
def extract(
    source: Annotated[str, Argument(metavar="SRC", help="Source sentences.")],
    target: Annotated[str, Argument(metavar="TGT", help="Their translations, line by line.")],
    links: Annotated[str, Argument(metavar="LINKS", help="Their word links, such as 0-0 2-1.")],
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The folder to write into.")],
    *,
    phrasing: PhraseOptions,
    trees: TreeOptions,
    raw: options.Raw = False,
    resources: Resources,
    source_lang: options.SourceLang = None,
    target_lang: options.TargetLang = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Build phrase-table.gz, reordering-table.gz, lex.f2e and lex.e2f, in Moses' format."""
    from phrase_tables import lexical_writer, moses_writer, origins

    if Path(output).is_dir():
        for name in (*moses_writer.FILE_NAMES, *lexical_writer.FILE_NAMES):
            mx.check_output(Path(output, name), [source, target, links, *trees.files(), *phrasing.files()])
    with resources.used_for(output):
        corpus = mx.read_parallel(
            source, target, source_lang=source_lang, target_lang=target_lang, encoding=encoding
        )
        word_links, phrases = mx.read_links(links, encoding=encoding), phrasing.sources(encoding)
        tokens = as_tokens(trees.attach(corpus, encoding), raw)
        table = mx.build_phrase_table(tokens, word_links, phrases, phrasing.smoothing)
        for transform in phrasing.transforms():
            table = transform.transform(table)
        mx.write_lines(origins.contribution_lines(table))
        mx.write_moses_tables(table, output)
        mx.write_lexical_tables(tokens, word_links, output)
