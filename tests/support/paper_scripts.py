"""Stand-ins for the authors' scripts, in our own words, with each passage on the line where the real one has it."""

import hashlib
import json
import re

from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import read_shards
from worldgauge.judge.runner import JudgeResources
from worldgauge.stages.judging import judge_generator
from worldgauge.stages.probing import probe_shard

# Each is the source of a string. A passage that is not here is its own name in brackets.
PASSAGES = {
    "vqa": 'f"Mark {{these}}: {bank}"',
    "expected": 'f"Expect {outcome}. "',
    "detections": 'f"Found in {share * 100:.1f}%"',
    "track_count": 'f"{int(count)} tracks"',
    "flow_size": 'f"Flow {size:.3f}"',
    "frame_caption": 'f"At {time:.1f}"',
    "reference_caption": 'f"Real at {time:.1f}"',
    "checklist": 'f"List for {prompt} | {outcome} | {about} | {address}"',
    "source_page": 'f"Page: {text}"',
    "answer_open": 'f"Open: {json.dumps(case)}"',
    "answer_binary": 'f"Closed: {json.dumps(case)}"',
    "grade": 'f"Grade {kind} {rules[kind]} | {question} | {answer} | {truth} | {criteria} | {level}"',
    "pointwise": "Rate <image> for <prompt> in <video> now.\n",
    "pairwise": "Pick for <image> and <prompt>: <left_video> or <right_video>?\n",
}
RATINGS = {"prompt_consistency": 4, "expected_phenomenon": 5, "dynamism": 2, "immutability": 3, "coherence": 4}


def repository_of(target):
    return BENCHMARKS[target].settings_type.repository


def scripts_of(target):
    """By path. Running one of them would fail at once."""
    lines = {script: {1: "raise SystemExit('never to be run')"} for script in repository_of(target).scripts}
    for name, passage in repository_of(target).passages.items():
        source = PASSAGES.get(name, f'"[{name}]"')
        if passage.line:
            lines[passage.script][passage.line] = f'_ = {{"k": {source}}}'
        else:
            lines[passage.script] = {1: source.removesuffix("\n")}
    return {
        script: "".join(f"{own.get(number, '')}\n" for number in range(1, max(own) + 1)).encode()
        for script, own in lines.items()
    }


def write_scripts(root, target, monkeypatch):
    for script, content in scripts_of(target).items():
        (root / script).parent.mkdir(parents=True, exist_ok=True)
        (root / script).write_bytes(content)
        monkeypatch.setitem(repository_of(target).scripts, script, hashlib.sha256(content).hexdigest())


def well_behaved(seen):
    """A readable reply to any of these prompts."""
    if seen.text.startswith("Mark {these}"):
        asked = re.findall(r'"ID": (\d+), "Dimension": "([^"]+)"', seen.text)
        return json.dumps([{"ID": int(number), "Dimension": name, "Answer": "Yes"} for number, name in asked])
    replies = {
        "[rubric]": json.dumps({"scores": RATINGS}),
        "List for": '{"phenomenon_congruency": [" It melts. "], "immutability": []}',
        "[answer_system]": 'Final JSON: {"answer": "yes"}',
        "[grade_system]": 'Final JSON: {"score": 1}',
        "Rate ": '{"reasoning": "Fine.", "score": [5, 3, 1]}',
        "Pick for": "[[A>B]], not [[B>A]]",
    }
    return next((reply for words, reply in replies.items() if words in seen.text), "green, yellow")


def judged(folder, config, target, generator="gen"):
    """Judges in this process, and leaves `clips.json` in the folder."""
    settings, benchmark = validate(config | {"results": str(folder / "results")}), BENCHMARKS[target]
    probe_shard(settings, benchmark, "000", folder / "shard.json", 1)
    read_shards([folder / "shard.json"], benchmark.case_type).of_generator(generator).write(folder / "clips.json")
    judge_generator(settings, benchmark, folder / "clips.json", JudgeFolder(folder / "judge"), [], JudgeResources())
    return JudgeFolder(folder / "judge")
