"""Runs that take turns, against the same runs one after another."""

import gc
import weakref
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import pytest
import torch

from drotheory.train import device, loop
from drotheory.train.loop import EpochEnded, RunFailedError, Started, train
from drotheory.train.runs.step import Step
from drotheory.train.together import train_together


def contents(folder):
    return {p.name: p.read_bytes() for p in folder.iterdir() if p.name != "timings.jsonl"}


@pytest.fixture
def runs(settings, tmp_path):
    changes = [
        {},
        {"model": "mlp", "epochs": 5, "batch_size": 7, "generator": "G1"},
        {"model": "resnet-20", "epochs": 1, "wsgd": None, "generator": "G1"},
    ]
    return [(replace(settings, **c), tmp_path / str(i)) for i, c in enumerate(changes)]


def test_interrupted_and_resumed_each_has_the_bytes_of_a_run_alone(runs):
    def interrupt(index, event):
        if index == 0 and isinstance(event, EpochEnded) and event.metrics["epoch"] == 2:
            raise KeyboardInterrupt

    # The traceback is kept, so the locks are free only if they were let go on purpose.
    with pytest.raises(KeyboardInterrupt) as _kept:
        train_together(runs, device="cpu", progress=interrupt)
    events = []
    results = train_together(runs, device="cpu", progress=lambda *pair: events.append(pair))
    assert {i: e.epochs_done for i, e in events if isinstance(e, Started)} == {0: 2, 1: 0}
    for (settings, out), run in zip(runs, results, strict=True):
        alone = train(settings, out.with_suffix(".alone"), device="cpu")
        assert run.folder == out
        assert contents(out) == contents(alone.folder)


@pytest.fixture
def alive(monkeypatch):
    """The steps and models that are still held, with no collector to hide a cycle."""
    held, build = weakref.WeakSet(), loop.Trainer

    def watched(*arguments, **options):
        trainer = build(*arguments, **options)
        held.update([trainer, trainer.step, trainer.model])
        return trainer

    monkeypatch.setattr(loop, "Trainer", watched)
    gc.disable()
    yield held
    gc.enable()


def test_a_failure_is_returned_and_frees_its_memory_and_the_rest_go_on(runs, tmp_path, alive):
    good, out = runs[1]
    diverged, missing, run, twice = train_together(
        [
            (replace(good, learning_rate=1e9), tmp_path / "diverged"),
            (replace(good, data="missing.npz"), tmp_path / "missing"),
            (good, out),
            (good, out),
        ],
        device="cpu",
    )
    assert run.finished
    for error, kind, message in [
        (diverged, RunFailedError, "diverged in epoch 1"),
        (missing, ValueError, "missing.npz"),
        (twice, ValueError, "is training in"),
    ]:
        assert isinstance(error, kind)
        assert message in str(error)
    assert not alive


def test_steps_alternate_each_on_its_own_stream_and_data_is_read_once(runs, monkeypatch):
    current, taken, reads, step, load = [], [], [], Step.__call__, loop.load

    @contextmanager
    def stream(number):
        current.append(number)
        yield
        current.pop()

    def watched(self, *batch):
        taken.append((self.settings.model, *current))
        step(self, *batch)

    monkeypatch.setattr(device, "streams", lambda *_: [partial(stream, 1), partial(stream, 0)])
    monkeypatch.setattr(Step, "__call__", watched)
    monkeypatch.setattr(loop, "load", lambda source, **_: reads.append(source) or load(source))
    train_together(runs[:2], device="cpu")
    cnn, mlp = ("cnn", 0), ("mlp", 1)
    assert taken == [cnn, cnn, mlp, mlp] + [cnn, mlp] * 5 + [mlp] * 19  # each begins with a trial
    assert len(reads) == 1


def test_a_gpu_is_asked_for_no_more_streams_than_its_pool_has(monkeypatch):
    monkeypatch.setattr(torch.cuda, "Stream", made := Mock())
    assert len(device.streams(torch.device("cuda", 0), 40)) == made.call_count == 32


def test_a_run_waits_for_a_stream_whose_last_run_is_gone(runs, alive, monkeypatch):
    held = {}

    def note(index, event):
        if isinstance(event, Started):
            held[index] = {x.settings.model for x in alive if isinstance(x, Step)}

    monkeypatch.setattr(device, "streams", lambda *_: [nullcontext] * 2)
    assert all(run.finished for run in train_together(runs, device="cpu", progress=note))
    assert held == {0: {"cnn"}, 1: {"cnn", "mlp"}, 2: {"mlp", "resnet-20"}}
