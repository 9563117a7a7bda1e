"""A clock for races, so that no test depends on real speed."""


class ScriptedClock:
    """Whatever is timed takes one second, unless it says otherwise."""

    def __init__(self):
        self._now = 0.0

    def perf_counter(self):
        self._now += 1
        return self._now

    def take(self, seconds):
        self._now += seconds - 1
