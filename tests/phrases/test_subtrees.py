import math
from itertools import combinations, groupby, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx
from matrex_core.syntax.brackets import parse_brackets


def random_tree(random, words):
    if len(words) == 1:
        return f"(T {words[0]})"
    cut = random.integers(1, len(words))
    return f"(X (U {random_tree(random, words[:cut])}) {random_tree(random, words[cut:])})"


def by_the_paper(source, target, trees, lexicon, score, skip, span1):
    """The algorithm as published, in plain Python. None is NULL."""
    forward, reverse = ({(entry.source, entry.target): entry[at] for entry in lexicon} for at in (3, 4))
    (source_given_null, null_given_source), (target_given_null, null_given_target) = lexicon.unlinked()
    for at, word in enumerate(lexicon.source_words.words):
        forward[word, None], reverse[word, None] = null_given_source[at], source_given_null[at]
    for at, word in enumerate(lexicon.target_words.words):
        forward[None, word], reverse[None, word] = target_given_null[at], null_given_target[at]

    def alpha(xs, ys, p):
        xs, ys = [*xs, None], [*ys, None]
        if score == 1:
            return math.prod(sum(p(x, y) for x in xs) or y is None for y in ys)
        return math.prod(sum(p(x, y) for y in ys) / len(ys) or x is None for x in xs)

    def gamma(s, t):
        parts = zip(
            *((words[a:b], words[:a] + words[b:]) for words, (a, b) in ((source, s), (target, t))),
            strict=True,
        )
        return math.prod(
            alpha(f, e, lambda x, y: reverse.get((x, y), 0))
            * alpha(e, f, lambda x, y: forward.get((y, x), 0))
            for f, e in parts
        )

    def conflict(one, other):
        inside = [
            [a[0] <= b[0] and b[1] <= a[1] for a, b in ((x, y), (y, x))]
            for x, y in zip(one, other, strict=True)
        ]
        return one[0] == other[0] or inside[0] != inside[1]

    def choose(hypotheses):
        skipped = set()
        for _, tied in groupby(hypotheses, lambda link: round(math.log(scores[link]), 7)):
            tied = [link for link in tied if skipped.isdisjoint(enumerate(link))]
            if tied and not any(conflict(*pair) for pair in combinations(tied, 2)):
                return tied
            skipped |= {node for link in tied for node in enumerate(link) if skip == 2}
        return []

    scores = {link: gamma(*link) for link in product(*({node[1:] for node in tree} for tree in trees))}
    left, linked = sorted(filter(scores.get, scores), key=scores.get, reverse=True), set()
    while True:
        lexical = [link for link in left if span1 and min(end - start for start, end in link) == 1]
        if not (chosen := choose([link for link in left if link not in lexical]) or choose(lexical)):
            return linked
        linked |= set(chosen)
        left = [link for link in left if not any(conflict(link, other) for other in chosen)]


@given(st.integers(0, 10**6), st.sampled_from([1, 2]), st.sampled_from([1, 2]), st.booleans())
def test_every_variant_follows_the_paper(seed, score, skip, span1):
    random = np.random.default_rng(seed)
    sides = [
        [list(random.choice(list(letters), random.integers(1, 6))) for _ in range(5)]
        for letters in ("abcd", "wxyz")
    ]
    trees = [parse_brackets([random_tree(random, words) for words in side], "trees") for side in sides]
    corpus = mx.ParallelCorpus(trees[0].words, trees[1].words).with_trees(*trees)
    links = mx.Links.from_pairs(
        [(i, j) for i in range(len(f)) for j in range(len(e)) if random.random() < 0.3]
        for f, e in zip(*sides, strict=True)
    )
    lexicon = mx.BilingualLexicon.of(corpus, links)
    for row, found in enumerate(mx.SubtreeAligner(score, skip, span1).align(corpus, lexicon)):
        assert set(found) == by_the_paper(
            sides[0][row], sides[1][row], (trees[0][row], trees[1][row]), lexicon, score, skip, span1
        )


def test_commands_take_real_trees_of_both_kinds(data, cli):
    folder = data / "constituency/smultron"
    texts, trees = ([folder / f"{side}.{kind}" for side in ("de", "en")] for kind in ("txt", "trees"))
    assert "0:5-0:" in cli("subtrees", *texts, "--trees", *trees).out.splitlines()[0]
    for side in ("de", "en"):
        lines = mx.read_lines(data / f"pud/{side}.conllu.gz")
        mx.write_lines([line[9:] for line in lines if line.startswith("# text = ")], f"raw.{side}")
    options = (
        "--trees",
        data / "pud/de.conllu.gz",
        data / "pud/en.conllu.gz",
        "--phrases",
        "links,treebank,chunks",
    )
    more = "--out-of-domain", *texts, "--select", "cross-entropy", "--out-of-domain-lm", "--synthetic", *texts
    trained = cli("train", "raw.de", "raw.en", "-o", "model", *options, *more, "--no-tune")
    assert "coverage gain" in trained.err
    added = {row.origin: row.coverage for row in mx.contributions(mx.load("model").decoder.table)}
    assert added["links"] == 0 < min(added["treebank"], added["chunks"], added["out-of-domain"])
    assert cli("translate", "model", "--nbest", 5, stdin="Das ist eine neue Stadt.").out.count("\n") == 5
