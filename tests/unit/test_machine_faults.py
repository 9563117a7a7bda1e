"""A fault of the machine is blamed on the machine, is never stored, and leaves its job unfinished."""

import shutil
from types import SimpleNamespace

import pytest

from clips import arm, faulty_ffmpeg, memobench_config, panning, video
from judging import videoscience_config
from worldgauge.backbones.models import Models
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.memobench.extraction import extract_shard
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.videoscience import extraction
from worldgauge.errors import MachineFault, UserError
from worldgauge.judge.attachments import Attachments
from worldgauge.judge.query import Frames
from worldgauge.media import decode, encode
from worldgauge.media.probe import probe
from worldgauge.plugins.measuring import measure_shard
from worldgauge.settings.root import MediaSettings
from worldgauge.stages.control_clips import make_controls
from worldgauge.stages.previews import make_previews
from worldgauge.stages.probing import probe_shard
from worldgauge.workflow.receipts import Job, Receipts, read_receipt

LIMITS = MediaSettings()
BLAME = "fault of the machine"
KILLED = "kill -KILL $$"
FAULTS = {
    "killed": KILLED,
    "crashed": "ulimit -c 0; kill -SEGV $$",
    "killed under a wrapper": "exit 137",
    "terminated": "echo '[info] Exiting normally, received signal 15.' >&2; exit 255",
    "out of memory": "echo '[h264 @ 0x1] [error] Error: Cannot allocate memory' >&2; exit 244",
    "out of memory, but going on": "echo '[h264 @ 0x1] [error] Decoding error: Cannot allocate memory' >&2",
    "unreadable disk": "echo '[in#0 @ 0x1] [error] Error opening input: Input/output error' >&2; exit 251",
    "unable to start": "echo 'error while loading shared libraries' >&2; exit 127",
}
FORGIVING_PLUGIN = """
from worldgauge import metric

@metric
def length(clip):
    try:
        return len(list(clip.frames()))
    except Exception:
        return 0
"""


@pytest.fixture(autouse=True)
def wrapped_ffmpeg(tmp_path, monkeypatch):
    program = str(faulty_ffmpeg(tmp_path))
    for module in (decode, encode):
        monkeypatch.setattr(module, "ffmpeg", lambda: program)


@pytest.mark.parametrize("fault", FAULTS)
def test_probing_and_decoding_blame_the_machine_and_then_succeed(tmp_path, store, fault):
    path = str(video(tmp_path / "clip.mp4"))
    arm(tmp_path, FAULTS[fault])
    assert BLAME in probe(path, LIMITS, store).reason
    clip = probe(path, LIMITS, store)
    assert clip.ok
    attachments, shown = Attachments(LIMITS, 1), [Frames(clip, (0, 11), 64)]
    arm(tmp_path, FAULTS[fault])
    with pytest.raises(MachineFault, match=BLAME):
        attachments.encode(shown)
    assert len(attachments.encode(shown)) == 4


@pytest.mark.parametrize("fault", [KILLED, "exec sleep 60"])
def test_an_encoder_that_dies_or_stalls_leaves_no_video(tmp_path, fault):
    arm(tmp_path, fault)
    with pytest.raises(UserError, match=BLAME):
        encode.write_video(tmp_path / "clip.mp4", panning(), 8, timeout=0.3 if "sleep" in fault else 60)
    assert not list(tmp_path.glob("*.mp4"))


def test_a_fault_in_the_vision_evidence_stops_the_run_before_the_judge_is_paid(tmp_path, monkeypatch):
    config = videoscience_config(tmp_path) | {"results": str(tmp_path)}
    config["videoscience"]["evidence"] = ["raft"]
    settings = validate(config)
    probe_shard(settings, BENCHMARKS["videoscience"], "000", shard := tmp_path / "shard.json", 1)
    monkeypatch.setattr(Models, "get", lambda models, backbone: SimpleNamespace(flows=list))  # it only reads frames
    arm(tmp_path, KILLED)
    with pytest.raises(UserError, match=f"raft evidence is missing through a {BLAME}"):
        extraction.extract_evidence(settings, shard, [], tmp_path / "out.json", 1)


def test_a_broken_clip_leaves_its_job_finished(tmp_path, store):
    (tmp_path / "Cannot allocate memory.mp4").write_bytes(b"not a video")
    job, receipts = Job([f"{tmp_path}/logs/job.log"], [], [], {}), Receipts()
    assert "cannot be decoded" in probe(str(tmp_path / "Cannot allocate memory.mp4"), LIMITS, store).reason
    receipts.write(job, "rule", {})
    assert Receipts().why_outdated(job, read_receipt(job)) is None


@pytest.mark.parametrize("stage", ["probe", "features", "controls", "plugins", "report"])
def test_each_stage_is_unfinished_after_a_fault_and_whole_after_the_next_try(tmp_path, stage):
    (tmp_path / "plugin.py").write_text(FORGIVING_PLUGIN)
    config = memobench_config(tmp_path, clips=1) | {"results": str(tmp_path), "plugins": [str(tmp_path / "plugin.py")]}
    config["memobench"]["controls"] = ["frozen"]
    settings, benchmark = validate(config), BENCHMARKS["memobench"]
    shard, output = tmp_path / "shard.json", tmp_path / "out.json"
    job = Job([f"{tmp_path}/logs/job.log"], [], [str(output)], {})
    probe_shard(settings, benchmark, "000", shard, 1)
    shutil.rmtree(settings.store().root)
    work = {
        "probe": lambda: probe_shard(settings, benchmark, "000", output, 1),
        "features": lambda: extract_shard(settings, "pixel", [shard], [], output, 1),
        "controls": lambda: make_controls(settings, benchmark, shard, output, tmp_path / "controls"),
        "plugins": lambda: measure_shard(settings, benchmark, [shard], output),
        "report": lambda: make_previews(settings, benchmark, [shard], tmp_path / "previews", output, 1),
    }[stage]

    def run():
        receipts = Receipts()
        work()
        receipts.write(job, "rule", {})
        return Receipts().why_outdated(job, read_receipt(job))

    arm(tmp_path, KILLED)
    assert BLAME in run() and BLAME in output.read_text()
    assert not list(settings.store().root.glob("features/*/*"))
    assert run() is None and BLAME not in output.read_text()
