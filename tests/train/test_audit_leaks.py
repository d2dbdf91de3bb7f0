"""A leak withholds an audit's bounds, and an honest split of data that repeats does not."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset, WeightedRandomSampler

from drotheory.files import audits
from drotheory.report import audit as report
from drotheory.train import audit_model
from drotheory.train.audit import overlap, samplers
from drotheory.train.gradients.loaders import Loader

#: Each draws k examples of two numbers.
LAWS = {
    "continuous": lambda rng, k: rng.integers(2**30, size=(k, 2)),
    "few answers": lambda rng, k: rng.integers(12, size=(k, 2)),
    "many answers": lambda rng, k: rng.integers(64, size=(k, 2)),
    "rare coincidences": lambda rng, k: rng.integers(1000, size=(k, 2)),
    "one number": lambda rng, k: rng.integers(10**6, size=(k, 2)) * [1, 0],
    "long tail": lambda rng, k: rng.zipf(1.2, (k, 1)).repeat(2, 1) % 2**30,
    "a fifth blank": lambda rng, k: rng.integers(2**30, size=(k, 2)) * (rng.random((k, 1)) > 0.2),
}


def leak(train, test, rng):
    keys = (np.column_stack([x @ [2**30, 1], x]) for x in (train, test))
    return overlap.judge(*keys, rng)[0].leak


@pytest.mark.parametrize("law", LAWS)
def test_false_alarms_are_rare(law, rng):
    """At a rate of 1%, more than 5 in 150 has a chance of 0.004."""
    alarms = [leak(LAWS[law](rng, 1000), LAWS[law](rng, 600), rng) for _ in range(150)]
    assert sum(map(bool, alarms)) <= 5


@pytest.mark.parametrize(
    ("law", "copied"),
    [
        ("continuous", 1),
        ("continuous", 480),
        ("a fifth blank", 8),
        ("rare coincidences", 25),
        ("one number", 25),
        ("many answers", 150),
        ("long tail", 300),
    ],
)
def test_a_leak_is_found(law, copied, rng):
    train = LAWS[law](rng, 1000)
    assert leak(train, np.vstack([train[:copied], LAWS[law](rng, 600 - copied)]), rng) == "shared"


@pytest.mark.parametrize(("copied", "found"), [(0, None), (3, "shared"), (600, "shared")])
def test_oversampled_training_data_excuses_no_leak(copied, found, rng):
    x = LAWS["continuous"](rng, 1600)
    assert leak(x[:1000].repeat(5, 0), x[1000 - copied : 1600 - copied], rng) == found


@pytest.mark.parametrize(("law", "twice"), [("continuous", 20), ("many answers", 200)])
def test_a_test_set_that_repeats_itself(law, twice, rng):
    test = LAWS[law](rng, 400)
    assert leak(LAWS[law](rng, 1000), np.vstack([test, test[:twice]]), rng) == "repeated"


def measured(train, test):
    return overlap.measure(Loader(samplers.each_once(train)), list(Loader(test)), seed=0)


@pytest.mark.parametrize(
    "stored",
    [
        lambda x, y: ({"b": x[:, 2:].float(), "a": x[:, :2].half()}, y.int()),
        lambda x, y: ({"a": x[:, :2].bfloat16(), "b": x[:, 2:], "more": y}, y[:, None].float()),
        lambda x, y: ({"a": x[:, :2].T.contiguous().T, "b": x[:, 2:]}, y),
    ],
)
def test_an_example_is_known_in_another_type_or_order(stored, rng):
    x, y = torch.tensor(rng.normal(size=(300, 6))), torch.arange(300) % 3
    x[197, 0], x[198, 3] = torch.nan, 0.0
    train = [({"a": x[:200, :2].clone(), "b": x[:200, 2:].clone()}, y[:200])]
    x[198, 3] = -0.0
    assert measured(train, [stored(x[196:], y[196:])]) == (200, 4, 0, 0, "shared", 0)


@pytest.mark.parametrize(("padding", "size"), [(0, 7), (1, 1), (50256, 100)])
def test_an_example_is_known_under_other_padding(padding, size, rng):
    texts = [torch.tensor([*rng.integers(3, 999, n), 2]) for n in rng.integers(4, 20, 300)]

    def collate(rows):
        ids = pad_sequence(rows, batch_first=True, padding_value=padding)
        return {"ids": ids, "mask": (ids != padding).long()}, None

    train = DataLoader(texts[:200], 16, shuffle=True, collate_fn=collate)
    test = DataLoader(sorted(texts[170:], key=len), size, collate_fn=collate)
    assert measured(train, test) == (200, 30, 0, 0, "shared", 0)


def test_a_training_loader_is_read_once_through_whatever_it_samples(rng):
    x = torch.tensor(rng.normal(size=(300, 4)))
    data, test = TensorDataset(x[:200], x[:200]), [(x[195:], x[195:])]
    weighted = DataLoader(data, 16, sampler=WeightedRandomSampler([1] * 199 + [0], 50))
    assert measured(weighted, test) == (199, 4, 0, 0, "shared", 0)
    assert measured(DataLoader(data, 128, True, drop_last=True), test).shared == 5
    assert measured(DataLoader(data, 9, sampler=DistributedSampler(data, 8, 0)), test).shared == 5


def audited(x, train, test):
    model = nn.Linear(x.shape[1], 1)
    data = (TensorDataset(x[rows], x[rows, :1]) for rows in (train, test))
    return audit_model(
        model,
        lambda out, y: (out - y).tanh()[:, 0] ** 2,
        *(DataLoader(part, 50, shuffle=True) for part in data),
        loss_range=(0, 1),
        examples=8,
        sign_steps=0,
    )


def test_a_leak_withholds_the_bounds_everywhere(rng, tmp_path):
    audit = audited(torch.tensor(rng.normal(size=(1120, 4))).float(), slice(1000), slice(520, None))
    assert "Nothing is certified: 480 of the 600 test examples are in the" in audit.headline
    assert audit.record["run"]["leak"] == "shared"
    assert not any(entry["bounds"] for entry in audit.record["sets"].values())
    audit.save(tmp_path, "svg")
    assert audits.read(tmp_path / "audit.json") == audit.record
    for path in tmp_path.iterdir():
        claims = "Certified|certificate|held_out|any.class|theorem_[35]|with probability"
        assert not re.search(claims, path.read_text("utf-8")), path.name
    assert "Withheld" in (tmp_path / "bounds.csv").read_text("utf-8")


def test_an_honest_survey_is_certified_with_no_alarm(rng):
    x = torch.tensor(rng.integers(4, size=(1600, 4))).float()
    audit = audited(x, slice(1000), slice(1000, None))
    known = set(map(tuple, x[:1000].tolist()))
    shared = sum(tuple(row) in known for row in x[1000:].tolist())
    assert audit.record["run"]["shared_examples"] == shared > 550
    assert "Certified" in audit.headline
    assert "training data" not in audit.headline


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ({}, "Certified.*too old to have compared"),
        ({"shared_examples": 0, "repeated_examples": 0}, "Certified"),
        ({"shared_examples": 9}, "Nothing is certified: 9 of.*run it again"),
        ({"shared_examples": 0, "repeated_examples": 9}, "Nothing is certified: only"),
    ],
)
def test_an_old_record_that_shows_a_leak_is_not_certified(counts, words, tmp_path):
    old = json.loads((Path(__file__).parents[1] / "report" / "audit.json").read_bytes())
    old |= {"format": 2 if counts else 1, "run": old["run"] | counts}
    (tmp_path / "old.json").write_text(json.dumps(old))
    page = str(report.section(tmp_path / "old.json", 1, figures=False).body)
    assert re.search(words, page)
    is_kept = bool(audits.read(tmp_path / "old.json")["sets"]["mean"]["bounds"])
    assert is_kept == ("certificate" in page) == ("Certified" in page) == (not any(counts.values()))
