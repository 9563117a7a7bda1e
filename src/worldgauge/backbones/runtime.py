"""Runs a network over a stream of inputs: device, precision, batches, and decoding in the background."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import torch

from worldgauge.backbones.fast_linear import use_fast_linear
from worldgauge.backbones.gpus import claim_gpu, visible_gpus
from worldgauge.errors import UserError
from worldgauge.settings.root import BackboneSettings

# MERGED: Tries one small operation on a GPU. torch may list a GPU for which it has no kernels, and only running one tells.
REMEDY = (
    "Check `nvidia-smi` and CUDA_VISIBLE_DEVICES. If they are right, install a build of torch and torchvision that "
    "suits this GPU and its driver, in the env that runs this job: https://pytorch.org/get-started/locally/\n"
    "To run on the CPU instead, set backbones.device: cpu."
)


def require_working(device: torch.device) -> None:
    reason = _why_it_fails(device) if device.type == "cuda" else ""
    if reason:
        raise UserError(f"torch {torch.__version__} cannot compute on {device}: {reason}\n{REMEDY}")


def why_no_cuda(torch_cuda: str | None) -> str:
    """For a torch that lists no GPU. `torch_cuda` is the version that it was built for, if any."""
    built = f"for CUDA {torch_cuda}" if torch_cuda else "without CUDA"
    return f"It is built {built}, and says: {_why_it_fails(torch.device('cuda'))}\n{REMEDY}"


def _why_it_fails(device: torch.device) -> str:
    """In torch's own words; empty if it works."""
    try:
        (torch.ones(1, device=device) + 1).item()  # reading the result waits for the kernel, and so for its error
    except Exception as error:  # a RuntimeError, an AssertionError or torch's own, by the cause
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return ""


log = logging.getLogger(__name__)

GPU_BATCH = 16
Item = TypeVar("Item")
Network = TypeVar("Network", bound=torch.nn.Module)


class TooLarge(UserError):
    """The device ran out of memory."""


class Runtime:
    def __init__(self, settings: BackboneSettings, threads: int) -> None:
        torch.set_num_threads(threads)
        # TF32 would make convolutions on newer GPUs differ from the CPU's in the third digit.
        torch.backends.cudnn.allow_tf32 = False
        self.device = _device(settings.device)
        require_working(self.device)
        self._settings = settings
        self._batch_limits: dict[str, int] = {}

    @property
    def device_name(self) -> str:
        return torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else self.device.type

    def place(self, network: Network, channels_last: bool = False) -> Network:
        """oneDNN convolves fastest with the channels last, but not every network's code allows that layout."""
        network.eval().requires_grad_(False).to(self.device)
        if self.device.type == "cpu" and self._settings.precision == "float32":
            use_fast_linear(network)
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
            raise TooLarge(f"{name} does not fit on {self.device_name} even one input at a time. {remedy}") from None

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
            except TooLarge:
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
        cause = why_no_cuda(torch.version.cuda) if lacks_cuda and not count else "Check backbones.device."
        raise UserError(f"This run is to use {name}, but torch sees no such device. {cause}")
    if device.type == "cuda" and device.index is None:
        device = torch.device("cuda", claim_gpu(visible_gpus()[:count] or ["0"]))
    log.info("Running on %s", device)
    return device
