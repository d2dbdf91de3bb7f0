import json
import re

import pytest


@pytest.fixture
def train(run, torch, tmp_path, monkeypatch):
    monkeypatch.setenv("DROTHEORY_CACHE", str(tmp_path / "cache"))

    def call(*flags):
        device = () if "--device" in flags else ("--device", "cpu")
        return run("train", "--out", tmp_path / "run", *device, *flags)

    return call


def test_the_defaults_learn_digits_and_a_second_call_says_it_is_finished(train, tmp_path):
    first = train("--wsgd", "0.5,0.3")
    assert first.exit_code == 0
    assert "WSGD(0.5, 0.3)" in first.stderr
    assert "Device: cpu" in first.stderr
    lines = [json.loads(x) for x in (tmp_path / "run/metrics.jsonl").read_text().splitlines()]
    assert [(line["format"], line["epoch"]) for line in lines] == [(1, e) for e in range(1, 31)]
    assert 0.95 < lines[-1]["test_accuracy"] <= 1
    assert lines[-1]["train_loss"] < 0.05
    again = train("--wsgd", "0.5,0.3")
    assert again.exit_code == 0
    assert "already finished" in again.stdout
    assert train().exit_code == 2


def test_every_flag_reaches_the_run_and_wins_over_the_file(train, tmp_path):
    (tmp_path / "run.toml").write_text("epochs = 9\nseed = 4\nflip = true\n")
    flags = (
        "--data digits --model CNN --wsgd 0.5,-0.1 --generator g2 --epochs 1 --batch-size 700 "
        "--learning-rate 0.01 --milestones none --momentum 0 --weight-decay 0 --pad 1 --no-flip "
        "--checkpoints 3 --no-capture --precision bfloat16 --train-size 900 --evaluate-every 5"
    )
    assert train("--config", tmp_path / "run.toml", *flags.split()).exit_code == 0
    recorded = json.loads((tmp_path / "run/run.json").read_text())["settings"]
    expected = ["digits", "cnn", [0.5, -0.1], "G2", 1, 700, 0.01, [], 0, 0, 1, False, 4, 3]
    assert list(recorded.values()) == [*expected, "bf16", 900, 5]


def test_the_help_states_the_real_defaults(train):
    from drotheory.train.settings import KEYS, Settings, combine

    defaults = re.findall(r"Default:\s+([^\s:]+?)[.:]\s", train("--help").stdout)
    stated = dict(zip(KEYS, defaults, strict=True))
    for key, text in stated.items():
        if key != "milestones" and text[0].isdigit():
            stated[key] = json.loads(text)
    assert combine(stated | {"flip": stated["flip"] != "no"}) == Settings()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--wsgd 0.5", "q,r"),
        ("--model resnet", "resnet-44"),
        ("--device gpu", "auto, cpu, cuda"),
        ("--device cuda:99", "no device cuda:99"),
        ("--config missing.toml", "missing.toml"),
        ("--data missing.npz", "missing.npz"),
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(train, tmp_path, flags, message):
    result = train(*flags.split())
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "run").exists()


def test_a_failed_run_exits_with_1(train):
    result = train("--learning-rate", 1e9)
    assert result.exit_code == 1
    assert "diverged" in result.stderr


def test_without_torch_it_names_the_extra(run, tmp_path, monkeypatch):
    monkeypatch.setattr("drotheory.cli.output.find_spec", lambda name: None)
    result = run("train", "--out", tmp_path)
    assert result.exit_code == 2
    assert "pip install '.[train]'" in result.stderr


@pytest.mark.parametrize("place", ["device.selected", "runs.step.Step.__call__"])
@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("AcceleratorError", "CUDA error: out of memory"),
        ("RuntimeError", "CUDA error: CUBLAS_STATUS_ALLOC_FAILED"),
        ("RuntimeError", "cuDNN error: CUDNN_STATUS_NOT_INITIALIZED"),
    ],
)
def test_a_gpu_that_fails_gives_a_line_and_no_traceback(
    run, torch, tmp_path, monkeypatch, place, kind, cause
):
    def fail(*_):
        raise getattr(torch, kind, RuntimeError)(f"{cause}\nCompile with TORCH_USE_CUDA_DSA")

    monkeypatch.setattr(f"drotheory.train.{place}", fail)
    result = run("train", "--out", tmp_path / "run", "--device", "cpu")
    assert result.exit_code == 1
    assert result.stderr.startswith(f"error: the device failed ({cause}). See with nvidia-smi")
