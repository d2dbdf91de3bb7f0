"""A worker whose device has failed fails at once, and must not be fed the rest of the sweep."""

import multiprocessing
from dataclasses import replace

import pytest
import torch

from drotheory.train import device
from drotheory.train.runs.step import Step
from drotheory.train.settings import Settings
from drotheory.train.sweep import local, work

pytestmark = pytest.mark.usefixtures("no_plot")
FLAGS = ("--wsgd", "0.5,0.3", "--epochs", 1, "--seeds", 3)


@pytest.fixture
def cluster(monkeypatch):
    """Real workers in this process. Once `breaks(worker, settings)`, a device fails for good."""
    distributed = pytest.importorskip("distributed")
    broken, step = set(), Step.__call__

    def probe(_):
        if distributed.get_worker().name in broken:
            raise torch.AcceleratorError("CUDA error: an illegal memory access was encountered")

    def stepped(self, *batch):
        if made.breaks(name := distributed.get_worker().name, self.settings):
            broken.add(name)
        probe(None)
        step(self, *batch)

    monkeypatch.setattr(device, "probe", probe)
    monkeypatch.setattr(Step, "__call__", stepped)
    monkeypatch.setattr("drotheory.train.sweep.work.epoch_seconds", lambda *_: (1, "cpu"))
    quiet = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(
        n_workers=3, threads_per_worker=1, processes=False, **quiet
    ) as made:
        yield made


def statuses(record):
    return [run["status"] for run in record["runs"]]


def test_a_dask_worker_is_retired_and_its_run_is_trained_elsewhere(
    cluster, sweep, summary, tmp_path
):
    cluster.breaks = lambda worker, settings: worker == 0
    result = sweep(tmp_path, *FLAGS, "--scheduler", cluster.scheduler_address)
    assert (result.exit_code, result.stderr.count("Retiring the worker")) == (0, 1)
    assert statuses(summary(tmp_path)) == ["finished"] * 6
    assert {worker.name for worker in cluster.scheduler.workers.values()} == {1, 2}


def test_a_run_that_breaks_two_workers_is_not_given_a_third(cluster, sweep, summary, tmp_path):
    cluster.breaks = lambda worker, settings: (settings.seed, settings.wsgd) == (0, None)
    result = sweep(tmp_path, *FLAGS, "--scheduler", cluster.scheduler_address)
    assert (result.exit_code, result.stderr.count("Retiring the worker")) == (1, 2)
    assert statuses(summary(tmp_path)) == ["failed"] + ["finished"] * 5


def test_with_no_worker_left_the_sweep_ends(cluster, sweep, summary, tmp_path):
    cluster.breaks = lambda worker, settings: True
    result = sweep(tmp_path, *FLAGS, "--scheduler", cluster.scheduler_address)
    assert (result.exit_code, "no worker is left" in result.stderr) == (1, True)
    assert statuses(summary(tmp_path)) == ["failed"] * 6


def test_a_local_device_that_cannot_work_gets_no_more_runs(sweep, summary, tmp_path, monkeypatch):
    def slots(options, jobs):
        return [options, replace(options, device="cuda:999")]

    monkeypatch.setattr(local, "slots", slots)
    result = sweep(tmp_path, *FLAGS)
    assert (result.exit_code, result.stderr.count("Retiring the worker on cuda:999")) == (0, 1)
    assert statuses(summary(tmp_path)) == ["finished"] * 6


def test_a_gpu_is_timed_in_a_process_that_then_ends(monkeypatch):
    workers = local.Local(work.Options(device="cpu"), 1)
    workers.slots = [work.Options(device="cuda:999")]
    monkeypatch.setattr(device, "choose", lambda name: pytest.fail("the parent took the device"))
    before = set(multiprocessing.active_children())
    with pytest.raises(ValueError, match="cuda:999"):
        workers.epoch_seconds(Settings())
    assert set(multiprocessing.active_children()) <= before
