"""The images and the pairs' videos arrive where a run finds them, from any plausible layout."""

import io
import json
import sys
from pathlib import Path

import pytest

from data_hosts import hosts_in_process, tarred, write_files, zipped
from judging import qa_case
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.worldreasonbench import sources
from worldgauge.benchmarks.worldreasonbench.data import PAIRS_OWNER
from worldgauge.benchmarks.worldreasonbench.pair_listing import root_of_videos
from worldgauge.errors import UserError

IMAGE_SET, VIDEO_SET = "WorldReasonBench/WorldReasonBench", "WorldReasonBench/WorldRewardBench"
TASKS = {"1-a-1": "World-Knowledge", "2-a-1": "Human-Centric", "3-a-1": "Logic-Reasoning"}
TASKS["4-a-1"] = "Information-based-reasoning"
PICTURES = {task: b"\x89PNG of " + task.encode() for task in TASKS}
FOLDERS = {"LTX 2": "ltx2/video_prompt_difficult", "LTX 2.3": "ltx2_3/video_prompt_difficult"}
REPOSITORY_LAYOUT = {"qa": "wrb", "pairs": "wrb/data/pairs.json"}


def images(pattern):
    return {pattern.format(category=category, id=task): PICTURES[task] for task, category in TASKS.items()}


def videos(pattern):
    return {
        pattern.format(folder=folder, model=model, category=category, id=task): f"{task}::{model}".encode()
        for task, category in TASKS.items()
        for model, folder in FOLDERS.items()
    }


def tables():
    files, pairs = {}, []
    for task, category in TASKS.items():
        cases = json.dumps([qa_case(task, category=category, image=f"../../data/{category}/{task}.png")]).encode()
        files |= {sources.QA_TABLES[category]: cases, sources.PROMPT_TABLES[category]: cases}
        pairs.append({"task_id": task, "input_image_path": f"data/{category}/{task}.png"})
        for side, (model, folder) in enumerate(FOLDERS.items(), start=1):
            pairs[-1] |= {f"model_{side}": model, f"score_{side}": side}
            pairs[-1][f"model_{side}_video_path"] = f"videos/{folder}/{category}/{task}.mp4"
    return files | {sources.PAIRS_FILE: json.dumps(pairs).encode()}


@pytest.fixture
def hosts(tmp_path, monkeypatch):
    with hosts_in_process(tmp_path, monkeypatch) as running:
        running.publish("worldreasonbench", tables(), monkeypatch.setitem)
        running.hub[IMAGE_SET] = images("data/{category}/{id}.png")
        running.hub[VIDEO_SET] = videos("videos/{folder}/{category}/{id}.mp4")
        yield running
    root_of_videos.cache_clear()


def fetch(hosts, section=REPOSITORY_LAYOUT):
    return hosts.fetch(worldreasonbench=section | {"accept_terms": True})


def assert_a_run_finds_all(section=REPOSITORY_LAYOUT):
    generators = {"gen": {"worldreasonbench": "absent"}} if "qa" in section else {}
    listing = BENCHMARKS["worldreasonbench"].listing(validate({"worldreasonbench": section, "generators": generators}))
    assert {case.id for case in listing.cases.values()} == set(TASKS)
    assert all(Path(case.image).read_bytes() == PICTURES[case.id] for case in listing.cases.values())
    slots = [slot for slot in listing.slots if slot.owner == PAIRS_OWNER]
    assert len(slots) == (8 if "pairs" in section else 0)
    assert all(Path(slot.paths[0]).read_text() == slot.id for slot in slots)


@pytest.mark.parametrize(
    ("section", "image", "video_root"),
    [
        (REPOSITORY_LAYOUT, "wrb/data", "wrb/data"),
        ({"qa": "wrb"}, "wrb/data", None),
        ({"qa": [f"in/qa_{category}.json" for category in TASKS.values()]}, "in", None),
        ({"pairs": "in/pairs.json"}, "in", "in"),
        ({"qa": "a/qa_Logic-Reasoning.json", "pairs": "b/c/pairs.json"}, "b/c", "b/c"),
        (REPOSITORY_LAYOUT | {"images": "pictures", "pair_root": "big disk"}, "pictures", "big disk"),
    ],
)
def test_a_run_finds_them_with_no_further_key_and_a_second_fetch_asks_nothing(hosts, section, image, video_root):
    fetch(hosts, section)
    assert_a_run_finds_all(section)
    assert Path(image, "Human-Centric/2-a-1.png").exists()
    assert [str(path.parent) for path in Path().rglob("videos/ltx2")] == (
        [f"{video_root}/videos"] if video_root else []
    )
    assert any(VIDEO_SET in path for path in hosts.requests) == bool(video_root)
    hosts.requests.clear()
    assert "0 file(s) fetched" in fetch(hosts, section) and not hosts.requests


@pytest.mark.parametrize(
    ("image_files", "video_files"),
    [
        (images("{category}/{id}.png"), videos("{folder}/{category}/{id}.mp4")),
        (images("test/images/{id}.jpeg"), videos("data/{category}/{id}/{model}.mp4")),
        (
            {"images.zip": zipped(images("{category}/{id}.png")), "data/test.parquet": b"never read"},
            {"videos.tar.gz": tarred(videos("videos/{folder}/{category}/{id}.mp4"))},
        ),
    ],
)
def test_other_layouts(hosts, image_files, video_files):
    hosts.hub = {IMAGE_SET: image_files, VIDEO_SET: video_files}
    fetch(hosts)
    assert_a_run_finds_all()


