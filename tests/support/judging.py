"""A judge outside the workflow, and small inputs for the judged benchmarks."""

import json
from functools import partial

from clips import video
from worldgauge.backbones.models import Models
from worldgauge.benchmarks.worldreasonbench.qa import parse_answer
from worldgauge.judge.client import Judge
from worldgauge.judge.query import Query, Sampling, Steps
from worldgauge.judge.runner import run_tasks
from worldgauge.judge.sender import Sender
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings

KINDS = ["factual", "temporal", "detail", "reasoning"]


def make_judge(config, store, ledger=None):
    """Without a ledger, it starts a new run."""
    settings, defaults = JudgeSettings(**config), Settings()
    if ledger is None:
        (ledger := store.root / "spent.json").unlink(missing_ok=True)
    sender = Sender(settings, ledger, defaults.media, Models(defaults.backbones, {}, 1))
    return Judge(settings, settings.model, store, sender)


def ask_all(config, store, questions, media=(), ledger=None, system="", item=None):
    """Asks each question as a job would, and returns the verdicts."""
    judge = make_judge(config, store, ledger)
    queries = [
        Query([*media, text], Steps([], [], str), parse_answer, Sampling(100, 0), system=system) for text in questions
    ]
    tasks = [partial(judge.ask, query) for query in queries]
    return run_tasks(judge, [partial(judge.on_item, item, task) for task in tasks] if item else tasks, "test")


def videoscience_config(folder, names=("vid_001", "vid_002"), prompts=2):
    folder.mkdir(parents=True, exist_ok=True)
    rows = "".join(f"{n},Prompt {n},Outcome {n},{'Physics' if n % 2 else 'Chemistry'}\n" for n in range(1, prompts + 1))
    (folder / "experiments.csv").write_text("Unique ID,Prompts,Expected phenomenon,Fields\n" + rows)
    for seed, name in enumerate(names):
        video(folder / "science" / f"{name}.mp4", seed=seed, count=30)
    return {
        "generators": {"gen": {"videoscience": str(folder / "science")}},
        "videoscience": {"experiments": str(folder / "experiments.csv")},
    }


def qa_case(name, truth="SECRET-TRUTH", **fields):
    questions = [
        {"question": f"{name} {kind}?", "ground_truth": truth, "evaluation_criteria": "SECRET-CRITERIA"}
        | {"question_type": kind, "difficulty": "easy"}
        for kind in KINDS
    ]
    binary = [question | {"ground_truth": "No" if index else "Yes"} for index, question in enumerate(questions)]
    case = {"id": name, "category": "World-Knowledge", "sub_category": "s", "video_prompt": f"Prompt of {name}"}
    return case | {"human_hint_easy": "SECRET-HINT", "open_ended_qa": questions, "binary_qa": binary} | fields


def worldreason_config(folder, cases=2, **options):
    names = [f"1-a-{number}" for number in range(cases)]
    for seed, name in enumerate(names):
        video(folder / "reason/World-Knowledge" / f"{name}.mp4", seed=seed)
    (folder / "qa.json").write_text(json.dumps([qa_case(name) for name in names]))
    return {
        "generators": {"gen": {"worldreasonbench": str(folder / "reason")}},
        "worldreasonbench": {"qa": [str(folder / "qa.json")], **options},
    }


def write_pairs(folder, with_videos=True):
    """Three generators on two tasks."""
    pairs = []
    for number, task in enumerate(["t1", "t2"]):
        scores = {"a": 4.5, "b": 2.0 + number, "c": 2.0}
        for first, second in ("ab", "bc"):
            paths = {f"model_{i}_video_path": f"{model}/{task}.mp4" for i, model in ((1, first), (2, second))}
            pairs.append({"task_id": task, "model_1": first, "model_2": second, "pair_type": "gap", **paths})
            pairs[-1] |= {"score_1": scores[first], "score_2": scores[second], "prompt": f"Task {task}"}
        for seed, model in enumerate(scores if with_videos else []):
            video(folder / model / f"{task}.mp4", seed=10 * number + seed, count=8 + 4 * seed)
    (folder / "pairs.json").write_text(json.dumps(pairs))
    return str(folder / "pairs.json")
