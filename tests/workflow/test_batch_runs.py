"""A batch run that is killed at any step ends with the live run's scores, and buys nothing twice."""

import json
import threading

import pytest

from batch_server import BatchServer
from harness import Project, kill
from judging import worldreason_config
from scripted_server import Raw, well_behaved

TARGET = "worldreasonbench_score"
# The moment before a step is the moment after the one before it, except where the service has yet to act.
STEPS = [("after", "upload"), ("before", "create"), ("after", "create"), ("after", "list"), ("after", "poll")]
STEPS += [("after", "download"), ("after", "delete")]


def graded_by_question(seen):
    if "Mark their answer" in seen.text:
        return json.dumps({"score": int("1-a-0" in seen.text or "temporal?" in seen.text)})
    return well_behaved(seen)


@pytest.mark.slow
def test_a_run_killed_at_each_step_buys_each_answer_once(tmp_path):
    config = worldreason_config(tmp_path)
    config["generators"]["twin"] = config["generators"]["gen"]
    with BatchServer(graded_by_question) as server:
        live = Project(tmp_path, config | {"judge": server.judge(batch=False), "results": "live"})
        live.run(TARGET)
        bought_live = sorted(json.dumps(seen.body, sort_keys=True) for seen in server.seen)
        server.seen.clear()
        batched = Project(tmp_path, config | {"judge": server.judge(input_price=1, output_price=1)})
        for moment, step in STEPS:
            reached, killed = threading.Event(), threading.Event()

            def hold(name, step=step, reached=reached, killed=killed):
                if name != step:
                    return None
                reached.set()
                killed.wait()
                return Raw(503, {})

            server.before = server.after = lambda _: None
            setattr(server, moment, hold)
            process = batched.start(TARGET)
            assert reached.wait(120), (moment, step)
            kill(process)
            killed.set()
            if step == "poll":
                plan = batched.run("plan")
                assert "and 10 in batches that are sent" in plan and "in batches at half the price" in plan
        server.before = server.after = lambda _: None
        batched.run(TARGET)
    assert sorted(json.dumps(seen.body, sort_keys=True) for seen in server.seen) == bought_live
    assert len(server.batches) == 2  # the answers and ratings of both generators, and then the gradings
    assert batched.scores("gen", "worldreasonbench") == live.scores("gen", "worldreasonbench")
    assert live.scores("gen", "worldreasonbench")["qa_accuracy"] == 0.625
    assert batched.stored("answers").keys() and not list(batched.results.glob("cache/batches/*/*"))
