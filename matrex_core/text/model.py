"""What a translator knows about text: raw lines to tokens on the way in, and back on the way out."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from matrex_core.arrays import Flags, Ids
from matrex_core.corpus.files import FilePath
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus, require_same_direction
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError, ModelError
from matrex_core.storage import Bundle, load_bundle
from matrex_core.text.abbreviations import writes_ordinals_with_period
from matrex_core.text.forced import with_stand_ins
from matrex_core.text.inline import is_inline
from matrex_core.text.languages import base_language
from matrex_core.text.marks import without_marks
from matrex_core.text.protected import english_ordinal, verbatim_key
from matrex_core.text.sentences import sure_later_starts
from matrex_core.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from matrex_core.text.pipeline import SourceText, TextPipeline


@dataclass(frozen=True)
class PreparedSource:
    """Source tokens, with what `TextModel.finish` must remember about the raw lines."""

    tokens: Side
    sentence_starts: Flags | None = None  # For each token: whether it opens a further sentence of its line.
    text: "SourceText | None" = None

    def written(self, line: int) -> list[str]:
        """A line's tokens, spelt as they are in it."""
        if self.text is None:
            return self.tokens[line]
        tokens = self.text.written
        return [tokens.words[word] for word in tokens.ids[slice(*tokens.offsets[line : line + 2])].tolist()]


