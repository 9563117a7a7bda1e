"""The installed versions of packages, found without importing them."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata

# The modules whose arithmetic reaches a feature, a score or a table.
NUMERIC_MODULES = (
    *("numpy", "numba", "scipy", "pandas", "matplotlib", "cv2", "PIL", "imageio_ffmpeg", "torch", "torchvision"),
    *("transformers", "tokenizers", "safetensors", "kornia", "open_clip", "lpips", "cjm_byte_track", "mapanything"),
)


def package_versions(modules: Iterable[str]) -> dict[str, str]:
    """By package name, the version of each installed package that provides one of these top-level modules."""
    versions = {}
    for module in sorted(set(modules) - sys.stdlib_module_names):
        # An editable install may list none of its modules, so the module's own name is tried too.
        for name in sorted({each.name for each in _providers().get(module, [])}) or [module]:
            with suppress(metadata.PackageNotFoundError):
                versions[re.sub(r"[-_.]+", "-", name).lower()] = metadata.version(name)
    return versions


@cache
def _providers() -> dict[str, list[metadata.Distribution]]:
    """`metadata.packages_distributions` tells the same, but takes eight times as long, and every run would wait."""
    providers = defaultdict(list)
    for package in metadata.distributions():
        modules = (package.read_text("top_level.txt") or "").split()
        for module in modules or re.findall(r"^(\w+)(?:/__init__)?\.py,", package.read_text("RECORD") or "", re.M):
            providers[module].append(package)
    return providers
