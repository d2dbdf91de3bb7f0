"""An altered copy of a training example is a leak, and a shifted or an augmented law is none."""

import runpy
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from drotheory.files import audits
from drotheory.train import audit_model
from drotheory.train.audit import overlap, twins
from drotheory.train.gradients.loaders import Loader

LEAKS = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "leaks.py"))


@pytest.mark.parametrize("case", LEAKS["CASES"])
def test_an_honest_split_raises_no_alarm(case):
    assert LEAKS["trial"](case, 0, seed=0, n=500, m=300).leak is None


@pytest.mark.parametrize(
    ("case", "copies"),
    [
        ("2 normal features, rounded to 0.001", 30),
        ("20 normal features, with noise of 0.3", 20),
        ("20 normal features, oversampled", 20),
        ("a table, through float16", 8),
        ("a table, standardised", 200),
        ("digits, renormalised", 10),
        ("pictures, through uint8", 10),
        ("pictures, cropped, flipped and jittered", 60),
        ("pictures, turned by up to 15°", 60),
        ("texts, without their first token", 30),
        ("11 answers, with noise in training", 30),
    ],
)
def test_altered_copies_are_found_and_counted(case, copies):
    found = LEAKS["trial"](case, copies, seed=0, n=500, m=300)
    assert found.leak == "altered"
    assert type(found.altered) is int  # for JSON
    assert copies / 3 <= found.altered <= 1.5 * copies


@pytest.mark.parametrize(("a", "b", "across"), [(0, 0, 3), (1, 1, 2), (2, 0, 2), (1, 2, 1)])
def test_the_chance_of_so_many_pairs_across_is_that_of_every_pairing(a, b, across):
    members = np.array(list(permutations([0] * (2 * a + across) + [1] * (2 * b + across))))
    share = np.mean((members[:, ::2] != members[:, 1::2]).sum(1) >= across)
    assert np.exp(twins._log_chance(a, b, across)) == pytest.approx(share)


@pytest.mark.parametrize(("leaf", "least"), [(2048, 1), (256, 0.9)])
def test_the_trees_find_the_twins_that_an_exact_search_does(leaf, least, rng, monkeypatch):
    monkeypatch.setattr(twins, "_LEAF", leaf)
    x = rng.normal(size=(1000, 8))
    x = np.vstack([x, x[:200] + 0.1 * rng.normal(size=(200, 8))])
    distances, nearest = KDTree(x).query(x, 3)
    exact = {
        (i, j): distances[i, 1] / distances[[i, j], 2].min()
        for i, j in enumerate(nearest[:, 1])
        if i < j and nearest[j, 1] == i
    }
    found = {(i, j): ratio for i, j, ratio in zip(*twins._pairs(x, rng), strict=True)}
    tight = [pair for pair, ratio in exact.items() if ratio < 0.4]
    assert np.mean([pair in found for pair in tight]) >= least
    assert all(found[pair] <= exact[pair] + 1e-9 for pair in tight if pair in found)
    assert least < 1 or found == pytest.approx(exact)


@pytest.mark.parametrize(
    "made",
    [
        lambda x: x * 0,
        lambda x: x[:, 0],
        lambda x: x * 1e300,
        lambda x: x.where(x > -1, torch.nan),
        lambda x: x > 0,
        lambda x: (x * 1e17).long(),
        lambda x: torch.complex(x, -x),
        lambda x: {"a": x[:, :0], "b": x[:, :1], "c": x.reshape(-1, 2, 1, 3)},
    ],
)
@pytest.mark.parametrize("m", [2, 60])
def test_odd_inputs_raise_no_alarm(made, m, rng):
    train, test = (Loader([(made(torch.tensor(rng.normal(size=(m, 6)))), None)]) for _ in "ab")
    assert overlap.measure(train, list(test), seed=0).leak is None


def test_a_large_image_is_known_at_another_size(rng):
    x = torch.tensor(rng.normal(size=(60, 1, 50, 50)))
    larger = x[30:].repeat_interleave(2, 2).repeat_interleave(2, 3)
    found = overlap.measure(Loader([(x[:40], None)]), list(Loader([(larger, None)])), seed=0)
    assert (found.leak, found.altered) == ("altered", 10)


def test_loaders_with_nothing_in_common_are_refused():
    train, test = (Loader([({key: torch.eye(3)}, None)]) for key in "ab")
    with pytest.raises(ValueError, match="no tensor in common"):
        overlap.measure(train, list(test), seed=0)


@pytest.mark.parametrize(("copies", "words"), [(0, "Certified"), (40, "about 40 of the 100 test")])
def test_a_loader_that_augments_anew_at_each_reading(copies, words, rng, tmp_path):
    x = torch.tensor(rng.normal(size=(300, 1, 6, 6))).float()

    def augmented(rows):
        images, targets = map(torch.stack, zip(*rows, strict=True))
        return 2 * images.flip(-1) + 0.05 * torch.randn(images.shape), targets

    train, test = (
        TensorDataset(part, part[:, 0, 0, 0] > 0) for part in (x[:200], x[200 - copies :][:100])
    )
    audit = audit_model(
        nn.Sequential(nn.Flatten(), nn.Linear(36, 2)),
        lambda out, y: nn.functional.cross_entropy(out, y.long(), reduction="none"),
        DataLoader(train, 32, shuffle=True, collate_fn=augmented),
        DataLoader(test, 32),
        errors=True,
        examples=8,
    )
    assert words in audit.headline
    assert any(entry["bounds"] for entry in audit.record["sets"].values()) == (not copies)
    (tmp_path / "audit.json").write_text(audits.dumps(audit.record))
    assert audits.leak(audits.read(tmp_path / "audit.json")) == ("altered" if copies else None)
