"""WSGDLoss, against its definition, the robust loss and plain SGD."""

import copy
import math
from collections import Counter
from fractions import Fraction
from itertools import combinations

import pytest
import torch
from scipy.stats import chisquare
from torch.nn.functional import cross_entropy

import drotheory as dro
from drotheory.train import WSGDLoss
from drotheory.weights.generators import g1_weights
from drotheory.weights.wsgd import light_count


def random(*shape, seed=0, dtype=torch.float64):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed), dtype=dtype)


def softer(losses, q, r):
    return (losses / r).exp()


GENERATORS = ["G1", "G2", softer]


@pytest.mark.parametrize(("q", "r"), [(0.5, 0), (0.3, 0.3), (0.5, -0.4), (0, 0.3), (1, 0.3)])
def test_the_mean_gradient_over_all_batches_is_that_of_the_robust_loss(q, r):
    theta = random(3, seed=1).requires_grad_()
    losses = (random(7, 3) @ theta - 1) ** 2
    wsgd = WSGDLoss(q, r)
    mean = torch.stack([wsgd(losses[list(b)]) for b in combinations(range(7), 4)]).mean()
    robust = dro.robust_loss(losses, dro.Permutahedron(dro.wsgd_weights(7, 4, q, r)))
    found, expected = (torch.autograd.grad(f, theta, retain_graph=True) for f in (mean, robust))
    torch.testing.assert_close((mean, found), (robust, expected), rtol=1e-12, atol=0)


def test_ties_across_the_cut_share_their_weights():
    losses = torch.tensor([4.0, 1, 3, 3], requires_grad=True)
    WSGDLoss(0.5, 0)(losses).backward()
    assert losses.grad.tolist() == [0.5, 0, 0.25, 0.25]


@pytest.mark.parametrize("q", [0.07, 1 - 0.9, 1 / 3, Fraction(2, 7), 1e-12, math.pi / 7, 0.5])
def test_every_batch_size_has_its_own_cut(q):
    wsgd = WSGDLoss(q, 0)
    for B in [*range(2, 42), 100, 700]:
        assert (wsgd.weights(torch.arange(B)) == 0).sum() == light_count(B, q)


@pytest.mark.parametrize("generator", ["G1", "G2"])
@pytest.mark.parametrize("r", [0, -0.5, 0.3])
def test_a_batch_of_one_has_weight_one(generator, r):
    assert WSGDLoss(0.5, r, generator)(torch.tensor([3.0])) == 3


@pytest.mark.parametrize("r", [-0.5, -0.6], ids=["W = 0", "W < 0"])
def test_a_short_batch_that_cannot_be_normalised_gets_its_mean(r):
    with pytest.warns(UserWarning, match="batch of 3 .* plain mean"):
        assert WSGDLoss(0.5, r)(torch.tensor([1.0, 2, 6])) == 3


@pytest.mark.parametrize("generator", ["G1", "G2"])
def test_r_equal_to_one_is_sgd_to_the_bit(generator):
    logits, y = random(37, 5, dtype=torch.float32).requires_grad_(), torch.arange(37) % 5
    losses = cross_entropy(logits, y, reduction="none")
    value = WSGDLoss(0.3, 1, generator)(losses)
    assert value == losses.mean()
    found, expected = (torch.autograd.grad(f, logits)[0] for f in (value, cross_entropy(logits, y)))
    assert torch.equal(found, expected)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_is_summed_wide(dtype):
    losses = random(100_000).abs().to(dtype)
    wide = losses.double().numpy()
    with torch.autocast("cpu", dtype):
        value = WSGDLoss(0.5, 0.3)(losses)
    assert value.item() == pytest.approx(g1_weights(wide, 0.5, 0.3) @ wide, rel=1e-6)


def test_nan_is_not_hidden_by_a_weight_of_zero():
    assert WSGDLoss(0.5, 0)(torch.tensor([1, math.nan, 2, 3])).isnan()


def test_a_column_of_losses_is_a_batch():
    assert WSGDLoss(0.5, 0)(torch.tensor([[4.0], [1], [3], [2]])) == 3.5


@pytest.mark.parametrize("generator", GENERATORS)
def test_no_value_is_read(generator):
    losses = torch.empty(8, device="meta", dtype=torch.float16, requires_grad=True)
    WSGDLoss(0.5, 0.3, generator)(losses).backward()
    assert losses.grad.is_meta


@pytest.mark.filterwarnings("ignore:A batch of 3")
@pytest.mark.parametrize(
    ("generator", "backend"), [("G1", "aot_eager"), ("G2", "aot_eager"), (softer, "eager")]
)
def test_a_few_whole_graphs_serve_every_batch_size(generator, backend):
    torch.compiler.reset()
    eager = WSGDLoss(0.5, -0.5, generator)
    compiled = torch.compile(copy.deepcopy(eager), fullgraph=True, backend=backend, dynamic=True)
    for B in range(24, 0, -1):  # more cuts than the limit on recompiling, past which this raises
        losses = random(B, seed=B).requires_grad_()
        found, expected = (torch.autograd.grad(f(losses), losses) for f in (compiled, eager))
        torch.testing.assert_close(found, expected)


