"""`drotheory train` in several processes, against the same command in one."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from drotheory.train import device
from drotheory.train.run import Run
from drotheory.train.runs import folder


@pytest.fixture
def flags(tmp_path, rng):
    """A batch of 11, so that shards are uneven, and fewer test images than three processes."""
    x, y = rng.integers(256, size=(38, 3, 8, 10), dtype=np.uint8), np.arange(38) % 3
    np.savez(tmp_path / "x.npz", x_train=x[:36], y_train=y[:36], x_test=x[36:], y_test=y[36:])
    common = "--model cnn --batch-size 11 --epochs 3 --checkpoints 1 --pad 2 --flip"
    common = ["--data", tmp_path / "x.npz", "--learning-rate", 0.02, *common.split()]
    return lambda out, more="": [*common, "--out", tmp_path / out, *more.split()]


def contents(path):
    return {p.name: p.read_bytes() for p in path.iterdir() if p.name != "timings.jsonl"}


def assert_same_run(found, expected, tolerance=1e-5):
    assert contents(found).keys() == contents(expected).keys()
    found, expected = Run(found), Run(expected)
    close = {"atol": tolerance, "rtol": tolerance}
    assert found.settings == expected.settings
    torch.testing.assert_close(found.metrics, expected.metrics, **close)
    torch.testing.assert_close(found.losses(), expected.losses(), **close)
    torch.testing.assert_close(found.model().state_dict(), expected.model().state_dict(), **close)


def test_under_torchrun(flags, jobs, tmp_path):
    torchrun = "-m torch.distributed.run --nproc-per-node 2 --local-addr 127.0.0.1"
    torchrun += " --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0 -m drotheory train --device cpu"
    call = [sys.executable, *torchrun.split(), *map(str, flags("two", "--wsgd 0.5,0.3"))]
    result = subprocess.run(call, capture_output=True, text=True, timeout=300, check=True)
    assert result.stdout.count("is finished") == result.stderr.count("epoch 3:") == 1
    assert "2 processes" in result.stderr
    jobs.command(0, flags("one", "--wsgd 0.5,0.3"))
    assert_same_run(tmp_path / "two", tmp_path / "one")


@pytest.mark.parametrize(
    ("size", "more"),
    [
        (2, ""),
        (3, "--wsgd 0.5,0.3 --batch-size 2 --epochs 1"),
        (2, "--wsgd 0.5,0.3 --model resnet-20 --batch-size 35 --epochs 1"),
    ],
    ids=["SGD", "an empty shard", "batch norm"],
)
def test_the_run_is_that_of_one_process(launch, jobs, flags, tmp_path, size, more):
    (status, _), *rest = launch(size, jobs.command, flags("many", more))
    assert (status, rest) == (0, [(0, "")] * (size - 1))
    jobs.command(0, flags("one", more))
    assert_same_run(tmp_path / "many", tmp_path / "one", 1e-4)


def test_after_a_full_disk_it_resumes_with_any_number_of_processes(launch, jobs, flags, tmp_path):
    g2 = "--wsgd 0.5,0.3 --generator G2"
    (status, said), other = launch(2, jobs.command, flags("2", g2), "full disk")
    assert (status, other) == (1, (1, ""))
    assert "No space left" in said
    for size in "13":
        (tmp_path / size).mkdir()
        for name, content in contents(tmp_path / "2").items():
            (tmp_path / size / name).write_bytes(content)
    jobs.command(0, flags("one", g2))
    for size in (1, 2, 3):
        (status, said), *_ = launch(size, jobs.command, flags(str(size), g2))
        assert status == 0
        assert "Resuming after epoch 1" in said
        assert_same_run(tmp_path / str(size), tmp_path / "one")
    launch(2, jobs.command, flags("unbroken", g2))
    assert contents(tmp_path / "2") == contents(tmp_path / "unbroken")
    (status, said), other = launch(2, jobs.command, flags("2", g2))
    assert (status, other) == (0, (0, ""))
    assert "already finished" in said


@pytest.mark.parametrize(
    ("more", "trouble", "status", "message"),
    [
        ("--data missing.npz", (), 2, "missing.npz"),
        ("--wsgd 0.5,-1", (), 2, "W <= 0"),
        ("--learning-rate 1e9", (), 1, "diverged in epoch 1"),
        ("", (None, ["--seed", 1]), 2, "on rank 1, the settings differ"),
        ("", (None, ["--device", "gpu"]), 2, "on rank 1, the device must be"),
        ("", ("memory at the start",), 1, "on rank 1, the device is out of memory"),
    ],
)
def test_an_error_ends_all_and_is_said_once(launch, jobs, flags, more, trouble, status, message):
    (found, said), other = launch(2, jobs.command, flags("run", more), *trouble)
    assert (found, other) == (status, (status, ""))
    assert said.count("error: ") == said.count(message) == 1


def test_a_locked_folder_is_refused_by_all(launch, jobs, flags, tmp_path):
    with folder.locked(tmp_path / "run"):
        (status, said), other = launch(2, jobs.command, flags("run"))
    assert (status, other) == (2, (2, ""))
    assert "another process is training" in said


def test_a_rank_that_fails_inside_a_step_says_why_and_the_rest_end(launch, jobs, flags):
    first, second = launch(2, jobs.command, flags("run"), "memory in a step")
    assert first[0] == second[0] == 1
    assert "on rank 1, the device is out of memory" in second[1]


def test_each_process_gets_the_gpu_of_its_local_rank(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    chosen = [str(device.choose_local(name, 1)) for name in ("auto", "cuda", "cpu")]
    assert chosen == ["cuda:1", "cuda:1", "cpu"]
    for name, rank, message in [("auto", 2, "its own GPU"), ("cuda:0", 0, "cannot share")]:
        with pytest.raises(ValueError, match=message):
            device.choose_local(name, rank)
