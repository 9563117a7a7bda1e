"""The packages that some weights need, and that worldgauge cannot depend on since they have no release."""

import importlib.util
import shlex
import sys

from worldgauge.backbones.weights import Source

AFFECTS_FEATURES = False

REQUIREMENTS = {"mapanything": "mapanything @ https://github.com/facebookresearch/map-anything/archive/f7ebafb.tar.gz"}


def missing_package(source: Source) -> str | None:
    """What is missing and how to get it, if anything is."""
    if not source.package or importlib.util.find_spec(source.package):
        return None
    command = shlex.join([sys.executable, "-m", "pip", "install", REQUIREMENTS[source.package]])
    return (
        f"the {source.package} package is not installed. Pass `--sdm conda`, which gives it an env of its own, or run\n"
        f"    {command}\n"
        "    That also sets OpenCV to 4.10, so stored features that use OpenCV are computed again."
    )
