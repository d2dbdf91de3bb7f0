"""`accumulate` against one backward pass through all of the batch."""

import copy
import math
import random
import weakref

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close

from drotheory import KL, ChiSquare, CVaR, Spectral
from drotheory.train import GroupDROLoss, RobustLoss, WSGDLoss, accumulate

X = torch.randn(12, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
RISKS = [CVaR(0.2), ChiSquare(0.5), KL(0.2), KL(penalty=0.5), Spectral(lambda u: u**0.5)]
CRITERIA = [
    *((RobustLoss(risk), names) for risk in RISKS for names in ("", "mask groups")),
    *((WSGDLoss(0.5, 0.3, G), names) for G in ("G1", "G2") for names in ("", "mask")),
    (GroupDROLoss(3, 0.5), "groups"),
    (GroupDROLoss(3, 0.5), "mask groups"),
    (lambda losses, weights: (weights * losses).std(), "weights"),
]
TAIL = RobustLoss(CVaR(0.3))


def network(*layers):
    torch.manual_seed(0)
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    return nn.Sequential(nn.Linear(3, 4), *copy.deepcopy(layers), nn.Linear(4, 1)).double()


def gradients(model):
    return [p.grad for p in model.parameters()]


@pytest.mark.parametrize(("criterion", "names"), CRITERIA)
@pytest.mark.parametrize("size", [1, 5])
def test_every_criterion_gets_the_unsplit_batchs_gradient(criterion, names, size):
    extras = {"mask": X[:, 0] < 0.5, "groups": torch.arange(12) % 3, "weights": X[:, 1].abs()}

    def losses_of(rows):
        return {"losses": model(X[rows])[:, 0] ** 2} | {n: extras[n][rows] for n in names.split()}

    ours, theirs, rows = copy.deepcopy(criterion), copy.deepcopy(criterion), torch.arange(12)
    model, whole = network(nn.Tanh()), network(nn.Tanh())
    for _ in range(2):  # the second adds to the first, and finds the criterion moved on once
        found = accumulate(ours, losses_of, iter(rows.split(size)))
        value = theirs(whole(X)[:, 0] ** 2, **{n: extras[n] for n in names.split()})
        value.backward()
        assert not found.requires_grad
        assert_close((found, gradients(model)), (value, gradients(whole)))


def test_parts_of_different_lengths_are_the_padded_batch():
    lengths, groups = torch.tensor([1, 3, 2, 2]), torch.tensor([0, 1, 1, 2])
    mask, w = torch.arange(3) < lengths[:, None], torch.ones(3, requires_grad=True)

    def losses_of(i):
        return (
            (X[:4] * w).exp()[i : i + 1, : lengths[i]],
            mask[i : i + 1, : lengths[i]],
            groups[[i]],
        )

    value = RobustLoss(KL(0.1))((X[:4] * w).exp(), mask, groups)
    assert_close(accumulate(RobustLoss(KL(0.1)), losses_of, range(4)), value)
    assert_close(w.grad, torch.autograd.grad(value, w)[0])


class Drifting(nn.Module):
    """Its output depends on a buffer that it replaces, and on an attribute."""

    def __init__(self):
        super().__init__()
        self.register_buffer("level", torch.zeros(()))
        self.calls = 0

    def forward(self, x):
        self.level, self.calls = self.level + x.detach().mean(), self.calls + 1
        return x * (self.level + self.calls + random.random() + np.random.rand())  # noqa: NPY002


@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: torch.compile(m, backend="eager")])
@pytest.mark.filterwarnings("error")
def test_draws_and_buffers_are_those_of_one_pass(wrap):
    layers = [
        nn.BatchNorm1d(4),
        nn.Dropout(0.5),
        nn.utils.parametrizations.spectral_norm(nn.Linear(4, 4)),
    ]
    layers += [Drifting()] * isinstance(wrap(nn.Tanh()), nn.Tanh)

    def outcome(step):
        model = network(*layers)
        value = step(model, (x + torch.randn_like(x) for x in X.split(4)))
        draws = torch.rand(()), random.random(), np.random.rand()  # noqa: NPY002
        return value, gradients(model), model.state_dict(), draws

    def one_pass(model, parts):
        (value := TAIL(torch.cat([model(x) for x in parts]))).backward()
        return value

    found = outcome(lambda model, parts: accumulate(TAIL, wrap(model), parts))
    assert_close(found, outcome(one_pass))
    assert found[2]["1.num_batches_tracked"] == 3


