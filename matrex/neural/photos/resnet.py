"""A frozen ResNet up to the end of its third stage, which in ResNet-50 is `res4f` (He et al. 2016)."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from matrex_core.arrays import Array
from matrex_core.device import training_precision
from matrex_core.errors import ModelError
from matrex_core.parallel import parallel_map
from matrex_core.photos.layer import Photo
from matrex_core.photos.pixels import SIDE, read_pixels
from matrex_core.storage import Bundle

DEFAULT_ENCODER = "microsoft/resnet-50"
_STAGES = 3
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # Of ImageNet's red, green and blue.
_AT_ONCE = {"cpu": 4, "cuda": 128}  # A CPU is fastest while a batch stays in its cache.
_WEIGHTS = "weights.safetensors"


class ResNet:
    """Its normalisations are folded into its convolutions. A translator holds a copy, and so needs no hub."""

    def __init__(self, weights: bytes, strides: dict[str, int], device: torch.device) -> None:
        """Convolutions are named stem, then 0.0, 0.1, 0.2 and perhaps 0.shortcut, then 1.0 and so on."""
        self._saved, self._strides, self._device = weights, strides, device
        self._blocks = sum(name.endswith(".0") for name in strides)

    @classmethod
    def load(cls, name: str, device: torch.device) -> Self:
        """From a model hub or a folder."""
        from transformers import AutoModel

        from matrex_core.encoders import loading

        with loading(name):
            network = AutoModel.from_pretrained(name, use_safetensors=True, trust_remote_code=False).eval()
        if network.config.model_type != "resnet" or network.config.layer_type != "bottleneck":
            raise ModelError(f"{name} is no ResNet with bottleneck blocks, such as {DEFAULT_ENCODER}")
        layers: dict[str, Any] = {"stem": network.embedder.embedder}
        blocks = (block for stage in network.encoder.stages[:_STAGES] for block in stage.layers)
        for at, block in enumerate(blocks):
            named = [*enumerate(block.layer), ("shortcut", block.shortcut)]
            layers |= {f"{at}.{part}": layer for part, layer in named if hasattr(layer, "convolution")}
        weights = {
            f"{prefix}.{part}": values
            for prefix, layer in layers.items()
            for part, values in torch.nn.utils.fuse_conv_bn_eval(layer.convolution, layer.normalization)
            .state_dict()
            .items()
        }
        strides = {prefix: layer.convolution.stride[0] for prefix, layer in layers.items()}
        return cls(safetensors.torch.save(weights), strides, device)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self._saved).hexdigest()[:16]

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The regions and channels of a photo's features."""
        return (SIDE // 16) ** 2, len(self._weights[f"{self._blocks - 1}.2.bias"])

    @property
    def batch_size(self) -> int:
        return _AT_ONCE[self._device.type]

    @torch.inference_mode()
    def features(self, photos: Sequence[Photo]) -> Array:
        """(photos, regions, channels) in half precision; regions run along the rows of the grid."""
        pixels = torch.from_numpy(np.stack([*map(np.asarray, parallel_map(read_pixels, photos))])).to(
            self._device
        )
        pixels = (pixels / 255 - torch.tensor(_MEAN).to(self._device)) / torch.tensor(_SPREAD).to(
            self._device
        )
        grid = self._convolve("stem", pixels.permute(0, 3, 1, 2).to(training_precision(self._device)))
        grid = functional.max_pool2d(grid.relu_(), 3, 2, 1)
        for at in range(self._blocks):
            narrow = self._convolve(f"{at}.1", self._convolve(f"{at}.0", grid).relu_()).relu_()
            shortcut = self._convolve(f"{at}.shortcut", grid) if f"{at}.shortcut" in self._strides else grid
            grid = self._convolve(f"{at}.2", narrow).add_(shortcut).relu_()
        return grid.permute(0, 2, 3, 1).flatten(1, 2).half().contiguous().cpu().numpy()

    @cached_property
    def _weights(self) -> dict[str, Tensor]:
        precision = training_precision(self._device)
        return {
            name: values.to(self._device, precision).contiguous(
                memory_format=torch.channels_last if values.ndim == 4 else torch.contiguous_format
            )
            for name, values in safetensors.torch.load(self._saved).items()
        }

    def _convolve(self, name: str, grid: Tensor) -> Tensor:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return functional.conv2d(grid, weight, bias, self._strides[name], weight.shape[-1] // 2)

    def to_bundle(self) -> Bundle:
        return Bundle("resnet", {"strides": self._strides}, blobs={_WEIGHTS: self._saved})

    @classmethod
    def from_bundle(cls, bundle: Bundle, device: torch.device) -> Self:
        return cls(bundle.blobs[_WEIGHTS], bundle.settings["strides"], device)
