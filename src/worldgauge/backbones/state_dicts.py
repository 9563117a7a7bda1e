"""Loads weights without running pickled code, and refuses any that do not fill the network."""

import pickle
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors.torch import load_file

from worldgauge.errors import UserError, some_of

State = dict[str, torch.Tensor]
Network = TypeVar("Network", bound=torch.nn.Module)


def pretrained(architecture: Any, folder: Path, **options: Any) -> Any:
    """A transformers model from a local folder. Left alone, transformers would fill gaps with random weights."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if not (folder / "config.json").is_file():
        raise UserError(f"{folder}: {architecture.__name__} needs a model folder that holds config.json.")
    with reading(folder):
        model, report = architecture.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True, ignore_mismatched_sizes=True, **options
        )
    _refuse_gaps(folder, sorted(report["missing_keys"]), sorted(key for key, *_ in report["mismatched_keys"]))
    return model


def read_checkpoint(path: Path) -> Any:
    with reading(path):
        with open(path, "rb") as file:
            is_safetensors = file.read(9)[8:] == b"{"
        try:
            return load_file(path) if is_safetensors else torch.load(path, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError:
            raise UserError(f"{path}: not a plain checkpoint of tensors, and pickled code is never run.") from None


def read_state(path: Path) -> State:
    state = read_checkpoint(path)
    if not isinstance(state, Mapping) or not all(isinstance(tensor, torch.Tensor) for tensor in state.values()):
        raise UserError(f"{path}: expected a state dict, which maps names to tensors.")
    return dict(state)


def load_state(network: Network, state: Mapping[str, torch.Tensor], path: Path) -> Network:
    """Extra keys are tolerated, as published checkpoints carry unused heads."""
    own = {key: tensor for key, tensor in network.state_dict().items() if not key.endswith("num_batches_tracked")}
    missing = [key for key in own if key not in state]
    _refuse_gaps(path, missing, [key for key in own if key in state and state[key].shape != own[key].shape])
    network.load_state_dict({key: state[key] for key in own}, strict=False)
    return network


def under(state: State, prefix: str) -> State:
    return {key.removeprefix(prefix): tensor for key, tensor in state.items() if key.startswith(prefix)}


def shape_of(state: State, key: str, path: Path) -> torch.Size:
    _refuse_gaps(path, [] if key in state else [key], [])
    return state[key].shape


def layer_count(state: State, prefix: str) -> int:
    numbers = (re.match(rf"{re.escape(prefix)}\.(\d+)\.", key) for key in state)
    return 1 + max((int(number[1]) for number in numbers if number), default=0)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever a loader raises into a message that names the file."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # config, tokenizer, safetensors and torch errors share no base class
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:300]
        raise UserError(f"{path}: cannot be loaded: {cause}") from None


def _refuse_gaps(path: Path, missing: list[str], misshapen: list[str]) -> None:
    if missing or misshapen:
        raise UserError(f"{path}: not the expected weights: it {_describe_gaps(missing, misshapen)}.")


def _describe_gaps(missing: list[str], misshapen: list[str]) -> str:
    problems = {"lacks": missing, "has the wrong shape for": misshapen}
    return " and ".join(f"{problem} {some_of(keys, 3)}" for problem, keys in problems.items() if keys)
