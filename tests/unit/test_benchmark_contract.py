"""What the author of a new benchmark gets from shared code, and is told about a mistake."""

import runpy
import shutil
import sys
from pathlib import Path

import pytest

from checking import paths, settings_of, touch
from harness import ROOT
from worldgauge import benchmarks
from worldgauge.benchmarks.generator_folders import list_clips_by_id
from worldgauge.benchmarks.listing import BaseCase, Listing
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError


@pytest.fixture
def registered(tmp_path, monkeypatch):
    """Runs the registry afresh, with the toy benchmark beside the others, after one edit of it."""
    toy = shutil.copytree(ROOT / "tests/support/toy_benchmark/toy", tmp_path / "toy") / "benchmark.py"
    monkeypatch.setattr(benchmarks, "__path__", [*benchmarks.__path__, str(tmp_path)])

    def register(old="", new=""):
        toy.write_text(toy.read_text().replace(old, new))
        return runpy.run_path(str(ROOT / "src/worldgauge/benchmarks/registry.py"))["BENCHMARKS"]

    yield register
    for name in [name for name in sys.modules if name.startswith("worldgauge.benchmarks.toy")]:
        del sys.modules[name]


def test_a_package_is_found_and_takes_its_place_in_the_alphabet(registered):
    assert list(registered()) == ["memobench", "toy", "videoscience", "worldreasonbench"]


def test_its_section_gets_the_key_ids(registered, tmp_path, monkeypatch):
    toy = registered()["toy"]
    monkeypatch.setitem(BENCHMARKS, "toy", toy)
    validate = runpy.run_path(str(ROOT / "src/worldgauge/benchmarks/config.py"))["validate"]
    (cases := tmp_path / "cases.csv").write_text("id,brightness\n1,100\n2,150\n")
    assert list(toy.listing(validate({"toy": {"cases": str(cases), "ids": [2]}})).cases) == ["2"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("(Benchmark[ToyCase])", "", "must define one subclass of Benchmark, but defines 0"),
        ("case_type = ToyCase", "", "Toy must set `case_type`"),
        ('"toy", "toy"', '"other", "other"', "the target must be the package's name, but is 'other'"),
    ],
)
def test_a_mistake_in_a_benchmark_is_named_with_its_file(registered, old, new, said):
    with pytest.raises(TypeError, match=f"toy/benchmark.py.*{said}"):
        registered(old, new)


def test_clips_are_found_by_their_ids_at_any_depth(tmp_path, monkeypatch):
    def listed(*ids):
        listing = Listing(cases={name: BaseCase(name) for name in ids}, tables=[Path("cases.csv")])
        list_clips_by_id(settings_of("videoscience"), "videoscience", listing)
        return listing

    monkeypatch.chdir(tmp_path)
    assert listed("1").absent == {"g": "generators.g.videoscience: g is not a folder."}
    touch("deep/001.mp4", "Two/video.mp4", "stray.mp4")
    listing = listed("1", "two", "3")
    assert paths(listing) == [("g/deep/001.mp4",), ("g/Two/video.mp4",), ()]
    assert listing.unrecognised == {"g": ["stray.mp4"]}
    with pytest.raises(UserError, match="cases.csv: the ids 1 and 01 would name the same clip"):
        listed("1", "01")
