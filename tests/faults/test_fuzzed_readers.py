"""Mutate valid files: a reader refuses one with an InputError, or gives something that can be used.

MATREX_FUZZ multiplies the trials. With NUMBA_BOUNDSCHECK=1, a stray index in a kernel fails too.
"""

import os
import random
import re

import numpy as np
import pytest

import matrex as mx

TRIALS = 80 * int(os.environ.get("MATREX_FUZZ", "1"))
ODD = [
    *b"0 1 2 3 -1 00 255 256 0.0 -0 1e-999 1e38 1e308 -1e30 inf -inf nan . - e + 4294967296".split(),
    *rb"||| | = : [ ] [X] ( ) () ({ }) # \ \data\ \end\ \2-grams: <s> </s> <unk> NULL ? , _ -NONE-".split(),
    *(b"", b" ", b"\t", b"\n", b"\n\n", b"\r", b"\0", b"\xff", b'"', b"9" * 5000, b"a " * 300, b"&#x0;"),
    *map(
        str.encode, ["²", "٣", "\ufeff", "\u2028", "\xa0", "中", "&#xD800;", "&#xA;", "&#x20;", "&#x110000;"]
    ),
]
EXTREMES = b"0", b"1e39", b"1e308", b"999999999", b"9" * 5000
TEXT = ["the house is small", "the small dog", "a house"]
FILES = {
    "lm": "\\data\\\nngram 1=5\nngram 2=3\nngram 3=1\n\n\\1-grams:\n-1\t<unk>\n-99\t<s>\t-0.5\n-1\t</s>\n"
    "-0.7\tdas\t-0.3\n-0.9\tHaus\t-0.2\n\n\\2-grams:\n-0.2\t<s> das\t-0.1\n-0.3\tdas Haus\t-0.1\n"
    "-0.4\tHaus </s>\n\n\\3-grams:\n-0.1\t<s> das Haus\n\n\\end\\\n",
    "table": "the ||| das ||| 0.5 0.4 0.3 2e-1 ||| 0-0 ||| 2 3 1\n"
    "the house ||| das Haus ||| 1 1 1 1 ||| 0-0\n"
    "house ||| Haus ||| 0.9 0.8 0.7 0.6\nis small ||| ist klein ||| 1 1 1 1 ||| 0-0 1-1 ||| 1 1 1 ||| |||\n",
    "reordering": "the ||| das ||| 0.6 0.2 0.2 0.6 0.2 0.2\nhouse ||| Haus ||| 0.2 0.2 0.6 0.2 0.2 0.6\n",
    "moses.ini": "[mapping]\n0 T 0\n[distortion-limit]\n6\n[stack]\n4\n[feature]\nUnknownWordPenalty\n"
    "WordPenalty\nPhraseDictionaryMemory name=T num-features=4 path=table table-limit=20\nDistortion\n"
    "LexicalReordering type=wbe-msd-bidirectional-fe-allff path=reordering\nKENLM name=L path=lm order=3\n"
    "[weight]\nUnknownWordPenalty0= 1\nWordPenalty0= -1\nT= 0.2 0.2 0.2 0.2\nDistortion0= 0.3\nL= 0.5\n"
    "LexicalReordering0= 0.3 0.3 0.3 0.3 0.3 0.3\n",
    "a3": "# Sentence pair (1) source length 2 target length 3 alignment score : 0.1\ndas Haus ja\n"
    "NULL ({ 3 }) the ({ 1 }) house ({ 2 })\n# Sentence pair (2) source length 1 target length 1\nein\n"
    "NULL ({ }) a ({ 1 })\n",
    "links": "0-0 1-1 3-2\n\n0-1 1-0\n",
    "gold": "0-0 1?1 3p2\n\n0-1 1-0\n",
    "nbest": "0 ||| das Haus ||| LM0= -1.5 T= 1 2 ||| -3 ||| 0-0 1-1\n"
    "0 ||| ein Haus ||| LM0= -2 T= 0 2 ||| -4\n"
    "2 ||| Haus ||| lm: -1 ||| -1 ||| 0-1=0\n",
    "conllu": "# text = a house\n1-2\tahouse\t_\t_\t_\t_\t_\t_\t_\t_\n1\ta\t_\tDET\t_\t_\t2\tdet\t_\t_\n"
    "2\thouse\t_\tNOUN\t_\t_\t0\troot\t_\t_\n2.1\tis\t_\tX\t_\t_\t_\t_\t_\t_\n\n"
    "1\tdog\t_\t_\tNN\t_\t0\troot\t_\t_\n",
    "brackets": "( (S (NP (DT the) (NN dog))\n (VP (VBZ barks) (NP (-NONE- *)))))\n"
    "(NP (-LRB- -LRB-) (NN a))\n",
    "film.srt": "1\n00:00:01,000 --> 00:00:02,500\n<i>the house\nis small</i>\n\n"
    "2\n00:00:03,000 --> 00:00:04,000\n{\\an8}a dog\n",
    "terms.tsv": "en\tes\nhotel\tparador\ntrain station\testación\nAcme\t\n",
    "terms.csv": 'source,target,note\nhotel,parador,old\n"Acme, Inc.",Acme,\n',
}


