"""The inputs behind tests/frozen/. Their bytes must never change, so the PNG files are written by hand.

To freeze a new format version, run `python tests/support/frozen_inputs.py <name>`. Never edit or remove an old one.
"""

import json
import shutil
import struct
import sys
import tempfile
import zlib
from pathlib import Path

from harness import ROOT, Project
from scripted_server import ScriptedServer

TARGETS = ("memobench", "videoscience", "worldreasonbench")
QUESTION = {"ID": 1, "Dimension": "Physics Adherence", "Dimension Polarity": "Positive", "Question": "Does it move?"}
CASE = {"id": "1", "category": "World-Knowledge", "video_prompt": "Stripes slide."}
CASE |= {"open_ended_qa": [{"question": "What moves?", "ground_truth": "Stripes.", "question_type": "temporal"}]}
TABLES = {
    "data/Synthetic_processed/Synthetic_ExitReenter.csv": "video_folder,exits,re-enter\nRoom_001,2,4\n",
    "data/vqa_questions/failure-cases.csv": "scene,video_id,folder\nRoom,1,Room_001\n",
    "data/vqa_questions/Room-1-questions.csv": 'Final questions\n"' + json.dumps([QUESTION]).replace('"', '""') + '"\n',
    "experiments.csv": "Unique ID,Prompts,Expected phenomenon\n1,Stripes slide.,They keep their width.\n",
    "qa.json": json.dumps([CASE]),
}


def png(shift, side=16):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = (b"\0" + bytes((x + shift) * 16 % 256 for x in range(side))) * side
    stored = (
        b"\x78\x01\x01"
        + struct.pack("<HH", len(rows), len(rows) ^ 0xFFFF)
        + rows
        + struct.pack(">I", zlib.adler32(rows))
    )
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", stored) + chunk(b"IEND", b"")


def frozen_project(folder, server):
    files = {name: text.encode() for name, text in TABLES.items()}
    for clip, step in {
        "data/Synthetic_processed/Room/Room_001/RGB1": 1,
        "gen/Synthetic/Room_001": 2,
        "videos/1": 3,
    }.items():
        files |= {f"{clip}/{index}.png": png(index * step) for index in range(6)}
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    config = {
        "generators": {"gen": {"memobench": "gen", "videoscience": "videos", "worldreasonbench": "videos"}},
        "memobench": {"data": "data", "metrics": ["pixel", "vqa"]},
        "videoscience": {"experiments": "experiments.csv"},
        "worldreasonbench": {"qa": ["qa.json"]},
        "judge": server.judge(server_name="frozen"),
    }
    return Project(folder, config)


def freeze(name):
    with tempfile.TemporaryDirectory() as scratch, ScriptedServer() as server:
        project = frozen_project(Path(scratch), server)
        project.run(*TARGETS)
        unkept = shutil.ignore_patterns(
            ".*", "logs", "probes", "locks", "users", "runs", "receipts", "clips", "weights", "check.*"
        )
        frozen = shutil.copytree(project.results, ROOT / "tests/frozen" / name, ignore=unkept)
        for card in frozen.glob("*/*/scorecard.json"):
            card.write_text(card.read_text().replace(f"{scratch}/", ""))


if __name__ == "__main__":
    freeze(sys.argv[1])