def test_a_compiled_model_is_one_graph_for_both_passes_and_all_steps():
    torch.compiler.reset()
    model = torch.compile(network(nn.BatchNorm1d(4)), backend="eager", fullgraph=True)
    accumulate(TAIL, model, X.split(4))
    with torch.compiler.set_stance("fail_on_recompile"):
        accumulate(TAIL, model, X.split(4))
    assert model._orig_mod[1].num_batches_tracked == 6


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_scripted_models_statistics_move_once():
    model, plain = torch.jit.script(network(nn.BatchNorm1d(4))), network(nn.BatchNorm1d(4))
    accumulate(TAIL, model, X.split(4))
    TAIL(torch.cat([plain(x) for x in X.split(4)])).backward()
    assert_close((model.state_dict(), gradients(model)), (plain.state_dict(), gradients(plain)))


def test_one_parts_activations_are_held_at_a_time():
    model, alive, most = network(nn.Tanh()), weakref.WeakSet(), []

    class Saved:
        def __init__(self, x):
            self.x = x.detach()
            alive.add(self)

    def losses_of(x):
        most.append(len(alive))
        with torch.autograd.graph.saved_tensors_hooks(Saved, lambda saved: saved.x):
            losses = model(x)
        assert alive
        return losses

    accumulate(TAIL, losses_of, X.split(3))
    assert most == [0] * 8


def test_autocast_and_a_scaler():
    def losses_of(x):
        hidden = model[0](x.float())
        with torch.autocast("cpu", enabled=False):
            return model[1](hidden.float())

    model, scaler = network().float(), torch.amp.GradScaler("cpu", 1024)
    with torch.autocast("cpu"):
        value = TAIL(losses_of(X))
        accumulate(lambda losses: scaler.scale(TAIL(losses)), losses_of, X.split(5))
    expected = torch.autograd.grad(1024 * value, [*model.parameters()])
    assert_close(gradients(model)[:2], expected[:2], rtol=0.02, atol=1)
    assert_close(gradients(model)[2:], expected[2:])  # this layer keeps all of float32's digits


def test_a_criterions_own_parameter_and_a_popped_batch():
    w, level = torch.ones((), requires_grad=True), torch.tensor(2.5, requires_grad=True)
    parts = [{"x": torch.tensor(x)} for x in ([1.0, 4.0], [], [3.0, 2.0])]
    accumulate(lambda x: level + (x - level).relu().sum(), lambda part: w * part.pop("x"), parts)
    assert (w.grad, level.grad) == (7, -1)


def test_a_nan_reaches_the_gradient_unless_it_is_masked():
    w, x = torch.ones((), requires_grad=True), torch.tensor([1, math.nan, 2])
    assert accumulate(TAIL, lambda x: (w + x, x > 0), x.split(1)) == 3
    assert w.grad == 1
    assert accumulate(TAIL, lambda x: w + x, x.split(1)).isnan()
    assert w.grad.isnan()


OWN = torch.Generator().manual_seed(0)


@pytest.mark.parametrize(
    ("losses_of", "parts", "cause"),
    [
        (lambda y: y, [], "no parts"),
        (lambda y: y.mean(), [X], 'reduction="none"'),
        (lambda y: {"loss": y}, [X], '"losses"'),
        (lambda y: y.expand(-1, len(y)), X.split(5), "padded"),
        (lambda y: (y, y > 0) if len(y) == 5 else y, X.split(5), "same arguments"),
        (lambda y: (y, torch.ones(4, 1).bool()), [X[:3], X[:5]], "one entry for each"),
        (lambda y: [y, y], [X], "detach it"),
        (lambda y: y.detach(), [X], "no gradient"),
        (lambda y: y, {"x": X}, "one dict"),
        (lambda y: y * torch.rand((), generator=OWN), [X], "other losses"),
        (lambda y: nn.LazyLinear(1)(y), [X], "call the model once"),
    ],
)
def test_bad_input(losses_of, parts, cause):
    model = network()
    with pytest.raises(ValueError, match=cause):
        accumulate(TAIL, lambda x: losses_of(model(x)), parts)
    assert not nn.modules.module._global_forward_pre_hooks


@pytest.mark.parametrize("criterion", [CVaR(0.3), torch.square, lambda x: x.max().item()])
def test_a_criterion_must_reduce_the_losses(criterion):
    with pytest.raises(ValueError, match=r"RobustLoss\(risk\)"):
        accumulate(criterion, network(), X.split(4))


def test_a_failure_in_the_first_pass_leaves_the_model_alone():
    model = network(nn.BatchNorm1d(4))
    before, mean = copy.deepcopy(model.state_dict()), model[1].running_mean
    with pytest.raises(ValueError, match="more than 1 value"):
        accumulate(TAIL, model, X.split(11))
    assert_close(model.state_dict(), before)
    assert model[1].running_mean is mean
    assert gradients(model) == [None] * 6


def test_a_module_that_makes_the_parts_moves_its_buffers():
    norm, head, x = nn.BatchNorm1d(1), nn.Linear(1, 1), torch.arange(6.0)[:, None]
    accumulate(torch.mean, head, map(norm, x.split(2)))
    assert norm.num_batches_tracked == 3
