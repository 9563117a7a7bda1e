"""A table of own scenes, and a scripted judge that drafts questions for them."""

import json
import re
from pathlib import Path

from clips import video
from worldgauge.benchmarks.memobench.data import DIMENSIONS

HEADER = "id,video,exit,reenter,prompt,subject\n"


def add_scene(name, prompt="It leaves and returns.", subject="a ball", folder=Path("set"), reenter=12):
    """Adds a row to the folder's scenes.csv, with its ground truth."""
    table = folder / "scenes.csv"
    video(folder / "truth" / f"{name}.mp4", seed=sum(name.encode()), count=20)
    top = table.read_text() if table.exists() else HEADER
    table.write_text(f"{top}{name},truth/{name}.mp4,6,{reenter},{prompt},{subject}\n")


def drafting_judge(seen):
    """Every video gets the right answers, but for each sixth question, and all on a prompt with `hopeless`."""
    if "Write a test" in seen.text:
        prompt = re.search(r"-----\n(.*)\n-----", seen.text)[1]
        texts = [(name, f"{name} {number} of {prompt}?") for name in DIMENSIONS for number in range(1, 7)]
        return json.dumps([{"Dimension": name, "Question": text} for name, text in texts])
    answers = []
    for asked in map(json.loads, re.findall(r'^\{"ID": \d+, "Question".*', seen.text, re.MULTILINE)):
        fails = " 6 of " in asked["Question"] or "hopeless" in asked["Question"]
        says_yes = (asked["Dimension Polarity"] == "Positive") != fails
        answers.append({"ID": asked["ID"], "Answer": "Yes" if says_yes else "No", "Reasoning": "So it looks."})
    return json.dumps(answers)
