"""Renders all of the example's inputs into one folder."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from worldgauge.example import memobench
from worldgauge.example.shots import GENERATORS
from worldgauge.outputs import write_text


def render_example(folder: Path, threads: int = 2) -> None:
    with ThreadPoolExecutor(threads) as pool:
        jobs = [pool.submit(memobench.write_data, folder / "memobench")]
        jobs += [pool.submit(memobench.write_generator, folder / name / "memobench", name) for name in GENERATORS]
        for finished in jobs:
            finished.result()
    write_text(folder / "rendered.txt", "The inputs of worldgauge's example. Delete this file to render them again.\n")
