"""MemoBench's data set arrives checked, with only what the config needs, whatever its folders are called."""

import logging
from pathlib import Path

import pytest

from data_hosts import hosts_in_process, tarred, write_files, zipped
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.memobench import sources
from worldgauge.benchmarks.memobench.benchmark import MemoBench
from worldgauge.benchmarks.memobench.data import DATA_SET, truth_path
from worldgauge.errors import UserError

REAL = {
    "001/001.mp4": b"first video",
    "001/FRAMES/frame_0001.jpg": b"frame",
    "001/raw/001_mapanything.npz": b"poses",
    "002/002.mp4": b"second video",
    "Real_ExitReenter.csv": b"id,exit,reenter\n1,1,2\n2,1,2\n",
}
SYNTHETIC = {
    "Old_Town/Old_Town_003/RGB3/a.0000.jpg": b"render",
    "Old_Town/Old_Town_003/3/poses.npy": b"poses",
    "Old_Town/Old_Town_003/3/intrinsics.npy": b"lens",
    "Old_Town/Old_Town_003/camera_full3.csv": b"track",
    "Synthetic_ExitReenter.csv": b"video_folder,exits,re-enter\nOld_Town_003,1,2\n",
}
UNREAD = {
    "README.md": b"card",
    "Real/001/depth/0001.png": b"depth",
    "Real/001/thresholded/001_mapanything.npz": b"other poses",
    "Real/depth.zip": zipped({"0001.png": b"depth"}),
    "Synthetic/Old_Town/Old_Town_003/Depth3/a.0000.exr": b"depth",
    "outputs/wan/Real/001/001.mp4": b"a generated video",
}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


LOOSE = under("Real", REAL) | under("Synthetic", SYNTHETIC)


@pytest.fixture
def hosts(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "CHECKSUMS", {})
    with hosts_in_process(tmp_path, monkeypatch) as running:
        running.hub[DATA_SET] = UNREAD | LOOSE
        yield running


def fetch(hosts, **section):
    hosts.sent.clear()
    return hosts.fetch(memobench={"data": "data", "protocol": "builtin"} | section)


def arrived():
    files = [path for path in Path("data").rglob("*") if path.is_file() and ".download" not in path.parts]
    return {str(path.relative_to("data")): path.read_bytes() for path in files}


def test_all_pages_are_listed_and_only_what_is_read_is_fetched_after_its_size_is_said(hosts, caplog):
    with caplog.at_level(logging.INFO):
        assert "5 file(s) fetched" in fetch(hosts, mode="real")
    assert arrived() == under("Real", REAL) and sorted(hosts.sent) == sorted(arrived())
    assert caplog.text.index(f"Downloading 5 file(s) of {DATA_SET}: 0.1 kB") < caplog.text.index("/resolve/")
    assert "5 file(s) fetched, 5 already there" in fetch(hosts) and arrived() == LOOSE
    cases = MemoBench().listing(validate({"memobench": {"data": "data", "metrics": ["pixel"]}})).cases.values()
    assert [truth_path(Path("data"), case) for case in cases] == [
        "data/Synthetic/Old_Town/Old_Town_003/RGB3",
        "data/Real/001/001.mp4",
        "data/Real/002/002.mp4",
    ]


@pytest.mark.parametrize("name", ["Real/002/002.mp4", "Real/Real_ExitReenter.csv"])
def test_wrong_bytes_of_the_right_length_are_refused(hosts, name):
    hosts.damage[name] = bytes.swapcase
    with pytest.raises(UserError, match=rf"(?s)9 file\(s\) fetched.*{name} \(what arrived does not have the listed"):
        fetch(hosts)
    assert LOOSE.keys() - arrived().keys() == {name}
    hosts.damage.clear()
    fetch(hosts)
    assert arrived() == LOOSE and hosts.sent == [name]