def test_g2_draws_subsets_uniformly_and_independently():
    wsgd, losses = WSGDLoss(0.5, 0, "G2"), torch.arange(4.0)
    draws = [tuple(wsgd.weights(losses).tolist()) for _ in range(2000)]
    assert {tuple(sorted(draw)) for draw in draws} == {(0, 0, 0.5, 0.5)}
    pairs = Counter(zip(draws[::2], draws[1::2], strict=True))
    assert len(pairs) == 36
    assert chisquare(list(pairs.values())).pvalue > 0.001


def test_g2_follows_its_seed_and_resumes_from_its_state():
    before, losses = torch.get_rng_state(), random(64)
    first, twin, other = (WSGDLoss(0.5, 0.3, "G2", seed=seed) for seed in (1, 1, 2))
    assert first(losses) == twin(losses) != other(losses)
    first(losses)
    other.load_state_dict(first.state_dict())
    assert [first(losses) for _ in range(3)] == [other(losses) for _ in range(3)]
    assert torch.equal(torch.get_rng_state(), before)


def test_a_generator_of_ones_own_is_normalised_and_held_constant():
    losses = random(5).requires_grad_()
    WSGDLoss(0.5, 2, softer)(losses).backward()
    torch.testing.assert_close(losses.grad, (losses / 2).softmax(0))
    assert WSGDLoss(0.5, 0, lambda losses, q, r: losses > 9)(torch.tensor([1.0, 3])) == 2


@pytest.mark.parametrize(
    ("arguments", "losses", "message"),
    [
        ((0.5, 0), torch.tensor(1.0), 'reduction="none"'),
        ((0.5, 0), torch.ones(4, 3), "one loss for each example"),
        ((0.5, 0), torch.ones(0), "not empty"),
        ((0.5, 0), [1.0], "pass a torch tensor"),
        ((1.5, 0), None, "share of the batch"),
        ((0.5, math.inf), None, "finite"),
        ((0.5, -1), None, "r > 1 - 1/q = -1"),
        ((1, 0), None, "cannot be normalised"),
        ((0.5, 0, "g3"), None, '"G1", "G2"'),
        ((0.5, 0, lambda losses, q, r: losses[1:]), torch.ones(3), "one weight for each loss"),
    ],
)
def test_refusals(arguments, losses, message):
    with pytest.raises(ValueError, match=message):
        WSGDLoss(*arguments)(losses)


@pytest.mark.parametrize("padding", [0.0, 9.0, torch.nan, torch.inf])
def test_ignored_entries_take_no_share_of_the_batch(padding):
    losses = torch.tensor([[1, 2, padding, padding], [3, padding, 4, padding]], requires_grad=True)
    mask = torch.tensor([[1, 1, 0, 0], [1, 0, 1, 0]])
    value = WSGDLoss(0.5, 0)(losses, mask=mask)
    value.backward()
    assert value.item() == 3.5
    assert losses.grad.tolist() == [[0, 0, 0, 0], [0.5, 0, 0.5, 0]]
    assert torch.equal(WSGDLoss(0.5, 0).weights(losses, mask=mask), losses.grad)


@pytest.mark.filterwarnings("ignore:A batch of")
@pytest.mark.parametrize(
    "method",
    [(0.5, 0), (0.07, 0.3), (0.5, -0.5), (0, 0), (1, 2), (0.3, 1), (0, 0, lambda x, q, r: x + 1)],
)
def test_a_mask_is_the_batch_without_those_entries(method, rng):
    criterion = WSGDLoss(*method)
    for share in rng.random(40):
        losses = torch.tensor(rng.integers(4, size=(3, 4)), dtype=torch.float64)
        mask = torch.tensor(rng.random((3, 4)) < share)
        expected = torch.zeros_like(losses)
        if mask.any():
            expected[mask] = criterion.weights(losses[mask])
        torch.testing.assert_close(criterion.weights(losses, mask), expected)
        torch.testing.assert_close(criterion(losses, mask), (expected * losses).sum())


def test_g2_draws_among_the_kept_entries():
    criterion, mask = WSGDLoss(0.5, 0, "G2"), torch.arange(8) % 2 == 0
    drawn = torch.stack([criterion.weights(torch.arange(8.0), mask) for _ in range(300)])
    assert (drawn == 0.5).sum(1).eq(2).all()
    assert drawn.mean(0).tolist() == pytest.approx([0.25, 0] * 4, abs=0.05)


def test_a_mask_is_never_read_and_must_fit():
    losses = torch.empty(3, 5, device="meta")
    assert WSGDLoss(0.5, 0)(losses, losses > 0).shape == ()
    compiled = torch.compile(WSGDLoss(0.5, 0), fullgraph=True, backend="eager")
    assert compiled(torch.arange(6.0), torch.arange(6) < 4) == 2.5
    with pytest.raises(ValueError, match=r"mask has shape \(3,\)"):
        WSGDLoss(0.5, 0)(torch.ones(3, 1), torch.ones(3, dtype=torch.bool))
    with pytest.raises(ValueError, match="holds floats"):
        WSGDLoss(0.5, 0)(torch.ones(3), mask=torch.ones(3))


def test_the_weights_of_a_column_do_not_broadcast():
    losses = torch.tensor([[1.0], [2.0], [9.0]])
    assert (WSGDLoss(0.5, 0).weights(losses) * losses).sum() == 9
