"""Camera poses from MapAnything, whose package needs an env of its own."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from worldgauge.backbones.fetch import dinov2_encoder
from worldgauge.backbones.models import Models
from worldgauge.backbones.state_dicts import reading
from worldgauge.errors import UserError


class MapAnything:
    def __init__(self, models: Models) -> None:
        from mapanything.models import MapAnything as Network

        folder, self._runtime = models.path("mapanything"), models.runtime
        options = {}
        encoder = dinov2_encoder(folder)
        if encoder:  # it would download DINOv2's own weights, only for the checkpoint to replace them
            options["encoder_config"] = encoder | {"torch_hub_pretrained": False, "torch_hub_force_reload": False}
        with reading(folder):
            self._network = self._runtime.place(Network.from_pretrained(str(folder), strict=True, **options))

    def camera_rotations(self, frames: Iterable[np.ndarray]) -> np.ndarray:
        """(N, 3, 3), camera to world with OpenCV's axes. All frames go through in one call."""
        from mapanything.utils.image import load_images

        with tempfile.TemporaryDirectory() as scratch:
            paths = []
            for index, frame in enumerate(frames):
                paths.append(str(Path(scratch, f"{index:06d}.png")))
                Image.fromarray(frame).save(paths[-1], compress_level=1)
            views = load_images(paths)
        if len(views) != len(paths):  # it skips unreadable files without a word
            raise UserError(f"MapAnything read {len(views)} of {len(paths)} frames from {tempfile.gettempdir()}.")

        def forward() -> torch.Tensor:
            memory = {"memory_efficient_inference": True, "minibatch_size": 1, "use_amp": True, "amp_dtype": "bf16"}
            predictions = self._network.infer(views, apply_mask=True, mask_edges=True, **memory)
            return torch.cat([prediction["camera_poses"] for prediction in predictions])

        return self._runtime.call("mapanything", forward)[:, :3, :3].cpu().numpy()
