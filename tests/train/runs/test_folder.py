"""A run folder through kills, damage and mistakes."""

import errno
import gc
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import pytest
import torch

from drotheory.train import loop
from drotheory.train.loop import EpochEnded, RunFailedError
from drotheory.train.run import Run

train = partial(loop.train, device="cpu")


class Stop(BaseException):
    pass


def contents(folder):
    return {p.name: p.read_bytes() for p in folder.iterdir() if p.name != "timings.jsonl"}


def stamps(folder):
    return {p.name: p.stat().st_mtime_ns for p in [folder, *folder.iterdir()]}


@pytest.fixture
def unbroken(settings, tmp_path):
    return train(settings, tmp_path / "unbroken").folder


@pytest.fixture
def stopped(settings, tmp_path):
    """A run stopped after its second epoch."""

    def stop(event):
        if isinstance(event, EpochEnded) and event.metrics["epoch"] == 2:
            raise Stop

    with pytest.raises(Stop):
        train(settings, tmp_path / "stopped", progress=stop)
    return tmp_path / "stopped"


def failing_at(n, error):
    calls = itertools.count()

    def fsync(descriptor):
        if next(calls) == n:
            raise error

    return fsync


def test_stopped_at_any_write_it_resumes_to_the_same_bytes(settings, unbroken, monkeypatch):
    for n in range(14):  # run.json, three files an epoch, and two for each kept epoch
        folder = unbroken.with_name(str(n))
        monkeypatch.setattr(os, "fsync", failing_at(n, Stop))
        with pytest.raises(Stop):
            train(settings, folder)
        train(settings, folder)
        assert contents(folder) == contents(unbroken)
        timings = (folder / "timings.jsonl").read_text().splitlines()
        assert [json.loads(line)["epoch"] for line in timings] == [1, 2, 3]
    monkeypatch.setattr(os, "fsync", failing_at(14, Stop))
    train(settings, unbroken.with_name("no more writes"))


