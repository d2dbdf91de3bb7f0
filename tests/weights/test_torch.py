"""Tensors: gradients, types, sizes, and devices that must not be waited for."""

import math
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from drotheory import (
    KL,
    ChiSquare,
    LpBall,
    Permutahedron,
    TopK,
    expected_squared_update,
    robust_loss,
    worst_case_weights,
)

every_set = pytest.mark.parametrize(
    "P",
    [TopK(4, 1.5), Permutahedron([0.5, 0.25, 0.25, 0]), Permutahedron([2, 1, 0, -2])],
    ids=repr,
)


@pytest.fixture(params=["host", "device"])
def either(request, torch):
    """torch, once through NumPy as on the CPU and once through its own kernels."""
    if request.param == "device":
        request.getfixturevalue("as_on_device")
    return torch


@every_set
def test_gradient_against_finite_differences(P, either, rng):
    losses = either.tensor(rng.normal(size=(4, 3)), requires_grad=True)
    assert either.autograd.gradcheck(lambda x: robust_loss(x, P, 0), losses, check_forward_ad=True)
    assert either.autograd.gradgradcheck(lambda x: robust_loss(x**2, P, 0), losses)


def test_ties_share_the_gradient(either):
    losses = either.tensor([3.0, 2, 1, 2], requires_grad=True)
    (4 * robust_loss(losses, TopK(4, 2))).backward()
    assert losses.grad.tolist() == [2, 1, 0, 1]
    assert not worst_case_weights(losses, TopK(4, 2)).requires_grad


@every_set
def test_function_transforms(P, either, rng):
    losses, func = either.tensor(rng.normal(size=(3, 4))), either.func
    weights = worst_case_weights(losses, P)
    assert_allclose(func.vmap(func.grad(lambda x: robust_loss(x, P)))(losses), weights)
    by_column = func.vmap(lambda x: robust_loss(x, P), in_dims=1)
    assert_allclose(func.grad(lambda x: by_column(x).sum())(losses.T), weights.T)


def test_inside_a_compiled_function(torch):
    P, losses = TopK(3, 2), torch.tensor([1.0, 2, 3], requires_grad=True)
    torch.compile(lambda x: robust_loss(2 * x, P), backend="eager")(losses).backward()
    assert losses.grad.tolist() == [0, 1, 1]


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float32"])
def test_short_floats_are_summed_in_a_wider_type(name, either):
    m, dtype = 100_000, getattr(either, name)
    losses = either.full((m,), 3, dtype=dtype, requires_grad=True)
    for P in (TopK(m, m / 2), Permutahedron(np.full(m, 1 / m))):
        value = robust_loss(losses, P)
        (gradient,) = either.autograd.grad(value, losses)
        assert value.dtype == gradient.dtype == dtype
        assert value.item() == pytest.approx(3, rel=1e-5)
        assert_allclose(gradient.double(), 1 / m, rtol=0.01)
        assert P.contains(gradient)


def test_integer_tensors_give_float64(either):
    value = robust_loss(either.tensor([2**40, 2**40 + 1, 0]), TopK(3, 2))
    assert (value.item(), value.dtype) == (2**40 + 0.5, either.float64)


def test_more_than_two_to_the_24_losses(torch):
    m = 2**24 + 3
    losses = torch.zeros(m, dtype=torch.float16)
    losses[-2:] = 6
    assert robust_loss(losses, TopK(m, 3)) == 4


@every_set
def test_expanded_and_empty_tensors(P, either):
    row = either.tensor([4.0, 1, 2, 2])
    assert_allclose(robust_loss(row.expand(3, 4), P), [robust_loss(row.tolist(), P)] * 3, rtol=1e-6)
    empty = either.empty(0, 4, requires_grad=True)
    robust_loss(empty, P).sum().backward()
    assert empty.grad.shape == (0, 4)


@every_set
def test_nothing_is_read_from_a_device(P, torch):
    # A meta tensor has no entries, so any step that would wait for them raises.
    losses = torch.empty(4, 5, device="meta", dtype=torch.float16, requires_grad=True)
    value = robust_loss(losses, P, axis=0)
    value.sum().backward()
    for result in (value, losses.grad, expected_squared_update(losses, 2)):
        assert (result.device.type, result.dtype) == ("meta", torch.float16)


@every_set
@pytest.mark.usefixtures("as_on_device")
def test_on_a_device_a_bad_entry_spoils_only_its_row(P, torch):
    losses = torch.tensor([[bad, 1, 2, 3] for bad in (math.nan, math.inf, -math.inf, 0)])
    assert robust_loss(losses, P).isfinite().tolist() == [False, False, False, True]
    assert_array_equal(worst_case_weights(losses, P).isnan().sum(-1), [4, 4, 4, 0])


def test_on_the_cpu_a_bad_entry_is_named(torch):
    with pytest.raises(ValueError, match=r"losses\[1\] is NaN"):
        robust_loss(torch.tensor([0, math.nan], requires_grad=True), TopK(2, 1))


def test_parameters_may_be_tensors(torch):
    assert TopK(4, torch.tensor(2)).k == 2
    P = Permutahedron(torch.tensor([0.1, 0.7, 0.2], requires_grad=True))
    assert_allclose(P.v, [0.7, 0.2, 0.1], rtol=1e-7)
    assert P.contains(torch.tensor([0.2, 0.1, 0.7], dtype=torch.bfloat16))


@pytest.mark.parametrize(
    "P", [LpBall(4, 2), KL(0.1), KL(0.1).at(4), ChiSquare(penalty=1)], ids=repr
)
def test_a_second_derivative_that_would_lack_the_sets_curvature_is_refused(P, torch):
    x = torch.tensor([1.0, 2, 3, 5], dtype=torch.float64, requires_grad=True)
    loss = partial(robust_loss, P=P)
    assert torch.autograd.gradcheck(loss, x, check_forward_ad=True)
    assert_allclose(torch.func.jacfwd(loss)(x).detach(), worst_case_weights(x, P))
    (gradient,) = torch.autograd.grad(loss(x), x, create_graph=True)
    with pytest.raises(NotImplementedError, match="second derivative"):
        gradient[0].backward()
    with pytest.raises(NotImplementedError, match="second derivative"):
        torch.func.hessian(loss)(x)
