"""The phrasebook as corpora, and the demonstration that trains on it."""

from pathlib import Path

from matrex.systems.training import train
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.readers import read_parallel
from matrex_core.errors import require_choice
from matrex_core.metrics.scores import score

LANGUAGES = ("en", "es", "zh")  # The files' columns.
_SHOWN = 6


def phrasebook(source_lang: str = "en", target_lang: str = "es", *, unseen: bool = False) -> ParallelCorpus:
    """1,500 training pairs or, with `unseen`, 40 others to test on."""
    for language in (source_lang, target_lang):
        require_choice("phrasebook language", language, LANGUAGES)
    return read_parallel(
        Path(__file__).with_name("unseen.tsv" if unseen else "phrasebook.tsv"),
        source_lang=source_lang,
        target_lang=target_lang,
        columns=(LANGUAGES.index(source_lang) + 1, LANGUAGES.index(target_lang) + 1),
    )


def demo_lines(source_lang: str, target_lang: str) -> list[str]:
    corpus, test = phrasebook(source_lang, target_lang), phrasebook(source_lang, target_lang, unseen=True)
    translations = train(corpus).translate(test.source)
    scores = score(translations, test.references, language=target_lang, metrics=["bleu", "chrf"]).values()
    lines = ["", f"{source_lang} to {target_lang}, trained on {len(corpus):,} model-written sentences:", ""]
    for source, translation in list(zip(test.source.lines(), translations, strict=True))[
        :: len(test) // _SHOWN + 1
    ]:
        lines += [f"  {source}", f"  → {translation}", ""]
    return [
        *lines,
        f"On all {len(test)} unseen sentences: {', '.join(f'{s.name} {s.score:.1f}' for s in scores)}",
        "",
    ]
