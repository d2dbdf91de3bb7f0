import os
import threading
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from drotheory.files import losses
from drotheory.files.losses import Options

X = np.array([0.5, 1.25, 3.0])


@pytest.fixture
def npy(tmp_path):
    def read(array, column=None):
        np.save(tmp_path / "x.npy", array)
        return losses.read(tmp_path / "x.npy", Options(column=column)).values.tolist()

    return read


@pytest.fixture
def npz(tmp_path):
    def read(column=None, **arrays):
        np.savez_compressed(tmp_path / "x.npz", **arrays)
        return losses.read(tmp_path / "x.npz", Options(column=column)).values.tolist()

    return read


def test_vectors_of_every_kind(npy):
    record = np.rec.fromarrays([[7, 8, 9], X], names="id,Loss")
    for array in (X, X[:, None], X[None], X.astype("f2"), X.astype(">f4"), X.astype(str), record):
        assert npy(array) == X.tolist()
    assert npy(X > 1) == [0, 1, 1]
    assert npy(np.asfortranarray(np.c_[-X, X]), "2") == X.tolist()


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.ones((3, 2)), r"shape \(3, 2\).*--column"),
        (np.ones((2, 2, 2)), "shape"),
        (np.float64(1), "one number"),
        (np.ones(0), "empty"),
        (X * 1j, "0.5j.* is not a finite number"),
        (np.array(["0.5", "high"]), "row 2: 'high' is not a finite number"),
        (X.astype(object), "Python objects"),
        (np.array([1, 2, np.nan]), r"row 3 \(index 2\).*nan"),
    ],
)
def test_refused(npy, array, cause):
    with pytest.raises(ValueError, match=cause):
        npy(array)


def test_which_array(npz):
    assert npz(labels=[1, 2, 3], Losses=X) == X.tolist()
    assert npz(nll=X, seed=3, names=["a", "b", "c"]) == X.tolist()
    assert npz("b", a=-X, b=X, settings={"lr": 1}) == X.tolist()
    with pytest.raises(ValueError, match=r"--column.*1 'a', 2 'b'"):
        npz(a=X, b=X)
    with pytest.raises(ValueError, match="Python objects"):
        npz(loss=X.astype(object))


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
@pytest.mark.parametrize("kept", [9, 60, -8])
def test_a_cut_off_file(tmp_path, save, kept):
    path = tmp_path / "cut"
    with path.open("wb") as file:
        save(file, X)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ValueError, match="cut: the file is cut off"):
        losses.read(path)


def test_batches_saved_one_after_another(tmp_path):
    with (tmp_path / "x.npy").open("wb") as file:
        np.save(file, X)
        np.save(file, X)
    with pytest.raises(ValueError, match="more data follows"):
        losses.read(tmp_path / "x.npy")


def test_a_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "x.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(ValueError, match="CSV UTF-8"):
        losses.read(tmp_path / "x.xlsx")


def test_the_limit_holds_before_unpacking(npz, monkeypatch):
    monkeypatch.setattr(losses.records, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="unpacks"):
        npz(loss=np.zeros(1000))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=("1\n2\n",), daemon=True).start()
    assert losses.read(pipe).values.tolist() == [1, 2]


def test_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(ValueError, match="cannot read"):
            losses.read(path)


def test_parquet(tmp_path):
    columns = {
        "nll": X.astype("f4"),
        "w": [1, 2, 0],
        "site": pa.array([*"bab"]).dictionary_encode(),
    }
    parquet.write_table(pa.table(columns | {"__index_level_0__": [7, 3, 9]}), tmp_path / "x")
    found = losses.read(tmp_path / "x", Options(weights="w", groups="site"))
    assert (found.values.tolist(), found.weights.tolist()) == (X.tolist(), [1, 2, 0])
    assert [found.labels[i] for i in found.groups] == [*"bab"]


def test_parquet_decimals_are_the_nearest_floats(tmp_path):
    cells = [f"0.{i:03}" for i in range(1000)]
    parquet.write_table(
        pa.table({"loss": pa.array(cells).cast(pa.decimal128(9, 3))}), tmp_path / "x"
    )
    assert losses.read(tmp_path / "x").values.tolist() == [*map(float, cells)]


def test_arrays_beside_the_losses_have_their_length(tmp_path):
    np.savez(tmp_path / "x.npz", loss=X, site=[3, 1, 3], w=[1, 2])
    found = losses.read(tmp_path / "x.npz", Options(groups="site"))
    assert [found.labels[i] for i in found.groups] == [*"313"]
    with pytest.raises(ValueError, match="3 losses, but 2"):
        losses.read(tmp_path / "x.npz", Options(weights="w"))
