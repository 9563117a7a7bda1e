"""A stand-in for the authors' repository, used as it is checked out."""

import json
from pathlib import Path

import pytest

from judging import qa_case
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.worldreasonbench.data import PAIRS_OWNER
from worldgauge.errors import UserError
from worldgauge.scoring.evaluation import Evaluation, Sample

TASKS = {"1-a-1": "World-Knowledge", "2-a-1": "Human-Centric"}
PAIRS = "repo/data/pairs.json"


def write(name, content=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps(content))


def pair(task, category):
    paths = {f"model_{side}_video_path": f"videos/{model}/{task}.mp4" for side, model in ((1, "A.1"), (2, "b"))}
    scores = {"model_1": "A.1", "model_2": "b", "score_1": 4, "score_2": 2, "pair_type": "gap"}
    return {"task_id": task, "input_image_path": f"data/{category}/{task}.png", **scores, **paths}


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for (task, category), suffix in zip(TASKS.items(), ("png", "jpeg"), strict=True):
        case = qa_case(task, category=category, image=f"../../data/{category}/{task}.{suffix}")
        write(f"repo/data/data_with_qa_gemini/qa_{category}.json", [case])
        write(f"repo/data/{category}_with_prompts.json", [{k: v for k, v in case.items() if not k.endswith("_qa")}])
        for name in (f"data/{category}/{task}.{suffix}", f"videos/A.1/{task}.mp4", f"videos/b/{task}.MP4"):
            write(f"repo/{name}")
    write(PAIRS, [pair(task, category) for task, category in TASKS.items()])


def listing(generator=None, **section):
    generators = {generator: {"worldreasonbench": "repo/videos/b"}} if generator else {}
    return BENCHMARKS["worldreasonbench"].listing(validate({"generators": generators, "worldreasonbench": section}))


def pairs_listing(generator=None, pairs=PAIRS, **section):
    # Absolute, since where a pairs file's videos lie is remembered by its path.
    return listing(generator, pairs=str(Path(pairs).absolute()), **section)


def images(listed):
    return [Path(case.image).resolve().relative_to(Path.cwd()).as_posix() for case in listed.cases.values()]


BOTH_IMAGES = ["repo/data/World-Knowledge/1-a-1.png", "repo/data/Human-Centric/2-a-1.jpeg"]


def test_a_pairs_file_alone_finds_its_prompts_images_and_videos():
    listed = pairs_listing()
    assert [case.prompt for case in listed.cases.values()] == ["Prompt of 1-a-1", "Prompt of 2-a-1"]
    assert images(listed) == BOTH_IMAGES and not listed.notes
    assert [Path(path).name for slot in listed.slots for path in slot.paths] == [
        "1-a-1.mp4",
        "1-a-1.MP4",
        "2-a-1.mp4",
        "2-a-1.MP4",
    ]
    assert {table.name for table in listed.tables} > {"Human-Centric_with_prompts.json"}


def test_a_pairs_file_outside_the_repository_needs_only_its_root():
    Path(PAIRS).rename("pairs.json")
    assert not pairs_listing(pairs="pairs.json").cases
    listed = pairs_listing(pairs="pairs.json", pair_root="repo")
    assert images(listed) == BOTH_IMAGES and all(case.prompt for case in listed.cases.values())


def test_a_task_without_a_prompt_stops_the_run_and_one_without_an_image_is_warned_of():
    Path(BOTH_IMAGES[0]).unlink()
    [warning] = pairs_listing().notes
    assert "input image of 1 task(s)" in warning and "1-a-1" in warning
    prompts = Path("repo/data/Human-Centric_with_prompts.json")
    prompts.rename(prompts.with_suffix(".JSON"))
    assert len(pairs_listing().cases) == 2
    prompts.with_suffix(".JSON").unlink()
    with pytest.raises(UserError, match=r"pairs.json: 1 of 2 task\(s\) have no prompt.*2-a-1"):
        pairs_listing()
    assert len(pairs_listing(qa="repo").cases) == 2


def test_a_task_never_gets_the_prompt_of_its_namesake_in_another_category():
    write("repo/data/Logic-Reasoning_with_prompts.json", [{"id": "2-a-1", "video_prompt": "Another"}])
    assert pairs_listing().cases["pairs::2-a-1"].prompt == "Prompt of 2-a-1"
    Path("repo/data/Human-Centric_with_prompts.json").unlink()
    with pytest.raises(UserError, match="no prompt"):
        pairs_listing()


@pytest.mark.parametrize("root", [None, "repo", "repo/data"])
@pytest.mark.parametrize("name", ["data_with_qa_gemini/qa_{}.json", "{}_with_prompts.json"])
def test_a_case_finds_its_image_from_either_kind_of_file(name, root):
    files = [f"repo/data/{name.format(category)}" for category in TASKS.values()]
    listed = listing("gen", qa=files, protocols=["pointwise"], images=root)
    assert images(listed) == BOTH_IMAGES and not listed.notes


def test_a_stale_image_path_falls_back_on_the_id_and_a_missing_image_matters_only_to_ratings():
    write("repo/data/qa.json", [qa_case("1-a-1", image="/gone/1.png"), qa_case("9", image="9.png")])
    write("repo/9.png")
    listed = listing("gen", qa="repo/data/qa.json")
    assert [case.image for case in listed.cases.values()] == [BOTH_IMAGES[0], ""]
    assert "input image of 1 case(s) is missing" in listed.notes[0]
    assert not listing("gen", qa="repo/data/qa.json", protocols=["qa"]).notes


def test_a_folder_stands_for_its_qa_files():
    assert all(case.questions for case in listing("gen", qa="repo").cases.values())
    with pytest.raises(UserError, match="repo/videos: this folder holds no qa_"):
        listing("gen", qa="repo/videos")


def test_a_generator_without_qa_files_must_have_videos_in_the_pairs():
    assert pairs_listing("a_1").cases
    with pytest.raises(UserError, match=r"gen is not a model in .*pairs.json.*A.1, b"):
        pairs_listing("gen")
    with pytest.raises(UserError, match="gen is not a model"):
        pairs_listing("gen", qa="repo", protocols=["pairwise"])
    for task in TASKS:
        Path(f"repo/videos/A.1/{task}.mp4").unlink()
    with pytest.raises(UserError, match="none of the videos of A.1"):
        pairs_listing("a_1")


def test_such_a_generator_has_the_coverage_of_its_own_videos():
    rated = [Sample(f"t::{model}", "t", {"pointwise_score": 3}, {"model": model}) for model in ("A.1", "b")]
    pooled = Evaluation(rated, expected=6, missing=["u::A.1", "v::b"], failed={"u::b": "broken"})
    settings = validate({"worldreasonbench": {"protocols": ["pointwise"]}})
    share = BENCHMARKS["worldreasonbench"].scorecards.combine(settings, "a_1", {PAIRS_OWNER: pooled})
    assert [sample.id for sample in share.samples] == ["t::A.1"]
    assert (share.expected, share.missing, share.failed) == (2, ["u::A.1"], {})
