import matrex as mx
from matrex.cli import options
from matrex.cli.inputs import require_dev


def tune(
    model: options.Model,
    *,
    output: options.OutputModel,
    dev_source: options.DevSource,
    dev_refs: options.DevRefs = None,
    optimizer: options.Optimizer = "mira",
    metric: options.Metric = "bleu",
    seed: options.Seed = 1,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Tune a phrase-based model's weights on a dev set."""
    from matrex_core.progress import log

    mx.check_destination(output, [model])
    system, dev = mx.load(model), require_dev(dev_source, dev_refs, encoding)
    if not isinstance(system, mx.PhraseBasedTranslator):
        raise mx.InputError(f"only a phrase-based model can be tuned, and {model} is not one")
    with mx.use_threads(threads):
        tuned = system.tune(dev, mx.Tuning(optimizer, metric), seed=seed)
        tuned.save(output)
    log.info(f"Tuned: {tuned.facts['tuning']}.")
