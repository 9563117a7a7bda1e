"""WorldReasonBench's QA, point-wise and pair-wise requests."""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tools.compare_protocols.clips import write_clip, write_image
from tools.compare_protocols.recorder import Recorder
from tools.compare_protocols.running import Outcome, Side, numbers_in, run_ours, run_theirs, spread
from worldgauge.benchmarks.worldreasonbench.data import CATEGORIES
from worldgauge.benchmarks.worldreasonbench.judge import PAPER_JUDGE
from worldgauge.benchmarks.worldreasonbench.repository import QA_SCRIPT
from worldgauge.io.outputs import read_csv

RATING = "evaluation/reward_bench"
# As checked out, their rating scripts import a package by a name under which its own relative import fails.
MENDED_IMPORT = """
sys.path.insert(0, "evaluation")
import reward_bench.mllm_tools
sys.modules["mllm_tools"] = reward_bench.mllm_tools
"""
PAIRS = "data/chosen_pairs.json"
TABLE = "tables/worldrewardbench.csv"


def compare(copy: Path, judge: Recorder, count: int) -> Iterator[Outcome]:
    _lay_out(copy, count)
    judge.script = _qa_reply
    yield _qa(copy, judge, "open_ended")
    yield _qa(copy, judge, "binary")
    judge.script = _rating_reply
    yield _own_videos(copy, judge)
    yield _pointwise_on_pairs(copy, judge)
    judge.script = _preference_reply
    yield _pairwise(copy, judge)
    judge.script = _rating_or_preference
    yield _judges_table(copy, judge)


