import json
import math
import re
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from drotheory.cli import app
from drotheory.files import audits

torch = pytest.importorskip("torch")

from drotheory.train.audit import gaps, run_folder, signs  # noqa: E402
from drotheory.train.gradients.loaders import Loader, subsample  # noqa: E402
from drotheory.train.gradients.objective import Objective  # noqa: E402
from drotheory.train.run import Run  # noqa: E402
from drotheory.train.settings import Settings  # noqa: E402
from drotheory.weights import TopK  # noqa: E402

QUICK = ("--examples", 48, "--sign-steps", 3, "--device", "cpu")
#: Rich's markup and matplotlib's mathematics, both malformed.
NAME = "[b]$x^^$"


def call(*arguments):
    return CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)


def trained(folder, *flags):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, 4)).astype(np.float32)
    np.savez(folder / f"{NAME}.npz", x=x, y=x[:, 0] > 0)
    settings = ("--data", folder / f"{NAME}.npz", "--batch-size", 16, "--learning-rate", 0.01)
    assert (
        call("train", "--out", folder / "run", *settings, "--device", "cpu", *flags).exit_code == 0
    )
    return folder / "run"


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    folder = trained(tmp_path_factory.mktemp("audit"), "--epochs", 2, "--wsgd", "0.5,0.3")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = call("audit", folder, *QUICK)
    assert result.exit_code == 0
    assert before == {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    return Run(folder), audits.read(folder / "audit" / "audit.json"), result.stdout


def test_it_writes_each_figure_with_its_data_and_keeps_names_as_text(audited):
    run, record, printed = audited
    images = list((run.folder / "audit").glob("*.png"))
    assert len(images) == 6
    assert all(image.with_suffix(".csv").is_file() for image in images)
    assert NAME in printed
    assert record["run"]["data"] == f"{NAME}.npz"


def test_robust_losses_and_the_finite_class_bound_match_the_model(audited):
    run, record, _ = audited
    inputs, labels = run.data().test
    with torch.no_grad():
        losses = 1 - run.model()(inputs).softmax(1)[range(len(labels)), labels].numpy()
    m, entry = len(losses), record["sets"]["cvar"]
    worst_fifth = np.sort(losses)[-m // 5 :].mean()
    assert entry["loss"]["test"][-1] == pytest.approx(worst_fifth, rel=1e-4)
    slack = 5 * math.sqrt(math.log(2 / 0.05) / (2 * m))
    assert entry["bounds"]["finite_class"][-1]["value"] == pytest.approx(
        worst_fifth + slack, rel=1e-4
    )
    assert not record["sets"]["wsgd"]["bounds"]["held_out"][-1]["vacuous"]


def test_errors_are_those_of_the_model(audited, tmp_path):
    run = audited[0]
    assert call("audit", run.folder, *QUICK, "--errors", "--out", tmp_path).exit_code == 0
    record, (inputs, labels) = audits.read(tmp_path / "audit.json"), run.data().test
    rates = [float((run.model(e)(inputs).argmax(1) != labels).double().mean()) for e in (1, 2)]
    assert record["sets"]["mean"]["loss"]["test"] == pytest.approx(rates)
    assert record["loss"] == "the 0-1 error"


def test_theorem_1_predicts_real_batches(audited):
    for gradients in audited[1]["gradients"]:
        single, *larger = gradients["updates"]
        assert single["sampled"]["value"] == pytest.approx(single["predicted"], rel=1e-4)
        for update in larger:
            width = update["sampled"]["high"] - update["sampled"]["low"]
            assert abs(update["sampled"]["value"] - update["predicted"]) < 2 * width


def test_estimates_are_labelled(audited):
    assert audited[2].count("at estimated constants") == 2
    assert "Unchecked" in audited[2]


def test_a_negative_r_and_a_single_checkpoint(tmp_path):
    folder = trained(tmp_path, "--epochs", 1, "--wsgd", "0.5,-0.1")
    record = json.loads(call("audit", folder, *QUICK, "--json", "--format", "svg").stdout)
    assert "negative weights" in record["sets"]["wsgd"]["note"]
    assert "held_out" not in record["sets"]["wsgd"]["bounds"]
    assert list(record["estimates"]) == ["theorem_5"]


def test_a_run_whose_test_part_leaks_has_no_certificate(tmp_path):
    x = np.random.default_rng(0).normal(size=(230, 4)).astype(np.float32)
    train, test = x[:200], x[190:]
    labels = {"y_train": train[:, 0] > 0, "y_test": test[:, 0] > 0}
    np.savez(tmp_path / "leaky.npz", x_train=train, x_test=test, **labels)
    settings = ("--data", tmp_path / "leaky.npz", "--epochs", 2, "--device", "cpu")
    assert call("train", "--out", tmp_path / "run", *settings).exit_code == 0
    printed = call("audit", tmp_path / "run", *QUICK).stdout
    assert "Nothing is certified: 10 of the 40 test examples" in printed
    assert not re.search("Certified|certificate|any class", printed)
    assert "held_out" not in (tmp_path / "run" / "audit" / "audit.json").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "message"),
    [((), "run.json"), (("--delta", 2), "delta"), (("--examples", 1), "examples")],
)
def test_a_wrong_call_names_its_cause_and_makes_nothing(tmp_path, flags, message):
    result = call("audit", tmp_path, *flags)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_damaged_record_is_named(audited, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(audited[1] | {"epochs": ["one"]}))
    with pytest.raises(ValueError, match=r"record\.epochs\.0"):
        audits.read(tmp_path / "a.json")


