"""Models, losses and loaders that trip per-example gradients, against plain backward passes."""

import copy
import pickle
from collections import namedtuple
from dataclasses import asdict
from itertools import combinations

import pytest
import torch
from matplotlib.figure import Figure
from torch import nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, TensorDataset

from drotheory.plots import update_by_batch_size
from drotheory.train import gradient_statistics, robust_backward
from drotheory.train.gradients import per_example

LOSS = nn.CrossEntropyLoss(reduction="none")


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield


@pytest.fixture(params=["vmap", "loop"])
def path(request, monkeypatch):
    monkeypatch.setattr(per_example, "_looped" if request.param == "vmap" else "_vectorised", None)


class Net(nn.Module):
    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in (parts or {"a": nn.Linear(8, 8), "b": nn.Linear(8, 8)}).items():
            self.add_module(name, part)

    def forward(self, x):
        return self.function(self, x)


def plain(n, x):
    return n.b(n.a(x).tanh())


def data(m=7):
    return torch.randn(m, 8), torch.randint(8, (m,))


def rows_of(model, loss, batches):
    """Gᵀ, by differentiating each loss of a whole batch."""
    theta = [p for p in model.eval().parameters() if p.requires_grad]
    losses = torch.cat([loss(model(x), y) for x, y in batches])
    each = (
        torch.autograd.grad(x, theta, retain_graph=True, materialize_grads=True) for x in losses
    )
    return torch.stack([torch.cat([g.flatten() for g in parts]) for parts in each]).double()


def assert_describes(statistics, rows):
    assert statistics.squared_norms.tolist() == pytest.approx(rows.square().sum(1).tolist(), 1e-3)
    assert statistics.squared_norm_of_mean == pytest.approx(float(rows.mean(0).norm() ** 2), 1e-3)
    whole = statistics.sampled_squared_updates(statistics.m, 1)
    assert whole == pytest.approx([statistics.squared_norm_of_mean], 1e-3)


def contrastive(outputs, targets):
    return LOSS(outputs @ outputs.T / 9, torch.arange(len(outputs)))


@pytest.mark.parametrize(
    ("forward", "loss"),
    [
        (plain, contrastive),
        (lambda n, x: 10 * F.normalize(n.a(x)), contrastive),  # so well fitted that it is tiny
        (plain, lambda out, y: contrastive(out + torch.randn_like(out), y)),
        (plain, lambda out, y: LOSS(out, y) / len(y)),
        (lambda n, x: n.a(x - x.mean(0)), LOSS),
        (lambda n, x: F.batch_norm(n.a(x), None, None, training=True), LOSS),
    ],
)
@pytest.mark.parametrize("function", [gradient_statistics, robust_backward])
def test_a_loss_that_depends_on_its_batch_is_refused(function, forward, loss):
    with pytest.raises(ValueError, match="depends on its batch"):
        function(Net(forward), loss, *data())


def test_a_branch_on_the_whole_batch_is_refused_unless_batches_are_of_one():
    model, (x, y) = Net(lambda n, x: n.a(x) if x.min() > 0 else n.b(x)), data()
    x[0] = x[0].abs()
    with pytest.raises(ValueError, match="branching on the whole batch"):
        gradient_statistics(model, LOSS, x, y)
    singles = list(zip(x.split(1), y.split(1), strict=True))
    assert_describes(gradient_statistics(model, LOSS, singles), rows_of(model, LOSS, singles))


def test_a_model_for_one_example_is_given_one():
    model, (x, y) = Net(lambda n, x: n.a(x.view(1, 8))), data()
    rows = rows_of(model, LOSS, zip(x.split(1), y.split(1), strict=True))
    assert_describes(gradient_statistics(model, LOSS, x, y), rows)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_rounding_in_a_close_fit_is_not_taken_for_dependence(dtype):
    model, x = nn.Sequential(nn.Linear(64, 300), nn.Linear(300, 1)).to(dtype), torch.randn(20, 64)
    x = x.to(dtype)
    y = model(x).detach()
    assert gradient_statistics(model, nn.MSELoss(reduction="none"), x, y).m == 20


@pytest.mark.parametrize(
    "forward",
    [
        lambda n, x: n.b(checkpoint(n.a, x, use_reentrant=True).tanh()),
        lambda n, x: checkpoint(n.b, n.a(x).tanh(), use_reentrant=True),
        lambda n, x: checkpoint(n.b, n.a(x).tanh(), use_reentrant=False),
        lambda n, x: n.b(n.a(x[:, None]).squeeze().tanh()),
        lambda n, x: plain(n, x).squeeze().log_softmax(1),
    ],
)
def test_unusual_forward_passes(forward):
    model, (x, y) = Net(plain), data()
    rows, model.function = rows_of(model, LOSS, [(x, y)]), forward
    assert_describes(gradient_statistics(model, LOSS, x, y, chunk_size=3), rows)
    assert "apply" not in vars(torch.utils.checkpoint.CheckpointFunction)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [nn.BCEWithLogitsLoss, nn.MSELoss])
