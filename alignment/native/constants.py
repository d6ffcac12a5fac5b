"""The native aligner's constants: one set for every language and corpus size.

They were chosen by black-box search and small grids, for the lowest alignment error on development sets.
"""

from typing import NamedTuple


class Constants(NamedTuple):
    # Lexicon. A prior is the weight, in counts, of the next level of back-off.
    word_prior: float = 1.9
    stem_prior: float = 3.4
    kind_prior: float = 1.0
    kind_power: float = 0.7
    shape_prior: float = 2.5
    damping: float = 0.4  # Shrinks fractional counts, which are mostly noise.
    # Spelling.
    spelling_weight: float = 5000.0
    spelling_floor: float = 0.25  # Words that share less of their spelling than this get nothing for it.
    spelling_slack: float = 1.5  # Added to the words' lengths, since short words match by chance.
    # Positions.
    tension: float = 2.8  # How strongly Model 1 prefers the diagonal.
    null_weight: float = 0.18  # Of choosing no position, against a word that tells nothing.
    first_null_weight: float = 0.02  # Model 1's. With more, long sentences would never get their first links.
    far_share: float = 0.08  # Left alone, EM grows so sure of short jumps that it misses real reordering.
    jump_prior: float = 5.0
    # Fertility.
    rivalry: float = 0.97  # How far a word that has a partner turns down another...
    neighbourliness: float = 0.75  # ...unless the two stand side by side.
    # Learning.
    lone_share: float = 0.5  # What a link counts for if only one direction believes in it.
    # Words without a partner.
    lean_right: float = 0.88
    lean_left: float = 0.09
    edge_weight: float = 5.6  # Against leaning to a side on which the word's clause often ends.
    function_frequency: float = 0.0005  # Around this relative frequency, words begin to be function words.
    content_lean: float = 0.4
    unlinked_power: float = 0.25
    lean_tokens: float = 150_000.0  # Leaning fades on more text than this, where it costs BLEU.
    # Choosing.
    threshold: float = 0.48
