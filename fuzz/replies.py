"""Fuzzes every reply parser: `python -m fuzz.replies CORPUS -max_total_time=600`.

A reply must give a value that can be stored, or be unreadable; and thinking before it must never change that value.
"""

import json
import sys
import zlib
from collections.abc import Callable
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["worldgauge"]):
    from fuzz.reply_parsers import reply_parsers
    from worldgauge.benchmarks.memobench.data import VqaQuestion
    from worldgauge.benchmarks.videoscience.metrics import DIMENSIONS
    from worldgauge.io.records import as_json
    from worldgauge.judge.parsing import Unreadable, after_thinking

LIMITS = ["-timeout=5", "-rss_limit_mb=1024", "-max_len=4096"]
LONG_REPLY_LENGTH = 100_000  # about 25,000 tokens
LONG_REPLY_ODDS = 101
BANK = [VqaQuestion("1", "Does it fall?", "Physics Adherence", "Positive")]
PARSERS = reply_parsers(BANK)
RUBRIC = json.dumps({"scores": {dimension.key: 3 for dimension in DIMENSIONS}, "explanations": {"issues": ["a"]}})
DRAFTS = f'{RUBRIC} {{"answer": "no", "score": 0}} [[B>A]]'
SEEDS = [
    RUBRIC,
    f"<thinking>Maybe {RUBRIC}</thinking>```json\n{RUBRIC}\n``` Dynamism: 3",
    '◁think▷Hm.◁/think▷Final JSON:\n{"answer": "Yes, it does."} But wait',
    "<|channel|>analysis<|message|>Hm.<|channel|>final<|message|>{score: 1, 'verdict': 'correct', reason: it's so,}",
    '<details type="reasoning"></details>{"result": {"reasoning": "a "b" \\u00e9\\\'", // c\n "score": [1, 2.5, "3"]}}',
    '[{"ID": 1, "Answer": "No", "Reasoning": “x”},] {"note": null}',
    '{"ID": "01", "Answer": true}\n{"ID": 2, "Answer": "否"}',
    '[THINK]a[/THINK]{"phenomenon_congruency": ["It sinks."], "immutability": []}',
    "[[A>B]] or [[ A=B=Good ]], since A=B",
    "[1, 2, 3]",
]


def read_by_all(data: bytes) -> None:
    reply = data.decode("utf-8", "surrogateescape")
    values = [_read(parse, reply) for parse in PARSERS]
    chance = zlib.crc32(data)
    choice = chance % len(PARSERS)
    if after_thinking(reply) == reply.strip():
        assert _read(PARSERS[choice], f"<think>{DRAFTS}</think>{reply}") == values[choice]
    if reply and chance % LONG_REPLY_ODDS == 0:
        # A model that is stuck repeats itself, which would show any slow search.
        start, repeated = reply[: chance % len(reply)], reply[chance % len(reply) :][: 1 + chance % 13]
        _read(PARSERS[choice], start + repeated * (LONG_REPLY_LENGTH // len(repeated)))


def _read(parse: Callable[[str], object], reply: str) -> str | None:
    try:
        return json.dumps(as_json(parse(reply)), allow_nan=False)
    except Unreadable:
        return None


def main() -> None:
    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS):
        (corpus / f"seed-{number}").write_text(seed, encoding="utf-8")
    atheris.Setup([sys.argv[0], *LIMITS, f"-artifact_prefix={corpus}-", *sys.argv[1:]], read_by_all)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