KILLED = """
import itertools, json, os, signal, sys, torch
from drotheory.train.loop import train
from drotheory.train.settings import Settings
calls = itertools.count()
os.fsync = lambda _: next(calls) == 7 and os.kill(os.getpid(), signal.SIGKILL)
torch.set_num_threads(int(sys.argv[3]))
train(Settings(**json.loads(sys.argv[1])), sys.argv[2], device="cpu")
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_real_kill_leaves_no_lock_and_its_draft_is_cleared(settings, unbroken, tmp_path):
    folder = tmp_path / "killed"
    arguments = [json.dumps(asdict(settings)), folder, str(torch.get_num_threads())]
    assert subprocess.run([sys.executable, "-c", KILLED, *arguments]).returncode == -signal.SIGKILL
    assert list(folder.glob(".*.partial"))
    events = []
    train(settings, folder, progress=events.append)
    assert events[0].epochs_done == 1
    assert contents(folder) == contents(unbroken)


def test_a_finished_run_is_not_touched_and_needs_no_resume_file(settings, unbroken):
    (unbroken / "resume.pt").unlink()
    before = stamps(unbroken)
    assert train(replace(settings, model="CNN"), unbroken, progress=pytest.fail).finished
    assert stamps(unbroken) == before


def test_other_settings_or_data_are_refused(settings, stopped, write_images):
    before = stamps(stopped)
    with pytest.raises(ValueError, match="its epochs is 3, not 5; its seed is 5, not 0"):
        train(replace(settings, epochs=5, seed=0), stopped)
    write_images(settings.data, seed=1)
    with pytest.raises(ValueError, match="has changed since"):
        train(settings, stopped)
    with pytest.raises(ValueError, match="not the data"):
        Run(stopped).data()
    assert stamps(stopped) == before


def test_data_is_found_from_another_folder_and_may_move(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train(replace(settings, data="images.npz"), "run")
    monkeypatch.chdir("run")
    assert len(Run(".").data().test.labels) == 10
    moved = str(shutil.move(settings.data, tmp_path / "moved.npz"))
    assert len(train(replace(settings, data=moved), ".").data(moved).train.labels) == 36


def test_a_folder_that_holds_something_else_is_left_alone(settings, tmp_path):
    before = stamps(tmp_path)
    with pytest.raises(ValueError, match=r"other files, such as images\.npz"):
        train(settings, tmp_path)
    with pytest.raises(ValueError, match="is a file"):
        train(settings, settings.data)
    assert stamps(tmp_path) == before


def test_another_programs_run_json_is_a_wrong_call(settings, tmp_path):
    (tmp_path / "run.json").write_text('{"loss": 3}')
    with pytest.raises(ValueError, match=r"run\.json.*another --out"):
        train(settings, tmp_path)


def test_a_second_run_on_the_folder_is_refused(settings, unbroken, tmp_path):
    def intrude(event):
        if isinstance(event, EpochEnded) and event.metrics["epoch"] == 1:
            with pytest.raises(ValueError, match="another process"):
                train(settings, tmp_path / "run")

    train(settings, tmp_path / "run", progress=intrude)
    assert contents(tmp_path / "run") == contents(unbroken)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (flip_a_bit, "fails its checksum"),
        (lambda p: p.write_bytes(p.read_bytes()[:1000]), "is damaged"),
        (lambda p: torch.save(MakesFolder(p.with_name("ran")), p), "is damaged"),
        (lambda p: torch.save({"format": 2}, p), "has format 2.*upgrade"),
        (lambda p: torch.save({"format": 1, "run": "{}"}, p), "another run"),
        (Path.unlink, "cannot read"),
    ],
)
def test_a_damaged_checkpoint_stops_the_run_and_changes_nothing(settings, stopped, damage, message):
    damage(stopped / "resume.pt")
    before = contents(stopped)
    with pytest.raises(RunFailedError, match=message) as failure:
        train(settings, stopped)
    assert "resume.pt" in str(failure.value)
    assert contents(stopped) == before


@pytest.mark.parametrize("state", ["unbroken", "stopped"])
def test_resuming_names_a_damaged_kept_file_and_does_without_a_deleted_one(
    settings, state, request
):
    folder = request.getfixturevalue(state)
    for name in ("weights-0002.pt", "losses-0002.npz"):
        flip_a_bit(folder / name)
        with pytest.raises(RunFailedError, match=f"{name} is damaged"):
            train(settings, folder)
        (folder / name).unlink()
    assert train(settings, folder).finished


def test_the_reader_names_a_damaged_file(unbroken):
    run = Run(unbroken)
    for name, read in [("weights-0003.pt", run.model), ("losses-0003.npz", run.correct)]:
        (unbroken / name).write_bytes((unbroken / name).read_bytes()[:-30])
        with pytest.raises(ValueError, match=f"{name} is damaged"):
            read()


def test_damaged_logs_are_written_again(settings, stopped, unbroken):
    for name in ("metrics.jsonl", "timings.jsonl"):
        (stopped / name).write_text('{"format": 1, "epo')
    train(settings, stopped)
    assert contents(stopped) == contents(unbroken)


def test_a_full_disk_keeps_what_was_there(settings, stopped, unbroken, monkeypatch):
    before = contents(stopped)
    monkeypatch.setattr(os, "fsync", failing_at(1, OSError(errno.ENOSPC, "No space left")))
    with pytest.raises(RunFailedError, match=r"weights-0003\.pt: No space left"):
        train(settings, stopped)
    gc.collect()  # Python 3.12.1 crashes here if the error's frames hold a BytesIO's buffer
    assert contents(stopped) == before
    train(settings, stopped)
    assert contents(stopped) == contents(unbroken)


def test_a_diverged_epoch_is_not_saved(settings, tmp_path):
    settings = replace(settings, model="mlp", learning_rate=100, epochs=20, checkpoints=20)
    with pytest.raises(RunFailedError, match="diverged in epoch") as failure:
        train(settings, tmp_path / "run")
    run = Run(tmp_path / "run")
    assert f"epoch {len(run.metrics) + 1}:" in str(failure.value)
    assert all(parameter.isfinite().all() for parameter in run.model().parameters())


def test_settings_that_cannot_train_leave_no_folder(settings, tmp_path):
    for change, message in [
        ({"wsgd": (0.5, -1)}, "W <= 0"),
        ({"wsgd": (0.5, -0.5), "batch_size": 3}, "every step would be SGD's"),
        ({"pad": 8}, "side of 8"),
    ]:
        with pytest.raises(ValueError, match=message):
            train(replace(settings, **change), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_batch_is_no_larger_than_the_data(settings, tmp_path):
    assert train(replace(settings, batch_size=128), tmp_path / "run").settings.batch_size == 36
