"""Frames that a vision model has encoded, kept for the job and for the later jobs of the same run."""

from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file, save

from worldgauge.hashing import digest
from worldgauge.outputs import replacing

AFFECTS_FEATURES = False

KEPT_FRAMES = 512  # in memory, and as many again on disk


class EncodedFrames:
    """Judging is one job per generator, yet pairs, controls and shared first frames show the same frames again."""

    def __init__(self, folder: Path | None, model_identity: object, device: torch.device) -> None:
        self._folder, self._model_identity, self._device = folder, model_identity, device
        self._in_memory: OrderedDict[str, torch.Tensor] = OrderedDict()

    def get(self, frame_digest: str, encode: Callable[[], torch.Tensor]) -> torch.Tensor:
        if frame_digest not in self._in_memory:
            self._in_memory[frame_digest] = self._read_or_encode(frame_digest, encode)
            if len(self._in_memory) > KEPT_FRAMES:
                self._in_memory.popitem(last=False)
        return self._in_memory[frame_digest]

    def _read_or_encode(self, frame_digest: str, encode: Callable[[], torch.Tensor]) -> torch.Tensor:
        if self._folder is None:
            return encode()
        path = self._folder / f"{digest([self._model_identity, self._device.type, frame_digest])}.safetensors"
        if path.exists():
            return load_file(path)["rows"].to(self._device)
        rows = encode()
        # Each job goes through the cases in the same order, so replacing old frames would lose them all.
        if len(list(self._folder.glob("*"))) < KEPT_FRAMES:
            with replacing(path) as scratch:
                scratch.write_bytes(save({"rows": rows.cpu()}))
        return rows
