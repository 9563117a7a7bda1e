"""DINOv2's code, which MapAnything's encoder takes from torch.hub. Fetched ahead, it needs no internet in the job."""

import io
import json
import shutil
import tempfile
import urllib.request
import zipfile
from pathlib import Path
from typing import Any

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
