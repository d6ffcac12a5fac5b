"""JoeyNMT's half of neural_speed.py, which runs it in JoeyNMT's own interpreter on a folder of inputs."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from joeynmt.config import parse_global_args
from joeynmt.prediction import predict, prepare
from joeynmt.training import TrainManager

TRAINING_BATCH_TOKENS = 2048, 4096
SEARCH_BATCH_SENTENCES = 16, 64
END = 1  # MaTrEx's id for both ends of a sentence. Those below 3 are never written out.


def configuration(folder: Path, settings: dict, ids: int) -> dict:
    sides = {}
    for side, size in {"src": ids, "trg": settings["writable"]}.items():
        (folder / f"ids.{side}").write_text("".join(f"{at}\n" for at in range(2, size)))
        sides[side] = {"lang": side, "level": "word", "voc_file": str(folder / f"ids.{side}")}
    stack = {
        "type": "transformer",
        "num_layers": settings["layers"],
        "num_heads": settings["heads"],
        "hidden_size": settings["width"],
        "ff_size": settings["hidden"],
        "dropout": settings["dropout"],
        "layer_norm": "pre",
        "embeddings": {"embedding_dim": settings["width"], "scale": True},
    }
    return {
        "name": "speed",
        "model_dir": str(folder),
        "use_cuda": False,
        "data": {
            "train": str(folder / "train"),
            "dev": str(folder / "dev"),
            "dataset_type": "plain",
            **sides,
        },
        "model": {"tied_softmax": True, "encoder": stack, "decoder": stack},
        "training": {
            "optimizer": "adamw",
            "scheduling": "warmupinversesquareroot",
            "learning_rate": 1e-4,
            "label_smoothing": 0.1,
            "clip_grad_norm": 1.0,
            "normalization": "tokens",
            "batch_type": "token",
            "batch_size": TRAINING_BATCH_TOKENS[0],
            "epochs": 1,
            "validation_freq": 10**9,
            "logging_freq": 10**9,
        },
        "testing": {"beam_size": settings["beam"], "beam_alpha": 1.0, "batch_type": "sentence"},
    }


@torch.no_grad()
def copy_weights(model: torch.nn.Module, weights: dict[str, torch.Tensor]) -> None:
    """Make JoeyNMT's Transformer compute the same function as MaTrEx's."""

    def attention(theirs: torch.nn.Module, ours: str, stacked: torch.Tensor) -> None:
        for layer, part in zip(
            (theirs.q_layer, theirs.k_layer, theirs.v_layer), stacked.chunk(3), strict=True
        ):
            layer.weight.copy_(part)
        theirs.output_layer.weight.copy_(weights[f"{ours}.output.weight"])
        theirs.dropout.p = 0  # MaTrEx has none here, and it would cost JoeyNMT time.

    for name, parameter in model.named_parameters():
        parameter.fill_("norm.weight" in name)
    for table, vocabulary in ((model.src_embed, model.src_vocab), (model.trg_embed, model.trg_vocab)):
        words = vocabulary._itos
        table.lut.weight.copy_(
            weights["embeddings"][[int(word) if word.isdigit() else END for word in words]]
        )
    for name, stack, within in (
        ("encoder", model.encoder, "src_src_att"),
        ("decoder", model.decoder, "trg_trg_att"),
    ):
        stack.pe.pe.copy_(torch.cat([stack.pe.pe[..., 0::2], stack.pe.pe[..., 1::2]], -1))
        for at, layer in enumerate(stack.layers):
            attention(getattr(layer, within), f"{name}.{at}", weights[f"{name}.{at}.projection.weight"])
            widen, _, inner_dropout, narrow, _ = layer.feed_forward.pwff_layer
            widen.weight.copy_(weights[f"{name}.{at}.widen.weight"])
            narrow.weight.copy_(weights[f"{name}.{at}.narrow.weight"])
            inner_dropout.p = 0
    for at, layer in enumerate(model.decoder.layers):
        parts = [weights[f"readers.{at}.{part}.weight"] for part in ("query", "projection")]
        attention(layer.src_trg_att, f"readers.{at}", torch.cat(parts))
    model.decoder.layer_norm.load_state_dict(
        {part: weights[f"output_norm.{part}"] for part in ("weight", "bias")}
    )


def main(folder: Path) -> None:
    weights = {name: torch.from_numpy(values) for name, values in np.load(folder / "weights.npz").items()}
    settings = json.loads((folder / "settings.json").read_text())
    args = parse_global_args(configuration(folder, settings, len(weights["embeddings"])))
    model, train, dev, _ = prepare(args, rank=0, mode="train")
    copy_weights(model, weights)
    results = {"search": {}, "training": {}}
    for size in SEARCH_BATCH_SENTENCES:
        test = args.test._replace(batch_size=size, eval_metrics=[], generate_unk=False)
        start = time.perf_counter()
        decoded = predict(model, dev, args.device, 0, args=test, autocast=args.autocast)[3]
        seconds = time.perf_counter() - start
        results["translations"] = [[int(word) for word in line if word.isdigit()] for line in decoded]
        results["search"][size] = round(sum(len(ids) + 1 for ids in results["translations"]) / seconds)
    for size in TRAINING_BATCH_TOKENS:
        manager = TrainManager(
            rank=0,
            model=model,
            model_dir=folder,
            device=args.device,
            n_gpu=0,
            autocast=args.autocast,
            train_args=args.train._replace(batch_size=size),
            dev_args=args.test,
        )
        manager._save_checkpoint = lambda *_: None  # Not part of training speed.
        start = time.perf_counter()
        manager.train_and_validate(train, dev)
        results["training"][size] = round(manager.stats.total_tokens / (time.perf_counter() - start))
    (folder / "results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
