import json

import pytest

from worldgauge.errors import UserError


@pytest.mark.parametrize("damage", [lambda text: "", lambda text: text[:-9], lambda text: text.replace("0.25", "0.75")])
def test_a_corrupt_entry_is_set_aside_and_never_used(store, damage):
    store.put("features", "abc", {"value": 0.25})
    assert store.get("features", "abc") == {"value": 0.25}
    path = store.path("features", "abc")
    path.write_text(damage(path.read_text()))
    assert store.get("features", "abc") is None
    assert path.with_suffix(".corrupt").exists()


def test_an_entry_from_a_newer_version_is_left_alone(store):
    store.put("answers", "abc", 1)
    store.path("answers", "abc").write_text(json.dumps({"format": 99}))
    with pytest.raises(UserError, match="newer worldgauge"):
        store.get("answers", "abc")
    assert store.path("answers", "abc").exists()
