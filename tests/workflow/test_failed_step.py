"""What `load` gives after the judge has failed on a later checkpoint."""

import pytest

import worldgauge
from clips import video
from harness import Project
from judging import videoscience_config


@pytest.mark.slow
def test_finished_steps_stay_until_their_own_videos_or_settings_change(tmp_path, server):
    config = videoscience_config(tmp_path, names=(), prompts=1) | {"judge": server.judge(max_frames=2)}
    config["generators"] = {"m": {"videoscience": "step{step}"}}
    project = Project(tmp_path, config)

    def make(step, seed):
        video(tmp_path / f"step{step}/vid_001.mp4", seed=seed, count=30)

    def steps_after_a_failed_run():
        project.run("videoscience", fails=True)
        with pytest.warns(UserWarning, match="failed or did not finish"):
            return sorted(set(worldgauge.load(project.results).scores.step))

    make(1, seed=1)
    make(2, seed=2)
    config["generators"]["m"]["table_step"] = 3
    assert "The table_step of m is 3" in project.run("videoscience", fails=True) and not server.seen
    del config["generators"]["m"]["table_step"]
    project.run("videoscience")

    config["judge"]["max_requests"] = 0
    make(3, seed=3)
    assert steps_after_a_failed_run() == [1, 2]
    make(2, seed=4)
    assert steps_after_a_failed_run() == [1]
    config["judge"]["max_frames"] = 3
    project.run("videoscience", fails=True)
    with pytest.raises(worldgauge.UserError, match="outdated or missing"):
        worldgauge.load(project.results)
