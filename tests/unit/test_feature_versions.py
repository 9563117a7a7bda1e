"""A stored feature's key follows what is computed, and nothing else."""

import re
import shutil

import pytest

from harness import ROOT, edit
from worldgauge.benchmarks.memobench.groups import GROUPS
from worldgauge.versions import definitions
from worldgauge.versions.computation import made_with

WITHOUT_TORCH = {"pixel/pixel", "motion/dis_flow", "camera/flow_rotation"}
EXTRACTORS = {each for group in GROUPS.values() for listed in group.presets.values() for each in listed}
TOY = {
    "feature.py": '''
"""A feature."""
import logging
from math import floor
from typing import TYPE_CHECKING

from toy import scaling
from toy.errors import ClipError, refusal, require
from toy.other import limited

if TYPE_CHECKING:
    from toy.task import Task

log = logging.getLogger(__name__)
LIMIT = 10
REMEDY = "Use a longer clip."


def extract(task: "Task") -> float:
    """The value of one clip."""
    from toy.task import PoseError

    log.info("Starting on %s", task.name)
    frames = task.frames()  # all of them
    assert frames, "it has frames"
    if len(frames) < 2:
        cause = "it is short" if frames else f"{task.name} is empty"
        raise ClipError(f"cannot be scored: {cause}. {REMEDY}")
    if len(frames) > LIMIT:
        return ClipError("it is long")
    require(len(frames), "some frames", "lenient")
    if task.name == "a still":
        raise refusal("nothing moves")
    try:
        unit = "in pixels"
        log.debug("Measuring %s", unit)
        return floor(scaling.doubled(limited(frames))) + PoseError(3).degrees + task.settings.side + len(unit)
    except ClipError:
        log.warning("It failed")


def unrelated():
    return 1
''',
    "scaling.py": "def doubled(value):\n    return 2 * value\n\n\ndef halved(value):\n    return value / 2\n",
    "other.py": "LIMIT = 20\n\n\ndef limited(values):\n    return min(sum(values), LIMIT)\n",
    "errors.py": """
class ClipError(Exception):
    def __init__(self, cause):
        super().__init__(f"unscored: {cause}")


def refusal(cause):
    return ClipError(f"refused: {cause}")


def require(count, what, mode):
    if not count and mode == "strict":
        raise ClipError(f"it needs {what} in {mode} mode")
""",
    "task.py": """
from dataclasses import dataclass

from pydantic import BaseModel, Field


class Settings(BaseModel):
    side: int = Field(640, description="The long side.")


@dataclass
class PoseError:
    degrees: float


class Base:
    title = "ground truth"
    START = 0

    def first(self, start=START):
        return start


@dataclass
class Task(Base):
    name: str
    settings: Settings
    step: int = 2
    label: str = "a task"

    def frames(self):
        return range(self.first(), 9, self.step)

    def described(self):
        return self.label
""",
}


@pytest.fixture
def version_in(monkeypatch):
    """The version of some functions, as it would be if the library lay in another folder."""

    def forget():
        for cached in (made_with, definitions.source_file, definitions.stripped, definitions.ancestors):
            cached.cache_clear()

    def version(package, functions_by_name):
        monkeypatch.setattr(definitions, "PACKAGE", package)
        forget()
        return {name: made_with(*functions) for name, functions in functions_by_name.items()}

    yield version
    forget()


@pytest.fixture
def toy(tmp_path):
    (package := tmp_path / "toy").mkdir()
    for name, text in (TOY | {"__init__.py": ""}).items():
        (package / name).write_text(text)
    return package


@pytest.fixture
def toy_changed(toy, version_in):
    def extract(): ...

    extract.__module__ = "toy.feature"
    before = version_in(toy, {"toy": [extract]})
    return lambda: version_in(toy, {"toy": [extract]}) != before


@pytest.fixture(scope="module")
def today():
    return {f"{each.feature}/{each.backbone}": made_with(each.extract) for each in EXTRACTORS}