@dataclass(frozen=True)
class TextModel:
    """Without its two pipelines, as for tokenised text, it changes nothing."""

    source_language: str | None
    target_language: str | None
    tokenized: bool
    source: "TextPipeline | None" = None
    target: "TextPipeline | None" = None
    paragraphs: bool = False  # Whether most source lines in training held several sentences.

    @classmethod
    def learn(
        cls,
        corpus: ParallelCorpus,
        *,
        tokenized: bool = False,
        monolingual: Side | None = None,
        source_tokenizer: Tokenizer | None = None,
        target_tokenizer: Tokenizer | None = None,
    ) -> tuple[Self, ParallelCorpus]:
        """The model of a training corpus, and that corpus as tokens, line for line."""
        languages = corpus.source.language, corpus.target.language
        if tokenized:
            if source_tokenizer is not None or target_tokenizer is not None:
                raise InputError(
                    "a tokeniser was given for text that is tokenised already; drop one or the other"
                )
            return cls(*languages, True), corpus
        from matrex_core.text.pipeline import TextPipeline

        source, tokens = TextPipeline.learn(
            corpus.source,
            tokenizer=source_tokenizer or tokenizer_for_translation(languages[0]),
            source=True,
            inline_whole=True,
        )
        (later,) = tokens.in_shards(lambda shard: (shard.per_line(sure_later_starts(shard)),))
        paragraphs = bool(2 * np.count_nonzero(later) > np.count_nonzero(corpus.source.lengths))
        sources = source.as_source(tokens)[0]
        del tokens, later
        target, tokens = TextPipeline.learn(
            corpus.target,
            tokenizer=target_tokenizer or tokenizer_for_translation(languages[1]),
            monolingual=monolingual,
            inline_whole=True,
        )
        model = cls(*languages, False, source, target, paragraphs)
        more_references = [model.prepare_target(side) for side in corpus.more_references]
        return model, _with_layers(ParallelCorpus(sources, target.as_target(tokens), more_references), corpus)

    def prepare(self, corpus: ParallelCorpus) -> ParallelCorpus:
        """Further pairs as tokens."""
        require_same_direction(self._no_pairs(), corpus, "given")
        tokens = ParallelCorpus(self.prepare_source(corpus.source).tokens, self.prepare_target(corpus.target))
        return _with_layers(tokens, corpus)

    def with_terms(self, terms: ParallelCorpus) -> tuple[Self, ParallelCorpus]:
        """A dictionary as tokens, and the model that finds them. Its entries are not sentences, and keep
        their case."""
        require_same_direction(self._no_pairs(), terms, "dictionary")
        if self.source is None or self.target is None:
            return self, terms
        source, tokens = self.source.as_source_terms(terms.source)
        return replace(self, source=source), ParallelCorpus(tokens, self.target_terms(terms.target))

    def target_terms(self, terms: Side) -> Side:
        """As tokens, in the case that they are given in."""
        return terms if self.target is None else self.target.spacing.mark(self.target.split(terms))

    def _no_pairs(self) -> ParallelCorpus:
        return ParallelCorpus([], [], source_lang=self.source_language, target_lang=self.target_language)

    def prepare_source(self, source: Side) -> PreparedSource:
        """Each forced term becomes one token: a stand-in, which `finish` spells out."""
        if self.source is None:
            return PreparedSource(with_stand_ins(source, padding=" "))
        tokens = self.source.split(with_stand_ins(source))
        side, text = self.source.as_source(tokens)
        starts = None if self.paragraphs else tokens.in_shards(lambda shard: (sure_later_starts(shard),))[0]
        return PreparedSource(side, starts, text)

    def prepare_target(self, target: Side) -> Side:
        return target if self.target is None else self.target.as_target(self.target.split(target))

    def finish(self, source: PreparedSource, lines: Ids, tokens: Side, links: Links | None) -> list[str]:
        """Finished text for each row of `tokens`, which translates source line `lines[row]`."""
        if self.target is None or source.text is None:
            return tokens.lines()
        return self.target.finish(source.text, np.asarray(lines, np.int32), tokens, links)

    def verbatim_key(self, token: str) -> str | None:
        """For a token that must come through unharmed, a key that its translation must share; else None."""
        if self.tokenized or token.isalpha():
            return None
        if is_inline(text := self.surface(token)):
            return text
        # An ordinal that the source language does not write is the target's way to render a number.
        if (
            text[-1] == "."
            and text[:-1].isdecimal()
            and not writes_ordinals_with_period(self.source_language)
        ):
            return verbatim_key(text[:-1])
        if (number := english_ordinal(text)) and base_language(self.source_language) not in ("en", None):
            return verbatim_key(number)
        return verbatim_key(text)

    def surface(self, token: str) -> str:
        """A target token without the marks that say how it joins its neighbours."""
        return token if self.tokenized else without_marks(token)

    def to_bundle(self) -> Bundle:
        pipelines = {"source": self.source, "target": self.target}
        return Bundle(
            "text",
            {name: value for name, value in vars(self).items() if name not in pipelines},
            parts={name: pipeline.to_bundle() for name, pipeline in pipelines.items() if pipeline},
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        if bundle.settings["tokenized"]:
            return cls(**bundle.settings)
        from matrex_core.text.pipeline import TextPipeline

        source, target = (TextPipeline.from_bundle(bundle.parts[name]) for name in ("source", "target"))
        return cls(**bundle.settings, source=source, target=target)


def tokenizer_for_translation(language: str | None) -> Tokenizer | None:
    """Where a translator does better with other tokens than the language's plain ones."""
    from matrex_core.text.arabic import ArabicTokenizer

    return ArabicTokenizer() if base_language(language) == "ar" else None


def _with_layers(tokens: ParallelCorpus, raw: ParallelCorpus) -> ParallelCorpus:
    source, target = (
        replace(side, language=like.language, layers=like.layers)
        for side, like in ((tokens.source, raw.source), (tokens.target, raw.target))
    )
    return ParallelCorpus(source, target, tokens.more_references)


def load_text_model(path: FilePath) -> TextModel:
    """The text rules of a saved translator, without the rest of it."""
    bundle = load_bundle(path)
    if "text" not in bundle.parts:
        raise ModelError(f"{path} is a model of kind {bundle.kind!r}, which has no text rules of its own")
    try:
        return TextModel.from_bundle(bundle.parts["text"])
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(f"the text rules of {path} are damaged: {error!r}") from error
