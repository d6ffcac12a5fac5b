"""A neural model as a translator and as a rescorer."""

from dataclasses import asdict, dataclass, field, replace
from itertools import islice, pairwise
from typing import Self

import numpy as np
import safetensors
import safetensors.torch
import torch

from decoder_bridge.nbest import NBestList
from matrex.neural.batches import Pieces, by_length
from matrex.neural.coding import Coder
from matrex.neural.forced import forced_scores
from matrex.neural.gru import AttentiveGru
from matrex.neural.network import Network
from matrex.neural.photos.attention import View
from matrex.neural.photos.sight import Sight
from matrex.neural.search import Found, Search, beam_search
from matrex.neural.segments import Translation, joined, segments
from matrex.neural.settings import Architecture
from matrex.neural.subwords import Subwords
from matrex.neural.transformer import Transformer
from matrex.systems.translator import Translator
from matrex_core.arrays import Doubles, Offsets, gather_rows, offsets_of, row_of_each
from matrex_core.corpus.parallel import MAX_TRAINING_TOKENS
from matrex_core.corpus.side import PHOTOS, Side
from matrex_core.device import choose_device, torch_threads
from matrex_core.errors import InputError, ModelError, require_choice, require_range
from matrex_core.photos.layer import Photos
from matrex_core.progress import notice, progress
from matrex_core.storage import Bundle
from matrex_core.text.model import PreparedSource, TextModel

FEATURES = {"NeuralLogProbability": 1, "NeuralLength": 1}
_WEIGHTS = "weights.safetensors"
# Source pieces times hypotheses that are decoded together.
_BATCH_COST = {"cpu": 12_000, "cuda": 200_000}
_PHOTO_COST = 16  # In source pieces.
_PHOTOS_AT_ONCE = 32


@dataclass(frozen=True)
class Lengths:
    """What training showed about sentences, in pieces."""

    longest_source: int  # A longer one is translated in segments.
    ratio: float  # The most target pieces to expect for each source piece.


def build_network(architecture: Architecture, subwords: Subwords, sight: Sight | None = None) -> Network:
    kind = Transformer if architecture.kind == "transformer" else AttentiveGru
    return kind(architecture, subwords.size, subwords.output_size, sight.size if sight else None)


