"""The values of the first release, which agreed with the references' own code on real clips that a clean clone lacks.

The clips are the example's. They are kept as files because x264 encodes the same frames differently on different
processors, which moves the scores by more than these tolerances. `scores.csv` is what commit 334a40f gives for them.
"""

import pytest

from harness import ROOT, Project, read_rows
from worldgauge.example.files import GENERATORS
from worldgauge.example.render import write_memobench_truth

CLIPS = ROOT / "tests/frozen/example-clips"
GROUPS = ["pixel", "identity", "motion", "camera", "memory"]


@pytest.mark.slow
def test_the_values_are_those_of_the_first_release(tmp_path):
    write_memobench_truth(tmp_path / "data")
    config = {
        "generators": {name: {"memobench": str(CLIPS / name)} for name in GENERATORS},
        "memobench": {"data": "data", "mode": "synthetic", "metrics": GROUPS},
        "backbones": {"preset": "portable"},
    }
    project = Project(tmp_path, config)
    project.run("memobench")
    pinned = {row.pop("generator"): row for row in read_rows(CLIPS / "scores.csv")}
    assert pinned.keys() == set(GENERATORS)
    for generator, row in pinned.items():
        found = project.rows(f"memobench/{generator}/eval_synthetic.csv")["Street_001"]
        for column, expected in row.items():
            tolerance = 0.01 if "PSNR" in column else 0.0005  # as for the real clips
            assert float(found[column]) == pytest.approx(float(expected), abs=tolerance), (generator, column)
