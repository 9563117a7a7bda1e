"""What a job logs reaches its file, and all but the details reach the run's output."""

import subprocess
import sys

JOB = """
from worldgauge.workflow.job import log
from worldgauge.workflow.job import start_log

start_log("job.log")
log.getChild("part").debug("a detail")
log.getChild("part").info("a step")
"""


def test_details_go_to_the_file_alone(tmp_path):
    job = subprocess.run([sys.executable, "-c", JOB], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert job.stderr == "a step\n"
    assert (tmp_path / "job.log").read_text() == "a detail\na step\n"
