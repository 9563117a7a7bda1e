import os

import pytest
from hypothesis import settings

from scripted_server import ScriptedServer
from worldgauge.store import Store

# Two workers share the cores, and torch threads that spin while idle would starve each other.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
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
