"""Many tiny inputs, and the tests' scripted judge."""

import importlib
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from perf.measure import ROOT
from worldgauge.media.encode import write_video
from worldgauge.settings.section import merged


class TinyClips:
    """Encodes one clip, and makes its copies distinct with a trailing MP4 `free` box."""

    def __init__(self, folder: Path, frames: int = 8, size: tuple[int, int] = (64, 48)) -> None:
        texture = np.random.default_rng(0).integers(0, 255, (size[1] // 8, size[0] // 8, 3), np.uint8)
        image = texture.repeat(8, axis=0).repeat(8, axis=1)
        write_video(folder / "tiny.mp4", (np.roll(image, shift, axis=1) for shift in range(frames)), 8)
        self._bytes, self._made = (folder / "tiny.mp4").read_bytes(), 0

    def write(self, path: Path) -> None:
        self._made += 1
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self._bytes + b"\0\0\0\x10free" + self._made.to_bytes(8))


def test_support(module: str) -> Any:
    sys.path.append(str(ROOT / "tests/support"))
    return importlib.import_module(module)


def scripted_server(latency: float) -> Any:
    return test_support("scripted_server").ScriptedServer(latency=latency)


def worldreason_inputs(folder: Path, generators: list[str], cases: int, questions: int) -> dict[str, Any]:
    clips, kinds = TinyClips(folder), ["factual", "temporal", "detail", "reasoning"]
    listed = []
    for number in range(cases):
        asked = [
            {"question": f"Question {number}.{i}?", "ground_truth": "Yes.", "question_type": kinds[i % 4]}
            for i in range(questions)
        ]
        listed.append(
            {"id": f"c-{number}", "category": "World-Knowledge", "video_prompt": "P.", "open_ended_qa": asked}
        )
        for generator in generators:
            clips.write(folder / generator / "reason" / f"c-{number}.mp4")
    (folder / "qa.json").write_text(json.dumps(listed))
    return {
        "generators": {name: {"worldreasonbench": f"{name}/reason"} for name in generators},
        "worldreasonbench": {"qa": ["qa.json"], "protocols": ["qa"]},
    }


def memobench_inputs(
    folder: Path, generators: list[str], cases: int, frames: int = 8, size: tuple[int, int] = (64, 48)
) -> dict[str, Any]:
    clips, ids = TinyClips(folder, frames, size), [f"{number:03d}" for number in range(1, cases + 1)]
    for name in ids:
        for path in (f"data/Real_Raw/{name}", *(f"{generator}/Real" for generator in generators)):
            clips.write(folder / path / f"{name}.mp4")
    rows = "".join(f"{name},{frames // 3},{2 * frames // 3}\n" for name in ids)
    (folder / "data/Real_Raw/Real_ExitReenter.csv").write_text(f"id,exit,reenter\n{rows}")
    return {
        "generators": {name: {"memobench": str(folder / name)} for name in generators},
        "memobench": {"data": str(folder / "data"), "metrics": ["pixel"]},
    }


def videoscience_inputs(folder: Path, generators: list[str], cases: int) -> dict[str, Any]:
    clips = TinyClips(folder)
    for number in range(cases):
        for generator in generators:
            clips.write(folder / generator / "science" / f"vid_{number}.mp4")
    rows = "".join(f"{number},Prompt {number},Outcome\n" for number in range(cases))
    (folder / "experiments.csv").write_text(f"Unique ID,Prompts,Expected phenomenon\n{rows}")
    folders = {name: {"videoscience": str(folder / name / "science")} for name in generators}
    return {"generators": folders, "videoscience": {"experiments": str(folder / "experiments.csv")}}


def all_inputs(folder: Path, generators: list[str], memobench: int, science: int, reason: int) -> dict[str, Any]:
    config = merged(memobench_inputs(folder, generators, memobench), videoscience_inputs(folder, generators, science))
    return merged(config, worldreason_inputs(folder, generators, reason, questions=1))
