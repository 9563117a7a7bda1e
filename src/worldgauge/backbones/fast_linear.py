"""Linear layers through oneDNN, in float32, on the processors where that is faster than torch's default.

The default goes through MKL, which leaves AVX-512 unused on AMD. oneDNN's packed weights are not public in torch, and
the public ways to it (`to_mkldnn`, a 1x1 convolution) are slower. So nothing is assumed: for each shape the two
race, oneDNN is used only where it wins with the same values, and a torch without these calls keeps its default.
"""

import logging
from functools import cache, cached_property
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from worldgauge.backbones.racing import Race

log = logging.getLogger(__name__)

SMALLEST_WEIGHT = 256 * 256  # below this, a call's overhead is most of its time
USES_BEFORE_PACKING = 32


def use_fast_linear(network: nn.Module) -> None:
    """Marks the weights, not the layers, since attention blocks pass theirs to `linear` without any layer."""
    if not _is_available():
        return
    for weight in network.parameters():
        if type(weight) is nn.Parameter and weight.dim() == 2 and weight.numel() >= SMALLEST_WEIGHT:
            weight.__class__ = _Weight


class _Weight(nn.Parameter):
    """An ordinary parameter, except on its way into `linear`."""

    uses = 0

    def for_onednn(self) -> torch.Tensor:
        """oneDNN takes plain weights too, a little more slowly, and a short job would never earn the packing back."""
        self.uses += 1
        return self.packed if self.uses > USES_BEFORE_PACKING else self.data

    @cached_property
    def packed(self) -> torch.Tensor:
        return _packed(self.data)

    @cached_property
    def thirds(self) -> tuple["_Weight", ...]:
        """open_clip keeps the weights of queries, keys and values in one, and splits them on every pass."""
        return tuple(_Weight(third, requires_grad=False) for third in self.data.chunk(3))

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        if function is functional.linear and not options and len(arguments) == 3 and _suits_onednn(*arguments):
            return _faster_linear(*arguments)
        if function is torch.Tensor.chunk and arguments[1:] == (3,) and options == {"dim": 0}:
            return arguments[0].thirds
        return super().__torch_function__(function, types, arguments, options or {})


def _suits_onednn(inputs: torch.Tensor, weight: torch.Tensor, _bias: torch.Tensor | None) -> bool:
    return isinstance(weight, _Weight) and inputs.dtype == torch.float32 and inputs.dim() >= 2 and inputs.numel() > 0


def _faster_linear(inputs: torch.Tensor, weight: _Weight, bias: torch.Tensor | None) -> torch.Tensor:
    plain = weight.data
    rows = inputs.numel() // inputs.shape[-1]
    return _race(plain.shape, rows.bit_length()).run(
        onednn=lambda: _onednn_linear(inputs, weight.for_onednn(), bias),
        default=lambda: functional.linear(inputs, plain, bias),
        size=rows,
    )


@cache
def _race(weight_shape: torch.Size, row_bits: int) -> Race:
    """The winner depends on the number of rows, so each doubling of it has its own race."""
    outputs, inputs = weight_shape
    return Race(f"{outputs}x{inputs} linear layers on {2 ** (row_bits - 1)} to {2**row_bits - 1} tokens")


def _packed(weight: torch.Tensor) -> torch.Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight, None)


def _onednn_linear(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


@cache
def _is_available() -> bool:
    try:
        if not torch.backends.mkldnn.is_available() or not torch.backends.mkldnn.enabled:
            raise RuntimeError("this torch has no oneDNN, or it is switched off")
        _onednn_linear(torch.ones(1, 1), _packed(torch.ones(1, 1)), None)
    except (AttributeError, RuntimeError, TypeError) as error:
        log.warning("Linear layers take torch's default path, which can be slower: %s", str(error).partition("\n")[0])
        return False
    return True
