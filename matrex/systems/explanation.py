"""The phrases behind a translation, and where each came from."""

from dataclasses import dataclass

from decoder_bridge.explanation import Explanation, Phrase, Span
from decoder_bridge.nbest import NBestList
from decoder_bridge.steps import Steps
from matrex.systems.translator import Translator, require_translator
from matrex.systems.unknown_words import Rewritten
from matrex_core.corpus.side import Sentences, Side
from matrex_core.errors import InputError
from matrex_core.parallel import use_threads
from matrex_core.text.forced import terms_of
from matrex_core.text.inline import is_stand_in
from matrex_core.text.letters import token_spans
from matrex_core.text.model import PreparedSource


def explain(translator: Translator, sentences: Sentences, *, threads: int | None = None) -> list[Explanation]:
    """For each line, the `text` that `translate` gives, and its `phrases`."""
    require_translator(translator)
    if not getattr(translator, "explains", False):
        raise InputError(
            "this translator has no phrases to explain: it takes a phrase-based model and the native decoder"
        )
    with use_threads(threads):
        return [
            batch.hypothesis(row).explain()
            for batch in translator.nbest_batches(sentences, 1)
            for row in batch.offsets[:-1].tolist()
        ]


@dataclass(frozen=True, eq=False)
class Derived:
    """What a phrase-based translator keeps of a batch, so that it can explain a hypothesis when asked."""

    source: Side
    prepared: PreparedSource
    rewritten: Rewritten
    nbest: NBestList
    steps: Steps | None

    def explain(self, row: int) -> Explanation:
        line = int(self.nbest.offsets.searchsorted(row, "right")) - 1
        source, hypothesis = " ".join(self.source[line]), self.nbest.hypothesis(row)
        sources = token_spans(source, self._source_tokens(line, source))
        targets = token_spans(hypothesis.text, hypothesis.tokens)
        phrases = (
            Phrase(
                _text(source, sources, self.rewritten.original_span(line, step.source)),
                _text(hypothesis.text, targets, step.target),
                step.origins,
            )
            for step in (self.steps.of_hypothesis(row) if self.steps else ())
        )
        links = tuple((sources[start], targets[end]) for start, end in hypothesis.links)
        return Explanation(hypothesis.text, tuple(phrases), links)

    def _source_tokens(self, line: int, text: str) -> list[str]:
        tokens = self.prepared.written(line)
        if (forced := terms_of(self.source)) is None:
            return tokens
        terms = (text[term.start : term.end] for term in forced.lines[line])
        return [next(terms) if is_stand_in(token) else token for token in tokens]


def _text(line: str, spans: list[Span], tokens: range) -> str:
    return line[spans[tokens[0]][0] : spans[tokens[-1]][1]]