@pytest.mark.parametrize("size", [1, 2])
def test_a_squeezed_output_with_batches_of_one(kind, size):
    model = Net(lambda n, x: n.a(x).squeeze(), a=nn.Linear(8, 1))
    loss, x, y = kind(reduction="none"), torch.randn(5, 8), torch.rand(5)
    found = gradient_statistics(model, loss, DataLoader(TensorDataset(x, y), size))
    assert_describes(found, rows_of(model, loss, [(x, y)]))


def test_a_partly_frozen_transformer_with_a_padding_mask():
    def forward(n, x):
        padding = x[:, :, 0] > 1
        return n.b(n.a(x, src_key_padding_mask=padding)[:, 0])

    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), 2)
    model, x, y = Net(forward, a=encoder, b=nn.Linear(8, 8)), torch.rand(7, 4, 8), data()[1]
    x[::2, 2:, 0] = 2
    all_rows = rows_of(model, LOSS, [(x, y)])
    encoder.layers[0].requires_grad_(False)
    frozen = sum(p.numel() for p in encoder.layers[0].parameters())
    assert_describes(gradient_statistics(model, LOSS, x, y), all_rows[:, frozen:])
    assert torch.backends.mha.get_fastpath_enabled()


Pair = namedtuple("Pair", "u v")


@pytest.mark.parametrize(
    ("nest", "parts"),
    [
        (lambda u, v: {"u": u, "v": v, "none": None}, lambda x: (x["u"], x["v"])),
        (lambda u, v: (u, [v]), lambda x: (x[0], x[1][0])),
        (Pair, lambda x: (x.u, x.v)),
    ],
)
def test_several_inputs_and_targets(path, nest, parts):
    def loss(outputs, targets):
        return LOSS(outputs, targets["label"]) * targets["weight"]

    model, (u, y) = Net(lambda n, x: n.a(parts(x)[0]) * n.b(parts(x)[1])), data()
    x, y = nest(u, u.flip(1)), {"label": y, "weight": torch.rand(7)}
    assert_describes(gradient_statistics(model, loss, x, y), rows_of(model, loss, [(x, y)]))


def ragged():
    """Batches padded to other lengths."""
    return [(torch.randn(n, T, 8), data(n)[1]) for n, T in [(2, 3), (1, 3), (2, 1), (1, 3)]]


def test_a_loader_and_its_real_batches(path):
    model, loader = Net(lambda n, x: plain(n, x).sum(1)), ragged()
    statistics, rows = gradient_statistics(model, LOSS, loader), rows_of(model, LOSS, loader)
    assert_describes(statistics, rows)
    every = torch.stack([rows[list(b)].mean(0).square().sum() for b in combinations(range(6), 2)])
    # Few draws take a part of the examples, and many take shuffles of them all.
    few = [statistics.sampled_squared_updates(2, 1, seed=seed)[0] for seed in range(70)]
    for sampled in (few, statistics.sampled_squared_updates(2, 90)):
        distance, which = (torch.tensor(sampled)[:, None] / every - 1).abs().min(1)
        assert distance.max() < 1e-4
        assert len(which.unique()) >= 14


def test_the_theorem_1_plot_takes_the_statistics():
    statistics = gradient_statistics(Net(plain), LOSS, [data(8), data(8)])
    table = update_by_batch_size(Figure().add_subplot(), G=statistics, draws=40)
    k, value, low, high = (table[name][-3:] for name in ("k", "value", "low", "high"))
    predicted = list(map(statistics.expected_squared_update, k))
    assert list(k) == [1, 4, 16]
    assert value[::2] == pytest.approx(predicted[::2], 1e-4)  # whole shuffles leave no chance
    assert low[1] < predicted[1] < high[1]


def test_sampling_needs_the_same_model_and_examples():
    model, loader = nn.Linear(8, 8), [data(), data()]
    statistics = gradient_statistics(model, lambda out, y: LOSS(out, y), loader)
    spent = gradient_statistics(model, LOSS, iter(loader))
    for other in (spent, pickle.loads(pickle.dumps(statistics)), copy.deepcopy(statistics)):
        assert other == statistics
        with pytest.raises(ValueError, match="no examples to sample"):
            other.sampled_squared_updates(2)
    assert len(asdict(statistics)) == 4
    loader.pop()
    with pytest.raises(ValueError, match="gave 14 examples, and now 7"):
        statistics.sampled_squared_updates(2)
    model.bias.data[0] += 0.01
    with pytest.raises(ValueError, match="has changed"):
        statistics.sampled_squared_updates(2)


