import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from typer.main import get_command
from typer.testing import CliRunner

from drotheory.cli import app
from drotheory.files import sweeps
from drotheory.report import sweep as section
from drotheory.report.sweep_latex import latex
from drotheory.train.runs import trainer
from drotheory.train.sweep.summary import at_chance

FLAGS = ("--wsgd", "0.5,0.3", "--epochs", 2)
pytestmark = pytest.mark.usefixtures("no_plot")


def test_it_takes_every_flag_of_train():
    train, sweep = (
        {p.name for p in get_command(app).commands[c].params} for c in ("train", "sweep")
    )
    assert train <= sweep


def test_the_summary_is_that_of_the_runs_which_are_those_of_train(sweep, summary, tmp_path):
    result = sweep(tmp_path, *FLAGS, "--seeds", 3, "--control", "g2", "--control", "matched")
    assert result.exit_code == 0
    assert result.stdout.index("Estimated cost") < result.stdout.index("95% interval")
    assert result.stdout.count("remarks that G2") == 2
    record = summary(tmp_path)
    assert (record["format"], len(record["runs"]), len(record["comparisons"])) == (1, 12, 5)
    last = {}
    for run in record["runs"]:
        lines = (tmp_path / run["folder"] / "metrics.jsonl").read_text().splitlines()
        last.setdefault(run["method"], []).append(json.loads(lines[-1]))
    rows = list(csv.DictReader((tmp_path / "summary.csv").read_text().splitlines()))
    assert len(rows) == 30
    for row in rows:
        a, b = ([x[row["measure"]] for x in last[row[side]]] for side in ("method", "baseline"))
        expected = (np.mean(a), np.mean(b), *stats.ttest_rel(a, b).confidence_interval())
        found = [float(row[key]) for key in ("method_mean", "baseline_mean", "low", "high")]
        assert found == pytest.approx(expected)
    same = ["train", *map(str, FLAGS), "--out", str(tmp_path / record["runs"][1]["folder"])]
    assert "already finished" in CliRunner().invoke(app, same).stdout


def test_it_skips_extends_and_refuses_other_settings(sweep, summary, contents, tmp_path):
    out = tmp_path / "sweep"
    assert "Estimated cost" in sweep(out, *FLAGS, "--dry-run").stdout
    assert not out.exists()
    assert "One seed is too few" in sweep(out, *FLAGS, "--seeds", 1).stdout
    assert "2 finished, 2 to train" in sweep(out, *FLAGS, "--seeds", 2).stdout
    before = contents(out)
    assert "0 to train" in sweep(out, *FLAGS, "--seeds", 1).stdout
    for flags, cause in (
        (("--wsgd", "0.5,0.3", "--epochs", 3), "its epochs is 2, not 3"),
        (("--wsgd", "0.5,0", "--epochs", 2), "WSGD(0.5, 0.3) of mlp on digits, which is left out"),
        ((*FLAGS, "--train-size", 500), "its train_size is null, not 500"),
        ((*FLAGS, "--seed", 1), "its seed is 0, not 1"),
    ):
        refused = sweep(out, *flags)
        assert (refused.exit_code, cause in refused.stderr) == (2, True)
    assert contents(out) == before
    assert "4 finished, 2 to train" in sweep(out, *FLAGS, "--seeds", 2, "--control", "g2").stdout
    assert len(summary(out)["runs"]) == 6


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "add --wsgd"),
        (("--wsgd", "0.5,-1"), "W <= 0"),
        ((*FLAGS, "--seeds", 0), "seeds must be"),
        ((*FLAGS, "--control", "adam"), "no control"),
        ((*FLAGS, "--control", "matched", "--generator", "G2"), "add --generator G1"),
        ((*FLAGS, "--model", "vgg-16"), "needs images"),
        ((*FLAGS, "--pad", 8), "pad must be"),
        (("--preset", "table-1", "--data", "digits"), "no rows for digits"),
        (("--preset", "table-2"), "There are: table-1"),
    ],
)
def test_a_wrong_call_writes_nothing(sweep, tmp_path, flags, cause):
    result = sweep(tmp_path / "sweep", *flags)
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert not (tmp_path / "sweep").exists()


