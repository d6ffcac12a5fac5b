"""How the parts of an untuned phrase-based translator are built from aligned tokens."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from decoder_bridge.decoder import Decoder
from matrex.systems.memory import TranslationMemory
from matrex.systems.phrase_based import PhraseBasedTranslator
from matrex.systems.stages import stage
from matrex.systems.training_data import TrainingData
from matrex_core.arrays import Flags
from matrex_core.corpus.links import Links
from matrex_core.kinds import register_model
from matrex_core.lm.kneser_ney import train_lm
from matrex_core.lm.model import LanguageModel
from matrex_core.lm.word_classes import train_class_lm
from phrase_tables.fill_up import FillUp
from phrase_tables.scoring import build_phrase_table
from phrase_tables.spans import PhraseSource
from phrase_tables.table import PhraseTable, TableTransform

CLASS_LM = "ClassLM0"
_FEWEST_WORDS_TO_CLUSTER = 1_000
register_model("phrase-table", PhraseTable.from_bundle)


@dataclass(frozen=True, eq=False)
class Recipe:
    data: TrainingData
    phrases: Sequence[PhraseSource]
    smoothing: str
    transforms: Sequence[TableTransform]
    lm_order: int
    lm: LanguageModel | None
    classes: int | None
    more_lms: Mapping[str, LanguageModel]
    new_decoder: Callable[..., Decoder]
    whole_sentences: bool
    back_off: bool

    def build(self, links: Links, kept: Flags, run: str = "") -> PhraseBasedTranslator:
        """From the pairs that are `kept`. A `run` with a name can be resumed."""

        def staged(name: str, work: Callable[..., Any], *arguments: object) -> Any:
            return stage(run and f"{run} {name}", lambda: work(*arguments))

        data, more = self.data, dict(self.more_lms)
        table = staged("phrase table", self._table, links, kept)
        real_text = all_text = data.target_text(kept)
        # Apart, so that tuning decides how far to trust the synthetic text.
        if 0 < (kept & data.trusted).sum() < kept.sum():
            real_text = data.target_text(kept & data.trusted)
            more["LM1"] = staged("language model of all text", train_lm, all_text, self.lm_order)
        words = self.lm or staged("language model", train_lm, real_text, self.lm_order)
        if len(all_text.vocabulary) >= _FEWEST_WORDS_TO_CLUSTER if self.classes is None else self.classes:
            more[CLASS_LM] = staged("word classes", train_class_lm, all_text, self.classes)
        memory = (
            TranslationMemory.of(data.tokens.select(kept & data.trusted)) if self.whole_sentences else None
        )
        return PhraseBasedTranslator(
            data.text, self.new_decoder(table, words, more_lms=more), memory=memory, back_off=self.back_off
        )

    def _table(self, links: Links, kept: Flags) -> PhraseTable:
        part, trusted = self.data.tokens.select(kept), int((kept & self.data.trusted).sum())
        sources = (
            self.phrases if trusted == len(part) else [FillUp(source, trusted) for source in self.phrases]
        )
        table = build_phrase_table(part, links.select(kept), sources, self.smoothing)
        for transform in self.transforms:
            table = transform.transform(table)
        return table
