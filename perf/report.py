"""What a browser loads of the report of a paper-sized run on tiny clips, and what one replaced clip costs."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from perf.measure import workflow
from perf.scale import CASES, GENERATORS
from perf.synthetic import TinyClips, all_inputs, scripted_server, test_support


def run(_config: dict[str, Any], folder: Path) -> Iterator[str]:
    with scripted_server(latency=0) as server:
        config = all_inputs(folder, GENERATORS, *CASES) | {"judge": server.judge()}
        first = workflow(folder, config, "report")
        report = folder / "results/report"
        yield f"{len(GENERATORS)} generators on {sum(CASES)} cases: {_count(first.output)} previews made"
        TinyClips(folder, frames=10).write(folder / GENERATORS[0] / "Real/007.mp4")
        yield f"after replacing one clip: {_count(workflow(folder, config, 'report').output)} preview(s) made"
    with test_support("browser").chromium() as browser:
        for name, address in {
            "the first page, scrolled to its end": "index.html",
            "the list of cases": "worldreasonbench.html#view=cases",
            "one case of three generators": "memobench.html#view=case&case=007",
        }.items():
            files = _loaded(browser, f"{report.as_uri()}/{address}")
            videos = sum(file.suffix == ".mp4" for file in files)
            yield f"{name} loads {sum(file.stat().st_size for file in files) / 1e6:.2f} MB, with {videos} videos"


def _count(output: str) -> int:
    return sum(map(int, re.findall(r"Previews for .*: (\d+) made", output)))


def _loaded(browser: Any, address: str) -> set[Path]:
    with test_support("browser").watched_page(browser) as page:
        page.goto(address)
        for image in page.locator("img").all():
            image.scroll_into_view_if_needed()
        page.wait_for_load_state("networkidle")
        return {Path(unquote(urlsplit(url).path)) for url in page.loaded if url.startswith("file:")}
