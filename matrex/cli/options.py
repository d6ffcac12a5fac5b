"""Arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

Model = Annotated[str, Argument(metavar="MODEL", help="A model folder.")]
Input = Annotated[str, Argument(metavar="[INPUT]", help="One sentence a line; - is standard input.")]
Source = Annotated[
    str, Argument(metavar="SRC", help="Source sentences, or a whole corpus: |||, TSV, CSV, TMX or XLIFF.")
]
Target = Annotated[str | None, Argument(metavar="[TGT]", help="Their translations, line by line.")]
References = Annotated[list[str], Argument(metavar="REF [REF ...]", help="One file for each reference set.")]

Output = Annotated[
    str, Option("--output", "-o", metavar="FILE", help="Where to write; - is standard output.")
]
OutputModel = Annotated[str, Option("--output", "-o", metavar="MODEL", help="The model folder to write.")]
DevSource = Annotated[str | None, Option(metavar="FILE", help="Sentences to tune on.")]
DevRefs = Annotated[
    list[str] | None,
    Option("--dev-ref", metavar="FILE", help="Their translations; repeat for more references."),
]
Synthetic = Annotated[
    tuple[str, str] | None,
    Option(metavar="SRC TGT", help="More pairs, whose source is made up: see matrex back-translate."),
]
Encoding = Annotated[str, Option(metavar="NAME", help="The encoding of the input. Output is always UTF-8.")]
Columns = Annotated[
    tuple[str, str] | None,
    Option(metavar="SRC TGT", help="Which columns of a CSV or TSV file: names, or numbers from 1."),
]
SourceLang = Annotated[str | None, Option(metavar="CODE", help="By default, from the file name.")]
TargetLang = Annotated[str | None, Option(metavar="CODE", help="By default, from the file name.")]
Tokenized = Annotated[bool, Option("--tokenized", help="The text is tokens already: leave it as it is.")]
Raw = Annotated[bool, Option("--raw", help="The text is not tokens yet: tokenise it first.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="The same seed gives the same model.")]
Threads = Annotated[int | None, Option(min=1, metavar="N", help="By default, every available core.")]
Memory = Annotated[
    str | None, Option(metavar="SIZE", help="Such as 4G. By default, half of what the machine has.")
]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Send the work to this Dask scheduler.")]
OneBased = Annotated[bool, Option("--one-based", help="The gold links count words from 1.")]
StanzaModels = Annotated[
    str | None, Option(metavar="DIR", help="Stanza's models. By default, it downloads them.")
]
Tokenizer = Annotated[str | None, Option(metavar="NAME", help="rules, chinese, arabic or subwords:N.")]
Handover = Annotated[
    int, Option(min=1, metavar="N", help="How many translations into the middle language go on.")
]
Optimizer = Annotated[str, Option(metavar="NAME", help="How to tune: mira or mert.")]
Metric = Annotated[str, Option(metavar="NAME", help="What to tune for: bleu or chrf.")]
Language = Annotated[
    str | None, Option(metavar="CODE", help="By default, from the file name or else the script.")
]