@pytest.mark.parametrize(
    "files",
    [
        under("data/v1", LOOSE),
        {"all.tar.gz": tarred(under("./data", LOOSE))},
        {"Real.zip": zipped(REAL), "Synthetic.zip": zipped(under("Synthetic", SYNTHETIC))},
        {"Real/001.zip": zipped({"001.mp4": b"first video"})}
        | {name: content for name, content in LOOSE.items() if not name.endswith("001.mp4")},
        {"a.zip": zipped(LOOSE | {"../Real/009/009.mp4": b"out", "__MACOSX/Real/001/FRAMES/._frame.jpg": b"twin"})},
    ],
)
def test_other_packings_give_the_same_files_and_are_fetched_once(hosts, files):
    hosts.hub[DATA_SET] = files
    fetch(hosts)
    assert arrived() == LOOSE and not Path("data/.download/files").exists()
    assert "0 file(s) fetched, 10 already there" in fetch(hosts) and not hosts.sent


def test_an_archive_is_fetched_only_for_a_split_that_is_wanted(hosts):
    hosts.hub[DATA_SET] = {"Real.zip": zipped(REAL), "Synthetic.zip": zipped(SYNTHETIC)}
    fetch(hosts, mode="synthetic")
    assert hosts.sent == ["Synthetic.zip"]


def test_an_archive_of_both_splits_is_fetched_again_for_the_other(hosts):
    hosts.hub[DATA_SET] = {"all.zip": zipped(LOOSE)}
    fetch(hosts, mode="real")
    assert arrived() == under("Real", REAL)
    fetch(hosts)
    assert arrived() == LOOSE


def test_a_split_that_is_here_under_another_name_is_completed_and_never_overwritten(hosts):
    mine = {"Real_ExitReenter.csv": REAL["Real_ExitReenter.csv"], "001/001.mp4": b"mine"}
    write_files(under("data/Real_Raw", mine))
    assert "differ from that revision: data/Real_Raw/001/001.mp4." in fetch(hosts, mode="real")
    assert arrived() == under("Real_Raw", REAL | mine)


def test_a_second_run_stays_with_the_first_revision(hosts):
    fetch(hosts, mode="real")
    hosts.newest = "b" * 40
    assert f"is at revision {'a' * 40}" in fetch(hosts)
    with pytest.raises(UserError, match=f"says that revision {'a' * 40} is here"):
        fetch(hosts, revision=hosts.newest)


def test_a_clip_that_the_data_set_lacks_is_named(hosts):
    assert "without a ground truth" not in fetch(hosts, mode="synthetic")
    del hosts.hub[DATA_SET]["Real/002/002.mp4"]
    assert "list 1 clip(s) without a ground truth: 002." in fetch(hosts)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (LOOSE | under("Old", REAL), "Real/Real_ExitReenter.csv and Old/Real_ExitReenter.csv could each be"),
        ({"clips.rar": b""}, "lack Real_ExitReenter.xlsx, in a folder of data. 0 file.* such as clips.rar"),
        ({"R/Real_ExitReenter.csv": REAL["Real_ExitReenter.csv"], "R/1.avi": b""}, "of every real clip.* R/1.avi"),
        ({"Real.zip": b"no archive"}, "Real.zip cannot be unpacked"),
        (None, r"cannot be listed \(HTTP 404\). It is at https://huggingface.co/datasets/tonyc54/MemoBench"),
    ],
)
def test_a_data_set_that_cannot_be_used_says_why(hosts, files, message):
    hosts.hub = {DATA_SET: files} if files else {}
    with pytest.raises(UserError, match=message):
        fetch(hosts, mode="real")


def test_ids_choose_the_clips_that_are_fetched(hosts):
    fetch(hosts, ids=[2])
    assert {name for name in arrived() if "ExitReenter" not in name} == {"Real/002/002.mp4"}
    with pytest.raises(UserError, match="no case has the id 'Old_Town_004'"):
        fetch(hosts, ids=["Old_Town_004"])