@pytest.mark.parametrize(
    ("loader", "message"),
    [
        (torch.ones(7, 8), "no loader"),
        (TensorDataset(*data()), "wrap it in a DataLoader"),
        ([], "at least one"),
        ([(*data(), torch.ones(7))], "yields a tuple of 3"),
        ([({"x": torch.ones(1, 8), "id": ["a"]}, None)], r"inputs\['id'\]\[0\] has type str"),
        ([((torch.ones(7, 8), torch.ones(8)), None)], "7 or 8 inputs"),
    ],
)
def test_a_bad_loader_is_named(loader, message):
    with pytest.raises(ValueError, match=message):
        gradient_statistics(nn.Linear(8, 8), LOSS, loader)


def test_a_hook_on_a_parameter_is_honoured(path):
    model, (x, y) = Net(plain), data()
    model.a.weight.register_hook(lambda g: g * (torch.arange(8) > 0)[:, None])
    model.b.bias.register_post_accumulate_grad_hook(lambda p: setattr(p, "grad", 0 * p.grad))
    assert_describes(gradient_statistics(model, LOSS, x, y), rows_of(model, LOSS, [(x, y)]))
    robust_backward(model, LOSS, x, y)
    assert model.a.weight.grad.any(1).tolist() == [False] + [True] * 7
    assert not model.b.bias.grad.any()


@pytest.mark.parametrize("forward", [lambda n, x: n.a(x), lambda n, x: (n.b(x), n.a(x))[1]])
def test_an_unused_parameter_gets_no_gradient_and_so_no_decay(path, forward):
    model, (x, y) = Net(forward), data()
    nn.init.ones_(model.b.weight)
    optimiser = torch.optim.AdamW(model.parameters(), lr=0.1, weight_decay=0.1)
    for _ in range(2):
        optimiser.zero_grad()
        robust_backward(model, LOSS, x, y)
        optimiser.step()
    assert [p.grad is None for p in model.parameters()] == [False, False, True, True]
    assert model.b.weight.eq(1).all()


def test_a_scaler_skips_the_steps_that_overflow():
    model, (x, y) = nn.Linear(8, 8), data()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
    scaler = torch.amp.GradScaler("cpu", init_scale=2.0**20, backoff_factor=2.0**-10)
    moved = []
    for _ in range(2):
        before = model.weight.clone()
        optimiser.zero_grad()
        with torch.autocast("cpu", torch.float16):
            robust_backward(model, lambda out, y: scaler.scale(LOSS(out, y)), x, y)
        scaler.step(optimiser)
        scaler.update()
        moved.append(float((model.weight - before).detach().abs().max()))
    assert scaler.get_scale() == 2**10
    assert moved[0] == 0 < moved[1] < 0.5


class Merging(nn.Module):
    """An adapter that evaluation mode merges into its layer, with a cache in a dict."""

    def __init__(self):
        super().__init__()
        self.base, self.adapter = nn.Parameter(torch.ones(1), False), nn.Parameter(torch.ones(1))
        self.is_merged, self.cache = False, {}

    def train(self, mode=True):
        if mode == self.is_merged:
            self.base.data += self.adapter.data * (-1 if mode else 1)
            self.is_merged = not mode
        return super().train(mode)

    def forward(self, x):
        self.cache[len(self.cache)] = None
        return x * (self.base if self.is_merged else self.base + self.adapter)


def test_an_adapter_is_not_merged_away_and_a_cache_is_left_as_found():
    model, x = Merging(), torch.tensor([1.0, 2.0])
    assert gradient_statistics(model, torch.mul, x, x).mean_squared_norm == (1 + 16) / 2
    assert (model.base.item(), model.is_merged, model.cache) == (1, False, {})


class Tokens(nn.Module):
    def __init__(self, branches):
        super().__init__()
        self.norm, self.branches = nn.BatchNorm2d(4).eval(), branches

    def forward(self, x):
        if self.branches and x.sum() > 1e9:  # which vmap cannot run
            return x
        tokens = self.norm(x).flatten(2).transpose(1, 2)
        return (tokens * torch.arange(36.0).reshape(9, 4)).sum((1, 2))


@pytest.mark.parametrize("chunk_size", [1, None])
@pytest.mark.parametrize("branches", [False, True])
def test_batch_normalisation_before_a_transpose_has_its_closed_form(branches, chunk_size):
    x, y = torch.zeros(3, 4, 3, 3), torch.ones(3)
    found = gradient_statistics(Tokens(branches), torch.mul, x, y, chunk_size=chunk_size)
    of_the_shift = float(torch.arange(36.0).reshape(9, 4).sum(0).square().sum())
    assert found.mean_squared_norm == pytest.approx(of_the_shift)
    assert found.sampled_squared_updates(1, 2) == pytest.approx(of_the_shift)
