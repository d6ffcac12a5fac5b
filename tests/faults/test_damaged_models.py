"""Damage each array of each kind of model in turn. MATREX_FUZZ multiplies the trials."""

import json
import os
import zlib
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

import matrex as mx
from matrex_core import storage
from matrex_core.hashing import FREE
from matrex_core.kinds import load_model
from matrex_core.storage import MANIFEST, load_bundle, save_bundle

ROUNDS = int(os.environ.get("MATREX_FUZZ", "1"))
LINES = ["Where is the hotel? I need a doctors.", "The trainstation is NEAR", "", "how much is it"]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def variants(array, random):
    """Other shapes and types, and then other values: all, some or one of them."""
    yield from (array[:-1], array[:0], np.concatenate([array, array]), array[..., None])
    yield array.reshape(-1).view(np.uint8)
    yield np.zeros(array.shape, np.float32 if array.dtype.kind in "iu" else np.int32)
    yield np.frombuffer(random.bytes(array.nbytes), array.dtype).reshape(array.shape)
    yield random.permutation(array)
    for _ in range(3 * ROUNDS * bool(array.size)):
        changed = array.copy()
        values = changed[random.choice(array.dtype.names)] if array.dtype.names else changed
        odd = [np.nan, np.inf, -np.inf, 1e38, -1] if values.dtype.kind == "f" else [-1, -2, 0, 2**31 - 1]
        share = random.choice([1, 0.1, 1 / values.size])
        wrong = np.array(random.choice([*odd, values.flat[0] + 1.0, len(array)])).astype(values.dtype)
        values[random.random(values.shape) < share] = wrong
        yield changed


class Saved:
    def __init__(self, model, folder):
        save_bundle(model.to_bundle(), folder)
        self.folder, self.manifest = folder, json.loads((folder / MANIFEST).read_text())

    def entries(self, part=None):
        part = part or self.manifest["model"]
        for kind in ("arrays", "blobs"):
            yield from part.get(kind, {}).values()
        for inner in part.get("parts", {}).values():
            yield from self.entries(inner)

    def path(self, entry):
        return self.folder / self.manifest["folder"] / entry["name"]

    def write(self, entry, content, *, new_sum):
        self.path(entry).unlink()  # An earlier model may still map it.
        if isinstance(content, bytes):
            self.path(entry).write_bytes(content)
        else:
            np.save(self.path(entry), content)
        if new_sum:
            content = self.path(entry).read_bytes()
            entry.update(size=len(content), crc32=zlib.crc32(content))
            (self.folder / MANIFEST).write_text(json.dumps(self.manifest))


