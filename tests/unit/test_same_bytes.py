"""The same inputs give the same bytes on one machine."""

import shutil

import pytest

from clips import memobench_config, panning
from random_weights import write_weights
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.memobench.benchmark import MemoBench
from worldgauge.benchmarks.memobench.extraction import extract_shard
from worldgauge.media.encode import write_video
from worldgauge.stages.probing import probe_shard
from worldgauge.stages.weight_files import fetch_weights


@pytest.mark.parametrize(
    ("group", "backbone", "threads"),
    [
        ("pixel", "pixel", (1, 2)),
        ("motion", "dis_flow", (1, 2)),
        ("identity", "dinov2", (2, 2)),  # torch may sum in another order with another number of threads
    ],
)
def test_features_are_the_same_from_empty_and_from_a_part_of_the_store(tmp_path, group, backbone, threads):
    config = memobench_config(tmp_path, generators=("a", "b"), clips=1, metrics=[group])
    weights = write_weights(tmp_path, ["dinov2"]) if group == "identity" else {}
    config["backbones"] |= {"device": "cpu", "weights": {name: str(path) for name, path in weights.items()}}
    settings = validate(config | {"results": str(tmp_path / "results")})
    shard, weight_files = tmp_path / "shard.json", [tmp_path / f"{name}.json" for name in weights]
    probe_shard(settings, MemoBench(), "000", shard, 1)
    for file in weight_files:
        fetch_weights(settings, "memobench", file.stem, file)

    def features(thread_count):
        extract_shard(settings, backbone, [shard], weight_files, tmp_path / "000.json", thread_count)
        return (tmp_path / "000.json").read_bytes()

    first, stored = features(threads[0]), settings.store().root / "features"
    shutil.rmtree(stored)
    assert features(threads[1]) == first
    entries = sorted(stored.rglob("*.json"))
    assert len(entries) == 2
    for entry in entries:
        entry.unlink()
        assert features(threads[1]) == first


def test_a_video_is_encoded_to_the_same_bytes(tmp_path):
    for name in ("first.mp4", "second.mp4"):
        write_video(tmp_path / name, panning(), 8)
    assert (tmp_path / "first.mp4").read_bytes() == (tmp_path / "second.mp4").read_bytes()
