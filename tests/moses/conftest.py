import pytest

import matrex as mx
from matrex.cli import moses_stand_in

INI = """\
# A comment
[input-factors]
0
[mapping]
0 T 0
[distortion-limit]
6
[feature]
UnknownWordPenalty
WordPenalty
PhraseDictionaryMemory name=Table num-features=2 path=tables/pt input-factor=0 output-factor=0
Distortion
KENLM name=Words factor=0 path=lm.arpa order=2
[weight]
UnknownWordPenalty0= 1
WordPenalty0= -1
Table= 0.2 0.2
Distortion0= 0.3
Words= 0.5
"""
TABLE = """\
das Haus ||| the house ||| 0.5 0.5 ||| 0-0 1-1 ||| 8 5 4 ||| |||
Haus ||| home ||| 0.1 1e-2 ||| 0-0
das ||| the ||| 1 1
Haus ||| house ||| 0.9 0 ||| 0-0
's ||| &apos;s ||| 1 1 ||| 0-0
"""


@pytest.fixture
def ini(tmp_path):
    """A small model with no reordering table, in a folder whose name has a space."""
    folder = tmp_path / "old model"
    (folder / "tables").mkdir(parents=True)
    mx.write_lines(TABLE.splitlines(), folder / "tables" / "pt.gz")
    mx.write_arpa(mx.train_lm(["the house", "the home", "the house"], 2), folder / "lm.arpa")
    (folder / "moses.ini").write_text(INI)
    return folder / "moses.ini"


@pytest.fixture
def stand_in(cli):
    return lambda *arguments, **options: cli(*arguments, program=moses_stand_in.run, **options)


@pytest.fixture(scope="session")
def reference(data):
    return data / "moses-reference"


@pytest.fixture(scope="session")
def book():
    pairs = mx.phrasebook("en", "es"), mx.phrasebook("en", "es", unseen=True)
    return [mx.ParallelCorpus(mx.tokenize(each.source), mx.tokenize(each.target)) for each in pairs]


@pytest.fixture(scope="session")
def system(book):
    """With word classes, and words that mean something to Moses."""
    odd = mx.ParallelCorpus(["a | b", "[X] <s> |||"] * 3, ["a | b", "[Y] <s> |||"] * 3)
    return mx.train(book[0].followed_by(odd), tokenized=True, classes=20, back_off=False)


@pytest.fixture(scope="session")
def sentences(book):
    return [*book[1].source.lines(), "", "Where is Xanadu ?", "a | b", "[X] <s> |||"]
