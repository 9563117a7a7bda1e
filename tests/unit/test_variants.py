"""`{seed}` and `{step}` in a folder."""

from pathlib import Path

import pytest

from worldgauge.benchmarks.config import validate
from worldgauge.errors import UserError
from worldgauge.workflow.seeds_and_steps import expand_generators


@pytest.fixture
def expand(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def with_folders(generator, *folders, **others):
        for folder in folders:
            Path(folder).mkdir(parents=True)
        return expand_generators({"m": generator, **others})

    return with_folders


def test_each_folder_becomes_a_generator_in_numeric_order(expand):
    given = {"memobench": "r[1]/step{step}/s{seed}/", "videoscience": "fixed", "label": "Ours"}
    expansion = expand(given, "r[1]/step1000/s01", "r[1]/step200/s2", "r[1]/step200/s2_old")
    assert list(expansion.generators) == ["m", "m-step200-seed2", "m-step1000-seed1"]
    assert expansion.generators["m"] == {"videoscience": "fixed", "label": "Ours"}
    last = {"model": "m", "step": 1000, "seed": 1, "memobench": "r[1]/step1000/s01", "label": "Ours"}
    assert expansion.generators["m-step1000-seed1"] == last
    assert len(expansion.notes) == 1 and "r[1]/step200/s2_old" in expansion.notes[0]
    assert expand_generators(expansion.generators).generators == expansion.generators


def test_a_folder_with_that_very_name_stays_literal(expand):
    assert expand({"memobench": "s{seed}"}, "s{seed}", "s1").generators == {"m": {"memobench": "s{seed}"}}


def test_splits_and_a_placeholder_that_is_used_twice(expand):
    given = {"memobench": {"real": "{seed}/real{seed}", "synthetic": "syn"}}
    generators = expand(given, "1/real1", "1/real2").generators
    assert generators == {"m-seed1": {"model": "m", "seed": 1, "memobench": {"real": "1/real1", "synthetic": "syn"}}}


def test_a_seed_whose_videos_are_missing_is_named(expand):
    [note] = expand({"memobench": "seed{seed}/videos"}, "seed1/videos", "seed2/logs").notes
    assert "missing: seed2/videos" in note


def test_a_star_stands_for_any_text_within_one_name(expand):
    folders = ("runs/epoch=3-step=400", "runs/epoch=12-step=1600", "runs/epoch=1/x-step=5", "2026-a/videos")
    generators = expand({"memobench": "runs/epoch=*-step={step}", "videoscience": "2026-*/videos"}, *folders).generators
    assert generators == {
        "m": {"videoscience": "2026-a/videos"},
        "m-step400": {"model": "m", "step": 400, "memobench": folders[0]},
        "m-step1600": {"model": "m", "step": 1600, "memobench": folders[1]},
    }
    assert list(expand({"memobench": "runs/*{step}"}).generators) == ["m-step1", "m-step400", "m-step1600"]
    assert expand({"memobench": "none*"}).generators == {"m": {"memobench": "none*"}}


def test_a_star_that_leaves_a_choice_is_an_error(expand):
    with pytest.raises(UserError, match="e1-s4 and e2-s4 have the same numbers"):
        expand({"memobench": "e*-s{step}"}, "e1-s4", "e2-s4")
    with pytest.raises(UserError, match="fits e1-s4 with several numbers"):
        expand({"memobench": "*{step}*"})
    with pytest.raises(UserError, match="fits several folders: e1-s4, e2-s4"):
        expand({"memobench": "e*"})
    assert list(expand({"memobench": "e*-s{step}/videos"}, "e2-s4/videos").generators) == ["m-step4"]


def test_ambiguities_are_errors(expand):
    with pytest.raises(UserError, match="s01 and s1 have the same numbers"):
        expand({"memobench": "s{seed}"}, "s1", "s01")
    with pytest.raises(UserError, match="m-seed1 is also the name"):
        expand({"memobench": "t{seed}"}, "t1", **{"m-seed1": {}})
    generators = {"a": {"videoscience": "a"}, "b": {"videoscience": "b", "model": "a"}}
    with pytest.raises(UserError, match="a and b are one model"):
        validate({"generators": generators})
    generators["b"]["seed"] = 2
    assert validate({"generators": generators}).model_of("b") == "a"
