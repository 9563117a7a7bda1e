"""Runs float32 linear layers through oneDNN, on the processors where that is faster than torch's default.

The default is MKL, which leaves AVX-512 unused on AMD's processors. On every other processor it is as fast or faster.
The two sum in different orders, so the choice follows from the processor alone, and a machine always gives the same
digits.
"""

import logging
from functools import cache, cached_property

import torch
from torch import nn

log = logging.getLogger(__name__)

SMALLEST_WEIGHT = 256 * 256  # below this, a call's overhead is most of its time


def use_onednn_if_faster(network: nn.Module) -> None:
    if not _is_amd_with_avx512() or not _is_available():
        return
    for layer in network.modules():
        if type(layer) is nn.Linear and layer.weight.numel() >= SMALLEST_WEIGHT:
            layer.__class__ = _OnednnLinear


class _OnednnLinear(nn.Linear):
    """Packed weights are not public in torch, but its public ways to oneDNN, such as `to_mkldnn`, are slower."""

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if inputs.dtype != torch.float32 or inputs.dim() < 2 or not inputs.numel() or torch.is_autocast_enabled("cpu"):
            return super().forward(inputs)
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed_weight, self.bias, "none", [], "")

    @cached_property
    def _packed_weight(self) -> torch.Tensor:
        return torch.ops.mkldnn._reorder_linear_weight(self.weight.data, None)


def _is_amd_with_avx512() -> bool:
    has_sse4a = torch.cpu.get_capabilities().get("sse4a", False)  # only AMD's processors have it
    return has_sse4a and torch.backends.cpu.get_cpu_capability() == "AVX512"


@cache
def _is_available() -> bool:
    try:
        weight = torch.ops.mkldnn._reorder_linear_weight(torch.ones(1, 1), None)
        torch.ops.mkldnn._linear_pointwise(torch.ones(1, 1), weight, None, "none", [], "")
    except (AttributeError, RuntimeError, TypeError) as error:
        log.warning("Linear layers take torch's default path, which is slower here: %s", str(error).partition("\n")[0])
        return False
    return bool(torch.backends.mkldnn.enabled)
