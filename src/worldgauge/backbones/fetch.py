"""Finds out quickly whether weights can be had, and fetches them."""

import errno
import io
import json
import os
import shutil
import tempfile
import urllib.request
import zipfile
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import Any

from worldgauge.backbones.weights import Source
from worldgauge.errors import UserError
from worldgauge.io.hashing import digest, file_digest, files_under
from worldgauge.io.outputs import replacing
from worldgauge.progress import announcements

# MERGED: DINOv2's code, which MapAnything's encoder takes from torch.hub. Fetched ahead, it needs no internet in the job.
AFFECTS_FEATURES = False

ARCHIVE = "https://github.com/facebookresearch/dinov2/archive/b8931f7.zip"
FOLDER = "facebookresearch_dinov2_main"  # where torch.hub looks before it downloads


def dinov2_encoder(model_folder: Path) -> dict[str, Any] | None:
    """The settings of a MapAnything model's encoder, if that is DINOv2."""
    try:
        encoder = json.loads((model_folder / "config.json").read_bytes())["encoder_config"]
        return encoder if encoder["encoder_str"] == "dinov2" else None
    except (OSError, ValueError, KeyError, TypeError):
        return None  # loading the model says what is wrong with the folder


def download_code(hub_folder: Path) -> None:
    hub_folder.mkdir(parents=True, exist_ok=True)
    with urllib.request.urlopen(ARCHIVE, timeout=60) as response:
        archive = zipfile.ZipFile(io.BytesIO(response.read()))
    with tempfile.TemporaryDirectory(dir=hub_folder) as scratch:
        archive.extractall(scratch)
        [entry_point] = Path(scratch).glob("*/hubconf.py")
        shutil.rmtree(hub_folder / FOLDER, ignore_errors=True)
        entry_point.parent.rename(hub_folder / FOLDER)


TIMEOUT_SECONDS = 10
UNWRITABLE = (errno.EACCES, errno.EROFS, errno.EPERM, errno.ENOTDIR)
SMALL_FILES = ["*.json", "*.txt", "*.jinja", "*.model"]
CHECKPOINTS = ["model*.safetensors", "pytorch_model*.bin"]  # those that transformers reads, best first


@dataclass(frozen=True)
class Weights:
    """Weights on this machine's disk."""

    path: str
    sha256: str
    origin: str
    revision: str
    is_default: bool


def why_unavailable(source: Source) -> str | None:
    """Why the weights cannot be had, if they cannot. Downloads nothing."""
    if source.path:
        return _local_obstacle(source.path)
    if _on_disk(source):
        return None
    if _is_offline():
        return ("" if source.is_default else "not a local path, ") + "not downloaded yet, and HF_HUB_OFFLINE is set"
    try:
        if source.hub:
            from huggingface_hub import get_hf_file_metadata, hf_hub_url

            url = hf_hub_url(source.hub, source.file or "config.json", revision=source.revision or None)
            get_hf_file_metadata(url, timeout=TIMEOUT_SECONDS)
        else:
            urllib.request.urlopen(urllib.request.Request(source.url, method="HEAD"), timeout=TIMEOUT_SECONDS).close()
    except Exception as error:  # each HTTP stack has its own family of errors
        return _explain(error, source)
    return None


def fetch_problems(source: Source) -> list[str]:
    """Also what would stop the run once the first obstacle is out of the way, each with where it comes from."""
    found = []
    if reason := why_unavailable(source):
        is_gate_unsaid = source.gated and source.hub and _gate(source) not in reason
        found.append(f"{source.origin}: {reason}" + (f". It is also {_gate(source)}" if is_gate_unsaid else ""))
    if _lacks_hub_code(source) and (reason := why_unavailable(_hub_code())):
        found.append(f"{_hub_code().title} from {ARCHIVE}: {reason}")
    return found


def fetch(source: Source) -> Weights:
    path = Path(source.path) if source.path else _on_disk(source) or _download(source)
    if path.is_dir() and source.file and (path / source.file).exists():
        path = path / source.file
    if path.is_dir():
        relevant = [file for file in files_under(path) if _is_read(file, source)]
        sha256 = digest({str(file.relative_to(path)): file_digest(file) for file in relevant})
    else:
        sha256 = file_digest(path)
    if not sha256.startswith(source.sha256):
        raise UserError(f"{path}: its SHA-256 should start with {source.sha256}, but is {sha256}. Delete it and rerun.")
    revision = path.parts[path.parts.index("snapshots") + 1] if source.hub and "snapshots" in path.parts else ""
    if source.package == "mapanything" and dinov2_encoder(path):
        _fetch_hub_code()
    return Weights(str(path.absolute()), sha256, source.origin, revision, source.is_default)


