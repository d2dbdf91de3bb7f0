import io
import json
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest

G = np.random.default_rng(0).integers(-100, 100, (6, 3)).astype(np.int8)


def saved(*arrays):
    stream = io.BytesIO()
    for array in arrays:
        np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("matrix", "flags", "axis"), [(G, (), "rows"), (G.T.astype(">f2"), ("--columns",), "columns")]
)
def test_the_prediction_is_the_mean_over_all_batches(run, tmp_path, matrix, flags, axis):
    np.save(file := tmp_path / "G.npy", matrix)
    sizes = ("--batch-size", 1, 2, "--batch-size", 6)
    record = json.loads(run("gradients", file, *sizes, *flags, "--json").stdout)
    assert list(record["predicted"]) == ["1", "2", "6"]
    for k, predicted in record["predicted"].items():
        steps = [np.square(G[list(b)].mean(0)).sum() for b in combinations(range(6), int(k))]
        assert predicted == pytest.approx(np.mean(steps))
        assert record["sampled"][k]["value"] == pytest.approx(predicted, 0.4 if k == "2" else 1e-9)
    assert f"The 6 {axis} were taken as the examples" in run("gradients", file, *flags).stdout


def test_the_noise_scale_and_a_batch_larger_than_the_sample(run, tmp_path):
    rows = np.random.default_rng(0).normal(0.5, 1, (400, 5))  # tr Σ = 5 and ‖∇R‖² = 1.25
    np.save(file := tmp_path / "G.npy", rows)
    record = json.loads(run("gradients", file, "--batch-size", 1000, "--json").stdout)
    low, high = record["noise_scale"]["low"], record["noise_scale"]["high"]
    assert low < 4 < high < 2 * low
    assert (record["predicted"], record["sampled"]) == ({"1000": pytest.approx(1.255, 0.15)}, {})
    np.save(file, rows - rows.mean(0))
    assert "cannot be told from 0" in " ".join(run("gradients", file).stdout.split())


def test_it_plots_and_needs_no_torch(tmp_path):
    np.save(tmp_path / "G.npy", G)
    code = (
        "import sys; from drotheory.cli import app; app(standalone_mode=False); "
        "assert 'torch' not in sys.modules"
    )
    flags = ["gradients", tmp_path / "G.npy", "--plot", tmp_path / "g.svg"]
    subprocess.run([sys.executable, "-c", code, *flags], check=True)
    assert "<svg" in (tmp_path / "g.svg").read_text("utf-8")
    assert "sampled" in (tmp_path / "g.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (saved(G[:1]), ("--batch-size", 4), "say nothing of a batch of 4"),
        (saved(G), ("--batch-size", 0), "at least 1"),
        (saved(G), ("--plot", "g.jpg"), "must end in"),
        (saved(G[0]), (), "shape (3,)"),
        (saved(G, G), (), "more data follows"),
        (saved(G)[:-1], (), "cut off"),
        (saved(G.astype(object)), (), "Python objects"),
        (saved(G * 1j), (), "real numbers"),
        (saved([[1, 2], [3, np.nan]]), (), "index 1"),
        (saved([[1e200]]), (), "overflow"),
        (b"1,2\n3,4\n", (), "np.save"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_a_wrong_call_names_its_cause(run, tmp_path, content, flags, message):
    (tmp_path / "G.npy").write_bytes(content)
    result = run("gradients", tmp_path / "G.npy", *flags)
    assert result.exit_code == 2
    assert message in result.stderr
