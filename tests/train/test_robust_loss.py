"""Risks and online group weights as reductions in a training loop."""

import copy
import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from drotheory import KL, ChiSquare, CVaR, TopK, robust_loss, worst_case_weights

torch = pytest.importorskip("torch")

from drotheory.train import GroupDROLoss, RobustLoss, WSGDLoss  # noqa: E402

RISKS = [CVaR(0.3), ChiSquare(0.5), KL(0.2), KL(penalty=0.5), ChiSquare(penalty=0.5)]


@pytest.mark.parametrize("risk", RISKS, ids=repr)
@pytest.mark.parametrize("place", ["host", "device"])
def test_masked_entries_are_not_there(risk, place, rng, request):
    x, kept, rows = rng.normal(size=(4, 5)), rng.uniform(size=(4, 5)) < 0.6, np.array([3, 8, 3, 1])
    labels = rows.repeat(5)[kept.ravel()]
    expected = [
        (robust_loss(x[kept], risk, groups=g), worst_case_weights(x[kept], risk, groups=g))
        for g in (None, labels)
    ]
    if place == "device":
        request.getfixturevalue("as_on_device")
    x[~kept] = np.nan
    for groups, (value, p) in zip((None, torch.tensor(rows)), expected, strict=True):
        losses, mask = torch.tensor(x, requires_grad=True), torch.tensor(kept)
        found = RobustLoss(risk)(losses, mask, groups)
        found.backward()
        assert found.item() == pytest.approx(value, abs=1e-12)
        assert_allclose(losses.grad[kept], p, atol=1e-12)
        assert not losses.grad[~kept].any()
        assert torch.equal(RobustLoss(risk).weights(losses, mask, groups), losses.grad)


@pytest.mark.parametrize("loss", [RobustLoss(KL(penalty=1)), GroupDROLoss(2)], ids=repr)
def test_batches_with_nothing_to_learn_from(loss):
    before, groups = copy.deepcopy(loss.state_dict()), torch.tensor([0, 1])
    losses = torch.tensor([1, math.inf], requires_grad=True)
    value = loss(losses, torch.tensor([False, False]), groups)
    assert value == 0
    assert not torch.autograd.grad(value, losses)[0].any()
    assert not loss(losses, groups=groups).isfinite()
    assert all(torch.equal(before[name], x) for name, x in loss.state_dict().items())


def test_copies_and_schedules():
    losses, loss = torch.tensor([1.0, 3.0]).bfloat16(), RobustLoss(CVaR(1))
    copies = copy.deepcopy(loss), pickle.loads(pickle.dumps(loss))
    loss.risk = CVaR(0)
    assert [each(losses).item() for each in (loss, *copies)] == [3, 2, 2]


@pytest.mark.parametrize("build", [lambda: RobustLoss(KL(0.2)), lambda: GroupDROLoss(3, 0.5)])
def test_one_graph_serves_every_batch_size(build):
    torch.compiler.reset()
    plain, loss = build(), torch.compile(build(), fullgraph=True, dynamic=True, backend="aot_eager")
    for size in (8, 5, 13):
        losses = torch.linspace(0, 2, size, requires_grad=True)
        arguments = losses, torch.arange(size) != 2, torch.arange(size) % 3
        with torch.compiler.set_stance("default" if size == 8 else "fail_on_recompile"):
            found, expected = loss(*arguments), plain(*arguments)
        torch.testing.assert_close(found, expected)
        torch.testing.assert_close(*(torch.autograd.grad(y, losses) for y in (found, expected)))


def test_one_graph_serves_a_schedule_of_risks():
    torch.compiler.reset()
    loss, losses = RobustLoss(CVaR(1)), torch.arange(20.0)
    compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
    compiled(losses)
    with torch.compiler.set_stance("fail_on_recompile"):
        for k in range(1, 21):
            loss.risk = CVaR(k / 20)
            assert compiled(losses).item() == pytest.approx(19 - (k - 1) / 2)
        loss.risk = KL(penalty=1)
        torch.testing.assert_close(compiled(losses), losses.exp().mean().log())
    assert torch.Tag.cudagraph_unsafe in torch.ops.drotheory.weigh.default.tags


def test_group_weights_follow_exponentiated_gradient(rng):
    loss, q, groups = GroupDROLoss(3, 0.3), np.full(3, 1 / 3), np.array([0, 0, 1, 2, 2, 2])
    for x in rng.uniform(size=(5, 6)):
        means = np.bincount(groups, x) / np.bincount(groups)
        q = q * np.exp(0.3 * means) / (q @ np.exp(0.3 * means))
        assert loss(torch.tensor(x), groups=groups).item() == pytest.approx(q @ means)
    restored = GroupDROLoss(3, 0.3).eval()
    restored.load_state_dict(loss.state_dict())
    assert restored(torch.tensor(x), groups=groups).item() == pytest.approx(q @ means)
    assert_allclose(restored.group_weights, q, 1e-6)


