"""A language model as a rescorer."""

from dataclasses import dataclass
from typing import Self

from decoder_bridge.nbest import NBestList
from matrex_core.arrays import Doubles, row_sums
from matrex_core.corpus.escaping import moses_escape
from matrex_core.corpus.side import Side
from matrex_core.kinds import from_bundle
from matrex_core.lm.scorer import SentenceScorer
from matrex_core.storage import Bundle
from matrex_core.text.marks import without_marks


@dataclass(frozen=True)
class LmRescorer:
    """It scores the translator's tokens. Those of raw text are first spelt as the model spells them."""

    lm: SentenceScorer

    def rescore(self, source: Side, nbest: NBestList) -> dict[str, Doubles]:
        tokens = nbest.tokens
        if nbest.finished is not None:
            tokens = self._capitalise(tokens.map_words(self._known_spelling))
        unknown = ~self.lm.knows(tokens.vocabulary.words)[tokens.tokens]
        return {
            "RescoringLM": self.lm.log_probs(tokens),
            "RescoringLMUnknown": row_sums(unknown.astype(float), tokens.offsets),
        }

    def _known_spelling(self, token: str) -> str:
        """The model's text may have been lowercased, or tokenised by Moses."""
        plain = without_marks(token)
        spellings = [token, plain, moses_escape(plain), plain.lower(), moses_escape(plain.lower())]
        return spellings[self.lm.knows(spellings).argmax()]

    def _capitalise(self, tokens: Side) -> Side:
        """Tokens are truecased. Give first words a capital where the model expects one."""
        words, firsts = tokens.vocabulary.words, tokens.offsets[:-1][tokens.lengths > 0]
        capitals = [word[:1].upper() + word[1:] for word in words]
        as_first_word = [self.lm.token_log_probs(Side.from_lines(each))[::2] for each in (words, capitals)]
        better = (as_first_word[1] > as_first_word[0]) & self.lm.knows(capitals)
        ids = tokens.tokens.copy()
        ids[firsts] += len(words) * better[ids[firsts]]
        return Side.from_ids([*words, *capitals], ids, tokens.offsets)

    def to_bundle(self) -> Bundle:
        return Bundle("lm-rescorer", parts={"lm": self.lm.to_bundle()})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(from_bundle(bundle.parts["lm"]))
