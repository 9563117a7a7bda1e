"""QA throughput against a loopback server, beside one request at a time."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import openai

from perf.measure import timed, workflow
from perf.synthetic import scripted_server, worldreason_inputs

QUESTIONS, PER_CASE, LATENCY_SECONDS, CONCURRENCY = 2_000, 5, 0.2, 32
BASELINE_QUESTIONS = 50


def run(_config: dict[str, Any], folder: Path) -> Iterator[str]:
    config = worldreason_inputs(folder, ["gen"], QUESTIONS // PER_CASE, PER_CASE)
    with scripted_server(LATENCY_SECONDS) as server:
        config["judge"] = server.judge(concurrency=CONCURRENCY)
        workflow(folder, config, "check")
        ours = workflow(folder, config, "worldreasonbench").seconds
        asked = len(server.seen)
        # The baseline's requests are already built, so it pays for nothing but the round trips.
        bodies = [seen.body for seen in server.seen[: 2 * BASELINE_QUESTIONS]]
        client = openai.OpenAI(base_url=config["judge"]["base_url"], api_key="none")
        plain, _ = timed(lambda: [client.chat.completions.create(**body) for body in bodies])
    card = json.loads((folder / "results/worldreasonbench/gen/scorecard.json").read_text())
    rate, plain_rate = card["details"]["questions"]["scored"] / ours, BASELINE_QUESTIONS / plain
    yield f"{asked} requests: {rate / plain_rate:.1f}x one at a time ({rate:.1f} against {plain_rate:.2f} questions/s)"
