"""A paper-sized run on tiny clips: job count, the cost of a rerun, and how planning and memory grow."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from perf.measure import workflow
from perf.synthetic import all_inputs, memobench_inputs, scripted_server

GENERATORS = [f"gen{number}" for number in range(8)]
CASES = (360, 160, 436)
ONE_RULE = 'rule one:\n    output: "one.txt"\n    shell: "touch {output}"\n'


def run(_config: dict[str, Any], folder: Path) -> Iterator[str]:
    with scripted_server(latency=0) as server:
        config = all_inputs(folder / "full", GENERATORS, *CASES) | {
            "judge": server.judge(),
            "report": {"previews": False},
        }
        planning = workflow(folder / "full", config, "--dry-run").seconds
        first = workflow(folder / "full", config)
        jobs = re.findall(r"of (\d+) steps \(100%\)", first.output)[-1]
        videos = len(GENERATORS) * sum(CASES)
        yield f"{videos} videos and {len(server.seen)} requests in {jobs} jobs ({first.seconds:.0f} s)"

        (snakefile := folder / "Snakefile").write_text(ONE_RULE)
        trivial = min(workflow(folder / "one", {}, snakefile=snakefile).seconds for _ in range(4))
        reruns = [workflow(folder / "full", config) for _ in range(3)]
        assert all("Nothing to be done" in rerun.output for rerun in reruns)
        idle = min(rerun.seconds for rerun in reruns)
        yield f"a rerun takes {idle / trivial:.1f}x a one-rule Snakefile ({idle:.1f} s against {trivial:.1f} s)"

        config = all_inputs(folder / "tenfold", GENERATORS, *(10 * count for count in CASES)) | {
            "judge": server.judge()
        }
        tenfold = workflow(folder / "tenfold", config, "--dry-run").seconds
        yield f"10x the clips take {tenfold / planning:.1f}x to plan ({tenfold:.1f} s against {planning:.1f} s)"

    peaks = []
    for frames in (80, 800):
        config = memobench_inputs(folder / str(frames), GENERATORS[:2], 1, frames, (640, 360))
        peaks.append(workflow(folder / str(frames), config, "memobench", watch="memobench_features").job_megabytes)
    yield f"10x longer clips take {peaks[1] / peaks[0]:.2f}x the memory ({peaks[1]:.0f} MB against {peaks[0]:.0f} MB)"
