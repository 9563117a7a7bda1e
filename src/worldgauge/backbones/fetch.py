"""Finds a backbone's weights on this machine, and downloads them if they are not there.

Files from a URL go to torch's cache, and those from the hub to the hub's own, so that other programs' downloads are
used too. `fetch_problems` tells in seconds, before any work, whether a download would fail.
"""

import errno
import json
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldgauge.backbones.room import disk_problem, in_gigabytes, memory_problem_ahead
from worldgauge.backbones.weights import Source
from worldgauge.errors import UserError
from worldgauge.io.download import cause_of, download, http_status
from worldgauge.io.hashing import digest, file_digest, files_under

log = logging.getLogger(__name__)

CHECK_TIMEOUT_SECONDS = 10
UNWRITABLE = (errno.EACCES, errno.EROFS, errno.EPERM, errno.ENOTDIR)
SMALL_FILES = ["*.json", "*.txt", "*.jinja", "*.model"]
CHECKPOINTS = ["model*.safetensors", "pytorch_model*.bin"]  # those that transformers reads, best first
# MapAnything's encoder takes this code from torch.hub. It is fetched with the weights, so the job needs no internet.
DINOV2_CODE = Source(
    "DINOv2's code, for MapAnything,",
    "Apache-2.0",
    url="https://github.com/facebookresearch/dinov2/archive/b8931f7.zip",
)
DINOV2_CODE_FOLDER = "facebookresearch_dinov2_main"  # where torch.hub looks before it downloads


@dataclass(frozen=True)
class Weights:
    """Weights on this machine's disk."""

    path: str
    sha256: str
    origin: str
    revision: str
    is_default: bool


def fetch(source: Source, device: str | None = None) -> Weights:
    """Raises UserError if they cannot be had, or do not have the published checksum.

    With the `device` setting, a model that will not fit there is not downloaded.
    """
    path = Path(source.path) if source.path else _on_disk(source) or _download(source, device)
    if path.is_dir() and source.file and (path / source.file).exists():
        path = path / source.file
    if path.is_dir():
        relevant = [file for file in files_under(path) if _is_model_file(file, source)]
        sha256 = digest({str(file.relative_to(path)): file_digest(file) for file in relevant})
    else:
        sha256 = file_digest(path)
    if not sha256.startswith(source.sha256):
        raise UserError(f"{path}: its SHA-256 should start with {source.sha256}, but is {sha256}. Delete it and rerun.")
    revision = path.parts[path.parts.index("snapshots") + 1] if source.hub and "snapshots" in path.parts else ""
    if source.package == "mapanything" and dinov2_encoder(path) and not _has_dinov2_code():
        _download_dinov2_code()
    return Weights(str(path.absolute()), sha256, source.origin, revision, source.is_default)


def fetch_problems(source: Source, device: str | None = None) -> list[str]:
    """All that would stop `fetch`, so that the user can mend it at once. Each names where the file comes from."""
    found = []
    if reason := why_unavailable(source):
        if source.gated and source.hub and _gated_advice(source) not in reason:
            reason += f". It is also {_gated_advice(source)}"
        found.append(f"{source.origin}: {reason}")
    elif source.is_any_size and source.hub and not _on_disk(source):
        try:
            _size_if_it_fits(source, device)
        except UserError as error:
            found.append(str(error))
    if _lacks_dinov2_code(source) and (reason := why_unavailable(DINOV2_CODE)):
        found.append(f"{DINOV2_CODE.title} from {DINOV2_CODE.url}: {reason}")
    return found


def why_unavailable(source: Source) -> str | None:
    """Why the weights cannot be had, if they cannot. Downloads nothing."""
    if source.path:
        return _why_unusable(source.path)
    if _on_disk(source):
        return None
    if _is_offline():
        return ("" if source.is_default else "not a local path, ") + "not downloaded yet, and HF_HUB_OFFLINE is set"
    try:
        if source.hub:
            from huggingface_hub import get_hf_file_metadata, hf_hub_url

            url = hf_hub_url(source.hub, source.file or "config.json", revision=source.revision or None)
            get_hf_file_metadata(url, timeout=CHECK_TIMEOUT_SECONDS)
        else:
            import requests

            requests.head(source.url, timeout=CHECK_TIMEOUT_SECONDS, allow_redirects=True).raise_for_status()
    except Exception as error:  # each HTTP stack has its own family of errors
        return _explain(error, source)
    return None


def revision_on_disk(source: Source) -> str:
    """The commit id of a hub model's snapshot. Empty if it is yet to be downloaded."""
    folder = _on_disk(source)
    return folder.name if folder else ""


def dinov2_encoder(model_folder: Path) -> dict[str, Any] | None:
    """The settings of a MapAnything model's encoder, if that is DINOv2."""
    try:
        encoder = json.loads((model_folder / "config.json").read_bytes())["encoder_config"]
        return encoder if encoder["encoder_str"] == "dinov2" else None
    except (OSError, ValueError, KeyError, TypeError):
        return None  # loading the model says what is wrong with the folder


def _on_disk(source: Source) -> Path | None:
    if source.url:
        return target if (target := _url_target(source)).exists() else None
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(source.hub, source.file or "config.json", revision=source.revision or None)
    if not isinstance(found, str):
        return None
    if source.file:
        return Path(found)
    # The cache is shared, and another program may have fetched only a part of the model.
    folder = Path(found).parent
    has_companions = all(any(folder.glob(pattern)) for pattern in source.companions)
    return folder if has_companions and any(_has_whole_checkpoint(folder, pattern) for pattern in CHECKPOINTS) else None