@pytest.fixture
def library(tmp_path):
    return shutil.copytree(ROOT / "src/worldgauge", tmp_path / "worldgauge", ignore=shutil.ignore_patterns("*.pyc"))


@pytest.fixture
def outdated(today, library, version_in):
    functions = {f"{each.feature}/{each.backbone}": [each.extract] for each in EXTRACTORS}
    return lambda: {name for name, version in version_in(library, functions).items() if version != today[name]}


def edit_all(package, old, new):
    files = [path for path in package.rglob("*.py") if re.search(old, path.read_text())]
    assert files, old
    for path in files:
        path.write_text(re.sub(old, new, path.read_text()))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The value of one clip", "One clip's value"),
        ("A feature", "The feature"),
        ("all of them", "every one"),
        ('"Starting on %s", task.name', '"Beginning %s", task.described()'),
        (r"    log.info\(.*\n", ""),
        ("It failed", "No luck"),
        ("it has frames", "no frames"),
        ("cannot be scored: ", "{task.label} has no score: "),
        ("it is short", "it is too short"),
        ("} is empty", "} has nothing"),
        ("Use a longer clip", "Try a longer clip"),
        ("it is long", "it is too long"),
        ("nothing moves", "it is frozen"),
        ("unscored: ", "no score: "),
        ("refused: ", "not taken: "),
        ("some frames", "a few frames"),
        ("ground truth", "reference"),
        ("-> float", "-> float | ClipError"),
        ("return 1", "return 2"),  # a function that nothing calls
        ("value / 2", "value / 3"),  # the same, in a module that is imported whole
        ("return self.label", "return self.name"),  # a method that nothing calls
        ('"a task"', '"one task"'),  # a field that nothing reads
        ("    step: int", "    seed: int = 0\n    step: int"),
        ("640", "720"),  # the value in use is an input
        ("The long side", "The longer side"),
    ],
)
def test_wording_and_unused_code_change_no_version(toy, toy_changed, old, new):
    edit_all(toy, old, new)
    assert not toy_changed()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a still", "a picture"),  # text that is compared
        ("in pixels", "in metres"),  # text that is logged, and used too
        ("< 2", "< 3"),
        ("return ClipError..it", 'raise ClipError("it'),
        ("raise ClipError", "raise ValueError"),
        (r"PoseError\(3\)", "PoseError(4)"),  # no exception, whatever its name
        (r"2 \* value", "3 * value"),
        ("LIMIT = 20", "LIMIT = 30"),
        ("from math import floor", "from math import ceil as floor"),
        (", 9, ", ", 8, "),  # a method of a class that is only named in an annotation
        ("return start", "return start + 1"),  # one of its base class
        ("START = 0", "START = 1"),
        ("lenient", "strict"),  # text that a helper compares
        ("step: int = 2", "step: int = 3"),  # a default that is read
        ("LIMIT = 20", "import random\nrandom.seed(1)\nLIMIT = 20"),
        ("LIMIT = 20", "import numpy\nnumpy.strict = True\nLIMIT = 20"),
    ],
)
def test_an_edit_of_the_computation_changes_the_version(toy, toy_changed, old, new):
    edit_all(toy, old, new)
    assert toy_changed()


def test_swapping_two_constants_of_one_name_changes_the_version(toy, toy_changed):
    edit(toy / "feature.py", "LIMIT = 10", "LIMIT = 20")
    edit(toy / "other.py", "LIMIT = 20", "LIMIT = 10")
    assert toy_changed()


def test_moving_a_definition_changes_no_version_unless_it_then_means_something_else(toy, toy_changed):
    edit(toy / "feature.py", "from toy import scaling\n", "")
    edit(toy / "feature.py", "scaling.doubled", "doubled")
    # `frames` is also the name of a local variable there.
    edit(toy / "feature.py", "def unrelated", f"{TOY['scaling.py']}\n\nframes = 5\n\n\ndef unrelated")
    assert not toy_changed()
    edit(toy / "feature.py", "from toy.other import limited\n", "")
    edit(toy / "feature.py", "def unrelated", TOY["other.py"].replace("LIMIT = 20", "") + "\n\ndef unrelated")
    assert toy_changed()  # it now reads this file's LIMIT