def test_a_rare_group_is_not_forgotten():
    """The worst of (θ − 0)² and (θ − 1)² is least at ½, though one is in a tenth of the batches."""
    theta, loss = torch.zeros((), requires_grad=True), GroupDROLoss(2, 0.5)
    for step in range(800):
        groups = torch.tensor([0, 0, int(step % 10 == 0)])
        before = loss.group_weights
        (slope,) = torch.autograd.grad(loss((theta - groups) ** 2, groups=groups), theta)
        theta.data -= 0.1 * slope
        if step % 10:
            torch.testing.assert_close(loss.group_weights, before)
    assert theta.item() == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda x: RobustLoss(TopK(2, 1)), "any size"),
        (lambda x: RobustLoss(CVaR(1))(x.sum()), 'reduction="none"'),
        (lambda x: RobustLoss(CVaR(1))(x, groups=["a", "b"]), "number them"),
        (lambda x: RobustLoss(CVaR(1))(x, groups=x), "floats"),
        (lambda x: RobustLoss(CVaR(1))(x, groups=[1, 2, 3]), r"shape \(3,\)"),
        (lambda x: GroupDROLoss(2)(x, groups=[0, 2]), "from 0 to 1"),
        (lambda x: GroupDROLoss(2)(x, torch.tensor([0, 1])), "groups=labels"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(torch.ones(2))


ROBUST, WEIGHTED = RobustLoss(CVaR(0)), WSGDLoss(0.5, 0)
LOSSES = torch.tensor([5.0, 5, 1, 1])


@pytest.mark.parametrize(
    "call", [ROBUST, ROBUST.weights, WEIGHTED, WEIGHTED.weights, GroupDROLoss(3)]
)
def test_groups_that_are_passed_by_position_are_not_taken_for_a_mask(call):
    two = torch.tensor([0, 0, 1, 1])
    kinds = two, two.byte(), two.float(), two.to("meta"), two.numpy(), two.tolist(), list("aabb")
    for groups in (*kinds, 0 * two, 2 * two, -two):
        with pytest.raises(ValueError, match="groups="):
            call(LOSSES, groups)


@pytest.mark.parametrize("loss", [ROBUST, WEIGHTED], ids=repr)
def test_a_mask_is_of_bools_or_is_named(loss):
    mask = torch.tensor([0, 0, 1, 1])
    assert loss(LOSSES, mask.bool()) == loss(LOSSES, mask=mask) == loss(LOSSES, mask=mask > 0) == 1
    assert loss(LOSSES, None) == loss(losses=LOSSES) == 5
    for stray in (2, -100):
        with pytest.raises(ValueError, match=f"mask holds {stray}"):
            loss(LOSSES, mask=stray * mask)
    torch.compiler.reset()
    assert torch.compile(loss, fullgraph=True, backend="eager")(LOSSES, mask=mask) == 1
    with pytest.raises(ValueError, match="groups="):
        torch.compile(loss, backend="eager")(LOSSES, mask)


def test_beside_groups_the_second_argument_can_only_be_a_mask():
    mask, groups = torch.tensor([0, 1, 1, 1]), torch.tensor([0, 0, 0, 1])
    assert ROBUST(LOSSES, mask, groups) == ROBUST(LOSSES, mask, groups=groups) == 3


def test_group_weights_go_on_learning_in_a_model_cast_to_16_bits():
    loss = GroupDROLoss(2, step_size=0.002).to(torch.bfloat16)
    for _ in range(1000):
        loss(torch.tensor([1.0, 2.0], dtype=torch.bfloat16), groups=torch.arange(2))
    assert float(loss.group_weights[1]) == pytest.approx(1 / (1 + math.exp(-2)), rel=1e-3)


@pytest.mark.parametrize("risk", [KL(0.1), ChiSquare(0.1)])
def test_a_second_derivative_that_lacks_the_curvature_is_refused(risk):
    x = torch.tensor([4.0, 1.0, 3.0, 2.0], requires_grad=True)
    [gradient] = torch.autograd.grad(RobustLoss(risk)(x * x), x, create_graph=True)
    assert torch.allclose(gradient, 2 * x * RobustLoss(risk).weights(x * x))
    with pytest.raises(NotImplementedError, match="second derivative"):
        gradient.sum().backward()


def test_a_piecewise_linear_risk_has_its_second_derivative():
    x = torch.tensor([4.0, 1.0, 3.0, 2.0])
    hessian = torch.autograd.functional.hessian(lambda x: RobustLoss(CVaR(0.5))(x * x), x)
    assert torch.equal(hessian, torch.tensor([1.0, 0, 1, 0]).diag())


def test_group_weights_keep_small_steps_under_a_default_of_16_bits():
    torch.set_default_dtype(torch.bfloat16)
    try:
        loss = GroupDROLoss(2)
    finally:
        torch.set_default_dtype(torch.float32)
    for _ in range(400):
        loss(torch.tensor([1.0, 1.5]), groups=torch.tensor([0, 1]))
    assert float(loss.group_weights[1]) == pytest.approx(float(torch.tensor(2.0).sigmoid()), 1e-3)
