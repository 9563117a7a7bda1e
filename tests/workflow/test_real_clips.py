"""Real generators' clips, against the values that MemoBench's own code gives."""

import pytest

from harness import SAMPLES, Project, needs_samples, read_rows

pytestmark = needs_samples
MEMOBENCH = SAMPLES / "memobench"


@pytest.mark.slow
def test_phases_pixels_and_identity_match_the_reference(tmp_path):
    # Between them: video files, JPEG folders, another frame count, and both splits.
    generators = ["opensora", "fantasyworld"]
    config = {
        "generators": {name: {"memobench": str(MEMOBENCH / "output" / name)} for name in generators},
        "memobench": {"data": str(MEMOBENCH / "data"), "metrics": ["pixel", "identity"], "limit": 2},
    }
    project = Project(tmp_path, config)
    project.run("memobench")
    expected = [row for row in read_rows(MEMOBENCH / "expected/step1.csv") if row["generator"] in generators]
    for row in (row for row in expected if row["id"] != "020"):
        actual = project.rows(f"memobench/{row['generator']}/eval_both.csv")[row["id"]]
        for column in list(row)[3:]:
            tolerance = 0.01 if "PSNR" in column else 0.0005
            assert float(actual[column]) == pytest.approx(float(row[column]), abs=tolerance), (row["id"], column)