def test_renaming_a_module_that_is_imported_whole_changes_no_version(toy, toy_changed):
    (toy / "scaling.py").rename(toy / "sizes.py")
    edit_all(toy, "scaling", "sizes")
    assert not toy_changed()


def test_moving_files_outdates_nothing(library, outdated):
    moves = {
        "backbones.psnr_ssim": "media.similarity",
        "backbones.runtime": "media.inference",
        "benchmarks.memobench.phases": "benchmarks.stretches",
        "media.decode": "backbones.reader",
        "errors": "media.complaints",
    }
    for old, new in moves.items():
        (library / f"{old.replace('.', '/')}.py").rename(library / f"{new.replace('.', '/')}.py")
        edit_all(library, rf"worldgauge\.{old}\b", f"worldgauge.{new}")
    (library / "media/image_pipe.py").rename(library / "media/image_process.py")
    edit_all(library, "image_pipe", "image_process")
    assert outdated() == set()


def test_remarks_messages_formulas_labels_and_settings_outdate_nothing(library, outdated):
    edits = {
        r"def psnr\(": "# A remark.\ndef psnr(",
        "never larger than it was": "never any larger",
        r'= Progress\(f"': '= Progress(f"Working on ',
        "ran out of memory": "has no memory left",
        "perhaps for lack of memory": "maybe by the kernel",
        "was killed by signal": "got signal",
        "it gave no reason": "it did not say why",
        "has the wrong shape for": "has other shapes for",
        "Use a larger device": "Take a larger device",
        "Check backbones.device": "See backbones.device",
        r'min\((\w+\["min"\])\)': r"max(\1)",
        '"Object identity"': '"Sameness"',
        '= "ground truth"': '= "true video"',
        "    strict: bool": "    brand_new: int = 0\n    strict: bool",
    }
    for old, new in edits.items():
        edit_all(library, old, new)
    assert outdated() == set()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (r"10 \* math.log10", "20 * math.log10", {"pixel/pixel"}),
        ("TOP_PATCHES = 102", "TOP_PATCHES = 9", {"identity/dinov2"}),
        (r"GRID \+ 0.1", "GRID + 0.2", {"identity/dinov2", "memory/dinov2", "truth_subject/dinov2"}),
        ("REWEIGHTINGS = 10", "REWEIGHTINGS = 9", {"camera/flow_rotation"}),
        ("GRID_STEP = 4", "GRID_STEP = 4\ncv2.ocl.setUseOpenCL(True)", {"camera/flow_rotation", "motion/dis_flow"}),
    ],
)
def test_an_edit_outdates_the_features_that_it_reaches(library, outdated, old, new, expected):
    edit_all(library, old, new)
    assert outdated() == expected


def test_how_true_poses_are_read_outdates_nothing_since_the_key_has_their_values(library, outdated):
    edit_all(library, "atol=0.05", "atol=0.06")
    edit_all(library, r"def read_table\(", "def read_table(brand_new, ")
    assert outdated() == set()


def test_an_edit_of_the_runtime_outdates_every_network_and_nothing_else(today, library, outdated):
    edit(library / "backbones/runtime.py", "allow_tf32 = False", "allow_tf32 = True")
    assert outdated() == set(today) - WITHOUT_TORCH


def test_an_edit_of_the_decoder_outdates_everything(today, library, outdated):
    edit(library / "media/image_pipe.py", "level / 256", "level / 257")
    assert outdated() == set(today)


def test_each_feature_names_the_packages_that_it_uses(today):
    for name, version in today.items():
        assert {"numpy", "imageio-ffmpeg", "pillow"} <= version.packages.keys()
        assert ("torch" in version.packages) == (name not in WITHOUT_TORCH), name
        assert "pydantic" not in version.packages, name
    assert "transformers" in today["identity/dinov2"].packages
