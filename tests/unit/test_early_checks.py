"""Mistakes in a config that are found from its tables alone."""

import pytest

from harness import ROOT
from judging import videoscience_config, worldreason_config, write_pairs
from worldgauge.errors import UserError
from worldgauge.workflow.project import Project
from worldgauge.workflow.skipped_items import unmatched_skips

JUDGE = {"provider": "openai", "base_url": "http://127.0.0.1:9/v1", "model": "m"}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_entry_of_skip_must_be_an_item_of_some_benchmark_that_the_judge_is_for(tmp_path):
    config = videoscience_config(tmp_path) | worldreason_config(tmp_path)
    config["generators"]["gen"]["videoscience"] = "science"
    config["videoscience"]["controls"] = ["black"]
    items = ["gen/2", "gen/1-a-0", "control-black/1", "audit/3"]
    assert unmatched_skips(Project(config | {"judge": JUDGE | {"skip": items}}, ROOT)) == []

    config |= {"judge": JUDGE | {"skip": [*items, "gne/2", "gen/3"]}, "second_judge": JUDGE | {"skip": ["2"]}}
    config["worldreasonbench"]["judge"] = {"skip": ["gen/1-a-0", "gen/2"]}
    warnings = [text.split(". ")[0] for text in unmatched_skips(Project(config, ROOT))]
    assert sorted(warnings) == [
        "judge.skip: no item of this run is called gen/1-a-0, gne/2, gen/3",
        "second_judge.skip: no item of this run is called 2",
        "worldreasonbench.judge.skip: no item of this run is called gen/2",
    ]


def test_a_compared_judge_skips_videos_and_pairs(tmp_path):
    def warnings(*skip):
        section = {"pairs": write_pairs(tmp_path, with_videos=False), "judges": {"j": JUDGE | {"skip": list(skip)}}}
        return unmatched_skips(Project({"worldreasonbench": section}, ROOT))

    assert warnings("worldrewardbench/t1::a", "worldrewardbench/t1::a::b") == []
    assert warnings("t1::c") == [
        "worldreasonbench.judges.j.skip: no item of this run is called t1::c. "
        "An item is written like worldrewardbench/t1::c."
    ]
    section = {"pairs": "pairs.json", "judges": {"j": JUDGE}}
    not_inherited = Project({"worldreasonbench": section, "judge": {"skip": ["worldrewardbench/t1::a"]}}, ROOT)
    assert unmatched_skips(not_inherited) == ["judge.skip: no item of this run is called worldrewardbench/t1::a."]


def test_a_table_step_must_be_one_of_the_models_steps(tmp_path):
    config = videoscience_config(tmp_path, names=())
    for step in (1, 2):
        (tmp_path / f"step{step}").mkdir()

    def check(table_step):
        config["generators"] = {"m": {"videoscience": "step{step}", "table_step": table_step}}
        Project(config, ROOT).benchmarks["videoscience"].require_table_steps()

    for table_step in (None, "best", 1, 2):
        check(table_step)
    with pytest.raises(UserError, match="The table_step of m is 3, but on .* only these steps: 1, 2. Until"):
        check(3)


def test_the_audit_says_why_it_does_not_take_compared_judges(tmp_path):
    def audited(config):
        return Project(config, ROOT, targets=lambda: ["audit"]).judge_jobs.audited

    config = {"worldreasonbench": {"pairs": write_pairs(tmp_path, with_videos=False), "judges": {"j": JUDGE}}}
    assert audited(config | {"judge": JUDGE})
    with pytest.raises(UserError, match="Those under worldreasonbench.judges are measured against people instead"):
        audited(config)
    with pytest.raises(UserError, match="^the audit needs a judge"):
        audited(videoscience_config(tmp_path, names=()))
