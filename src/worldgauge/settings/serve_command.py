"""Reads the command that starts a judge's server."""

import json
import re
import shlex
from typing import Literal

from worldgauge.settings.commands import require_plain_command

PORT = "{port}"
MODEL_FLAGS = ("--served-model-name", "--model", "--model-path", "serve")
GPU_FLAGS = ("--tensor-parallel-size", "-tp", "--tp-size", "--tp")
VLLM = re.compile(r"(.*/)?vllm|vllm\.entrypoints\..*|(.*/)?vllm/vllm-.*")  # its program, module or image


def checked(command: str) -> str:
    """Raises ValueError for a command that cannot work, or that must not be written to the results."""
    require_plain_command(command)
    if PORT not in command:
        raise ValueError(f"needs {PORT} where the server's port goes, as in: vllm serve MODEL --port {PORT}")
    return command


def model_in(command: str) -> str | None:
    return _value_after(MODEL_FLAGS, command)


def gpus_in(command: str) -> int | None:
    count = _value_after(GPU_FLAGS, command)
    return int(count) if count and count.isdecimal() else None


def vllm_rate(command: str, fps: float | None) -> Literal["same", "other", "per request", "unknown"]:
    """The rate at which the server samples videos, compared with `fps`.

    It is unknown for other servers, and for options in a script or a `--config` file. Before 0.31, vLLM takes the rate
    from each request, if its command lets all frames through.
    """
    if not any(VLLM.fullmatch(word) for word in shlex.split(command)) or _value_after(("--config",), command):
        return "unknown"
    rate = fps_in(command)
    if rate is None and "num_frames" in command:
        return "per request"
    return "same" if rate == fps else "other"


def fps_in(command: str) -> float | None:
    """The rate at which vLLM is told to sample videos, in either spelling of its flag."""
    dotted = _value_after(("--media-io-kwargs.video.fps",), command)
    try:
        return float(dotted or json.loads(_value_after(("--media-io-kwargs",), command) or "{}")["video"]["fps"])
    except (ValueError, KeyError, TypeError):
        return None


def _value_after(flags: tuple[str, ...], command: str) -> str | None:
    words = [part for word in shlex.split(command) for part in (word.split("=", 1) if word[:1] == "-" else [word])]
    for flag in flags:
        if flag in words[:-1] and not words[words.index(flag) + 1].startswith("-"):
            return words[words.index(flag) + 1]
    return None