def test_a_folder_of_other_files_is_refused(sweep, tmp_path):
    (tmp_path / "summary.json").write_text("mine")
    assert "not a sweep" in sweep(tmp_path, *FLAGS).stderr
    assert (tmp_path / "summary.json").read_text() == "mine"


def test_a_failed_run_is_shown_and_only_its_pair_is_left_out(sweep, summary, tmp_path):
    assert sweep(tmp_path, *FLAGS, "--seeds", 1).exit_code == 0
    blocked = tmp_path / "runs/digits/mlp/sgd/seed-1"
    blocked.write_text("in the way")
    result = sweep(tmp_path, *FLAGS, "--seeds", 3, "--together", 3)
    assert result.exit_code == 1
    assert "Runs that do not count" in result.stdout
    record = summary(tmp_path)
    assert [run["status"] == "failed" for run in record["runs"]] == [0, 0, 1, 0, 0, 0]
    assert [(c["seeds"], c["left_out"]) for c in record["comparisons"]] == [([0, 2], [1])]
    blocked.unlink()
    assert sweep(tmp_path, *FLAGS, "--seeds", 3).exit_code == 0
    assert summary(tmp_path)["comparisons"][0]["seeds"] == [0, 1, 2]


def test_runs_that_all_diverge_still_leave_a_summary(sweep, summary, tmp_path):
    result = sweep(tmp_path, *FLAGS, "--seeds", 1, "--learning-rate", 1e20)
    assert (result.exit_code, "No pair is complete" in result.stdout) == (1, True)
    assert ["diverged" in run["error"] for run in summary(tmp_path)["runs"]] == [True, True]
    assert "diverged" in section.section(tmp_path, 1, figures=True).body


@pytest.fixture(scope="module")
def table_1(sweep, tmp_path_factory):
    """One row, on an image of CIFAR-10's shape for each class."""
    folder = tmp_path_factory.mktemp("table-1")
    x = np.random.default_rng(0).integers(256, size=(10, 32, 32, 3), dtype=np.uint8)
    np.savez(folder / "my_copy.npz", x_train=x, y_train=range(10), x_test=x, y_test=range(10))
    flags = ("--preset", "table-1", "--model", "resnet-44", "--epochs", 1, "--seeds", 1)
    with pytest.MonkeyPatch.context() as patch:  # one step learns nothing
        patch.setattr("drotheory.train.sweep.summary.at_chance", lambda *_: None)
        assert sweep(folder / "sweep", *flags, "--data", folder / "my_copy.npz").exit_code == 0
    return folder, flags


def test_a_local_copy_stands_beside_the_papers_figures_and_may_move(
    sweep, summary, table_1, monkeypatch
):
    monkeypatch.setattr("drotheory.train.sweep.summary.at_chance", lambda *_: None)
    folder, flags = table_1
    printed = summary(folder / "sweep")["comparisons"][0]["paper"]
    assert printed["method"]["test_accuracy"] == 0.9424
    assert printed["baseline"]["train_l2_ball"] == 0.0005902
    moved = shutil.copy(folder / "my_copy.npz", folder / "moved.npz")
    text = " ".join(sweep(folder / "sweep", *flags, "--data", moved).stdout.split())
    assert "0 to train" in text
    assert "same, Table 1 94.24 93.60 +0.64" in text
    assert "not the paper's experiment: epochs 1, not 600; 10 training and 10 test images" in text