def _has_whole_checkpoint(folder: Path, checkpoints: str) -> bool:
    """One checkpoint, or every part of one, as in model-00001-of-00002.safetensors."""
    parts = [file.stem for file in folder.glob(checkpoints)]
    total = next((int(part.rpartition("-of-")[2]) for part in parts if "-of-" in part), 1)
    return len(parts) >= total


def _is_model_file(file: Path, source: Source) -> bool:
    """Other programs leave files of their own in a hub folder, such as the makers' original checkpoint."""
    if source.hub:
        return any(file.match(pattern) for pattern in SMALL_FILES + CHECKPOINTS)
    return file.suffix != ".md"


def _why_unusable(path: str) -> str | None:
    if not os.path.isfile(path):
        return None if os.path.isdir(path) else "no such file or folder"
    with open(path, "rb") as file:
        is_failed_download = (start := file.read(16).lower()).startswith((b"<html", b"<!doctype", b"version https"))
    return "empty, a web page or a Git LFS pointer; download it again" if is_failed_download or not start else None


def _download(source: Source, device: str | None) -> Path:
    with _downloading(source, _size_if_it_fits(source, device) if source.is_any_size else 0):
        return _download_from_hub(source) if source.hub else _download_from_url(source)


def _size_if_it_fits(source: Source, device: str | None) -> int:
    """The bytes of a hub model that are left to download. Raises UserError if the disk or the device is too small."""
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    try:
        for checkpoints in CHECKPOINTS:
            patterns = [*SMALL_FILES, checkpoints]
            files = snapshot_download(
                source.hub, revision=source.revision or None, allow_patterns=patterns, dry_run=True
            )
            if weights_size := sum(file.file_size or 0 for file in files if Path(file.filename).match(checkpoints)):
                break
    except Exception as error:  # each HTTP stack has its own family of errors
        raise UserError(f"{source.origin}: {_explain(error, source)}") from None
    left = sum(file.file_size or 0 for file in files if file.will_download)
    too_large = memory_problem_ahead(weights_size, device) if device else None
    if problems := [each for each in (disk_problem(left, Path(constants.HF_HUB_CACHE)), too_large) if each]:
        raise UserError(f"{source.origin}: {'. Also, '.join(problems)}")
    return left


def _download_from_hub(source: Source) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()  # they would fill a log
    revision = source.revision or None
    if source.file:
        return Path(hf_hub_download(source.hub, source.file, revision=revision))
    for checkpoints in CHECKPOINTS:
        folder = Path(snapshot_download(source.hub, revision=revision, allow_patterns=[*SMALL_FILES, checkpoints]))
        if _has_whole_checkpoint(folder, checkpoints):
            return folder
    raise FileNotFoundError("the repository holds no model.safetensors or pytorch_model.bin")


def _download_from_url(source: Source) -> Path:
    target = _url_target(source)
    download(source.url, target, lambda file: file_digest(file).startswith(source.sha256))
    return target


def _lacks_dinov2_code(source: Source) -> bool:
    """The published MapAnything needs it, and a user's folder says whether it does."""
    if source.package != "mapanything" or _has_dinov2_code():
        return False
    return bool(dinov2_encoder(Path(source.path))) if source.path else source.is_default


def _has_dinov2_code() -> bool:
    return (_torch_hub() / DINOV2_CODE_FOLDER / "hubconf.py").exists()


def _download_dinov2_code() -> None:
    if _is_offline():
        raise UserError(f"{DINOV2_CODE.title} is not in {_torch_hub()} yet, and HF_HUB_OFFLINE is set.")
    with _downloading(DINOV2_CODE):
        _torch_hub().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_torch_hub()) as scratch:
            download(DINOV2_CODE.url, archive := Path(scratch, "code.zip"))
            shutil.unpack_archive(archive, scratch)
            [entry_point] = Path(scratch).glob("*/hubconf.py")
            shutil.rmtree(_torch_hub() / DINOV2_CODE_FOLDER, ignore_errors=True)
            entry_point.parent.rename(_torch_hub() / DINOV2_CODE_FOLDER)


@contextmanager
def _downloading(source: Source, size: int = 0) -> Iterator[None]:
    """Announces a download, and turns its failure into a message."""
    log.info("Downloading %s from %s%s", source.title, source.origin, f" ({in_gigabytes(size)})" if size else "")
    try:
        yield
    except Exception as error:  # each HTTP stack has its own family of errors
        raise UserError(f"{source.title} from {source.origin}: {_explain(error, source)}.") from None


def _explain(error: Exception, source: Source) -> str:
    status = http_status(error)
    if status in (401, 403) and source.gated:
        return _gated_advice(source)
    if status in (401, 403, 404):
        as_path = "not a local path, and " if source.hub and not source.is_default else ""
        return f"{as_path}not found or not open to you (HTTP {status})"
    if isinstance(error, OSError) and error.errno in UNWRITABLE and error.filename:
        return f"{error.filename} cannot be written. Set XDG_CACHE_HOME (or HF_HOME and TORCH_HOME) to another folder"
    return f"cannot be fetched ({cause_of(error)})"


def _gated_advice(source: Source) -> str:
    return f"gated: request access at https://huggingface.co/{source.hub}, then run `hf auth login`"


def _is_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")


def _torch_hub() -> Path:
    """torch's own folder, so that earlier downloads by torchvision are found."""
    caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("TORCH_HOME") or Path(caches, "torch"), "hub")


def _url_target(source: Source) -> Path:
    return _torch_hub() / "checkpoints" / Path(source.url).name
