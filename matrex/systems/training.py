"""Train a phrase-based translator from parallel text."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from alignment.aligner import Aligner, checked_links, require_aligner
from alignment.native.aligner import NativeAligner
from decoder_bridge.decoder import SearchSettings
from matrex.systems.holdout import hold_out
from matrex.systems.out_of_domain import OutOfDomain
from matrex.systems.phrase_based import PhraseBasedTranslator, decoder_kind
from matrex.systems.recipe import CLASS_LM, Recipe
from matrex.systems.stages import forget_stages, stage
from matrex.systems.training_data import TrainingData
from matrex.systems.tuning import Tuning, usable_dev_pairs
from matrex_core.arrays import Flags
from matrex_core.corpus.links import Links, require_links
from matrex_core.corpus.parallel import ParallelCorpus, TrainingRows, require_corpus
from matrex_core.corpus.side import Sentences, as_side
from matrex_core.errors import InputError, require_choice, require_range
from matrex_core.lm.class_model import ClassLanguageModel
from matrex_core.lm.kneser_ney import MAX_ORDER, train_lm
from matrex_core.lm.model import LanguageModel
from matrex_core.lm.word_classes import MOST_CLASSES
from matrex_core.memory import use_memory
from matrex_core.metrics.scores import score
from matrex_core.ngram_counting import require_countable
from matrex_core.parallel import use_threads
from matrex_core.progress import log, notice, progress
from matrex_core.text.tokenizer import Tokenizer
from phrase_tables.extraction import LinkPhrases
from phrase_tables.origins import contribution_lines
from phrase_tables.smoothing import DEFAULT_SMOOTHING, smoother
from phrase_tables.spans import PhraseSource, require_sources
from phrase_tables.table import TableTransform
from phrase_tables.table_smoothing import MODES, TableSmoothing, unknown_rates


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
    transforms: Sequence[TableTransform] = (),
    out_of_domain: OutOfDomain | None = None,
    dictionary: ParallelCorpus | None = None,
    dictionary_mode: str = "all",
    synthetic: ParallelCorpus | None = None,
    monolingual: Sentences | None = None,
    lm_order: int = 5,
    lm: LanguageModel | None = None,
    classes: int | None = None,
    back_off: bool = True,
    decoder: str = "native",
    search: SearchSettings = SearchSettings(),
    tuning: Tuning | None = Tuning(),
    seed: int = 1,
    threads: int | None = None,
    memory: str | int | None = None,
) -> PhraseBasedTranslator:
    """Tokenise, align, build the phrase table and language model, and tune.

    Without `dev`, some pairs are held out for tuning and added back afterwards. `links` stands in for the
    aligner, and `lm` for the model estimated from the target side and `monolingual`. `tuning=None` keeps the
    default weights. `synthetic` pairs, such as `back_translate` gives, are never held out. `classes` sets the
    word classes of a second language model, and 0 leaves it out. `back_off` lets known words stand in for
    unknown ones. `decoder` is native, moses or moses2; with Moses, the default is no word classes. The same
    seed gives the same model at any number of threads and with any `memory`.
    """
    started = time.monotonic()
    require_corpus(corpus, "corpus")
    require_aligner(aligner)
    check_training_settings(lm_order, classes, seed, dictionary_mode, smoothing, decoder)
    new_decoder, native = partial(decoder_kind(decoder), search=search), decoder == "native"
    dev = None if dev is None else usable_dev_pairs(dev)
    if not isinstance(out_of_domain, OutOfDomain | None):
        raise InputError("out_of_domain must be an OutOfDomain, such as OutOfDomain(corpus)")
    if tune_aligner and (dev is None or not hasattr(aligner, "tuned")):
        raise InputError("tuning the aligner takes a dev set, and an aligner with thresholds such as packing")
    if lm is not None and monolingual is not None:
        raise InputError("give a language model or monolingual text to estimate one from, not both")
    if links is not None and (synthetic is not None or (out_of_domain and out_of_domain.selector)):
        raise InputError(
            "ready-made links do not cover synthetic or selected pairs; add those to the corpus and align it"
        )
    require_sources(phrases)
    for source in phrases:
        if hasattr(source, "check"):
            source.check(corpus)

    with use_threads(threads), use_memory(memory):
        with progress("Tokenising"):
            data = TrainingData.prepare(
                corpus,
                tokenized=tokenized,
                tokenizers=(source_tokenizer, target_tokenizer),
                synthetic=synthetic,
                monolingual=None if monolingual is None else as_side(monolingual, "monolingual"),
                out_of_domain=out_of_domain,
                parse=any(getattr(source, "needs_trees", False) for source in phrases),
            )
        longest = max(getattr(source, "max_length", 1) for source in phrases)
        for side in (data.tokens.source, data.tokens.target):  # Now, not after hours of aligning.
            require_countable(side.tokens, len(side.vocabulary), longest)
        rows = TrainingRows.of(data.tokens)
        rows.announce()
        transforms, more_lms = list(transforms), {}
        if dictionary is not None:
            text, terms = data.text.with_terms(dictionary)
            data = replace(data, text=text)
            transforms.append(TableSmoothing.from_dictionary(terms, dictionary_mode))
        if out_of_domain and data.foreign is not None:
            if out_of_domain.smoothing:
                transforms.append(
                    TableSmoothing.from_corpus(data.foreign, out_of_domain.smoothing, out_of_domain.aligner)
                )
            if out_of_domain.lm:
                more_lms["OutOfDomainLM0"] = train_lm(data.foreign.target, lm_order)
        whole_sentences = native and any(getattr(source, "whole_sentences", False) for source in phrases)
        classes = 0 if classes is None and not native else classes
        recipe = Recipe(
            data,
            phrases,
            smoothing,
            transforms,
            lm_order,
            lm,
            classes,
            more_lms,
            new_decoder,
            whole_sentences,
            back_off,
        )

        def dev_bleu(candidate: Links) -> float:
            assert dev is not None
            trial = recipe.build(candidate, rows.usable).tune(dev, tuning or Tuning(), seed=seed)
            return score(trial.translate(dev.source), dev.references, tokenized=tokenized, metrics=["bleu"])[
                "bleu"
            ].score

        def align() -> Links:
            chosen = aligner.tuned(data.tokens, dev_bleu) if tune_aligner else aligner  # type: ignore[attr-defined]
            return checked_links(chosen, data.tokens)

        links = stage("word links", align) if links is None else _given_links(links, corpus, data.tokens)
        system = _built_and_tuned(recipe, links, rows.usable, corpus, dev, tuning, seed)
    system = replace(system, facts=_summary(system, data.tokens, rows))
    lines = [f"  {name:<16}{value}" for name, value in system.facts.items()]
    log.info(
        "\n".join(
            [
                f"Trained in {time.monotonic() - started:.1f} s.",
                *lines,
                *contribution_lines(system.decoder.table),
            ]
        )
    )
    return system


def check_training_settings(
    lm_order: int, classes: int | None, seed: int, dictionary_mode: str, smoothing: str, decoder: str
) -> None:
    require_range("the language model's order", lm_order, 1, MAX_ORDER)
    require_range("the number of word classes", classes or 0, 0, MOST_CLASSES)
    require_range("the seed", seed, 0)
    require_choice("mode of table smoothing", dictionary_mode, MODES)
    smoother(smoothing)
    decoder_kind(decoder)


def _built_and_tuned(
    recipe: Recipe,
    links: Links,
    usable: Flags,
    raw: ParallelCorpus,
    dev: ParallelCorpus | None,
    tuning: Tuning | None,
    seed: int,
) -> PhraseBasedTranslator:
    def weights_of(system: PhraseBasedTranslator, pairs: ParallelCorpus) -> dict[str, Any]:
        assert tuning
        rates = unknown_rates(system.decoder.table, system.text.prepare_source(pairs.source).tokens)
        return tuned_weights(
            replace(system, facts={"unknown words": f"{rates}, in the tuning text"}), pairs, tuning, seed
        )

    if tuning is None or dev is not None:
        system = recipe.build(links, usable, "final")
        return (
            with_weights(system, stage("weights", lambda: weights_of(system, dev)))
            if tuning and dev
            else system
        )
    data = recipe.data
    if not (held := hold_out(data.tokens, usable & data.own, data.monolingual, seed)).any():
        notice("No dev set, and too few distinct sentences to hold some out: keeping the default weights.")
        return recipe.build(links, usable, "final")
    notice(f"No dev set: {held.sum():,} pairs are held out for tuning, then added back to the model.")
    tuned = stage(
        "weights",
        lambda: weights_of(recipe.build(links, usable & ~held, "trial"), raw.select(np.flatnonzero(held))),
    )
    forget_stages("trial")
    return with_weights(recipe.build(links, usable, "final"), tuned)


def tuned_weights(
    model: PhraseBasedTranslator, dev: ParallelCorpus, tuning: Tuning, seed: int
) -> dict[str, Any]:
    """All that tuning changes, without the tables that it leaves alone."""
    tuned = model.tune(dev, tuning, seed=seed)
    return {"weights": dict(tuned.decoder.weights), "facts": tuned.facts}


def with_weights(model: PhraseBasedTranslator, tuned: dict[str, Any]) -> PhraseBasedTranslator:
    return replace(model, decoder=replace(model.decoder, weights=tuned["weights"]), facts=tuned["facts"])


def _summary(system: PhraseBasedTranslator, tokens: ParallelCorpus, rows: TrainingRows) -> dict[str, object]:
    class_lm = system.decoder.more_lms.get(CLASS_LM)
    return {
        "sentence pairs": f"{rows.usable.sum():,}",
        "skipped": rows.skipped or "none",
        "words": f"{len(tokens.source.vocabulary):,} source, {len(tokens.target.vocabulary):,} target",
        "phrase pairs": f"{len(system.decoder.table):,}",
        "language model": f"order {system.decoder.lm.order}, {sum(system.decoder.lm.counts):,} n-grams",
        "word classes": class_lm.class_count if isinstance(class_lm, ClassLanguageModel) else "none",
        "tuning": "none, default weights",
        **system.facts,
    }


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
