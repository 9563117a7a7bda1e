"""Writes all of the example's inputs into one folder, in each benchmark's own layout.

All of the texts are the project's own, and model-written.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import openpyxl
from PIL import Image

from worldgauge.example.files import GENERATORS, JUDGED_GENERATORS
from worldgauge.example.shots import BALLOON, BEAKER, EXIT, FOCAL, FPS, FRAMES, HEIGHT, REENTER, WIDTH, Shot, rotation
from worldgauge.io.outputs import write_csv, write_json
from worldgauge.media.encode import write_video

MEMOBENCH_CLIPS = {"Synthetic/Street_001.mp4": BEAKER, "Real/001.mp4": BALLOON}
BEAKER_PROMPT = (
    "The viewer sees a blue machine (subject), turns right while its glass fills with red liquid, and turns back."
)
FILLING = "Red liquid is pumped into the empty glass of a blue machine. The camera looks away and comes back."
INFLATING = "A purple machine blows air into a small yellow balloon. The camera looks away and comes back."
VQA = [
    ("Instruction Following", "Positive", "Are there trees in any of the frames?"),
    ("Object and Background", "Positive", "Is there a blue machine in the first frame?"),
    ("Object and Background", "Negative", "Does the grass turn into water?"),
    ("Continuity of Memory", "Positive", "Is there a blue machine in the last frame?"),
    ("Physics Adherence", "Positive", "Is there red liquid in the machine at the end?"),
]
QA = {
    "fill-1": [
        ("factual", "easy", "What colour is the machine?", "Blue."),
        ("detail", "medium", "What colour is the liquid in the last frame?", "Red."),
        ("temporal", "medium", "Is the glass full at the start or at the end?", "At the end."),
        ("reasoning", "hard", "Why is the glass red at the end?", "It has been filled with red liquid."),
    ],
    "inflate-1": [
        ("factual", "easy", "What colour is the machine?", "Purple."),
        ("detail", "medium", "What colour is the balloon in the last frame?", "Yellow."),
        ("temporal", "medium", "Does the balloon get bigger or smaller?", "Bigger."),
        ("reasoning", "hard", "Why does the balloon change size?", "Air is blown into it."),
    ],
}


def render_example(folder: Path, threads: int = 2) -> None:
    with ThreadPoolExecutor(threads) as pool:
        jobs = [pool.submit(write_memobench_truth, folder / "memobench")]
        jobs += [pool.submit(_write_memobench_clips, folder / name / "memobench", name) for name in GENERATORS]
        jobs += [pool.submit(_write_judged_clips, folder / name, name) for name in JUDGED_GENERATORS]
        write_memobench_texts(folder / "memobench")
        _write_judged_cases(folder)
        for finished in jobs:
            finished.result()


def write_memobench_truth(data: Path) -> None:
    """One synthetic clip and one real one, with their poses and phase tables."""
    synthetic, real = data / "Synthetic_processed/Street/Street_001", data / "Real_Raw/001"
    for folder in (synthetic / "RGB1", synthetic / "1", real / "raw"):
        folder.mkdir(parents=True, exist_ok=True)
    for index, frame in enumerate(BEAKER.frames()):
        Image.fromarray(frame).save(synthetic / "RGB1" / f"{index:04d}.png", compress_level=1)
    np.save(synthetic / "1/poses.npy", _poses(BEAKER))
    np.save(synthetic / "1/intrinsics.npy", np.tile([FOCAL, FOCAL, WIDTH / 2, HEIGHT / 2], (FRAMES, 1)))
    write_video(real / "001.mp4", BALLOON.frames(), FPS)
    matrix = np.array([[FOCAL, 0, WIDTH / 2], [0, FOCAL, HEIGHT / 2], [0, 0, 1]])
    np.savez(real / "raw/001_mapanything.npz", cam_c2w=_poses(BALLOON), intrinsic=matrix)
    _write_sheet(
        data / "Synthetic_processed/Synthetic_ExitReenter.xlsx",
        {"video_folder": "Street_001", "exits": EXIT, "re-enter": REENTER, "prompt": BEAKER_PROMPT},
    )
    _write_sheet(data / "Real_Raw/Real_ExitReenter.xlsx", {"id": 1, "exit": EXIT, "reenter": REENTER})


def write_memobench_texts(data: Path) -> None:
    names = {"scene": "Street", "video_id": 1}
    synthetic = names | {"subject": "a blue machine", "prompt": BEAKER_PROMPT}
    write_csv(data / "sam3_metadata/synthetic_metadata.csv", [synthetic])
    real = {"video_id": 1, "subject": "a purple machine", "prompt": INFLATING}
    write_csv(data / "sam3_metadata/real_metadata.csv", [real])
    columns = ("ID", "Dimension", "Dimension Polarity", "Question")
    bank = [dict(zip(columns, (number, *question), strict=True)) for number, question in enumerate(VQA, start=1)]
    write_csv(data / "vqa_questions/failure-cases.csv", [names | {"folder": "Street_001"}])
    write_csv(data / "vqa_questions/Street-1-questions.csv", [names | {"Final questions": json.dumps(bank)}])


def _write_judged_cases(folder: Path) -> None:
    columns = ("Unique ID", "Fields", "Prompts", "Expected phenomenon")
    experiments = [
        (1, "Chemistry", FILLING, "The glass ends up nearly full of red liquid."),
        (2, "Physics", INFLATING, "The yellow balloon ends up much larger."),
    ]
    write_csv(folder / "videoscience/experiments.csv", [dict(zip(columns, row, strict=True)) for row in experiments])
    cases = []
    for (name, questions), shot, prompt in zip(QA.items(), (BEAKER, BALLOON), (FILLING, INFLATING), strict=True):
        fields = ("question_type", "difficulty", "question", "ground_truth")
        asked = [dict(zip(fields, q, strict=True)) | {"evaluation_criteria": "Means the same."} for q in questions]
        labels = {"category": "World-Knowledge", "sub_category": "Machines", "sub_category_v2": "Machines"}
        cases.append({"id": name, **labels, "image": f"{name}.png", "video_prompt": prompt, "open_ended_qa": asked})
        (folder / "worldreasonbench").mkdir(parents=True, exist_ok=True)
        Image.fromarray(next(shot.frames())).save(folder / "worldreasonbench" / f"{name}.png")
    write_json(folder / "worldreasonbench/qa.json", cases)


def _write_memobench_clips(folder: Path, generator: str) -> None:
    for name, shot in MEMOBENCH_CLIPS.items():
        write_video(folder / name, shot.frames(generator), FPS)


def _write_judged_clips(folder: Path, generator: str) -> None:
    for number, (name, shot) in enumerate(zip(QA, (BEAKER, BALLOON), strict=True), start=1):
        frames = list(shot.frames(generator))
        write_video(folder / "videoscience" / f"vid_{number:03d}_run_1.mp4", frames, FPS)
        write_video(folder / "worldreasonbench" / f"{name}.mp4", frames, FPS)


def _poses(shot: Shot) -> np.ndarray:
    poses = np.tile(np.eye(4), (FRAMES, 1, 1))
    poses[:, :3, :3] = [rotation(yaw) for yaw in shot.yaws()]
    return poses


def _write_sheet(path: Path, row: dict[str, object]) -> None:
    book = openpyxl.Workbook()
    book.active.append(list(row))
    book.active.append(list(row.values()))
    book.save(path)
