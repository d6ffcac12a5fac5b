"""A saved shortlist, checked against its table and language models. Look-up checks its pairs."""

from collections.abc import Sequence

import numpy as np

from decoder_bridge.candidates import Shortlist
from matrex_core.damage import ascending, require_sound, within
from matrex_core.lm.model import LanguageModel
from matrex_core.storage import Bundle
from phrase_tables.table import PhraseTable


def stored_shortlist(bundle: Bundle, table: PhraseTable, lms: Sequence[LanguageModel]) -> Shortlist:
    nodes = bundle.array("nodes", np.int64, None, ids=range(len(table.sources.words)))
    require_sound((nodes[1:] > nodes[:-1]).all(), "shortlist")
    pairs, offsets = bundle.array("pairs", np.int64, None), bundle.array("offsets", np.int64, len(nodes) + 1)
    lm_ids = bundle.array("lm_ids", np.int32, len(lms), len(table.target_vocabulary))
    for lm, ids in zip(lms, lm_ids, strict=True):
        within(ids, 0, lm.counts[0], "shortlist")
    return Shortlist(nodes, ascending(offsets, len(pairs), "shortlist", strictly=True), pairs, lm_ids)
