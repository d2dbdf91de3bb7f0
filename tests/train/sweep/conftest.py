import json
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from drotheory.cli import app
from drotheory.files import marks

pytest.importorskip("torch")

#: Long enough to be caught in mid-run.
LONG = ("--wsgd", "0.5,0.3", "--epochs", "25", "--seeds", "2", "--checkpoints", "1", "--pad", "1")


def _sweep(out, *flags):
    arguments = ["sweep", "--out", out, "--device", "cpu", *flags]
    if not {"--jobs", "--scheduler"} & set(flags):
        arguments += ["--jobs", 1]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="session")
def sweep():
    return _sweep


@pytest.fixture(autouse=True)
def _cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DROTHEORY_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def no_plot(monkeypatch):
    """Drawing takes longer than these tests' training."""
    drawn = marks.IMAGE.encode(), {}
    monkeypatch.setattr("drotheory.report.sweep.render", lambda *_, **__: drawn)


@pytest.fixture(scope="session")
def summary():
    return lambda out: json.loads((out / "summary.json").read_text())


@pytest.fixture(scope="session")
def contents():
    """Every file that must not depend on how a sweep was run."""

    def read(out):
        files = (p for p in out.rglob("[!.]*") if p.is_file())
        skipped = ("timings.jsonl", "summary.png")
        return {str(p.relative_to(out)): p.read_bytes() for p in files if p.name not in skipped}

    return read


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory, contents):
    """The flags of a sweep, and its files when one process runs it."""
    out = tmp_path_factory.mktemp("unbroken")
    assert _sweep(out, *LONG).exit_code == 0
    return LONG, contents(out)


@pytest.fixture(scope="session")
def until():
    def wait(condition):
        deadline = time.monotonic() + 120  # only so that a fault does not hang the tests
        while not (found := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return found

    return wait


@pytest.fixture(scope="session")
def frozen_in_mid_run():
    """Stop a process that has saved some of a run's epochs and not all, and name the run."""

    def freeze(process):
        process.suspend()
        for lock in (Path(f.path) for f in process.open_files() if f.path.endswith("/.lock")):
            metrics = lock.with_name("metrics.jsonl")
            if metrics.exists() and len(metrics.read_text().splitlines()) < 20:
                return lock.parent
        process.resume()
        return None

    return freeze