@dataclass(eq=False, repr=False)
class NeuralTranslator(Translator):
    text: TextModel
    subwords: Subwords
    architecture: Architecture
    network: Network
    lengths: Lengths
    beam: int = 5
    sight: Sight | None = None  # A model that attends to photos has one.
    _missed_photos: bool = field(default=False, init=False)
    obeys_terms = True  # Its search copies every stand-in.

    @property
    def uses_photos(self) -> bool:
        return self.sight is not None

    def hypotheses(self, source: Side, n: int) -> NBestList:
        self._note_missing_photos(source)
        nbest, ran_out = self.search(source, n)
        if ran_out:
            notice(f"Translations that reached the length limit and may be unfinished: {ran_out:,}.")
        return nbest

    def with_search(self, **changes: int) -> Self:
        """This translator with another `beam`."""
        for name in changes:
            require_choice("setting of neural search", name, ["beam"])
        return replace(self, beam=changes.get("beam", self.beam))

    def search(self, source: Side, n: int) -> tuple[NBestList, int]:
        """`hypotheses`, and in how many lines the length limit ended the best one."""
        require_range("the beam size", self.beam, 1)
        prepared, coder = self.text.prepare_source(source), Coder(self.text, self.subwords)
        lines = self._segments(prepared, coder)
        parts = [part for line in lines for part in line]
        photos = source.photos.select(row_of_each(offsets_of(list(map(len, lines)))))
        found = self._search(Pieces.of(map(coder.source_ids, parts)), photos, max(self.beam, n))
        results = zip(parts, found, strict=True)
        translations, ran_out = [], 0
        for line in lines:
            own = list(islice(results, len(line)))
            translations.append(joined([self._decode(*result, coder, n) for result in own], n))
            ran_out += any(ranked[0].ran_out for _, ranked in own)
        return self._finish(prepared, translations), ran_out

    def rescore(self, source: Side, nbest: NBestList) -> dict[str, Doubles]:
        """Each hypothesis's log probability given its source line, and its length in this model's pieces."""
        if len(source) != len(nbest):
            raise InputError(f"the source has {len(source):,} lines but the n-best list has {len(nbest):,}")
        self._note_missing_photos(source)
        coder = Coder(self.text, self.subwords)
        texts = iter(self.text.prepare_target(Side.from_lines(nbest.texts(), self.text.target_language)))
        sources: list[list[int]] = []
        targets: list[list[int]] = []
        owners: list[int] = []
        counts, shares_of = [], []
        for sentence, (first, end) in zip(
            self.text.prepare_source(source).tokens, pairwise(nbest.offsets.tolist()), strict=True
        ):
            sides = [sentence, *islice(texts, end - first)]
            # Nothing says which words belong together, so a line too long to train on is cut in equal shares.
            shares = -(-max(1, *map(len, sides)) // MAX_TRAINING_TOKENS)
            shares_of.append(shares)
            for at in range(shares):
                part, *translated = (x[len(x) * at // shares : len(x) * (at + 1) // shares] for x in sides)
                sources.append(coder.source_ids(part))
                targets += [coder.target_ids(part, tokens) for tokens in translated]
                owners += range(first, end)
                counts.append(end - first)
        target = Pieces.of(targets)
        photos = source.photos.select(row_of_each(offsets_of(shares_of)))
        columns = self._force(Pieces.of(sources), photos, target, np.array(counts, np.int64)), target.lengths
        return {
            name: np.bincount(np.array(owners, np.int64), column, len(nbest.scores)).astype(np.float64)
            for name, column in zip(FEATURES, columns, strict=True)
        }

    def to_bundle(self) -> Bundle:
        weights = {name: values.cpu() for name, values in self.network.state_dict().items()}
        parts = {
            name: part.to_bundle() for name in ("text", "subwords", "sight") if (part := getattr(self, name))
        }
        return Bundle(
            "neural",
            {"architecture": asdict(self.architecture), "lengths": asdict(self.lengths), "beam": self.beam},
            blobs={_WEIGHTS: safetensors.torch.save(weights)},
            parts=parts,
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        settings, device = bundle.settings, choose_device()
        architecture = Architecture(**settings["architecture"])
        try:
            subwords = Subwords.from_bundle(bundle.parts["subwords"])
            sight = Sight.from_bundle(bundle.parts["sight"], device) if "sight" in bundle.parts else None
            network = build_network(architecture, subwords, sight)
            network.load_state_dict(safetensors.torch.load(bundle.blobs[_WEIGHTS]))
        except (RuntimeError, IndexError, safetensors.SafetensorError) as error:
            raise ModelError(f"the neural model is damaged: {error}") from error
        text, lengths = TextModel.from_bundle(bundle.parts["text"]), Lengths(**settings["lengths"])
        return cls(text, subwords, architecture, network.to(device), lengths, settings["beam"], sight)

    @torch.inference_mode()
    def view(self, photos: Photos) -> View | None:
        """Full features are large, so they are read and reduced a few at a time."""
        if not (self.sight and self.network.photo_attention and photos.present.any()):
            return None
        views, place = [], torch.empty(min(len(photos), _PHOTOS_AT_ONCE), *self.sight.shape)
        for rows in np.split(np.arange(len(photos)), range(_PHOTOS_AT_ONCE, len(photos), _PHOTOS_AT_ONCE)):
            features = self.sight.features(photos.select(rows), store=False)
            views.append(self.network.photo_attention.view(features.read(features.index, place)))
        return View(*map(torch.cat, zip(*views, strict=True)))

    def _note_missing_photos(self, source: Side) -> None:
        if self.sight and PHOTOS not in source.layers and not self._missed_photos:
            self._missed_photos = True
            notice("This model attends to photos, but was given none: it goes by the text alone.")

    def _segments(self, source: PreparedSource, coder: Coder) -> list[list[list[str]]]:
        """For each line, the runs of tokens that are translated on their own."""
        lines = []
        for tokens, start in zip(source.tokens, source.tokens.offsets.tolist(), strict=False):
            opens = () if source.sentence_starts is None else source.sentence_starts[start:][: len(tokens)]
            sentences = (tokens[a:b] for a, b in pairwise([0, *np.flatnonzero(opens), len(tokens)]))
            longest = self.lengths.longest_source
            lines.append([part for sentence in sentences for part in segments(sentence, coder, longest)])
        return lines

    def _search(self, source: Pieces, photos: Photos, beam: int) -> list[list[Found]]:
        device, search = self.network.device, Search(beam, self.subwords.writable, self.lengths.ratio)
        found: dict[int, list[Found]] = {}
        with torch_threads():
            for rows in by_length(source.lengths, self._costs(source) * beam, _BATCH_COST[device.type]):
                padded = torch.from_numpy(source.select(rows).padded()).to(device)
                ranked = beam_search(self.network, padded, search, self.view(photos.select(rows)))
                found.update(zip(rows.tolist(), ranked, strict=True))
        return [found[row] for row in range(len(source))]

    def _force(self, source: Pieces, photos: Photos, targets: Pieces, counts: np.ndarray) -> Doubles:
        """Source i has the next counts[i] targets."""
        scores, offsets = np.zeros(len(targets)), offsets_of(counts)
        budget = 3 * _BATCH_COST[self.network.device.type]  # Most prefixes are shared.
        with torch_threads(), progress("Rescoring", len(source)) as advance:
            for rows in by_length(source.lengths, (self._costs(source) + 4) * counts, budget):
                own, divided = gather_rows(offsets, rows)
                scores[own] = forced_scores(
                    self.network,
                    source.select(rows),
                    targets.select(own),
                    row_of_each(divided),
                    self.view(photos.select(rows)),
                )
                advance(len(rows))
        return scores

    def _costs(self, source: Pieces) -> Offsets:
        return source.lengths + _PHOTO_COST * self.uses_photos

    def _decode(self, source: list[str], ranked: list[Found], coder: Coder, n: int) -> list[Translation]:
        """The n best that differ as tokens, not just as pieces."""
        copied = [source[at] for at in coder.copied(source)]
        distinct: dict[tuple[str, ...], Translation] = {}
        for found in ranked:
            tokens = self.subwords.tokens(found.ids, copied)
            distinct.setdefault(tuple(tokens), Translation(tokens, found.log_probability, len(found.ids) + 1))
            if len(distinct) == n:
                break
        return list(distinct.values())

    def _finish(self, source: PreparedSource, translations: list[list[Translation]]) -> NBestList:
        offsets = offsets_of(list(map(len, translations)))
        rows, lines = [row for ranked in translations for row in ranked], row_of_each(offsets)
        tokens = Side.from_lines((" ".join(row.tokens) for row in rows), self.text.target_language)
        features = np.array([row[1:] for row in rows], np.float32).reshape(-1, len(FEATURES))
        scores = features[:, 0] / np.maximum(features[:, 1], 1).astype(np.float64)
        # Scores fall down each list even where a line's segments were ranked one by one.
        scores = np.concatenate([np.minimum.accumulate(part) for part in np.split(scores, offsets[1:-1])])
        texts = None if self.text.tokenized else self.text.finish(source, lines, tokens, None)
        return NBestList(offsets, tokens, scores, features, FEATURES, finished=texts).distinct()