def damage_each_array(model, use, folder, only=""):
    saved, random = Saved(model, folder), np.random.default_rng(0)
    right, failures = use(load_model(folder)), []
    for entry in [entry for entry in saved.entries() if only in entry["name"]]:
        content = saved.path(entry).read_bytes()
        for wrong in (content[:-1], content[:-1] + bytes([content[-1] ^ 1])):
            saved.write(entry, wrong, new_sum=False)
            with pytest.raises(mx.ModelError, match=entry["name"]):
                load_model(folder)
        # With sums to match, as if the file were too large to be summed. Plausible values then go unnoticed.
        saved.write(entry, content, new_sum=True)
        arrays = variants(np.load(saved.path(entry)), random) if entry["name"].endswith(".npy") else []
        for number, wrong in enumerate([content[: len(content) // 2], content[::-1], *arrays]):
            saved.write(entry, wrong, new_sum=True)
            try:
                use(load_model(folder))
            except mx.ModelError:
                pass
            except Exception as error:
                failures.append(f"{entry['name']}, variant {number}: {error!r:.200}")
        saved.write(entry, content, new_sum=True)
    assert not failures, "\n".join(failures)
    assert use(load_model(folder)) == right


def test_a_translator(translator, pairs, tmp_path):
    lines = LINES + pairs.source.lines()[:8]

    def use(model):
        return [(own.text, own.links, own.phrases) for each in model.nbest(lines, 3) for own in each]

    damage_each_array(translator, use, tmp_path)


def test_what_reads_a_whole_table(translator, tmp_path):
    def use(decoder):
        mx.write_moses_tables(decoder.table, tmp_path / "tables")
        return decoder.with_search(table_limit=1).decode(mx.Side.from_lines(LINES)).best()

    damage_each_array(translator.decoder, use, tmp_path / "model", only="table.")


def test_a_restorer(pairs, tmp_path):
    restorer = mx.train_restorer(pairs.source, voters=["lm", "classifier"])
    damage_each_array(restorer, lambda model: model.restore(list(mx.strip_text(LINES))), tmp_path)


def test_aligners(pairs, tmp_path):
    flat = [
        [f"{at}\t{word}\t_\tX\t_\t_\t{at - 1}\tdep\t_\t_" for at, word in enumerate(words, 1)]
        for side in (pairs.source, pairs.target)
        for words in side
    ]
    mx.write_lines((line for tree in flat for line in [*tree, ""]), tmp_path / "trees")
    trees, rows = mx.read_trees(tmp_path / "trees"), np.arange(len(pairs))
    corpus = pairs.with_trees(trees.select(rows), trees.select(rows + len(pairs)))
    gold = mx.Links.from_pairs([(0, 0)] for _ in rows)
    few = corpus.select(rows[:6])
    for aligner, only in ((mx.SyntaxAligner(corpus, gold), ""), (mx.WordPacking(mx.NativeAligner()), "conf")):
        damage_each_array(aligner.fit(corpus), lambda model: list(model.align(few)), tmp_path / "model", only)


def test_a_neural_model(pairs, tmp_path):
    pytest.importorskip("torch")
    few, sizes = pairs.select([0, 1, 2]), mx.Architecture("gru", 16, 16)
    model = mx.train_neural(few, few, preset=sizes, epochs=1, device="cpu", tokenized=True)
    damage_each_array(model, lambda model: model.with_search(beam=1).translate(["Where is"]), tmp_path)


def with_automaton(lm, folder, **arrays):
    save_bundle(replace(lm, automaton=lm.automaton._replace(**arrays)).to_bundle(), folder)
    return load_model(folder)


def test_a_full_hash_table_and_a_back_off_cycle_end(pairs, tmp_path):
    lm = mx.train_lm(pairs.source, 3)
    arcs, states = lm.automaton.arcs.copy(), lm.automaton.states.copy()
    arcs["key"][arcs["key"] == FREE], states["shorter"] = -1, np.arange(len(states))
    for damage in ({"arcs": arcs}, {"states": states}):
        with pytest.raises(mx.ModelError, match="damaged"):
            with_automaton(lm, tmp_path, **damage).log_probs(LINES)


def test_large_files_are_summed_before_they_are_saved_again(files, monkeypatch):
    scores = next(files.glob("model/*/decoder.table.scores.npy"))
    scores.write_bytes(scores.read_bytes()[:-4] + bytes(4 * [1]))
    monkeypatch.setattr(storage, "_BYTES_SUMMED_ON_LOADING", 0)
    model = mx.load(files / "model")
    for read_it_all in (model.save, lambda folder: mx.export_moses(model, folder)):
        with pytest.raises(mx.ModelError, match=r"scores\.npy does not match"):
            read_it_all(files / str(id(read_it_all)))


def test_settings_and_manifests(translator, tmp_path):
    Saved(translator, tmp_path)
    content, random = (tmp_path / MANIFEST).read_bytes(), np.random.default_rng(0)
    places = np.flatnonzero(np.isin(np.frombuffer(content, np.uint8), list(b'0123456789"')))
    for at in random.choice(places, 60 * ROUNDS):
        (tmp_path / MANIFEST).write_bytes(
            content[:at] + random.choice([b"0", b"-7", b"\xff"]) + content[at + 1 :]
        )
        with suppress(mx.MatrexError):
            mx.load(tmp_path).translate(LINES)


def test_the_command_says_so_in_one_line(cli, files):
    bundle = load_bundle(files / "model")
    bundle.parts["decoder"].parts["table"].arrays["target_start"][:] = 2**30
    save_bundle(bundle, files / "model")
    outcome = cli("translate", "model", stdin=LINES[0])
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1) and "damaged" in outcome.err
