"""VQA: one request per clip, holding the video and all of its questions."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from worldgauge.benchmarks.contract import REFERENCE
from worldgauge.benchmarks.judged import Assignment, Record
from worldgauge.benchmarks.memobench.templates import templates
from worldgauge.benchmarks.shards import Shard
from worldgauge.inputs.rows import plain_id
from worldgauge.judge.description import judge_deviations
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.query import Query, Said, Sampling, Step, Steps
from worldgauge.judge.replies import Unreadable, last_list, yes_or_no
from worldgauge.judge.showing import frame_cap, show
from worldgauge.judge.wrapper import Judge
from worldgauge.media.clip import Clip
from worldgauge.settings.root import Settings

PAPER_JUDGE = "gemini-3.1-pro-preview"
Question = dict[str, Any]


def assignments(settings: Settings, shard: Shard, judge: Judge) -> Iterator[Assignment]:
    prompts = templates(settings)
    for generator, clips in shard.clips.items():
        for name, clip in clips.items():
            if generator != REFERENCE and clip.ok and (vqa := shard.cases[name]["vqa"]):
                yield Assignment(generator, "vqa", name, [partial(_ask, judge, prompts, name, clip, vqa)])


def deviations(settings: Settings, model: str) -> Iterator[str]:
    return judge_deviations(settings.judge_of("memobench"), model, PAPER_JUDGE, paper_sends_video=True)


def parse_answers(reply: str, questions: list[Question]) -> list[Question]:
    """The bank's questions with their answers. Dimension and polarity are the bank's, whatever the reply says."""
    entries = last_list(reply, "ID")
    answered = []
    for question in questions:
        own = [entry for entry in entries if plain_id(str(entry["id"])) == question["ID"]]
        if len(answers := {yes_or_no(entry.get("answer")) for entry in own}) != 1:
            raise Unreadable(f"question {question['ID']} has {'conflicting answers' if own else 'no answer'}")
        reasoning = str(own[-1].get("reasoning") or "")
        answered.append(question | {"Answer": "Yes" if answers.pop() else "No", "Reasoning": reasoning})
    return answered


def _ask(judge: Judge, prompts: Prompts, name: str, clip: Clip, vqa: dict[str, Any]) -> Record:
    questions = [q | {"ID": int(q["ID"])} if q["ID"].isdecimal() else q for q in vqa["questions"]]
    video = [show(judge.settings, clip, frame_cap(judge.settings), judge.settings.fps)]
    listed = "\n".join(json.dumps(question, ensure_ascii=False) for question in questions)
    steps = [Step(prompts.text("yes_or_no", question=question["Question"]), ("Yes", "No")) for question in questions]

    def compose(answers: list[Said]) -> str:
        return json.dumps(
            [{"ID": q["ID"], "Answer": answer.text} for q, answer in zip(questions, answers, strict=True)]
        )

    parts = prompts.parts("vqa", video=video, questions=listed)
    parse = partial(parse_answers, questions=vqa["questions"])
    verdict = judge.ask(Query(parts, Steps(video, steps, compose), parse, Sampling(16_384)))
    names = {"id": name, "scene": vqa["scene"], "video_id": vqa["video_id"]}
    return names | {
        "answers": verdict.value,
        "error": verdict.reason,
        "reply": verdict.text,
        "request": verdict.request,
    }
