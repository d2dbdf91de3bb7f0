import itertools
import os
from contextlib import nullcontext

import pytest

from drotheory.files import atomic, verdicts


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")

    def fail():
        with atomic.replacing(path) as stream:
            stream.write(b"half")
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        fail()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_record_reads_back_as_editors_save_it(tmp_path, encoding):
    claims = [{"id": "θ", "verdict": "refuted", "witness": {"x": "1/2"}}]
    (tmp_path / "r.json").write_text(verdicts.dumps(claims), encoding=encoding)
    assert verdicts.read(tmp_path / "r.json") == claims


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 1, "cla', "as JSON"),
        ("[]", "not a record"),
        ('{"format": 2, "claims": []}', "upgrade"),
        ('{"format": 1, "claims": [{}]}', "no id"),
        ('{"format": 1, "claims": [{"id": "a", "witness": 3}]}', "not a JSON object"),
    ],
)
def test_a_damaged_record_is_named(tmp_path, text, message):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(ValueError, match=message) as error:
        verdicts.read(tmp_path / "r.json")
    assert "r.json" in str(error.value)


@pytest.mark.parametrize(("refusals", "left"), [(2, "new"), (9, "old")])
def test_a_file_that_a_reader_holds_is_waited_for(tmp_path, monkeypatch, refusals, left):
    (path := tmp_path / "held.txt").write_text("old")
    replace, tries = os.replace, itertools.count()

    def as_on_windows(source, target):
        if next(tries) < refusals:
            raise PermissionError(13, "Access is denied", str(source))
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr(atomic, "_PAUSES", [0, 0, 0])
    with nullcontext() if left == "new" else pytest.raises(PermissionError, match=r"held\.txt"):
        atomic.replace_together({path: b"new"})
    assert [file.read_text() for file in tmp_path.iterdir()] == [left]
