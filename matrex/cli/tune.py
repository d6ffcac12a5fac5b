from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import matrex as mx
from matrex.cli import options
from matrex.cli.inputs import require_dev
from matrex.cli.option_groups import with_option_groups
from matrex.cli.resources import Resources


@with_option_groups
def tune(
    model: Annotated[str, Argument(metavar="MODEL", help="A model folder, or a moses.ini.")],
    *,
    output: Annotated[str, Option("--output", "-o", metavar="MODEL", help="The folder or ini to write.")],
    dev_source: options.DevSource,
    dev_refs: options.DevRefs = None,
    optimizer: options.Optimizer = "mira",
    metric: options.Metric = "bleu",
    seed: options.Seed = 1,
    resources: Resources,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Tune a phrase-based model's weights on a dev set."""
    from matrex.systems.stages import watch_pages
    from matrex_core.progress import log

    with resources.used_for(output):
        system = None if Path(model).is_file() else mx.load(model)
        dev, tuning = require_dev(dev_source, dev_refs, encoding, system), mx.Tuning(optimizer, metric)
        if system is None:
            mx.check_output(output, [dev_source, *(dev_refs or [])])
            tuned = mx.tune_moses(model, dev, output, tuning, seed=seed)
        else:
            mx.check_destination(output, [model])
            if not isinstance(system, mx.PhraseBasedTranslator):
                raise mx.InputError(f"only a phrase-based model can be tuned, and {model} is not one")
            watch_pages(system.to_bundle())
            tuned = system.tune(dev, tuning, seed=seed)
            tuned.save(output)
    log.info(f"Tuned: {tuned.facts['tuning']}.")
