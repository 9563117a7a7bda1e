"""LPIPS v0.1, split so that a frame's trunk features are computed once however many frames it is compared with."""

import re
import warnings

import lpips
import numpy as np
import torch

from worldgauge.backbones.models import Models
from worldgauge.backbones.preprocess import unit_range
from worldgauge.backbones.state_dicts import load_state, read_state
from worldgauge.errors import ClipError

TRUNKS = {"lpips": "alex", "lpips_vgg": "vgg"}
MIN_SIDE = 32
Taps = list[torch.Tensor]


class Lpips:
    def __init__(self, models: Models, name: str) -> None:
        """The weights are torchvision's state dict of the trunk, or a whole `lpips.LPIPS` state dict."""
        with warnings.catch_warnings(action="ignore"):  # it calls torchvision in a deprecated way
            network = lpips.LPIPS(net=TRUNKS[name], pnet_rand=True, verbose=False)
        path = models.path(name)
        state = read_state(path)
        if not any(key.startswith("net.") for key in state):
            own = network.state_dict()  # the package ships the linear layers
            trunk = {key: re.sub(r"net\.slice\d", "features", key) for key in own if key.startswith("net.")}
            state = {key: tensor for key, tensor in own.items() if key not in trunk} | {
                key: state[source] for key, source in trunk.items() if source in state
            }
        self._name, self._runtime = name, models.runtime
        self.network = self._runtime.place(load_state(network, state, path), channels_last=True)

    def taps(self, frame: np.ndarray) -> Taps:
        if min(frame.shape[:2]) < MIN_SIDE:
            raise ClipError(f"LPIPS needs frames of at least {MIN_SIDE} pixels a side")
        image = self._runtime.stacked([unit_range(frame) * 2 - 1])
        with self._runtime.inference(self._name):
            return [lpips.normalize_tensor(tap.float()) for tap in self.network.net(self.network.scaling_layer(image))]

    def distance(self, first: Taps, second: Taps) -> float:
        def forward() -> torch.Tensor:
            layers = zip(self.network.lins, first, second, strict=True)
            return torch.stack(
                [(a - b).square_().mean((0, 2, 3)) @ lin.model[-1].weight.flatten() for lin, a, b in layers]
            )

        return float(self._runtime.call(self._name, forward).sum())
