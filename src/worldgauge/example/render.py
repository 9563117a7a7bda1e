"""Renders all of the example's inputs into one folder."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from worldgauge.example import judged, memobench
from worldgauge.example.files import GENERATORS, JUDGED_GENERATORS


def render_example(folder: Path, threads: int = 2) -> None:
    with ThreadPoolExecutor(threads) as pool:
        jobs = [pool.submit(memobench.write_data, folder / "memobench")]
        jobs += [pool.submit(memobench.write_generator, folder / name / "memobench", name) for name in GENERATORS]
        jobs += [pool.submit(judged.write_generator, folder / name, name) for name in JUDGED_GENERATORS]
        judged.write_memobench_texts(folder / "memobench")
        judged.write_cases(folder)
        for finished in jobs:
            finished.result()