def _lay_out(copy: Path, count: int) -> None:
    """All chosen cases go into one QA file, so that their script summarises them together."""
    cases = [(name, case) for name in CATEGORIES for case in _json(copy / f"data/data_with_qa_gemini/qa_{name}.json")]
    chosen = spread(cases, count)
    chosen += [(name, case) for name, case in cases if case["category"] != name and (name, case) not in chosen]
    (copy / "data/chosen.json").write_text(json.dumps([case for _, case in chosen]))
    (copy / "flat").mkdir()
    for number, (category, case) in enumerate(chosen):
        write_image(copy / f"data/{category}/{case['id']}.png", number)
        write_clip(video := copy / f"own/kling/{category}/{case['id']}.mp4", number)
        (copy / "flat" / video.name).symlink_to(video)
    published = _json(next((copy / "data").glob("statistics_*.json")))
    pairs = spread(published, count)
    pairs += spread([pair for pair in published if pair["pair_type"] == "tie" and pair not in pairs], count // 3 + 1)
    (copy / PAIRS).write_text(json.dumps(pairs))
    for number, image in enumerate({pair["input_image_path"]: None for pair in pairs}):
        write_image(copy / image, 1000 + number)
    for number, video in enumerate({pair[f"model_{side}_video_path"]: None for pair in pairs for side in "12"}):
        write_clip(copy / video, 1000 + number)


def _qa(copy: Path, judge: Recorder, mode: str) -> Outcome:
    def scores(folder: Path) -> dict[str, float]:
        results = _json(folder / "full_results.json")
        for video in results["per_video"]:
            video["questions"] = [question["score"] for question in video["questions"]]
        # For us, a category with a stray remark in its label is still that category.
        summary = {key: value for key, value in results["summary"].items() if "category" not in key}
        del summary["process_aware"]["per_category"]
        return numbers_in({"summary": summary, **{video["id"]: video for video in results["per_video"]}})

    line = ["--qa_json", "data/chosen.json", "--video_dir", "flat", "--output_dir", mode, "--qa_mode", mode]
    line += ["--base_url", f"{judge.url}/v1", "--model", PAPER_JUDGE.model, "--video_fps", "4"]
    run_theirs(copy, judge, QA_SCRIPT, [[*line, "--use_mm_processor_kwargs"]])
    theirs = Side(judge.take_requests(), scores(copy / mode))
    ours = _ours(copy, judge, qa=str(copy / "data/chosen.json"), protocols="qa", qa_mode=mode) / "kling"
    return Outcome(f"WorldReasonBench, {mode} QA", theirs, Side(judge.take_requests(), scores(ours)))


def _own_videos(copy: Path, judge: Recorder) -> Outcome:
    arguments = ["--video-base-dir", "own", "--models", "kling", "--output-dir", "own-scores"]
    _their_rating(copy, judge, "run_pointwise_eval_main_table.py", arguments)
    theirs = Side(judge.take_requests(), _lines(copy / "own-scores/sv_scores.jsonl", "video_id", "score_weighted"))
    ours = _ours(copy, judge, qa=str(copy / "data/chosen.json"), protocols="pointwise") / "kling"
    scores = _lines(ours / "pointwise_eval.jsonl", "video_id", "score_weighted")
    return Outcome("WorldReasonBench, point-wise", theirs, Side(judge.take_requests(), scores))


def _pointwise_on_pairs(copy: Path, judge: Recorder) -> Outcome:
    def scores(folder: Path) -> dict[str, float]:
        induced = _lines(folder / "pointwise_eval.induced_pairs.jsonl", "pair_id", "is_correct")
        return _lines(folder / "pointwise_eval.jsonl", "video_id", "score_weighted") | induced

    _their_rating(
        copy, judge, "run_pointwise_eval.py", ["--pairs-json", PAIRS, "--output-jsonl", "pointwise_eval.jsonl"]
    )
    printed = run_theirs(copy, judge, f"{RATING}/compute_pointwise_metrics.py", [["--videos", "pointwise_eval.jsonl"]])
    theirs = Side(judge.take_requests(), scores(copy) | {"spearman": _overall(printed)[0]})
    ours = _ours(copy, judge, pairs=str(copy / PAIRS), protocols="pointwise") / "worldrewardbench"
    total = {"spearman": round(_total(ours, "pointwise_spearman"), 4)}
    return Outcome("WorldRewardBench, point-wise", theirs, Side(judge.take_requests(), scores(ours) | total))


def _pairwise(copy: Path, judge: Recorder) -> Outcome:
    file, metrics = "pairwise_eval.jsonl", ["pairwise_accuracy_with_ties", "pairwise_accuracy_without_ties"]
    _their_rating(copy, judge, "run_pairwise_eval.py", ["--pairs-json", PAIRS, "--output-jsonl", file])
    totals = dict(
        zip(
            metrics, _overall(run_theirs(copy, judge, f"{RATING}/compute_pairwise_accuracy.py", [[file]])), strict=False
        )
    )
    theirs = Side(judge.take_requests(), _lines(copy / file, "pair_id", "is_correct") | totals)
    ours = _ours(copy, judge, pairs=str(copy / PAIRS), protocols="pairwise") / "worldrewardbench"
    totals = {metric: round(100 * _total(ours, metric), 2) for metric in metrics}
    scores = _lines(ours / file, "pair_id", "is_correct") | totals
    return Outcome("WorldRewardBench, pair-wise", theirs, Side(judge.take_requests(), scores))


def _judges_table(copy: Path, judge: Recorder) -> Outcome:
    """The position bias needs each pair in the other order too, which their script takes from a second file."""
    sides = {"_1": "_2", "_2": "_1"}
    swapped = [
        {re.sub("_[12]", lambda side: sides[side[0]], key): value for key, value in pair.items()}
        for pair in _json(copy / PAIRS)
    ]
    (copy / "data/swapped.json").write_text(json.dumps(swapped))
    _their_rating(copy, judge, "run_pointwise_eval.py", ["--pairs-json", PAIRS, "--output-jsonl", "alone.jsonl"])
    for pairs, output in {PAIRS: "both.jsonl", "data/swapped.json": "swapped.jsonl"}.items():
        _their_rating(copy, judge, "run_pairwise_eval.py", ["--pairs-json", pairs, "--output-jsonl", output])
    # By the table's column: the script that prints it, its arguments, and the place of the number in a line.
    printed_by = {
        "With ties": ("compute_pairwise_accuracy.py", ["both.jsonl"], 0),
        "Without ties": ("compute_pairwise_accuracy.py", ["both.jsonl"], 1),
        "Induced accuracy": ("compute_pointwise_metrics.py", ["--induced-pairs", "alone.induced_pairs.jsonl"], 0),
        "Spearman": ("compute_pointwise_metrics.py", ["--videos", "alone.jsonl"], 0),
    }
    figures = {}
    for column, (script, arguments, place) in printed_by.items():
        printed = run_theirs(copy, judge, f"{RATING}/{script}", [arguments])
        figures[column] = _overall(printed)[place]
        for category in CATEGORIES:
            label = category if column == "With ties" else f"{category}: {column}"
            figures[label] = _overall(printed, category)[place]
    theirs = Side(judge.take_requests(), figures)

    config = {"provider": "openai", "base_url": f"{judge.url}/v1", "model": PAPER_JUDGE.model, "probe": False}
    section = {"pairs": str(copy / PAIRS), "judges": {"ours": config}}
    results = run_ours(copy, judge, "worldreasonbench", {"worldreasonbench": section, "judge": {}}, TABLE).parent
    row = read_csv(results / TABLE)[-1]
    # They print a correlation to four places, and the table to three.
    ours = {label: float(row[label]) for label in figures}
    ours |= {
        label: figures[label] for label in ours if "Spearman" in label and abs(ours[label] - figures[label]) < 5.5e-4
    }
    return Outcome("WorldRewardBench, the table of judges", theirs, Side(judge.take_requests(), ours))


def _their_rating(copy: Path, judge: Recorder, script: str, arguments: list[str]) -> None:
    usual = [
        "--judge-base-url",
        f"{judge.url}/v1",
        "--judge-model-path",
        PAPER_JUDGE.model,
        "--max-parse-attempts",
        "3",
    ]
    run_theirs(copy, judge, f"{RATING}/{script}", [arguments + usual], MENDED_IMPORT)


def _ours(copy: Path, judge: Recorder, **section: str) -> Path:
    config = {
        "generators": {"kling": {"worldreasonbench": str(copy / "own/kling")}} if "qa" in section else {},
        "worldreasonbench": section,
        "judge": {"provider": "openai", "base_url": f"{judge.url}/v1", "model": PAPER_JUDGE.model},
    }
    return run_ours(copy, judge, "worldreasonbench", config)


def _qa_reply(request: str, chance: random.Random) -> str | dict[str, str]:
    given: dict[str, object] = {
        "score": chance.choice([0, 1] * 4 + ["1", True, 1.5, 2, "one", None]),
        "verdict": "correct",
    }
    if "video_url" in request:
        plain = ["yes", "no", "Yes, it falls.", "Not visible.", "I would say no", "A {red} ball.", "Answer: up"]
        given = {"answer": chance.choice([*plain, "```\nfenced\n```", "<think>Hm.</think> Left.", "", 3, True])}
    final = f"Final JSON:\n{json.dumps(given)}"
    odd: list[str | dict[str, str]] = [
        json.dumps(given),
        f'Final JSON: {{"answer": "draft", "score": 1}} or rather {final} {{"answer": "late", "score": 0}}',
        f"Final JSON: {{broken <think>{{}}</think> ```json\n{json.dumps(given)}\n```",
        {"content": f"{final} And", "finish_reason": "length"},
        {"content": "Let me see", "finish_reason": "length"},
        {"content": final, "reasoning_content": 'Final JSON: {"answer": "yes", "score": 0}'},
        {"content": "", "reasoning": final},
    ]
    return chance.choice(odd) if chance.random() < 0.3 else f"Seen. {final}"


def _rating_reply(_request: str, chance: random.Random) -> str | dict[str, str]:
    scores = [chance.choice([1, 2, 3, 4, 5] * 6 + [3.5, "4", 0, 8]) for _ in range(chance.choice([3] * 8 + [2, 4]))]
    given = {"reasoning": "Seen.", "score": scores}
    bare = json.dumps(given)
    forms: list[str | dict[str, str]] = [bare, f"```json\n{bare}\n```", f"So: {bare}.", repr(given), f"{{a}} {bare}"]
    return chance.choice([*forms, "No idea.", {"content": bare, "reasoning_content": "{"}])


def _preference_reply(_request: str, chance: random.Random) -> str | dict[str, str]:
    first, last = chance.choices(["[[A>B]]", "[[B>A]]", "[[A=B=Good]]", "[[A=B=Bad]]", "[[A=B]]", "[[a>b]]"], k=2)
    forms: list[str | dict[str, str]] = [last, f"Not {first}, but {last}", "No idea."]
    return chance.choice([*forms, {"content": "", "reasoning_content": first, "finish_reason": "length"}])


def _rating_or_preference(request: str, chance: random.Random) -> str | dict[str, str]:
    return (_preference_reply if "[[A>B]]" in request else _rating_reply)(request, chance)


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _lines(path: Path, name: str, score: str) -> dict[str, float]:
    rows = map(json.loads, path.read_bytes().splitlines())
    return numbers_in({row[name]: row.get(score) for row in rows})


def _total(folder: Path, metric: str) -> float:
    return _json(folder / "scorecard.json")["metrics"]["per_metric"][metric]["raw_score"]


def _overall(printed: str, category: str = "Overall") -> list[float]:
    line = next(line for line in printed.splitlines() if line.startswith(category))
    return [float(number) for number in re.findall(r"-?\d+\.\d+", line)]
