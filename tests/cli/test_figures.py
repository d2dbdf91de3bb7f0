import csv
import subprocess
import sys

import matplotlib
import numpy as np
import pytest

from drotheory.plots import FIGURES, gallery
from drotheory.plots.registry import Entry


def noise(ax, *, seed=0):
    x = np.random.default_rng(seed).random(3)
    ax.plot(x)
    return {"x": x}


@pytest.fixture
def _quick(monkeypatch):
    monkeypatch.setattr(gallery, "FIGURES", {n: Entry(n, noise, "Noise.", (1, 1)) for n in "ab"})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_workers_write_each_named_figure_with_its_data(tmp_path):
    out = tmp_path / "new" / "folder"
    call = ["figures", "--out", out, "--jobs", "2", "weight-sets", "Robust-Loss", "weight-sets"]
    done = subprocess.run(
        [sys.executable, "-m", "drotheory", *call], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == [str(out / "weight-sets.png"), str(out / "robust-loss.png")]
    assert "[2/2]" in done.stderr
    assert len(contents(out)) == 4
    first = next(csv.DictReader((out / "robust-loss.csv").read_text().splitlines()))
    assert float(first["robust_loss"]) == pytest.approx(2 / (2 + 8), abs=1e-3)  # Beta's mean
    assert first["format"] == "1"


@pytest.mark.usefixtures("_quick")
@pytest.mark.parametrize(
    ("kind", "magic"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_one_seed_gives_the_same_files_whatever_the_settings(run, tmp_path, kind, magic):
    def draw(folder, seed):
        run("figures", "--out", tmp_path / folder, "--format", kind, "--seed", seed, "--jobs", 1)
        return contents(tmp_path / folder)

    first = draw("first", 3)
    assert set(first) == {"a.csv", "b.csv", f"a.{kind}", f"b.{kind}"}
    assert first[f"a.{kind}"].startswith(magic)
    with matplotlib.rc_context({"lines.linewidth": 9}):
        assert draw("again", 3) == first
        assert matplotlib.rcParams["lines.linewidth"] == 9
    assert draw("other", 4)["a.csv"] != first["a.csv"]


@pytest.mark.usefixtures("_quick")
def test_a_failed_write_leaves_the_old_image(run, tmp_path):
    run("figures", "--out", tmp_path, "a")
    old = (tmp_path / "a.png").read_bytes()
    (tmp_path / "a.csv").unlink()
    (tmp_path / "a.csv").mkdir()
    result = run("figures", "--out", tmp_path, "a", "--seed", 1)
    assert result.exit_code == 2
    assert "a.csv" in result.stderr
    assert (tmp_path / "a.png").read_bytes() == old
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "--out"),
        (["--out", "new", "weight-set"], "Did you mean weight-sets?"),
        (["--out", "new", "--format", "gif"], "gif"),
        (["--out", "new", "--seed", "-1"], "--seed"),
        (["--out", "file"], "is a file"),
        (["--out", "file/new"], "cannot write to file/new"),
    ],
)
def test_a_wrong_call_gives_its_cause_and_writes_nothing(
    run, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    result = run("figures", *arguments)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert contents(tmp_path) == {"file": b""}


def test_list_gives_names_and_captions(run):
    printed = " ".join(run("figures", "--list").stdout.split())
    assert all(f"{name} {entry.caption}" in printed for name, entry in FIGURES.items())
    assert "It takes --m, --k. escape" in printed


def test_help_loads_neither_numpy_nor_matplotlib():
    call = [sys.executable, "-X", "importtime", "-m", "drotheory", "figures", "--help"]
    done = subprocess.run(call, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "matplotlib"}


def test_a_users_losses_size_and_delta_reach_theorem_3(run, tmp_path):
    (tmp_path / "x.csv").write_text("loss\n" + "-3\n9\n" * 20)
    settings = "--losses", tmp_path / "x.csv", "--clip", "0,5", "--k", 30, "--delta", 0.01
    result = run("figures", "theorem-3", "--out", tmp_path, *settings)
    assert "changed 40 of them" in result.stderr
    rows = csv.DictReader((tmp_path / "theorem-3.csv").read_text().splitlines())
    value = {row["series"]: float(row["value"]) for row in rows if row["m"] == "40"}
    assert value["finite class"] == pytest.approx(4 / 3 * (np.log(100) / 80) ** 0.5)
    # The losses are a fair coin, which shows 13 heads of 40 at its 0.01 quantile.
    assert value["true gap"] == pytest.approx((20 - 13) / 30, abs=0.04)


def test_settings_choose_the_figures_that_take_them():
    assert [e.name for e in gallery.select([], {"k": 2.0, "m": 6})] == [
        name for name, entry in FIGURES.items() if {"k", "m"} & set(entry.settings)
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["influence", "--delta", 0.1], "Those that do: "),
        (["theorem-3", "--k", 5], "pass --m"),
        (["theorem-3", "--delta", 1e-9], "pass a larger δ"),
        (["theorem-3", "--losses", "x.txt"], "--loss-range or --clip"),
        (["theorem-3", "--clip", "0,1"], "pass --losses"),
        (["theorem-2", "--m", 100, "--k", 50], "every batch"),
        (["theorem-4", "--k", 1.5], "whole number"),
        (["theorem-5", "--m", 10**9], "limit of 100,000"),
        (["deviation", "--delta", 2], "--delta"),
    ],
)
def test_wrong_settings(run, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.txt").write_text("0.5\n7.5\n")
    result = run("figures", "--out", ".", *arguments)
    assert result.exit_code == 2
    assert cause in result.stderr
