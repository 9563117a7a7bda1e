import pytest

from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.memobench.dataset import read_cases
from worldgauge.benchmarks.memobench.discovery import find_clips
from worldgauge.benchmarks.memobench.settings import MemoBenchSettings
from worldgauge.errors import UserError


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        (["007.mp4"], ["007.mp4"]),
        (["real_007/video.mp4"], ["real_007/video.mp4"]),
        (["7/frames/1.png"], ["7/frames"]),
        (["scene/007/samples-rgb/1.png", "scene/007/preview.jpg"], ["scene/007/samples-rgb"]),
        (["007/1.jpg"], ["007"]),
        (["007/1.jpg", "007.MP4", "._007.mp4"], ["007.MP4"]),
        (["007.mp4", "7.mp4"], ["007.mp4", "7.mp4"]),
    ],
)
def test_each_layout_is_found(tmp_path, files, chosen):
    write(tmp_path, dict.fromkeys([*files, "notes.txt"], ""))
    assert find_clips(str(tmp_path), "real", {"7"}) == (
        {"7": tuple(str(tmp_path / n) for n in chosen)},
        ["notes.txt"],
    )


def test_the_tables_define_the_expected_clips(tmp_path):
    synthetic = "video_folder,exits,re-enter,skip\nJapanese_Street_005,3,9,\nMiami_001,,,yes\n"
    tables = {
        "Synthetic_processed/Synthetic_ExitReenter.csv": synthetic,
        "Real_Raw/Real_ExitReenter.csv": "id,exit,reenter\n7.0,1,2\n8,1,2\n",
        "Real_Selected.csv": "ID,Availability\n7,Yes\n8,maybe\n",
    }
    write(tmp_path, tables)
    cases = read_cases(MemoBenchSettings(data=str(tmp_path)), Listing())
    assert [(case.id, case.scene) for case in cases] == [
        ("Japanese_Street_005", "Japanese_Street"),
        ("007", "real"),
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("7,9,2", "row 2: the subject re-enters at frame 2"),
        ("7,,2", "row 2: `exit` is missing"),
        ("7,1.5,2", "row 2: `exit` should be a whole number"),
        ("7,1,2\n007,1,3", "row 3: clip 007 is listed twice"),
    ],
)
def test_a_bad_phase_row_is_named(tmp_path, rows, message):
    write(tmp_path, {"Real_Raw/Real_ExitReenter.csv": f"id,exit,reenter\n{rows}\n"})
    with pytest.raises(UserError, match=f"Real_ExitReenter.csv, {message}"):
        read_cases(MemoBenchSettings(data=str(tmp_path)), Listing())
