"""Runs a network over a stream of inputs: on which device, in which precision, and in what batches.

The same inputs give the same bytes on one machine. So nothing here depends on a timing, and a batch never holds the
inputs of two calls.
"""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import torch

from worldgauge.backbones.gpus import claim_gpus, visible_gpus
from worldgauge.backbones.onednn import use_onednn_if_faster
from worldgauge.errors import UserError
from worldgauge.settings.root import BackboneSettings

log = logging.getLogger(__name__)

GPU_BATCH = 16
GPU_REMEDY = (
    "Check `nvidia-smi` and CUDA_VISIBLE_DEVICES. If they are right, install a build of torch and torchvision that "
    "suits this GPU and its driver, in the env that runs this job: https://pytorch.org/get-started/locally/\n"
    "To run on the CPU instead, set backbones.device: cpu."
)
Item = TypeVar("Item")
Network = TypeVar("Network", bound=torch.nn.Module)


class OutOfDeviceMemory(UserError):
    """A forward pass did not fit. `batches` tries again with fewer inputs, if it can."""


class Runtime:
    def __init__(self, settings: BackboneSettings, threads: int) -> None:
        torch.set_num_threads(threads)
        # TF32 would make convolutions on newer GPUs differ from the CPU's in the third digit.
        torch.backends.cudnn.allow_tf32 = False
        # cuDNN must neither pick its kernels by a timing, nor pick one whose sums come in any order.
        torch.backends.cudnn.benchmark = False
        torch.backends.cudnn.deterministic = True
        self.device = _device(settings.device)
        if self.device.type == "cuda" and (reason := _why_it_fails(self.device)):
            raise UserError(f"torch {torch.__version__} cannot compute on {self.device}: {reason}\n{GPU_REMEDY}")
        self._settings = settings
        self._batch_limits: dict[str, int] = {}

    @property
    def device_name(self) -> str:
        return torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else self.device.type

    def place(self, network: Network, channels_last: bool = False) -> Network:
        """oneDNN convolves fastest with the channels last, but not every network's code allows that layout."""
        network.eval().requires_grad_(False).to(self.device)
        if self.device.type == "cpu" and self._settings.precision == "float32":
            use_onednn_if_faster(network)
            if channels_last:
                network.to(memory_format=torch.channels_last)
        return network

    @contextmanager
    def inference(self, name: str) -> Iterator[None]:
        precision = self._settings.precision
        half = None if precision == "float32" else getattr(torch, precision)
        try:
            with torch.inference_mode(), torch.autocast(self.device.type, half, enabled=half is not None):
                yield
        except torch.OutOfMemoryError:
            remedy = "Use a larger device, a lower max_side or half precision."
            raise OutOfDeviceMemory(
                f"{name} does not fit on {self.device_name} even one input at a time. {remedy}"
            ) from None

    def call(self, name: str, forward: Callable[..., torch.Tensor], *inputs: Any) -> torch.Tensor:
        """One forward pass, whose result is float32 and finite."""
        with self.inference(name):
            output = forward(*inputs).float()
        if not torch.isfinite(output).all():
            also = "" if self._settings.precision == "float32" else ", or set backbones.precision: float32"
            raise UserError(f"The {name} backbone returned NaN or infinity. Check its weights{also}.")
        return output

    def batches(
        self,
        name: str,
        forward: Callable[[list[Item]], torch.Tensor],
        items: Iterable[Item],
        cpu_batch: int = 4,
        largest: int = sys.maxsize,
    ) -> Iterator[torch.Tensor]:
        """Yields `forward`'s rows one by one, while another thread prepares the next batch of items."""
        usual = self._settings.batch_size or (cpu_batch if self.device.type == "cpu" else GPU_BATCH)
        self._batch_limits.setdefault(name, usual)
        stream = iter(items)

        def take() -> list[Item]:
            return list(islice(stream, min(self._batch_limits[name], largest)))

        with ThreadPoolExecutor(1) as reader:
            upcoming = reader.submit(take)
            while batch := upcoming.result():
                upcoming = reader.submit(take)
                yield from self._fitting(name, forward, batch)

    def stacked(self, tensors: list[torch.Tensor]) -> torch.Tensor:
        return torch.stack(tensors).to(self.device)

    def _fitting(
        self, name: str, forward: Callable[[list[Item]], torch.Tensor], batch: list[Item]
    ) -> Iterator[torch.Tensor]:
        while batch:
            size = min(len(batch), self._batch_limits[name])
            try:
                rows = self.call(name, forward, batch[:size])
            except OutOfDeviceMemory:
                if size == 1:
                    raise
                self._batch_limits[name] = size // 2
                log.warning("%s ran out of memory; going on with batches of %d", name, size // 2)
                torch.cuda.empty_cache()
                continue
            yield from rows
            batch = batch[size:]


@cache
def _device(name: str) -> torch.device:
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    device = torch.device(("cuda" if count else "cpu") if name == "auto" else name)
    lacks_cuda = device.type == "cuda" and (device.index or 0) >= count
    if lacks_cuda or (device.type == "mps" and not torch.backends.mps.is_available()):
        raise UserError(f"This run is to use {name}, but torch sees no such device. {_advice(device, count)}")
    if device.type == "cuda" and device.index is None:
        names = visible_gpus()[:count] or ["0"]
        device = torch.device("cuda", names.index(claim_gpus(names, 1)[0]))
    log.info("Running on %s", device)
    return device


def _advice(missing: torch.device, gpu_count: int) -> str:
    if missing.type != "cuda" or gpu_count:
        return "Check backbones.device."
    built = f"for CUDA {torch.version.cuda}" if torch.version.cuda else "without CUDA"
    return f"It is built {built}, and says: {_why_it_fails(torch.device('cuda'))}\n{GPU_REMEDY}"


def _why_it_fails(device: torch.device) -> str:
    """Empty if it works. torch may list a GPU for which it has no kernels, and only running one tells."""
    try:
        (torch.ones(1, device=device) + 1).item()  # reading the result waits for the kernel, and so for its error
    except Exception as error:  # a RuntimeError, an AssertionError or torch's own, by the cause
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return ""
