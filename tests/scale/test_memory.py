import gc
import json
import math
import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

import matrex as mx
from matrex_core.buckets import Buckets, deal, distinct_keys
from matrex_core.pages import keep_within, mapping_of
from matrex_core.spill import Column


def test_neither_shards_nor_memory_change_a_model(request, content, tmp_path):
    pairs, options = mx.phrasebook(), {"classes": 20, "phrases": [mx.LinkPhrases(), mx.ChunkPhrases()]}
    whole = mx.train(pairs, **options)
    request.getfixturevalue("small_shards")
    in_memory = mx.train(pairs, threads=1, **options)
    with mx.use_scratch(tmp_path):
        spilled = mx.train(pairs, memory="1M", threads=3, **options)
    assert mapping_of(spilled.decoder.table.pairs.scores) and mapping_of(spilled.decoder.lm.automaton.arcs)
    assert content(spilled) == content(in_memory)
    lines = mx.phrasebook(unseen=True).source
    wanted = list(whole.nbest(lines, 5).moses_lines())
    spilled.save(tmp_path / "model")
    in_memory.save(tmp_path / "other")
    manifests = (
        json.loads((tmp_path / name / "matrex-model.json").read_text()) for name in ("model", "other")
    )
    assert next(manifests)["model"] == next(manifests)["model"]
    del spilled
    gc.collect()
    assert not list(tmp_path.glob(".matrex-*/*"))
    assert mx.verify(tmp_path / "model")
    assert list(mx.load(tmp_path / "model").nbest(lines, 5).moses_lines()) == wanted


@given(st.lists(st.lists(st.integers(0, 49))), st.sets(st.integers(1, 49)))
def test_buckets_give_each_range_its_records_in_order(shards, cuts):
    bounds, arrays = np.array([0, *sorted(cuts), 50]), [np.array(shard, np.int64) for shard in shards]
    flat = [key for shard in shards for key in shard]
    for keys, records in Buckets(np.int64, bounds, (deal(own, own, bounds) for own in arrays)).drain():
        assert records.tolist() == [key for key in flat if key in keys]
    keys, counts = distinct_keys(np.unique(own, return_counts=True) for own in arrays)
    assert list(zip(keys, counts, strict=True)) == sorted(Counter(flat).items())


def test_giving_pages_back_loses_nothing():
    column = Column((np.float32, 2), limit=0)
    column.append(np.zeros((3, 2)))
    array = column.finish()
    array[1] = 7
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("matrex_core.pages._settled", 0)
        keep_within(1)
    assert array.tolist() == [[0, 0], [7, 7], [0, 0]]


@pytest.mark.parametrize("size", ["4", "lots", "-1G", "1K"])
def test_a_budget_needs_a_unit(size, cli):
    outcome = cli("lm", "train", "-", "--memory", size, stdin="a b\n")
    assert outcome.status == 2 and "such as 800M" in outcome.err


def test_scratch_that_cannot_be_written_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setenv("MATREX_SCRATCH", str(tmp_path / "gone"))
    with pytest.raises(mx.InputError, match="cannot write scratch files"):
        mx.train(mx.phrasebook(), memory="1M")


def test_a_model_outlives_its_scratch_folder(tmp_path):
    for _ in range(2):
        (tmp_path / "out").mkdir()
        with mx.use_scratch(tmp_path / "out"):
            model = mx.train(mx.phrasebook(), memory="1M", tuning=None)
        shutil.rmtree(tmp_path / "out")
        model.save(tmp_path / "model")
        assert mx.load(tmp_path / "model").translate(["Where is the museum?"]) == ["¿Dónde está el museo?"]


def test_pruning_keeps_what_fishers_test_does_and_every_word():
    pairs = mx.phrasebook()
    table = mx.build_phrase_table(pairs, mx.NativeAligner().align(pairs), smoothing="none")
    pruned, total = mx.SignificancePruning().transform(table), int(table.pairs.joint_count.sum())
    assert len(pruned) < len(table) / 2 and len(pruned.sources.words) < len(table.sources.words)
    for phrase in {
        " ".join(line[at : at + size])
        for line in list(pairs.source)[::30]
        for at in (0, 1)
        for size in (1, 2, 3)
    }:
        options, kept = table.lookup(phrase), {tuple(own.target) for own in pruned.lookup(phrase)}
        source, significant = sum(own.joint_count for own in options), set()
        for own in options:
            p = hypergeom.sf(own.joint_count - 1, total, source, round(own.joint_count / own.scores[0]))
            if p < math.exp(-0.01) / total:
                significant.add(tuple(own.target))
        assert significant <= kept and len(kept - significant) <= (" " not in phrase)
        assert bool(kept) == bool(options) or " " in phrase