def test_nothing_is_fetched_that_no_run_reads(hosts):
    unread = {"all.zip": b"the same again", "videos/ltx2/video_prompt_easy/Human-Centric/2-a-1.mp4": b"another prompt"}
    hosts.hub[VIDEO_SET] |= unread
    fetch(hosts, REPOSITORY_LAYOUT | {"protocols": ["qa"]})
    assert not any(VIDEO_SET in path for path in hosts.requests)
    fetch(hosts)
    assert_a_run_finds_all()
    assert unread.keys().isdisjoint(hosts.sent)


def test_compared_judges_get_the_videos_whatever_the_protocols(hosts):
    fetch(hosts, REPOSITORY_LAYOUT | {"protocols": ["qa"], "judges": {"mine": {"reward": "mine.py"}}})
    assert_a_run_finds_all()


def test_the_videos_join_those_that_are_there(hosts):
    mine = "wrb/videos/ltx2/video_prompt_difficult/Human-Centric/2-a-1.mp4"
    write_files({mine: b"mine"})
    fetch(hosts)
    assert len(list(Path("wrb/videos").rglob("*.mp4"))) == 8 and Path(mine).read_bytes() == b"mine"


def test_a_fetch_that_stopped_before_the_videos_can_be_resumed(hosts):
    """The Snakefile asks for the clip owners before any target runs, so an error there would stop `data` too."""
    section, benchmark = {"pairs": "in/pairs.json"}, BENCHMARKS["worldreasonbench"]
    settings = validate({"worldreasonbench": section, "generators": {"LTX2": {"worldreasonbench": "absent"}}})
    fetch(hosts, section | {"protocols": ["qa"]})
    assert benchmark.clip_owners(settings) == [PAIRS_OWNER]
    with pytest.raises(UserError, match="None of the videos in in/pairs.json was found. The target `data`"):
        benchmark.listing(settings)
    fetch(hosts, section)
    root_of_videos.cache_clear()
    assert all(slot.paths for slot in benchmark.listing(settings).slots)


@pytest.mark.parametrize("files", [{}, {"pairs.json": b"[{"}])
def test_a_missing_or_broken_pairs_file_stops_only_what_reads_it(hosts, files):
    write_files(files)
    settings = validate({"worldreasonbench": {"pairs": "pairs.json"}})
    assert BENCHMARKS["worldreasonbench"].clip_owners(settings) == [PAIRS_OWNER]
    with pytest.raises(UserError, match="pairs.json"):
        BENCHMARKS["worldreasonbench"].listing(settings)


def test_pictures_in_parquet_rows(hosts):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = [{"id": task, "category": TASKS[task], "image": {"bytes": PICTURES[task], "path": None}} for task in TASKS]
    parquet.write_table(arrow.Table.from_pylist(rows), packed := io.BytesIO())
    hosts.hub[IMAGE_SET] = {"data/test-00000-of-00001.parquet": packed.getvalue()}
    fetch(hosts)
    assert_a_run_finds_all()


def test_parquet_without_its_reader_is_not_fetched_in_vain(hosts, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    hosts.hub[IMAGE_SET] = {"test.parquet": b"rows"}
    with pytest.raises(UserError, match="test.parquet may hold what is lacking.*pip install pyarrow"):
        fetch(hosts)
    assert "test.parquet" not in hosts.sent


@pytest.mark.parametrize(
    ("data_set", "files", "message"),
    [
        (
            IMAGE_SET,
            {"a.zip": zipped({"0.png": b""})},
            "lack wrb/data/Human-Centric/2-a-1.png.* such as a.zip, a/0.png",
        ),
        (IMAGE_SET, images("a/{id}.png") | images("b/{id}.png"), "a/2-a-1.png and b/2-a-1.png could both be"),
        (IMAGE_SET, images("Human-Centric/{id}.png"), r"1 file\(s\) could be placed, of 4"),
        (VIDEO_SET, videos("{model}/video_prompt_easy/{id}.mp4"), r"lack wrb/data/videos/ltx2/.* 0 file\(s\) could"),
        (VIDEO_SET, videos("kling/{category}/{id}.mp4"), r"0 file\(s\) could be placed, of 4 such as kling/World-K"),
    ],
)
def test_what_does_not_fit_is_never_guessed_and_the_message_says_what_came(hosts, data_set, files, message):
    hosts.hub[data_set] = files
    with pytest.raises(UserError, match=f"The data set {data_set}: .*{message}"):
        fetch(hosts)


def test_ids_choose_the_images_and_videos_that_are_fetched(hosts):
    fetch(hosts, REPOSITORY_LAYOUT | {"ids": ["2-a-1"]})
    media = [path.name for path in Path("wrb").rglob("*") if path.suffix in (".png", ".mp4")]
    assert sorted(media) == ["2-a-1.mp4", "2-a-1.mp4", "2-a-1.png"]
    with pytest.raises(UserError, match="no case has the id '9-a-1'"):
        fetch(hosts, REPOSITORY_LAYOUT | {"ids": ["9-a-1"]})
