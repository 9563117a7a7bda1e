"""Turns the judge's answers into pass rates, in the group's CSV and the reference's files."""

import json
from statistics import fmean
from typing import Any

from worldgauge.benchmarks.judged import read_judged
from worldgauge.benchmarks.memobench.metrics import DIMENSIONS
from worldgauge.layout import Layout
from worldgauge.outputs import write_csv


def has_passed(answer: dict[str, Any]) -> bool:
    """A Positive question passes on Yes, a Negative one on No."""
    return bool((answer["Answer"] == "Yes") == (answer["Dimension Polarity"] == "Positive"))


def pass_rates(answers: list[dict[str, Any]]) -> dict[str, float]:
    """Per dimension that has a question."""
    passes: dict[str, list[bool]] = {}
    for answer in answers:
        passes.setdefault(answer["Dimension"], []).append(has_passed(answer))
    return {dimension: round(fmean(passes[dimension]), 4) for dimension in DIMENSIONS if dimension in passes}


def write_vqa_tables(layout: Layout, generators: list[str]) -> None:
    for generator in generators:
        folder, rows, overall = layout.generator(generator) / "vqa", [], []
        for record in read_judged(layout, generator, "vqa"):
            rates = pass_rates(record["answers"] or [])
            rows.append({"id": record["id"], "error": record["error"], **rates})
            if rates:
                names = {"scene": record["scene"], "video_id": record["video_id"]}
                overall.append(names | rates)
                cells = {
                    "folder": record["id"],
                    "Evaluation": json.dumps(record["answers"]),
                    "score": json.dumps(rates),
                }
                write_csv(folder / f"{record['scene']}-{record['video_id']}.csv", [names | cells])
        write_csv(folder / "overall.csv", overall, ["scene", "video_id", *DIMENSIONS])
        write_csv(layout.metrics(generator, "vqa"), rows, ["id", "error", *DIMENSIONS])
