"""One language's way from raw text to tokens and back: split, attach periods, truecase, mark spacing."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from matrex_core.arrays import Array, Flags, Ids, row_of_each
from matrex_core.corpus.links import Links
from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.kinds import bundle_of
from matrex_core.storage import Bundle
from matrex_core.text.abbreviations import Abbreviations
from matrex_core.text.arabic import PREFIXES, SUFFIXES, ArabicTokenizer, normalize, with_clitics_apart
from matrex_core.text.chinese import ChineseTokenizer, simplified
from matrex_core.text.copies import (
    NOWHERE,
    counterparts,
    with_markup_spacing,
    with_source_spacing,
    with_tags_in_order,
)
from matrex_core.text.inline import FENCE, is_stand_in
from matrex_core.text.languages import Writing, writing_of
from matrex_core.text.quotes import fold_quotes
from matrex_core.text.rules import RuleTokenizer
from matrex_core.text.spacing import Spacing
from matrex_core.text.subwords import SubwordTokenizer
from matrex_core.text.tokenizer import (
    Tokenizer,
    checked_split,
    fitted,
    tokenizer_from_bundle,
)
from matrex_core.text.tokens import Tokens
from matrex_core.text.traits import ALL_CAPS, MARKUP, PROTECTED, WIDE, WORD
from matrex_core.text.truecaser import Truecaser


@dataclass(frozen=True, eq=False)
class SourceText:
    """Source lines, token for token as they were written and as the translator sees them."""

    written: Tokens
    folded: Tokens
    styles: Array  # The Style of each line.

    def shouted(self) -> Flags:
        """The words that lost a spelling in capitals, as in `a VERY big dog`."""
        lowered = self.written.having(ALL_CAPS) & ~self.folded.having(ALL_CAPS)
        return self.written.testing(lowered, lambda word: len(word) > 1)


@dataclass(frozen=True, eq=False, repr=False)
class TextPipeline:
    language: str | None
    writing: Writing
    tokenizer: Tokenizer
    abbreviations: Abbreviations
    truecaser: Truecaser

    @classmethod
    def learn(
        cls,
        text: Sentences,
        *,
        language: str | None = None,
        tokenizer: Tokenizer | None = None,
        source: bool = False,
        monolingual: Side | None = None,
        inline_whole: bool = False,
    ) -> tuple[Self, Tokens]:
        """The rules of some raw text, and that text as `split` gives it."""
        side = as_side(text, "text", language)
        writing = writing_of(side.language, side)
        tokenizer = fitted(_default_tokenizer(writing) if tokenizer is None else tokenizer, side)
        split = partial(Tokens.split, split=checked_split(tokenizer), inline_whole=inline_whole)
        tokens = split(side)
        abbreviations = Abbreviations.learn(tokens, side.language)
        tokens = abbreviations.attach(tokens)
        more = None if monolingual is None else abbreviations.attach(split(monolingual))
        truecaser = Truecaser.learn(
            _fold(tokens, writing, tokenizer) if source else tokens, side.language, more
        )
        return cls(side.language, writing, tokenizer, abbreviations, truecaser), tokens

    @property
    def spacing(self) -> Spacing:
        if isinstance(self.tokenizer, ArabicTokenizer):
            return Spacing(self.language, self.writing, PREFIXES, SUFFIXES)
        return Spacing(self.language, self.writing)

    def split(self, text: Sentences) -> Tokens:
        side = as_side(text, "text")
        if isinstance(self.tokenizer, ArabicTokenizer) and FENCE in "".join(side.vocabulary.words):
            side = side.map_words(with_clitics_apart)
        return self.abbreviations.attach(Tokens.split(side, checked_split(self.tokenizer), inline_whole=True))

    def restore(self, tokens: Sentences) -> list[str]:
        """Text from truecased tokens that translate no particular source."""
        joined = self.spacing.restore(as_side(tokens, "tokens"))
        plain, none = np.zeros(len(joined.offsets) - 1, np.int8), np.zeros(len(joined.ids), bool)
        return self.truecaser.restore(joined, plain, none, none).lines()

    def truecase(self, text: Sentences) -> list[str]:
        """Each line with its spacing kept, and its words in their true case."""
        return self.truecaser.apply(self.split(text), source=False)[0].lines()

    def as_source(self, tokens: Tokens) -> tuple[Side, SourceText]:
        folded, styles = self.truecaser.apply(_fold(tokens, self.writing, self.tokenizer), source=True)
        return self.spacing.mark(folded, inside_words_only=True), SourceText(tokens, folded, styles)

    def as_source_terms(self, text: Side) -> tuple[Self, Side]:
        """Words and terms in the case that they are given in, and the pipeline that keeps it in a source."""
        tokens = _fold(self.split(text), self.writing, self.tokenizer)
        truecaser = self.truecaser.knowing(
            tokens.words[word] for word in tokens.distinct(tokens.having(WORD))
        )
        return replace(self, truecaser=truecaser), self.spacing.mark(tokens, inside_words_only=True)

    def as_target(self, tokens: Tokens) -> Side:
        return self.spacing.mark(self.truecaser.apply(tokens, source=False)[0])

    def finish(self, source: SourceText, lines: Ids, tokens: Side, links: Links | None) -> list[str]:
        output = self.spacing.restore(tokens)
        origin = counterparts(source.folded, lines, output)
        if has_markup := output.having(MARKUP).any():
            output, origin = with_tags_in_order(output, origin)
        copied = output.testing(origin != NOWHERE, lambda word: not self.truecaser.knows(word))
        output = with_source_spacing(output, source.folded, origin, copied)
        if has_markup:
            output = with_markup_spacing(output, source.folded, origin)
        written, which = np.unique(source.written.ids[origin[copied]], return_inverse=True)
        output = output.put(copied, [source.written.words[word] for word in written.tolist()], which)
        if any(map(is_stand_in, output.words)):
            output = self.spacing.reveal(output, output.testing(output.having(PROTECTED), is_stand_in))
        shouted = np.zeros(len(output.ids), bool)
        if links is not None and (loud := source.shouted()).any():
            rows = row_of_each(links.offsets)
            linked = loud[source.written.offsets[lines[rows]] + links.source]
            shouted[tokens.offsets[rows[linked]] + links.target[linked]] = True
        return self.truecaser.restore(output, source.styles[lines], copied, shouted).lines()

    def to_bundle(self) -> Bundle:
        return Bundle(
            "text-pipeline",
            {
                "language": self.language,
                "writing": self.writing.value,
                "abbreviations": " ".join(sorted(self.abbreviations.words)),
            },
            parts={"tokenizer": bundle_of(self.tokenizer), "truecaser": self.truecaser.to_bundle()},
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        language = bundle.settings["language"]
        return cls(
            language,
            Writing(bundle.settings["writing"]),
            tokenizer_from_bundle(bundle.parts["tokenizer"]),
            Abbreviations(language, frozenset(bundle.settings["abbreviations"].split())),
            Truecaser.from_bundle(bundle.parts["truecaser"], language),
        )


def tokenize(
    text: Sentences, *, language: str | None = None, tokenizer: Tokenizer | None = None
) -> list[str]:
    """Each line as tokens in their own case, marked so that `detokenize` gives the line back."""
    pipeline, tokens = TextPipeline.learn(text, language=language, tokenizer=tokenizer)
    return pipeline.spacing.mark(tokens).lines()


def detokenize(tokens: Sentences, *, language: str | None = None) -> list[str]:
    side = as_side(tokens, "tokens", language)
    return Spacing(side.language, writing_of(side.language, side)).restore(side).lines()


def _default_tokenizer(writing: Writing) -> Tokenizer:
    if writing == Writing.CHINESE:
        return ChineseTokenizer()
    return RuleTokenizer() if writing == Writing.SPACED else SubwordTokenizer(unspaced_only=True)


def _fold(tokens: Tokens, writing: Writing, tokenizer: Tokenizer) -> Tokens:
    """Give one spelling to what differs only in typography or script."""

    def folded(shard: Tokens) -> tuple[Ids]:
        shard = fold_quotes(shard)
        if isinstance(tokenizer, ArabicTokenizer):
            shard = shard.respell(shard.having(WORD), normalize)
        elif writing == Writing.CHINESE:
            shard = shard.respell(shard.having(WIDE) & shard.having(WORD), simplified)
        return (shard.ids,)

    return tokens.with_ids(*tokens.in_shards(folded))
