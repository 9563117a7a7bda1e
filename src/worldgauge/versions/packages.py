"""The installed versions of packages, found without importing them."""

import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata

# Modules that a package of another name provides.
DISTRIBUTIONS = {
    "cv2": ("opencv-python-headless", "opencv-python", "opencv-contrib-python-headless", "opencv-contrib-python"),
    "PIL": ("pillow",),
    "open_clip": ("open-clip-torch",),
    "imageio_ffmpeg": ("imageio-ffmpeg",),
    "cjm_byte_track": ("cjm-byte-track",),
    "skimage": ("scikit-image",),
    "sklearn": ("scikit-learn",),
    "yaml": ("pyyaml",),
}
# The modules whose arithmetic reaches a feature, a score or a table.
NUMERIC_MODULES = (
    *("numpy", "numba", "scipy", "pandas", "matplotlib", "cv2", "PIL", "imageio_ffmpeg", "torch", "torchvision"),
    *("transformers", "tokenizers", "safetensors", "kornia", "open_clip", "lpips", "cjm_byte_track", "mapanything"),
)


def package_versions(modules: Iterable[str]) -> dict[str, str]:
    """By package name, for those of the top-level modules that an installed package provides."""
    versions = {}
    for module in sorted(set(modules) - sys.stdlib_module_names):
        for package in DISTRIBUTIONS.get(module, (module,)):
            version = _installed_version(package)
            if version:
                versions[package] = version
    return versions


@cache
def _installed_version(package: str) -> str | None:
    """`metadata.version` parses a package's whole description, which would slow the start of every run."""
    try:
        distribution = metadata.distribution(package)
    except metadata.PackageNotFoundError:
        return None
    stated = re.search(r"^Version: *(\S+)", distribution.read_text("METADATA") or "", re.MULTILINE)
    return stated[1] if stated else distribution.version
