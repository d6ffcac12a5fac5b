"""Train a phrase-based translator from parallel text."""

import time
from collections.abc import Sequence
from dataclasses import replace

from alignment.aligner import Aligner, checked_links, require_aligner
from alignment.native.aligner import NativeAligner
from decoder_bridge.decoder import SearchSettings
from matrex.systems.holdout import hold_out
from matrex.systems.phrase_based import PhraseBasedTranslator, decoder_kind
from matrex.systems.tuning import Tuning, usable_dev_pairs
from matrex_core.arrays import Flags
from matrex_core.corpus.links import Links, require_links
from matrex_core.corpus.parallel import ParallelCorpus, TrainingRows, require_corpus, with_synthetic
from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.errors import InputError, require_range
from matrex_core.lm.class_model import ClassLanguageModel
from matrex_core.lm.kneser_ney import MAX_ORDER, train_lm
from matrex_core.lm.model import LanguageModel
from matrex_core.lm.word_classes import MOST_CLASSES, train_class_lm
from matrex_core.metrics.scores import score
from matrex_core.parallel import use_threads
from matrex_core.progress import log, notice, progress
from matrex_core.text.model import TextModel
from matrex_core.text.tokenizer import Tokenizer
from phrase_tables.extraction import LinkPhrases
from phrase_tables.fill_up import FillUp
from phrase_tables.scoring import build_phrase_table
from phrase_tables.smoothing import DEFAULT_SMOOTHING, smoother
from phrase_tables.spans import PhraseSource

_CLASS_LM = "ClassLM0"
_FEWEST_WORDS_TO_CLUSTER = 1_000


