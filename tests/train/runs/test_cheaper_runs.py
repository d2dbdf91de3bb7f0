"""`train_size` and `evaluate_every`, and runs from before they existed."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from drotheory.train.data import Dataset, load
from drotheory.train.data.splitting import subset
from drotheory.train.loop import EpochEnded, train
from drotheory.train.runs import records
from drotheory.train.settings import IMPLIED


def numbered(counts):
    labels = np.random.default_rng(0).permutation(np.repeat(range(len(counts)), counts))
    inputs = np.arange(len(labels), dtype=np.float32).reshape(-1, 1, 1, 1)
    return Dataset(inputs, labels, inputs[:3], labels[:3], tuple(map(str, counts)))


def test_subsets_are_nested_in_proportion_and_keep_their_labels():
    data, smaller = numbered([60, 30, 10]), set()
    for size in range(1, 101):
        part = subset(data, size)
        chosen = part.train_inputs.ravel().astype(int)
        assert len(set(chosen)) == size
        assert smaller < (smaller := set(chosen))
        assert np.array_equal(part.train_labels, data.train_labels[chosen])
        counts = np.bincount(part.train_labels, minlength=3)
        assert np.abs(counts - size * np.array([0.6, 0.3, 0.1])).max() < 1
        assert bool(part.notes) == (counts.min() == 0)
    with pytest.raises(ValueError, match="train_size is 101, and the data has only 100"):
        subset(data, 101)


def test_a_train_size_is_the_same_as_a_file_of_those_examples(settings, tmp_path):
    part, file = subset(load(settings.data), 18), tmp_path / "part.npz"
    np.savez(
        file,
        x_train=part.train_inputs,
        y_train=part.train_labels,
        x_test=part.test_inputs,
        y_test=part.test_labels,
    )
    run = train(replace(settings, train_size=18), tmp_path / "a", device="cpu")
    other = train(replace(settings, data=str(file)), tmp_path / "b", device="cpu")
    assert run.metrics == other.metrics
    assert torch.equal(run.data().train.inputs, other.data().train.inputs)


def test_evaluating_less_often_changes_no_result(settings, tmp_path):
    settings = replace(settings, epochs=7)
    every = train(settings, tmp_path / "a", device="cpu")
    some = train(replace(settings, evaluate_every=3), tmp_path / "b", device="cpu")
    assert [line["epoch"] for line in some.metrics if "test_loss" in line] == [3, 4, 6, 7]
    assert all(a.items() <= b.items() for a, b in zip(some.metrics, every.metrics, strict=True))


def test_a_run_that_records_none_of_them_resumes_to_the_same_bits(settings, tmp_path):
    def stop(event):
        if isinstance(event, EpochEnded):
            raise KeyboardInterrupt

    old = tmp_path / "old"
    with pytest.raises(KeyboardInterrupt):
        train(settings, old, device="cpu", progress=stop)
    record = records.read_json(old / "run.json")
    stated = {key: x for key, x in record["settings"].items() if key not in IMPLIED}
    records.write_json(old / "run.json", record | {"settings": stated})
    identity = json.dumps(stated | {"data": record["data"]["fingerprint"]})
    records.write_tensors(
        old / "resume.pt", records.read_tensors(old / "resume.pt") | {"run": identity}
    )
    with pytest.raises(ValueError, match='its precision is "auto", not "bf16"'):
        train(replace(settings, precision="bf16"), old, device="cpu")
    runs = [train(settings, folder, device="cpu") for folder in (old, tmp_path / "new")]
    assert len({(run.folder / "weights-0003.pt").read_bytes() for run in runs}) == 1
