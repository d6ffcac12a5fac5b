"""Training pairs from monolingual text (Sennrich et al. 2016)."""

from matrex.systems.translator import Translator, require_translator
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.side import PHOTOS, Sentences, as_side
from matrex_core.errors import InputError
from matrex_core.text.languages import base_language


def back_translate(
    reverse: Translator, monolingual: Sentences, *, threads: int | None = None
) -> ParallelCorpus:
    """Pair each line of target text with a source that `reverse`, a target-to-source translator, makes up.

    Give the result to `train` or `train_neural` as `synthetic`. Each line keeps its photo.
    """
    require_translator(reverse)
    target, text = as_side(monolingual, "monolingual"), getattr(reverse, "text", None)
    reads, writes = getattr(text, "source_language", None), getattr(text, "target_language", None)
    if target.language and base_language(writes) == base_language(target.language) != base_language(reads):
        raise InputError(
            f"the model translates into {writes}, the language of the text; "
            "back-translation needs one trained the other way round"
        )
    source = reverse.translate(target, threads=threads)
    pairs = ParallelCorpus(source, target, source_lang=writes, target_lang=target.language or reads)
    return pairs.with_photos(target.layers.get(PHOTOS))
