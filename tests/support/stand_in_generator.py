"""A generator's command for tests. A video's pictures follow from the checkpoint, the seed and the prompt.

Each call is added to calls.jsonl. A file `fault.json` in the working folder says how calls go wrong.
"""

import argparse
import csv
import json
import os
import sys
import time
import zlib
from pathlib import Path

from clips import panning
from worldgauge.media.encode import write_video

COMMAND = f"{sys.executable} {__file__} {{cases}} --checkpoint {{checkpoint}} --seed {{seed}}"
FRAMES = 12


def checkpoint(path, content=b"weights"):
    """One that was written a while ago."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    os.utime(path, (time.time() - 60,) * 2)
    return path


def calls(folder):
    """Since this was last asked."""
    file = folder / "calls.jsonl"
    listed = [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []
    file.unlink(missing_ok=True)
    return listed


def set_fault(folder, **fault):
    """`kind`, and the number of videos `after` which it strikes. With `only`, just for that checkpoint."""
    (folder / "fault.json").write_text(json.dumps(fault))


def _go_wrong(kind, output, frames, flags):
    if kind in ("short", "hang"):  # the encoder closes its file properly
        write_video(output, frames[:5], 8)
    if kind in ("cut", "cut_but_succeed"):
        write_video(output, frames, 8)
        output.write_bytes(output.read_bytes()[:600])
    if kind == "hang":
        Path("hanging").write_text(str(os.getpid()))
        time.sleep(600)
    if kind == "overwrite":
        return Path(flags.checkpoint).write_bytes(b"later weights")
    sys.exit(0 if kind == "cut_but_succeed" else "CUDA out of memory")


def main():
    parser = argparse.ArgumentParser()
    for name in ("cases", "--checkpoint", "--seed"):
        parser.add_argument(name)
    flags = parser.parse_args()
    with open(flags.cases, newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    seen = {"rows": rows, "ids": [row["id"] for row in rows], "gpus": os.getenv("CUDA_VISIBLE_DEVICES")}
    with open("calls.jsonl", "a") as file:
        print(json.dumps(vars(flags) | seen), file=file)
    fault = json.loads(Path("fault.json").read_text()) if Path("fault.json").exists() else {}
    weights = Path(flags.checkpoint).read_bytes() if flags.checkpoint and os.path.isfile(flags.checkpoint) else b""
    for number, row in enumerate(rows):
        frames = panning(zlib.crc32(weights + f"{flags.seed} {row['id']} {row['prompt']}".encode()), FRAMES)
        if fault.get("after") == number and (flags.checkpoint or "").endswith(fault.get("only", "")):
            _go_wrong(fault["kind"], Path(row["output"]), frames, flags)
        write_video(Path(row["output"]), frames, 8)
        time.sleep(0.02)


if __name__ == "__main__":
    main()
