"""A stored feature's key follows what is computed, and nothing else."""

import json
import re
import subprocess
import sys

import pytest

from harness import copy_of_checkout, edit

PRINT_VERSIONS = """
import dataclasses, json
from worldgauge.benchmarks.memobench.groups import GROUPS
from worldgauge.versions.computation import made_with

extractors = {each for group in GROUPS.values() for listed in group.presets.values() for each in listed}
print(json.dumps({
    f"{each.feature}/{each.backbone}": dataclasses.asdict(made_with(each.request, each.extract)) for each in extractors
}))
"""
WITHOUT_TORCH = {"pixel/pixel", "motion/dis_flow", "camera/flow_rotation"}


def versions(library):
    done = subprocess.run([sys.executable, "-c", PRINT_VERSIONS], cwd=library.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return versions(copy_of_checkout(tmp_path_factory.mktemp("today")) / "src/worldgauge")


@pytest.fixture
def library(tmp_path):
    return copy_of_checkout(tmp_path) / "src/worldgauge"


def outdated(today, library):
    return {name for name, version in versions(library).items() if version != today[name]}


def test_moving_files_outdates_nothing(today, library):
    moves = {
        "backbones.ssim": "media.similarity",
        "backbones.runtime": "media.inference",
        "benchmarks.memobench.phases": "benchmarks.stretches",
        "media.decode": "backbones.reader",
        "errors": "inputs.complaints",
    }
    for old, new in moves.items():
        (library / f"{old.replace('.', '/')}.py").rename(library / f"{new.replace('.', '/')}.py")
        for path in library.rglob("*.py"):
            path.write_text(re.sub(rf"worldgauge\.{old}\b", f"worldgauge.{new}", path.read_text()))
    assert outdated(today, library) == set()


def test_remarks_formulas_labels_and_settings_outdate_nothing(today, library):
    edit(library / "backbones/pixel.py", "def psnr(", "# A remark.\ndef psnr(")
    edit(library / "media/resize.py", "never larger than it was", "never any larger")
    edit(library / "benchmarks/memobench/groups/identity.py", 'min(likeness["min"])', 'max(likeness["min"])')
    edit(library / "benchmarks/memobench/groups/identity.py", '"Object identity"', '"Sameness"')
    edit(library / "settings/root.py", "    strict: bool", "    brand_new: int = 0\n    strict: bool")
    assert outdated(today, library) == set()


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("backbones/pixel.py", "10 * math.log10", "20 * math.log10", {"pixel/pixel"}),
        ("benchmarks/memobench/groups/identity.py", "TOP_PATCHES = 102", "TOP_PATCHES = 9", {"identity/dinov2"}),
        ("backbones/dinov2.py", "GRID + 0.1", "GRID + 0.2", {"identity/dinov2", "memory/dinov2"}),
        (
            "backbones/flow_rotation.py",
            "import cv2",
            "import cv2\n\ncv2.ocl.setUseOpenCL(True)",
            {"camera/flow_rotation"},
        ),
    ],
)
def test_an_edit_outdates_the_features_that_it_reaches(today, library, file, old, new, expected):
    edit(library / file, old, new)
    assert outdated(today, library) == expected


def test_an_edit_of_the_runtime_outdates_every_network_and_nothing_else(today, library):
    edit(library / "backbones/runtime.py", "allow_tf32 = False", "allow_tf32 = True")
    assert outdated(today, library) == set(today) - WITHOUT_TORCH


def test_an_edit_of_the_decoder_outdates_everything(today, library):
    edit(library / "media/image_pipe.py", "level / 256", "level / 257")
    assert outdated(today, library) == set(today)


def test_each_feature_names_the_packages_that_it_uses(today):
    for name, version in today.items():
        assert {"numpy", "imageio-ffmpeg", "pillow"} <= version["packages"].keys()
        assert ("torch" in version["packages"]) == (name not in WITHOUT_TORCH), name
    assert "transformers" in today["identity/dinov2"]["packages"]
