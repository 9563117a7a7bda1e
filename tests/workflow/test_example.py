"""The built-in example shows each simulated mistake in the metric that should catch it."""

import pytest
import yaml

from harness import ROOT, Project

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    config = yaml.safe_load((ROOT / "config/example.yaml").read_text())
    config["memobench"] |= {"metrics": ["pixel", "identity", "motion", "camera", "memory"], "limit": 1}
    project = Project(tmp_path_factory.mktemp("example"), config)
    project.run("memobench")
    return project


def value(example, generator, column):
    return float(example.rows(f"memobench/{generator}/eval_both.csv")["Street_001"][column])


@pytest.mark.parametrize(
    ("generator", "column"),
    [("forgetful", "ObjIdentityConsistency"), ("stale", "GT_R_PSNR"), ("never-turns", "CameraControllability")],
)
def test_each_mistake_lowers_its_metric(example, generator, column):
    assert value(example, generator, column) < 0.9 * value(example, "faithful", column)


def test_the_memory_group_tells_who_left_and_who_returned(example):
    for generator in ("forgetful", "never-turns"):
        assert value(example, generator, "memory_returned") < 0.15
    assert value(example, "faithful", "memory_returned") >= 0.8
    assert [value(example, generator, "looked_away") for generator in ("faithful", "never-turns")] == [1, 0]
    assert value(example, "faithful", "CorrectedSmoothness") > value(example, "faithful", "MotionSmoothness")


def test_no_clip_is_taken_for_a_copy_or_flagged_without_cause(example):
    for generator in example.config["generators"]:
        kinds = example.card(generator)["note_kinds"]
        assert "not_generated" not in kinds
        assert kinds.count("suspect_clips") == (generator == "never-turns")  # which holds its first frame


def test_the_estimated_rotation_is_near_the_true_one(example):
    assert value(example, "faithful", "ATE_RotDeg") < 2


def test_the_stand_ins_are_listed(example):
    deviations = " ".join(example.card("faithful")["deviations"])
    assert "in place of RAFT" in deviations and "in place of MapAnything" in deviations


def test_a_second_run_does_nothing(example):
    assert "Nothing to be done" in example.run("memobench")
