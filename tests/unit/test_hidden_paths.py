"""No folder of this machine reaches a bundle or a page, and nothing else is touched."""

import pytest

from worldgauge.report.hidden_paths import PathHider


@pytest.mark.parametrize(
    "text", ["/home/secret/a.mp4", "007: /mnt/secret/b/a.mp4: damaged", "../../secret/a.mp4", "in '/my secret/x/a.mp4'"]
)
def test_folders_go_and_the_file_name_stays(text):
    hidden = PathHider(["/my secret/x"]).in_json({text: [text]})
    assert "secret" not in str(hidden) and str(hidden).count("a.mp4") == 2


def test_other_slashes_stay_and_different_paths_stay_different():
    text = "S / 5, and/or Qwen/Qwen3.5-27B at https://example.org/a/b, FRAMES/ or runs/seed1/a.mp4"
    assert PathHider([]).in_text(text) == text
    assert PathHider([], "{}/").in_text("/a/model") != PathHider([], "{}/").in_text("/b/model")
