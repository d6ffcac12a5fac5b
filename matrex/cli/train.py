from typing import Annotated

from typer import Option

import matrex as mx
from matrex.cli import options
from matrex.cli.aligner_options import AlignerOptions, TreeOptions
from matrex.cli.inputs import read_dev, tokenizer_named
from matrex.cli.option_groups import with_option_groups
from matrex.cli.phrase_options import PhraseOptions, SelectionOptions, SmoothingOptions
from matrex.cli.resources import Resources


@with_option_groups
def train(
    source: options.Source,
    target: options.Target = None,
    *,
    output: options.OutputModel,
    dev_source: options.DevSource = None,
    dev_refs: options.DevRefs = None,
    tokenized: options.Tokenized = False,
    source_tokenizer: options.Tokenizer = None,
    target_tokenizer: options.Tokenizer = None,
    monolingual: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="More target text for the language model; repeat for more."),
    ] = None,
    synthetic: options.Synthetic = None,
    links: Annotated[
        str | None, Option(metavar="FILE", help="Ready-made word links, such as 0-0 2-1.")
    ] = None,
    aligning: AlignerOptions,
    trees: TreeOptions,
    phrasing: PhraseOptions,
    entries: SmoothingOptions,
    selection: SelectionOptions,
    out_of_domain_lm: Annotated[
        bool, Option("--out-of-domain-lm", help="Give its target side a language model.")
    ] = False,
    pivot: Annotated[
        str | None, Option(metavar="MODEL", help="Go on from the target language with this model.")
    ] = None,
    speech: Annotated[bool, Option("--speech", help="Take transcripts without punctuation or case.")] = False,
    handover: options.Handover = 1,
    lm_order: Annotated[int, Option(metavar="N", help="The order of the language model.")] = 5,
    lm: Annotated[str | None, Option(metavar="FILE", help="A ready-made ARPA language model.")] = None,
    classes: Annotated[
        int | None,
        Option(
            metavar="N", help="Word classes for a second language model, 0 for none. By default, up to 120."
        ),
    ] = None,
    back_off: Annotated[
        bool, Option(help="Let a known form or known parts stand in for an unknown word.")
    ] = True,
    decoder: Annotated[str, Option(metavar="NAME", help="native, moses or moses2.")] = "native",
    distortion_limit: Annotated[int, Option(metavar="N", help="The longest jump in the source.")] = 6,
    tune: Annotated[bool, Option(help="Tune the weights, or keep the defaults.")] = True,
    optimizer: options.Optimizer = "mira",
    metric: options.Metric = "bleu",
    seed: options.Seed = 1,
    resources: Resources,
    source_lang: options.SourceLang = None,
    target_lang: options.TargetLang = None,
    encoding: options.Encoding = "utf-8",
    columns: options.Columns = None,
) -> None:
    """Train a phrase-based translator from parallel text. If it is killed, the same command resumes it."""
    given = {name: value for name, value in locals().items() if name not in ("resources", "output")}
    from matrex.cli.identity import identity_of
    from matrex.systems.stages import resumable

    identity = identity_of(given)
    mx.check_destination(output, filter(None, [pivot]))
    if handover > 1 and not pivot:
        raise mx.InputError("--handover is for --pivot")
    if (selection.selector() or out_of_domain_lm) and not entries.out_of_domain:
        raise mx.InputError("--select and --out-of-domain-lm need --out-of-domain")
    with resources.used_for(output), resumable(output, identity):
        onward, (foreign, dictionary) = mx.load(pivot) if pivot else None, entries.read(encoding)
        corpus = mx.read_parallel(
            source,
            target,
            source_lang=source_lang,
            target_lang=target_lang,
            encoding=encoding,
            columns=columns,
        )
        extra = [mx.read_side(path, encoding=encoding) for path in monolingual or []]
        system: mx.Translator = mx.train(
            trees.attach(corpus, encoding),
            read_dev(dev_source, dev_refs, encoding, corpus, columns),
            tokenized=tokenized,
            aligner=aligning.build(trees, corpus, encoding),
            tune_aligner=aligning.tune_packing,
            links=mx.read_links(links, encoding=encoding) if links else None,
            source_tokenizer=tokenizer_named(source_tokenizer, corpus.source.language),
            target_tokenizer=tokenizer_named(target_tokenizer, corpus.target.language),
            phrases=phrasing.sources(encoding),
            smoothing=phrasing.smoothing,
            transforms=phrasing.transforms(),
            out_of_domain=None
            if foreign is None
            else mx.OutOfDomain(foreign, entries.corpus_mode, selection.selector(), out_of_domain_lm),
            dictionary=dictionary,
            dictionary_mode=entries.dictionary_mode,
            synthetic=mx.read_parallel(*synthetic, encoding=encoding) if synthetic else None,
            monolingual=mx.Side.concatenate(extra) if extra else None,
            lm_order=lm_order,
            lm=mx.read_arpa(lm) if lm else None,
            classes=classes,
            back_off=back_off,
            decoder=decoder,
            search=mx.SearchSettings(distortion_limit=distortion_limit),
            tuning=mx.Tuning(optimizer, metric) if tune else None,
            seed=seed,
        )
        system = system if onward is None else mx.Pivot(system, onward, handover)
        (mx.for_speech(system, corpus.source, seed=seed) if speech else system).save(output)
