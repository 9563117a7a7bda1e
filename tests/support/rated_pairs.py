"""Pairs of videos whose brightness gives away people's score, and judges that know it."""

import base64
import io
import json
import random
from itertools import combinations

import numpy as np
from PIL import Image

from clips import video
from worldgauge.benchmarks.worldreasonbench.data import CATEGORIES

REWARD = """
import worldgauge

@worldgauge.reward
def brightness(clip):
    assert clip.prompt.startswith("Task") and clip.image.shape == (48, 64, 3)
    return round(next(clip.frames()).mean() / 40) / 1e6
"""


def write_rated_pairs(folder, tasks=2, models="abc"):
    """Every two models on each task. The first task has a tie."""
    pairs, chance = [], random.Random(0)
    for number in range(tasks):
        task, category = f"t{number}", CATEGORIES[number % 2]
        scores = dict(zip(models, chance.sample(range(1, 6), len(models)), strict=True))
        if number == 0:
            scores["b"] = scores["a"]
        for index, (model, score) in enumerate(scores.items()):
            frames = np.full((4, 48, 64, 3), 40 * score, np.uint8)
            frames[1:, :8, 8 * index : 8 * index + 8 + number] = 0  # so that no two videos are the same
            video(folder / model / f"{task}.mp4", list(frames))
        Image.new("RGB", (64, 48), (number, 0, 0)).save(folder / f"{task}.png")
        for first, second in combinations(models, 2):
            pair = {"task_id": task, "category": category, "prompt": f"Task {task}", "input_image_path": f"{task}.png"}
            for side, model in enumerate([first, second], start=1):
                pair |= {f"model_{side}": model, f"score_{side}": scores[model]}
                pair[f"model_{side}_video_path"] = f"{model}/{task}.mp4"
            pairs.append(pair)
    (folder / "pairs.json").write_text(json.dumps(pairs))
    return str(folder / "pairs.json")


def by_model(seen):
    """`knowing` gives people's verdicts, `contrary` the opposite, and `first` prefers whatever it is shown first."""
    first, last = (_score(seen.media[index]) for index in (1, -1))  # the input image is before them
    if seen.model == "contrary":
        first, last = 6 - first, 6 - last
    if "Two generators" not in seen.text:
        return json.dumps({"score": [first] * 3})
    if seen.model == "first" or first > last or (first == last and seen.model == "contrary"):
        return "[[A>B]]"
    return "[[B>A]]" if first < last else "[[A=B=Good]]"


def _score(image):
    return round(np.median(Image.open(io.BytesIO(base64.b64decode(image)))) / 40)
