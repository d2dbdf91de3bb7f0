"""Feature vectors whose entries are in unlike units."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from drotheory.cli import app
from drotheory.train.run import Run


@pytest.fixture
def command(tmp_path, rng):
    """The label is the sign of a small feature, which stands beside an income."""
    x = rng.normal(size=(500, 2))
    np.savez(data := tmp_path / "table.npz", x=x * [0.01, 3e4] + [0, 5e4], y=x[:, 0] > 0)
    flags = ["--data", str(data), "--out", str(tmp_path / "out"), "--device", "cpu"]
    return lambda *words: CliRunner().invoke(app, [*words, *flags])


def test_a_large_feature_does_not_drown_a_small_one(command, tmp_path):
    assert command("train", "--epochs", "5").exit_code == 0
    run = Run(tmp_path / "out")
    assert run.correct().test.mean() > 0.9
    np.testing.assert_allclose(run.data().train.inputs.numpy().std(0).ravel(), 1, rtol=1e-4)


@pytest.mark.parametrize("words", ["train", "sweep --seeds 2 --jobs 1 --wsgd 0.5,0.3"])
def test_a_run_with_one_scale_opens_and_is_not_continued(command, tmp_path, words):
    assert command(*words.split(), "--epochs", "1").exit_code == 0
    path = min((tmp_path / "out").rglob("run.json"))
    record = json.loads(path.read_text())
    record["data"] |= {"mean": [0.0], "std": [1e4]}
    path.write_text(json.dumps(record))
    assert Run(path.parent).data().train.inputs[..., 1].mean() == pytest.approx(5, abs=0.5)
    result = command(*words.split(), "--epochs", "1")
    assert result.exit_code == 2
    assert "one scale" in result.stderr
