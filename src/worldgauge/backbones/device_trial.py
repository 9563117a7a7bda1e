"""Tries one small operation on a GPU. torch may list a GPU for which it has no kernels, and only running one tells."""

import torch

from worldgauge.errors import UserError

AFFECTS_FEATURES = False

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
