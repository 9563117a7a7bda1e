"""MemoBench's VQA."""

import csv
import json
import random
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from tools.compare_protocols.clips import write_clip, write_image
from tools.compare_protocols.recorder import Recorder
from tools.compare_protocols.running import Outcome, Side, numbers_in, run_ours, run_theirs, spread
from worldgauge.benchmarks.memobench.data import DIMENSIONS
from worldgauge.benchmarks.memobench.judge import PAPER_JUDGE
from worldgauge.benchmarks.memobench.sources import VQA_SCRIPT


def compare(copy: Path, judge: Recorder, count: int) -> Iterator[Outcome]:
    clips = [row["folder"] for row in spread(_rows(copy / "data/vqa_questions/failure-cases.csv"), count)]
    truths, videos = copy / "data/Synthetic_processed", copy / "videos"
    shutil.rmtree(truths, ignore_errors=True)
    for number, clip in enumerate(clips):
        scene, _, index = clip.rpartition("_")
        write_clip(videos / f"Synthetic/{clip}.mp4", number)
        for frame in range(6):
            write_image(truths / scene / clip / f"RGB{int(index)}/{frame}.png", frame)
    phases = "".join(f"{clip},2,4\n" for clip in clips)
    (truths / "Synthetic_ExitReenter.csv").write_text(f"video_folder,exits,re-enter\n{phases}")

    judge.script = _reply
    run_theirs(
        copy, judge, VQA_SCRIPT, [["--model-name", "Wan2.2", "--video-dirs", str(videos), "--output-dir", "out"]]
    )
    theirs = Side(judge.take_requests(), _scores(copy / "out/Wan2.2"))
    config = {
        "generators": {"gen": {"memobench": str(videos)}},
        "memobench": {"data": str(copy), "metrics": ["vqa"], "mode": "synthetic"},
        "judge": {"provider": "gemini", "base_url": judge.url, "model": PAPER_JUDGE.model},
    }
    results = run_ours(copy, judge, "memobench", config)
    yield Outcome("MemoBench, VQA", theirs, Side(judge.take_requests(), _scores(results / "gen/vqa")))


def _reply(request: str, chance: random.Random) -> str:
    entries = []
    for number in re.findall(r'\\"ID\\": ?(\d+)', request):
        name = chance.choice([int(number)] * 6 + [number, 99])
        answer = chance.choice(["Yes", "No", "Yes", "No", " yes ", "NO", "Yes.", "Unsure"])
        entries += [{"ID": name, "Dimension": chance.choice(list(DIMENSIONS)), "Answer": answer}] * chance.choice(
            [1] * 8 + [0, 2]
        )
    listed = json.dumps(entries)
    return chance.choice(
        [listed, listed, f"```json\n{listed}\n```", f"So:\n```\n{listed}\n```\nDone.", f"So: {listed}"]
    )


def _scores(folder: Path) -> dict[str, float]:
    rows = [row for path in folder.glob("*-*.csv") for row in _rows(path)]
    return numbers_in({row["folder"]: json.loads(row["score"]) for row in rows})


def _rows(path: Path) -> list[dict[str, str]]:
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
