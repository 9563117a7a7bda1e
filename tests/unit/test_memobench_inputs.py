import pytest

from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.memobench.benchmark import MemoBench
from worldgauge.benchmarks.memobench.data import MemoCase, truth_path, with_subjects
from worldgauge.benchmarks.memobench.listing import find_clips
from worldgauge.errors import UserError


def settings_for(data):
    return validate({"memobench": {"data": str(data), "metrics": ["pixel"]}})


def cases_in(data):
    return list(MemoBench().listing(settings_for(data)).cases.values())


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
    cases = cases_in(tmp_path)
    assert [(case.id, case.scene) for case in cases] == [
        ("Japanese_Street_005", "Japanese_Street"),
        ("007", "real"),
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("7,9,2", "row 2: the subject re-enters at frame 2"),
        ("7,soon,2", "row 2: `exit` should be a plain number"),
        ("7,,2", "row 2 .clip 7.: blank exit"),
        ("7,1.5,2", "row 2: `exit` should be a whole number"),
        ("7,1,2\n007,1,3", "row 3: clip 007 is listed twice"),
    ],
)
def test_a_bad_phase_row_is_named(tmp_path, rows, message):
    write(tmp_path, {"Real_Raw/Real_ExitReenter.csv": f"id,exit,reenter\n{rows}\n"})
    with pytest.raises(UserError, match=f"Real_ExitReenter.csv, {message}"):
        cases_in(tmp_path)


def test_a_row_with_blank_boundaries_is_named_and_skipped(tmp_path):
    tables = {
        "Synthetic_processed/Synthetic_ExitReenter.csv": "video_folder,exits,re-enter\nA_001,3,9\nA_002,3,N/A\n",
        "Real_Raw/Real_ExitReenter.csv": "id,exit,reenter,remark\n7,,,\n8,0,2,\n,,,to do\n",
    }
    write(tmp_path, tables)
    listing = MemoBench().listing(settings_for(tmp_path))
    assert list(listing.cases) == ["A_001", "008"]
    assert [note.partition(".csv, ")[2] for note in listing.notes] == [
        "row 3 (clip A_002): blank reenter.",
        "row 2 (clip 7): blank exit and reenter.",
        "row 4: blank exit and reenter.",
    ]


@pytest.mark.parametrize("folder", ["Real_Raw", "Real", "my clips"])
def test_a_split_is_found_by_its_phase_table_and_so_is_the_first_frame_that_the_metadata_names(tmp_path, folder):
    files = dict.fromkeys(["007.mp4", "raw/007_mapanything.npz", "FRAMES/1.jpg", "FRAMES/2.jpg"], "")
    write(tmp_path / "data" / folder / "007", files)
    tables = {
        f"{folder}/Real_ExitReenter.csv": "id,exit,reenter\n7,1,2\n",
        "sam3_metadata/real_metadata.csv": "video_id,prompt,full_image_path\n7,Pan,data/Real_Raw/007/FRAMES/2.jpg\n",
    }
    write(tmp_path / "data", tables)
    [case] = cases_in(tmp_path)
    [video] = MemoBench.generator_inputs.videos_to_make(settings_for(tmp_path), Listing(cases={case.id: case})).videos
    found = truth_path(tmp_path / "data", case), video.poses, video.first_frame
    assert found == tuple(f"{tmp_path}/data/{folder}/007/{name}" for name in files if name != "FRAMES/1.jpg")


def test_two_phase_tables_of_a_split_are_refused_but_a_link_is_no_second_one(tmp_path):
    write(tmp_path, {"Real/Real_ExitReenter.csv": "id,exit,reenter\n7,1,2\n"})
    (tmp_path / "Real_Raw").symlink_to("Real")
    assert [case.id for case in cases_in(tmp_path)] == ["007"]
    write(tmp_path, {"old/real_exitreenter.xlsx": ""})
    with pytest.raises(UserError, match="Real/Real_ExitReenter.csv and .*old/real_exitreenter.xlsx could each be"):
        cases_in(tmp_path)


def test_a_checkout_is_read_from_its_root_whatever_the_case_of_its_files(tmp_path):
    files = {
        "Synthetic_processed/Synthetic_ExitReenter.csv": "video_folder,exits,re-enter\nA_001,3,9\n",
        "Synthetic_processed/A/A_001/camera_full1.CSV": "",
        "Real_Raw/Real_ExitReenter.csv": "id,exit,reenter\n7,1,2\n",
        "Real_Raw/007/007.MP4": "",
        "Real_Raw/007/raw/007_mapanything.NPZ": "",
    }
    write(tmp_path / "data", files)
    synthetic, real = cases_in(tmp_path)
    assert (list(synthetic.pose_files), list(real.pose_files)) == (["csv"], ["npz"])
    assert truth_path(tmp_path / "data", real) == str(tmp_path / "data/Real_Raw/007/007.MP4")
    assert truth_path(tmp_path / "data", synthetic) is None


def test_the_subject_phrase_is_matched_in_any_case(tmp_path):
    rows = "scene,video_id,subject,prompt\nA,1,fox,It Sees a red fox (Subject) running. End\nA,2,fox,No phrase\n"
    write(tmp_path, {"sam3_metadata/synthetic_metadata.csv": rows})
    cases = with_subjects(tmp_path, [MemoCase(f"A_00{n}", "A", "synthetic", 1, 2) for n in (1, 2)], Listing())
    assert [case.subject for case in cases] == ["a red fox (Subject) running", "fox"]
