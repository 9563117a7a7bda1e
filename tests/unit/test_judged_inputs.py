"""Which cases and videos the judged benchmarks expect."""

import json

import pytest

from harness import SAMPLES, needs_samples
from judging import qa_case
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError


def listing(target, folder, files, **section):
    for name in files:
        (folder / "videos" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "videos" / name).touch()
    config = {"generators": {"gen": {target: str(folder / "videos")}}, target: section}
    return BENCHMARKS[target].listing(validate(config))


def found(listed):
    return {slot.id: [path.partition("videos/")[2] for path in slot.paths] for slot in listed.slots}


@needs_samples
def test_both_released_videoscience_formats(tmp_path):
    def cases(name, **filters):
        return listing(
            "videoscience", tmp_path, ["1.mp4"], experiments=str(SAMPLES / "videoscience" / name), **filters
        ).cases

    assert (len(cases("data.csv")), len(cases("data_filtered.jsonl"))) == (226, 160)
    assert cases("data.csv")["94"] == cases("data_filtered.jsonl")["94"]
    assert list(cases("data.csv", ready_only=True, authors="author-1", max_runs=2)) == ["94", "106"]
    with pytest.raises(UserError, match="no `finalized.` to filter by"):
        cases("data_filtered.jsonl", ready_only=True)


def test_videoscience_names_runs_filters_and_blank_prompts(tmp_path):
    rows = ["1,p,e,Done,Ann", "2,p,e,Done,Bo", "3,,e,Done,Bo", "4,p,e,Done,Bo", "5,p,e,Not started,Bo", "6,p,e,Done,Cy"]
    (table := tmp_path / "e.csv").write_text(
        "\n".join(["Unique ID,Prompts,Expected phenomenon,finalized?,Author", *rows])
    )
    files = ["deep/er/vid_001_run_1.mov", "vid_1_run_3.mp4", "1.mp4", "002/video.mp4", "vid_4_ref.mp4"]
    listed = listing("videoscience", tmp_path, files, experiments=str(table), ready_only=True, authors="ann, Bo")
    assert found(listed) == {"1": [files[0]], "1_run_3": [files[1]], "2": [files[3]], "4": []}
    assert listed.notes == [f"Skipped {table}, row 4 (id 3): blank Prompts."]


def test_a_checklist_is_found_whatever_the_case_of_its_name(tmp_path):
    (table := tmp_path / "e.CSV").write_text("Unique ID,Prompts,Expected phenomenon\n1,p,e\n")
    (tmp_path / "Checklist_001.JSON").write_text('{"immutability": ["It stays."]}')
    listed = listing("videoscience", tmp_path, ["1.mp4"], experiments=str(table), checklists=str(tmp_path))
    assert listed.cases["1"].checklist == {"immutability": ["It stays."]}


def test_worldreasonbench_categories_may_share_an_id_and_prompt_fields_never_mix(tmp_path):
    cases = [
        qa_case("1"),
        qa_case("1", category="Human-Centric (checked)"),
        qa_case("2"),
        qa_case("3", video_prompt=" "),
    ]
    (qa := tmp_path / "qa.json").write_text(json.dumps({"items": cases}))
    files = ["video_prompt/World-Knowledge/1.mp4", "video_prompt/Human-Centric/1.webm", "video_prompt_easy/2.mp4"]
    listed = listing("worldreasonbench", tmp_path, files, qa=str(qa))
    assert found(listed) == {"World-Knowledge::1": [files[0]], "Human-Centric::1": [files[1]], "2": []}
    assert "(id 3): blank video_prompt" in listed.notes[0]
    with pytest.raises(UserError, match="Set qa_mode: open_ended or binary"):
        listing("worldreasonbench", tmp_path, files, qa=str(qa), qa_mode="qa_pairs")
