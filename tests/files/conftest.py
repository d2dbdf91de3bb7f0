import pytest

from drotheory.files import losses


@pytest.fixture
def read(tmp_path, monkeypatch):
    """The losses in a text."""
    monkeypatch.setattr(losses.table, "_BLOCK", 2**12)  # so that small files have many
    monkeypatch.setattr(losses.table, "_LEAST_BLOCK", 2**9)

    def from_text(text, **options):
        path = tmp_path / "losses.csv"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return losses.read(path, losses.Options(**options))

    return from_text