def train(
    corpus: ParallelCorpus,
    dev: ParallelCorpus | None = None,
    *,
    tokenized: bool = False,
    source_tokenizer: Tokenizer | None = None,
    target_tokenizer: Tokenizer | None = None,
    aligner: Aligner = NativeAligner(),
    tune_aligner: bool = False,
    links: Links | None = None,
    phrases: Sequence[PhraseSource] = (LinkPhrases(),),
    smoothing: str = DEFAULT_SMOOTHING,
    synthetic: ParallelCorpus | None = None,
    monolingual: Sentences | None = None,
    lm_order: int = 5,
    lm: LanguageModel | None = None,
    classes: int | None = None,
    decoder: str = "native",
    search: SearchSettings = SearchSettings(),
    tuning: Tuning | None = Tuning(),
    seed: int = 1,
    threads: int | None = None,
) -> PhraseBasedTranslator:
    """Tokenise, align, build the phrase table and language model, and tune.

    Without `dev`, some pairs are held out for tuning and added back afterwards. `links` stands in for the
    aligner, and `lm` for the model estimated from the target side and `monolingual`. `tuning=None` keeps
    the default weights. `synthetic` pairs, such as `back_translate` gives, are never held out.
    `classes` sets the word classes of a second language model, and 0 leaves it out.
    `decoder` is native, moses or moses2; with Moses, the default is no word classes.
    The same seed gives the same model at any number of threads.
    """
    started = time.monotonic()
    require_corpus(corpus, "corpus")
    require_range("the language model's order", lm_order, 1, MAX_ORDER)
    require_range("the number of word classes", classes or 0, 0, MOST_CLASSES)
    require_range("the seed", seed, 0)
    smoother(smoothing)
    new_decoder = decoder_kind(decoder)
    if classes is None and decoder != "native":
        classes = 0
    if dev is not None:
        dev = usable_dev_pairs(dev)
    require_aligner(aligner)
    if tune_aligner and (dev is None or not hasattr(aligner, "tuned")):
        raise InputError("tuning the aligner takes a dev set, and an aligner with thresholds such as packing")
    if lm is not None and monolingual is not None:
        raise InputError("give a language model or monolingual text to estimate one from, not both")
    if links is not None and synthetic is not None:
        raise InputError(
            "ready-made links do not cover synthetic pairs; add those to the corpus and align it"
        )
    corpus, real = with_synthetic(corpus, synthetic)
    extra = None if monolingual is None else as_side(monolingual, "monolingual")

    with use_threads(threads):
        with progress("Tokenising"):
            text, tokens = TextModel.learn(
                corpus,
                tokenized=tokenized,
                monolingual=extra,
                source_tokenizer=source_tokenizer,
                target_tokenizer=target_tokenizer,
            )
            extra = None if extra is None else text.prepare_target(extra)
        rows = TrainingRows.of(tokens)
        rows.announce()

        def build(all_links: Links, kept: Flags) -> PhraseBasedTranslator:
            part = tokens.select(kept)
            trusted, more = int((kept & real).sum()), {}
            sources = phrases if trusted == len(part) else [FillUp(source, trusted) for source in phrases]
            table = build_phrase_table(part, all_links.select(kept), sources, smoothing)
            real_text = all_text = _joined(part.target, extra)
            if 0 < trusted < len(part):  # Apart, so that tuning decides how far to trust the synthetic text.
                real_text = _joined(tokens.target.select(kept & real), extra)
                more["LM1"] = train_lm(all_text, lm_order)
            words = lm or train_lm(real_text, lm_order)
            if len(all_text.vocabulary) >= _FEWEST_WORDS_TO_CLUSTER if classes is None else classes:
                more[_CLASS_LM] = train_class_lm(all_text, classes)
            return PhraseBasedTranslator(text, new_decoder(table, words, search=search, more_lms=more))

        def dev_bleu(candidate: Links) -> float:
            assert dev is not None
            output = (
                build(candidate, rows.usable).tune(dev, tuning or Tuning(), seed=seed).translate(dev.source)
            )
            return score(output, dev.references, tokenized=tokenized, metrics=["bleu"])["bleu"].score

        if tune_aligner:
            aligner = aligner.tuned(tokens, dev_bleu)  # type: ignore[attr-defined]
        links = checked_links(aligner, tokens) if links is None else _given_links(links, corpus, tokens)
        if tuning is None:
            system = build(links, rows.usable)
        elif dev is not None:
            system = build(links, rows.usable).tune(dev, tuning, seed=seed)
        elif (held := hold_out(tokens, rows.usable & real, extra, seed)).any():
            notice(f"No dev set: {held.sum():,} pairs are held out for tuning, then added back to the model.")
            trial = build(links, rows.usable & ~held).tune(corpus.select(held), tuning, seed=seed)
            weights, facts = trial.decoder.weights, trial.facts
            del trial  # Two models need not fit in memory at once.
            system = build(links, rows.usable)
            system = replace(system, decoder=replace(system.decoder, weights=weights), facts=facts)
        else:
            notice(
                "No dev set, and too few distinct sentences to hold some out: keeping the default weights."
            )
            system = build(links, rows.usable)

    class_lm = system.decoder.more_lms.get(_CLASS_LM)
    facts = {
        "sentence pairs": f"{rows.usable.sum():,}",
        "skipped": rows.skipped or "none",
        "words": f"{len(tokens.source.vocabulary):,} source, {len(tokens.target.vocabulary):,} target",
        "phrase pairs": f"{len(system.decoder.table):,}",
        "language model": f"order {system.decoder.lm.order}, {sum(system.decoder.lm.counts):,} n-grams",
        "word classes": class_lm.class_count if isinstance(class_lm, ClassLanguageModel) else "none",
        "tuning": system.facts.get("tuning", "none, default weights"),
    }
    lines = (f"  {name:<16}{value}" for name, value in facts.items())
    log.info("\n".join([f"Trained in {time.monotonic() - started:.1f} s.", *lines]))
    return replace(system, facts=facts)


def _joined(text: Side, more: Side | None) -> Side:
    return text if more is None else Side.concatenate([text, more])


def _given_links(links: Links, raw: ParallelCorpus, tokens: ParallelCorpus) -> Links:
    """Refuse links that count the words between spaces when the model will cut those words further."""
    require_links(links)
    recut = (raw.source.lengths != tokens.source.lengths) | (raw.target.lengths != tokens.target.lengths)
    if len(links) == len(raw) and recut.any() and not links.outside(raw).any():
        raise InputError(
            f"the links seem to count space-separated words, but line {recut.argmax() + 1} is cut further; "
            "add --tokenized to keep the words as they are, or make the links with: matrex align --raw"
        )
    links.check(tokens)
    return links
