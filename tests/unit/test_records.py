import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from worldgauge.benchmarks.videoscience.records import RubricRecord
from worldgauge.errors import UserError
from worldgauge.io.records import read_record, write_record
from worldgauge.notes import Note
from worldgauge.scoring.evaluation import Evaluation, Sample

# Half of a surrogate pair comes from a reply that is cut mid-character, or from a file name in another encoding.
texts = st.text(max_size=8) | st.just("cut \ud83d")


@given(texts, st.floats(allow_nan=False, allow_infinity=False))
def test_any_text_and_number_come_back_from_a_record(tmp_path_factory, text, number):
    path = tmp_path_factory.getbasetemp() / "record.json"
    records = [
        Evaluation([Sample(text, text, {"m": number}, {"label": text})], failed={text: text}, notes=[Note(text)]),
        RubricRecord(id=text, run=1, path=text, field="", cv_metrics=None, reply=text, explanations={text: [text]}),
    ]
    for record in records:
        write_record(path, record)
        assert read_record(path, type(record)) == record


def test_a_file_of_another_shape_is_named_with_its_field(tmp_path):
    (tmp_path / "odd.json").write_text(json.dumps({"expected": "many"}))
    with pytest.raises(UserError, match="odd.json: `expected` is not as worldgauge writes it"):
        read_record(tmp_path / "odd.json", Evaluation)
