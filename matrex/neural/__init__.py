"""Neural translation: two networks on one trainer and one beam search."""

from matrex_core.errors import require_extra

require_extra("neural", "torch", "safetensors")