def test_text_stays_text_in_latex_and_on_the_page(table_1, tmp_path, monkeypatch):
    monkeypatch.undo()  # this one draws
    record = sweeps.read(table_1[0] / "sweep/summary.json")
    record.comparisons[0].data = r"<b>$\oops{ 5% & #_~^"
    record.runs[0].status, record.runs[0].error = "failed", "数据 <i>"
    sweeps.write(tmp_path / "summary.json", record)
    body = section.section(tmp_path, 1, figures=True).body
    assert ("<b>" in body, "<i>" in body, "&lt;b&gt;" in body, "<img" in body) == (0, 0, 1, 1)
    assert r"\$\textbackslash{}oops\{ 5\% \& \#\_" in latex(record)
    if shutil.which("pdflatex"):
        page = rf"\documentclass{{article}}\begin{{document}}{latex(record)}\end{{document}}"
        (tmp_path / "page.tex").write_text(page)
        subprocess.run(["pdflatex", "-halt-on-error", "page.tex"], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(None, "holds no"), ("{", "as JSON"), ('{"format": 2}', "upgrade"), ("[]", "not a sweep's")],
)
def test_the_report_refuses_what_is_no_summary(tmp_path, text, cause):
    pytest.importorskip("z3")
    if text:
        (tmp_path / "summary.json").write_text(text)
    call = ["report", "--sweep", str(tmp_path), "--out", str(tmp_path / "report.html")]
    result = CliRunner().invoke(app, call)
    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_the_report_takes_a_sweep_without_torch(table_1, tmp_path):
    pytest.importorskip("z3")
    code = (
        "import sys; from drotheory.cli import app; app(standalone_mode=False); "
        "assert 'torch' not in sys.modules"
    )
    flags = ["--no-figures", "--jobs", "1", "--sweep", table_1[0] / "sweep"]
    call = ["report", "table-1.wins", "--out", tmp_path / "r.html", *flags]
    subprocess.run([sys.executable, "-c", code, *call], check=True)
    assert "<td>94.24</td>" in (tmp_path / "r.html").read_text("utf-8")


def test_a_run_that_ends_at_chance_has_failed_and_is_not_averaged_in(
    sweep, summary, tmp_path, monkeypatch
):
    def dead_at_seed_1(settings, *rest, build=trainer.initial_model):
        model = build(settings, *rest)
        if settings.seed == 1 and settings.wsgd is None:
            for parameter in model.parameters():
                parameter.data.zero_()
        return model

    monkeypatch.setattr(trainer, "initial_model", dead_at_seed_1)
    result = sweep(tmp_path, *FLAGS, "--seeds", 3)
    assert result.exit_code == 1
    assert "sgd/seed-1 failed: it ended at chance" in result.stderr
    assert sweep(tmp_path, *FLAGS, "--seeds", 3).exit_code == 1
    record = summary(tmp_path)
    assert [run["status"] == "failed" for run in record["runs"]] == [0, 0, 1, 0, 0, 0]
    assert [(c["seeds"], c["left_out"]) for c in record["comparisons"]] == [([0, 2], [1])]
    measures = record["comparisons"][0]["measures"].values()
    assert {(d["verdict"], d["low"]) for d in measures} == {("runs failed", None)}
    assert "no verdict" in result.stdout
    for d in measures:  # as an earlier release would have it
        d.update(verdict="higher", low=1, high=2)
    (tmp_path / "summary.json").write_text(json.dumps(record))
    body = section.section(tmp_path, 1, figures=False).body
    assert not any(word in body for word in ("better", "worse"))


@pytest.mark.parametrize(
    ("accuracy", "loss", "failed"),
    [(0.9, 0.3251, True), (0.1, 40, True), (0.9, 0.25, False), (0.95, 3, False)],
)
def test_chance_is_that_of_the_classes_shares(accuracy, loss, failed):
    metrics, labels = (
        {"train_accuracy": accuracy, "train_loss": loss},
        np.repeat([0, 2], [900, 100]),
    )
    assert bool(at_chance(metrics, labels)) == failed  # the labels' entropy is 0.3251


@pytest.mark.parametrize(("key", "value"), [("seeds", 10**9), ("arms", "SGD"), ("names", [])])
def test_a_damaged_definition_is_named(sweep, tmp_path, key, value):
    record = {"format": 1, "names": {}, "settings": {}, "arms": [], "seeds": 1, key: value}
    (tmp_path / "sweep.json").write_text(json.dumps(record))
    assert f"sweep.json is damaged ({key}: " in sweep(tmp_path, *FLAGS).stderr