def test_the_measured_gap_of_a_coin_is_the_binomial_quantile():
    coin = np.array([[0.0, 1.0] * 200])
    gap = gaps.resampling_gap(
        coin, TopK(400, 400), delta=0.05, draws=3000, rng=np.random.default_rng(0)
    )
    assert gap == pytest.approx(1.645 * 0.5 / 20, rel=0.1)


@pytest.mark.parametrize(
    ("inputs", "least", "most"), [(torch.eye(32), 0.2, 0.5), (torch.zeros(32, 32), 0, 0.1)]
)
def test_signs_are_fitted_only_where_examples_differ(inputs, least, most):
    model = torch.nn.Linear(32, 2)
    torch.nn.init.zeros_(model.weight), torch.nn.init.zeros_(model.bias)
    targets, rng = torch.zeros(32, dtype=torch.int64), np.random.default_rng(0)
    objective = Objective(model, run_folder.cross_entropy)
    examples = subsample(Loader(5 * inputs, targets), 32, rng)
    found = signs.lower_estimate(
        objective, run_folder.MISSED, examples, steps=60, delta=0.05, rng=rng
    )
    assert least <= found["value"] <= most


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (torch.AcceleratorError("CUDA error: busy"), "the device failed (CUDA error: busy)"),
        (torch.OutOfMemoryError(), "use a smaller --examples"),
    ],
)
def test_a_gpu_that_fails_gives_a_line_and_no_traceback(tmp_path, monkeypatch, error, message):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(run_folder, "audit_run", fail)
    result = call("audit", trained(tmp_path, "--epochs", 1), *QUICK)
    assert (result.exit_code, message in result.stderr) == (1, True)


def test_an_audit_crops_and_flips_each_image_as_training_does():
    settings = Settings(pad=1, flip=True)
    run = SimpleNamespace(mean=[5.0], std=[2.0], settings=settings)
    pixels = torch.arange(1.0, 4 * 60 + 1).view(60, 1, 2, 2)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        found = run_folder._augmented(run, (pixels - 5) / 2) * 2 + 5
    choices = set()
    for image, padded in zip(found, torch.nn.functional.pad(pixels, (1,) * 4), strict=True):
        crops = [padded[:, i : i + 2, j : j + 2] for i in range(3) for j in range(3)]
        crops += [crop.flip(2) for crop in crops]
        choices.add([torch.equal(image, crop) for crop in crops].index(True))
    assert len(choices) > 12
