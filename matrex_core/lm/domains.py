"""How far domains lie apart, by the perplexity of each one's language model on the others' text."""

from collections.abc import Mapping

from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.lm.kneser_ney import train_lm
from matrex_core.text.marks import without_marks
from matrex_core.text.pipeline import tokenize


def perplexities(
    training: Mapping[str, Sentences], tests: Mapping[str, Sentences], order: int = 5
) -> list[dict[str, str | float]]:
    """A row for each training text. All are tokenised and lowercased; unknown words count, as in KenLM."""
    prepared, rows = {name: _tokens(text) for name, text in tests.items()}, []
    for name, text in training.items():
        tokens = _tokens(text)
        model, row = train_lm(tokens, order), dict[str, str | float](training=name, words=len(tokens.tokens))
        for test, sentences in prepared.items():
            result = model.perplexity(sentences)
            row |= {
                test: result.perplexity,
                f"{test}, % unknown": 100 * result.unknown / len(sentences.tokens),
            }
        rows.append(row)
    return rows


def _tokens(text: Sentences) -> Side:
    return Side.from_lines(tokenize(as_side(text))).map_words(lambda word: without_marks(word).lower())
