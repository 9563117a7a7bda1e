import os
import signal

import pytest
from hypothesis import settings

from scripted_server import ScriptedServer
from worldgauge.io.store import Store

# Two workers share the cores, and torch threads that spin while idle would starve each other.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# A script's background job ignores Ctrl-C, and so would the runs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
pytest.register_assert_rewrite("harness")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "cache")


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running