def _is_read(file: Path, source: Source) -> bool:
    """Other programs leave files of their own in a hub folder, such as the makers' original checkpoint."""
    if source.hub:
        return any(file.match(pattern) for pattern in SMALL_FILES + CHECKPOINTS)
    return file.suffix != ".md"


def _hub_code() -> Source:
    return Source("DINOv2's code, for MapAnything,", "Apache-2.0", url=ARCHIVE)


def _has_hub_code() -> bool:
    return (_torch_hub() / FOLDER / "hubconf.py").exists()


def _lacks_hub_code(source: Source) -> bool:
    """The published MapAnything needs it, and a user's folder says whether it does."""
    if source.package != "mapanything" or _has_hub_code():
        return False
    return bool(dinov2_encoder(Path(source.path))) if source.path else source.is_default


def _fetch_hub_code() -> None:
    if _has_hub_code():
        return
    code = _hub_code()
    if _is_offline():
        raise UserError(f"{code.title} is not in {_torch_hub()} yet, and HF_HUB_OFFLINE is set.")
    announcements.info("Downloading %s from %s", code.title, code.url)
    try:
        download_code(_torch_hub())
    except Exception as error:
        raise UserError(f"{code.title} from {code.url}: {_explain(error, code)}.") from None


def _local_obstacle(path: str) -> str | None:
    if not os.path.isfile(path):
        return None if os.path.isdir(path) else "no such file or folder"
    with open(path, "rb") as file:
        is_failed_download = (start := file.read(16).lower()).startswith((b"<html", b"<!doctype", b"version https"))
    return "empty, a web page or a Git LFS pointer; download it again" if is_failed_download or not start else None


def _is_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")


def _torch_hub() -> Path:
    """torch's own folder, so that earlier downloads by torchvision are found."""
    caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("TORCH_HOME") or Path(caches, "torch"), "hub")


def _url_target(source: Source) -> Path:
    return _torch_hub() / "checkpoints" / Path(source.url).name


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
    return folder if has_companions and any(_has_all(folder, pattern) for pattern in CHECKPOINTS) else None


def _has_all(folder: Path, checkpoints: str) -> bool:
    """One checkpoint, or every part of one, as in model-00001-of-00002.safetensors."""
    parts = [file.stem for file in folder.glob(checkpoints)]
    total = next((int(part.rpartition("-of-")[2]) for part in parts if "-of-" in part), 1)
    return len(parts) >= total


def _download(source: Source) -> Path:
    announcements.info("Downloading %s from %s", source.title, source.origin)
    try:
        return _download_from_hub(source) if source.hub else _download_url(source)
    except Exception as error:
        raise UserError(f"{source.title} from {source.origin}: {_explain(error, source)}.") from None


def _download_from_hub(source: Source) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()  # they would fill a log, and draw over the status line
    revision = source.revision or None
    if source.file:
        return Path(hf_hub_download(source.hub, source.file, revision=revision))
    for checkpoints in CHECKPOINTS:
        folder = Path(snapshot_download(source.hub, revision=revision, allow_patterns=[*SMALL_FILES, checkpoints]))
        if _has_all(folder, checkpoints):
            return folder
    raise FileNotFoundError("the repository holds no model.safetensors or pytorch_model.bin")


def _download_url(source: Source) -> Path:
    target = _url_target(source)
    with urllib.request.urlopen(source.url, timeout=60) as response, replacing(target) as scratch:
        with open(scratch, "wb") as file:
            shutil.copyfileobj(response, file)
        if not file_digest(scratch).startswith(source.sha256):
            raise HTTPException("the download does not have the published checksum")
    return target


def _gate(source: Source) -> str:
    return f"gated: request access at https://huggingface.co/{source.hub}, then run `hf auth login`"


def _explain(error: Exception, source: Source) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None) or getattr(error, "code", None)
    if status in (401, 403) and source.gated:
        return _gate(source)
    if status in (401, 403, 404):
        as_path = "not a local path, and " if source.hub and not source.is_default else ""
        return f"{as_path}not found or not open to you (HTTP {status})"
    if isinstance(error, OSError) and error.errno in UNWRITABLE and error.filename:
        return f"{error.filename} cannot be written. Set XDG_CACHE_HOME (or HF_HOME and TORCH_HOME) to another folder"
    proxies = [name for name in os.environ if name.lower() in ("https_proxy", "all_proxy") and os.environ[name]]
    if proxies:  # the cause may quote the proxy's address, password and all
        return f"cannot be fetched through the proxy in {' or '.join(proxies)} ({type(error).__name__})"
    return f"cannot be fetched ({str(error).splitlines()[0][:120] if str(error) else type(error).__name__})"
