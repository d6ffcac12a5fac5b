"""The sweep's rows. Names in braces, and the parameters of a call, are those of `sweep_inputs`."""

from collections.abc import Callable
from typing import NamedTuple

import sweep_inputs as sizes

import matrex as mx


class Job(NamedTuple):
    name: str
    count: int  # Of units, at the small size; 0 if the size makes no difference.
    unit: str
    command: str | None
    call: Callable[..., object] | None


def _lexicon(corpus: mx.ParallelCorpus) -> mx.BilingualLexicon:
    return mx.BilingualLexicon.of(corpus, mx.NativeAligner().align(corpus))


def _post(base: mx.Translator, text: mx.Side) -> None:
    from fastapi.testclient import TestClient

    with TestClient(mx.create_app([base], local_only=False)) as client:
        for line in text.lines():
            client.post("/translate", json={"q": line, "source": "en", "target": "de"}).raise_for_status()


def _translate_table(base: mx.Translator, csv_files: list, out: str) -> None:
    document = mx.read_document(*csv_files, column="title_en", target_lang="de")
    document.write(base.translate(document.texts), out)


PAIRS, LINES, TREES = (sizes.LINES, "pairs"), (sizes.LINES, "lines"), (sizes.TREES, "pairs")
SHOP, LISTS = (sizes.LISTINGS, "lines"), (sizes.LISTINGS, "lists")
ONCE, PHOTOS = (0, ""), (sizes.FEW, "photos")
DEV = "--dev-source {dev_text} --dev-ref {dev_reference}"
TUNE = "--dev-source {text} --dev-ref {reference}"
TREE_FILES = "{en_trees} {de_trees}"
# fmt: off
JOBS = [
    Job("--help", *ONCE, "--help", None),
    Job("demo", *ONCE, "demo", lambda: mx.train(mx.phrasebook())),
    Job("read_parallel", *PAIRS, None, lambda pairs_files: mx.read_parallel(*pairs_files)),
    Job("tokenize", *LINES, "tokenize {source}", lambda source: mx.tokenize(source)),
    Job("tokenize, Chinese", *LINES, "tokenize {chinese}", lambda chinese: mx.tokenize(chinese)),
    Job("tokenize, Arabic", *LINES, "tokenize {arabic} --tokenizer arabic",
        lambda arabic: mx.tokenize(arabic, tokenizer=mx.ArabicTokenizer())),
    Job("truecase", *LINES, "truecase {target}", None),
    Job("detokenize", *LINES, "detokenize {words}", lambda words: mx.detokenize(words)),
    Job("clean", *PAIRS, "clean {pairs}", lambda pairs: mx.clean(pairs)),
    Job("select", *PAIRS, "select {pairs} --out-of-domain {others} --select cross-entropy -o {out} {out}.2",
        lambda pairs, others: mx.CrossEntropySelector().select(pairs, others)),
    Job("align", *PAIRS, "align {tokens}", lambda tokens: mx.NativeAligner().align(tokens)),
    Job("align --model", *PAIRS, "align {tokens} --model {aligner}",
        lambda aligner, tokens: aligner.align(tokens)),
    Job("align --over characters", *PAIRS, "align {pairs} --over characters",
        lambda pairs, source, target:
            mx.TextAligner.train(pairs).align_lines(source, target).over_characters()),
    Job("align --aligner packing", *PAIRS, "align {tokens} --aligner packing",
        lambda tokens: mx.WordPacking().align(tokens)),
    Job("align --aligner syntax", *TREES,
        f"align {{parsed}} --aligner syntax --trees {TREE_FILES} "
        "--gold {gold_pairs} {gold} --gold-trees {gold_en} {gold_de}",
        lambda parsed, gold_pairs, gold: mx.SyntaxAligner(gold_pairs, gold).align(parsed)),
    Job("symmetrize", *PAIRS, "symmetrize {forward} {backward}",
        lambda forward, backward: mx.symmetrize(forward, backward)),
    Job("links score", *PAIRS, "links score {links} {forward}",
        lambda links, forward: mx.score_links(links, mx.GoldLinks(forward, forward))),
    Job("links show", *TREES, "links show {parsed} {tree_links} -o {out}.html",
        lambda parsed, tree_links, out: mx.draw_links(parsed, tree_links, f"{out}.html")),
    Job("read_trees", sizes.TREES, "trees", None, lambda en_trees: mx.read_trees(en_trees)),
    Job("subtrees", *TREES, f"subtrees {{parsed}} --trees {TREE_FILES}",
        lambda parsed: mx.SubtreeAligner().align(parsed, _lexicon(parsed))),
    Job("chunk", *PAIRS, "chunk {tokens}", lambda tokens: mx.ChunkPhrases().align(tokens, _lexicon(tokens))),
    Job("extract", *PAIRS, "extract {tokens} {links} -o {out}",
        lambda tokens, links, out: mx.write_moses_tables(mx.build_phrase_table(tokens, links), out)),
    Job("SignificancePruning", *PAIRS, None, lambda table: mx.SignificancePruning().transform(table)),
    Job("lm train", *LINES, "lm train {words} -o {out}",
        lambda words, out: mx.write_arpa(mx.train_lm(words), out)),
    Job("lm perplexity", *LINES, "lm perplexity {lm} {words}",
        lambda lm_files, words: mx.read_lm(*lm_files).perplexity(words)),
    Job("train_class_lm", *LINES, None, lambda words: mx.train_class_lm(words)),
    Job("train", *PAIRS, "train {pairs} --dev-source {tuning_text} --dev-ref {tuning_reference} -o {out}",
        lambda pairs, tuning, out: mx.train(pairs, tuning).save(out)),
    Job("load", *PAIRS, None, lambda model_files: mx.load(*model_files)),
    Job("verify", *PAIRS, "verify {model}", lambda model_files: mx.verify(*model_files)),
    Job("tune", *SHOP, f"tune {{base}} {TUNE} -o {{out}}", lambda base, test: base.tune(test)),
    Job("smooth", *PAIRS, "smooth {model} --out-of-domain {others} -o {out}",
        lambda model, others:
            model.transformed(mx.TableSmoothing.from_corpus(mx.TextModel.learn(others)[1]))),
    Job("translate", *SHOP, "translate {base} {text}", lambda base, text: base.translate(text)),
    Job("translate --nbest 100", *SHOP, "translate {base} {text} --nbest 100",
        lambda base, text: base.nbest(text, 100).texts()),
    Job("translate --glossary", *SHOP, "translate {base} {text} --glossary {terms}",
        lambda base, text, terms_files: mx.read_glossary(*terms_files).enforced_on(base).translate(text)),
    Job("translate --markup", *SHOP, "translate {base} {html} --markup",
        lambda base, html: mx.MarkupTranslator(base).translate(html)),
    Job("translate --explain", *SHOP, "translate {base} {text} --explain",
        lambda base, text: mx.explain(base, text)),
    Job("translate --column", *SHOP, "translate {base} {csv} --column title_en", _translate_table),
    Job("back-translate", *SHOP, "back-translate {base} {text}",
        lambda base, text: mx.back_translate(base, text)),
    Job("pivot", *ONCE, "pivot {base} {reverse} -o {out}",
        lambda base, reverse, out: mx.Pivot(base, reverse).save(out)),
    Job("Pivot.translate", *SHOP, None, lambda base, reverse, text: mx.Pivot(base, reverse).translate(text)),
    Job("serve", sizes.LISTINGS, "requests", "serve {base} --port 0", _post),
    Job("score", *SHOP, "score {translations} {reference}",
        lambda translations, reference: mx.score(translations, [reference.lines()])),
    Job("score --baseline", *SHOP, "score {translations} {reference} --baseline {text}",
        lambda translations, text, reference:
            mx.compare({"copy": [text.lines()], "ours": [translations]}, [reference.lines()])),
    Job("rerank train", *SHOP, f"rerank train {{base}} --rescorer {{rescorer}} {TUNE} -o {{out}}",
        lambda base, rescorer, test: mx.train_reranker(base, [mx.LmRescorer(rescorer)], test)),
    Job("rerank apply", *LISTS, "rerank apply {reranker} {text} {nbest}",
        lambda reranker, text, nbest_files: reranker.rerank(text, mx.read_nbest(*nbest_files))),
    Job("rerank score", *LISTS, "rerank score {text} {nbest} --rescorer {rescorer}",
        lambda text, nbest, rescorer: list(mx.rescore(text, nbest, [mx.LmRescorer(rescorer)]).moses_lines())),
    Job("rerank oracle", *LISTS, "rerank oracle {nbest} {reference}",
        lambda nbest, test: mx.oracles(nbest, test.references)),
    Job("moses export", *PAIRS, "moses export {model} -o {out}",
        lambda model, out: mx.export_moses(model, out)),
    Job("moses import", *PAIRS, "moses import {ini} -o {out}", lambda ini: mx.import_moses(ini)),
    Job("moses filter", *PAIRS, "moses filter {phrases} {text} -o {out}",
        lambda phrases, text, out: mx.filter_moses_table(phrases, text, out)),
    Job("moses escape", *LINES, "moses escape {words}", None),
    Job("matrex-moses", *PAIRS, "matrex-moses -f {ini} -i {text}", None),
    Job("restore train", *LINES, "restore train {source} -o {out}", lambda source: mx.train_restorer(source)),
    Job("restore strip", *LINES, "restore strip {written}", lambda written: mx.strip_text(written)),
    Job("restore apply", *LINES, "restore apply {restorer} {bare}",
        lambda restorer, bare: restorer.restore(bare)),
    Job("restore score", *LINES, "restore score {restored} {written}",
        lambda restored, written: mx.score_restoration(restored, written)),
    Job("speech", *ONCE, "speech {base} --source-restorer {restorer} -o {out}",
        lambda base, restorer, out: mx.SpeechTranslator(base, restorer).save(out)),
    Job("SpeechTranslator.translate", *SHOP, None,
        lambda base, restorer, transcript: mx.SpeechTranslator(base, restorer).translate(transcript)),
    Job("run, untuned", *PAIRS, "run {task} -o {out}", lambda task, out: mx.run_task(task, out)),
    Job("nmt train, one epoch", sizes.NEURAL_PAIRS, "pairs",
        f"nmt train {{neural_pairs}} {DEV} --epochs 1 -o {{out}}",
        lambda neural_pairs, dev: mx.train_neural(neural_pairs, dev, epochs=1)),
    Job("translate, neural", sizes.FEW, "lines", "translate {neural} {snippet}",
        lambda neural, snippet: neural.translate(snippet)),
    Job("nmt train --images, one epoch", *PHOTOS,
        f"nmt train {{captions}} {DEV} --images {{images}} --image-list {{names}} "
        "--dev-image-list {dev_names} --photo-encoder {resnet} --epochs 1 -o {out}",
        lambda captions, dev, resnet: mx.train_neural(captions, dev, epochs=1, photo_encoder=resnet)),
    Job("translate --images", *PHOTOS, "translate {seeing} {caption} --images {images} --image-list {names}",
        lambda seeing, caption: seeing.translate(caption)),
    Job("nmt look", *ONCE, "nmt look {seeing} 'A dog runs.' {photo} -o {out}.png",
        lambda seeing, photo, out: mx.gaze(seeing, "A dog runs.", photo).draw(f"{out}.png")),
]
# fmt: on
LEFT_OUT = """\
Left out, as they need an outside program: `--aligner giza`, `--decoder moses`. A download: `data`, `parse`,
`--aligner neural`, `restore train --neural`. A GPU: `--device cuda`."""