def mutated(content, rng):
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        unit = rng.choice([rb"(?s).", rb"[\w.]+|\W", rb"[\w.]+|\W", rb"\S+|\s", rb".*\n|.+"])
        parts = re.findall(unit, content) or [b""]
        at, other = rng.randrange(len(parts)), rng.choice(parts)
        odd = [rng.choice(ODD)]
        parts[at : rng.choice([at, at + 1, at + 1, at + 1, None])] = rng.choice([odd, odd, odd, [other], []])
        content = b"".join(parts)
    return content


def mutations(content, rng):
    yield from (mutated(content, rng) for _ in range(TRIALS))
    for number in re.finditer(rb"[\d.]+", content):
        for extreme in EXTREMES:
            yield content[: number.start()] + extreme + content[number.end() :]


def use_lm(path, _):
    lm = mx.read_arpa(path)
    assert np.isfinite(lm.log_probs(["das Haus", "Haus das das x", ""])).all()
    mx.LanguageModel.from_bundle(lm.to_bundle())
    mx.write_arpa(lm, "out")
    assert mx.read_arpa("out").counts == lm.counts


def use_moses(_path, _):
    model = mx.import_moses("moses.ini")
    assert all(np.isfinite(own.score) for each in model.nbest(TEXT, 3) for own in each)
    mx.write_moses_tables(model.decoder.table, ".")
    assert len(mx.read_moses_tables("phrase-table.gz")) == len(model.decoder.table)
    mx.PhraseTable.from_bundle(model.decoder.table.to_bundle()).check()
    mx.filter_moses_table("table", TEXT, "out")


def use_a3(path, _):
    list(mx.symmetrize(*mx.read_directions(path, path)).lines())


def use_links(path, _):
    mx.build_phrase_table(mx.ParallelCorpus(TEXT, TEXT), mx.read_links(path))


def use_gold(path, _):
    mx.score_links(mx.Links.from_pairs([[(0, 0)]] * 3), mx.read_gold_links(path))


def use_nbest(path, _):
    nbest = mx.read_nbest(path, 3)
    mx.write_lines(nbest.moses_lines(), "out")
    assert len(list(nbest)) == len(mx.read_nbest("out", 3)) == 3


def use_trees(path, _):
    trees = mx.read_trees(path)
    side = mx.Side.from_lines(trees.words.lines())
    fitted = trees.for_lines(side).on(side)
    mx.write_trees(fitted if isinstance(fitted, mx.Constituents) else fitted.subtrees(), "out")
    mx.write_trees(trees, "out")


def use_subtitles(path, _):
    subtitles = mx.read_utterances(path)
    assert len(list(subtitles.lines(subtitles.without_markup().texts))) == len(subtitles.texts)


def use_glossary(path, translator):
    mx.read_glossary(path).enforced_on(translator).translate(["Is the hotel near Acme, Inc.?", "a 1 ( . 中"])


USES = {
    "lm": use_lm,
    **dict.fromkeys(["table", "reordering", "moses.ini"], use_moses),
    "a3": use_a3,
    "links": use_links,
    "gold": use_gold,
    "nbest": use_nbest,
    **dict.fromkeys(["conllu", "brackets"], use_trees),
    "film.srt": use_subtitles,
    **dict.fromkeys(["terms.tsv", "terms.csv"], use_glossary),
}


@pytest.mark.parametrize("name", USES)
def test_a_mutated_file_is_refused_or_usable(name, translator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for each, text in FILES.items():
        (tmp_path / each).write_text(text, "utf-8")
    USES[name](name, translator)
    rng, refused, failures = random.Random(name), 0, {}
    for content in mutations(FILES[name].encode(), rng):
        (tmp_path / name).write_bytes(content)
        try:
            USES[name](name, translator)
        except Exception as error:
            # What we wrote ourselves must be readable.
            if isinstance(error, mx.InputError) and not str(error).startswith(("out", "phrase-table")):
                refused += 1
            else:
                changed = set(content.split(b"\n")) - set(FILES[name].encode().split(b"\n"))
                failures.setdefault(f"{error!r:.70}", f"{error!r:.200} from {changed!r:.200}")
    assert not failures, "\n".join(failures.values())
    assert refused
