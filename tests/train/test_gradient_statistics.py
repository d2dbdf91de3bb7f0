"""Per-example gradients and their statistics, against one backward pass for each example."""

import copy
import io
from itertools import combinations

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import prune

from drotheory.train import gradient_statistics
from drotheory.train.gradients import per_example
from drotheory.train.gradients.blocks import Factored

LOSS = nn.CrossEntropyLoss(reduction="none")


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield


class Net(nn.Module):
    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x):
        return self.function(self, x)


def square():
    return nn.Linear(8, 8)


def convolutional():
    model = nn.Sequential(
        nn.Unflatten(1, (2, 2, 2)),
        nn.Conv2d(2, 16, 1, padding=1),
        nn.BatchNorm2d(16),
        nn.ReLU(inplace=True),
        nn.Conv2d(16, 16, 3, padding="same", groups=2),
        nn.Conv2d(16, 16, (3, 2), stride=2, padding=1, dilation=(1, 2)),
        nn.Dropout(),
        nn.Flatten(),
        nn.Linear(64, 8),
    )
    model(torch.randn(9, 8))  # moves the running statistics
    return model


def repeated():
    layer = square()
    return nn.Sequential(nn.ReLU(inplace=True), layer, nn.Tanh(), layer)


def tied():
    model = Net(lambda n, x: n.b(n.a((x > 0).long()).mean(1)), a=nn.Embedding(8, 8), b=square())
    model.b.weight = model.a.weight
    return model


def partly_trained():
    model = Net(lambda n, x: n.b(n.a(x)), a=square(), b=square(), unused=square())
    model.a.weight.requires_grad_(False)
    return model


def aliased():
    layer = square()
    weight = layer.weight
    return Net(lambda n, x: n.a(x) @ weight, a=layer)


def pruned():
    return prune.random_unstructured(square(), "weight", 0.5)


def reused_input(n, x):
    y = n.a(x)
    return y + n.b(y).add_(x)


VECTORISED = {
    "convolutional": convolutional,
    "repeated": repeated,
    "tied": tied,
    "partly trained": partly_trained,
    "pruned": pruned,
    "in place": lambda: Net(reused_input, a=square(), b=square()),
    "functional": lambda: Net(lambda n, x: F.linear(n.a(x).tanh(), n.a.weight), a=square()),
    "transposed": lambda: Net(lambda n, x: n.a(x).tanh() @ n.a.weight, a=square()),
    "own input": lambda: Net(lambda n, x: x + n.a(n.a.weight[0]) * x, a=square()),
    "sequence first": lambda: Net(lambda n, x: n.a(torch.stack([x, x * x])).sum(0), a=square()),
    "attention": lambda: Net(
        lambda n, x: n.a(torch.stack([x, x * x], 1)).sum(1),
        a=nn.TransformerEncoderLayer(8, 2, 16, batch_first=True),
    ),
}
OTHERS = {
    "aliased": aliased,
    "recurrent": lambda: Net(
        lambda n, x: n.a(x[..., None])[0][:, -1], a=nn.LSTM(1, 8, 1, True, True)
    ),
    "branching": lambda: Net(lambda n, x: n.a(x) if x.isfinite().all() else x, a=square()),
    "sparse": lambda: Net(
        lambda n, x: n.a((x > 0).long()).sum(1), a=nn.Embedding(2, 8, sparse=True)
    ),
    "compiled": lambda: torch.compile(repeated(), backend="eager"),
}
MODELS = VECTORISED | OTHERS


def data(m=7):
    return torch.randn(m, 8, dtype=torch.float64), torch.randint(8, (m,))


def one_by_one(model, x, y, loss=LOSS):
    """Gᵀ."""
    model.eval()
    theta = [p for p in model.parameters() if p.requires_grad]
    rows = []
    for i in range(len(x)):
        value = loss(model(x[[i]]), y[[i]]).sum() + 0 * sum(p.sum() for p in theta)
        rows.append(torch.cat([g.to_dense().flatten() for g in torch.autograd.grad(value, theta)]))
    return torch.stack(rows).double()


def assert_describes(statistics, rows, rel=1e-11):
    norms = rows.square().sum(1)
    assert statistics.squared_norms.tolist() == pytest.approx(norms.tolist(), rel=rel)
    assert statistics.mean_squared_norm == pytest.approx(norms.mean().item(), rel=rel)
    of_mean = rows.mean(0).square().sum().item()
    assert statistics.squared_norm_of_mean == pytest.approx(of_mean, rel=rel)


@pytest.mark.parametrize("name", MODELS)
def test_any_model(name, monkeypatch):
    if name in VECTORISED:
        monkeypatch.delattr(per_example, "_looped")
    model, (x, y) = MODELS[name]().double(), data()
    x_before, theta = x.clone(), list(model.parameters())
    statistics = gradient_statistics(model, LOSS, x, y, chunk_size=3, training=False)
    with per_example.per_example_gradients(model, LOSS, x, y) as chunks:
        (chunk,) = chunks
    assert torch.equal(x, x_before)
    assert all(p is q for p, q in zip(theta, model.parameters(), strict=True))
    rows = one_by_one(model, x, y)
    assert_describes(statistics, rows)
    torch.testing.assert_close(
        torch.cat([b.dense().reshape(7, -1) for b in chunk.values()], 1), rows
    )


def test_wide_layers_are_not_written_out():
    with per_example.per_example_gradients(convolutional().double(), LOSS, *data()) as chunks:
        chunk = next(chunks)
    assert [k for k, b in chunk.items() if isinstance(b, Factored)] == ["5.weight", "8.weight"]


def test_a_parameter_used_twice():
    model, one = Net(lambda n, x: n.w * (n.w * x), w=nn.Parameter(torch.ones(()))), torch.ones(1)
    statistics = gradient_statistics(model, torch.mul, one, one)
    assert (statistics.mean_squared_norm, statistics.expected_squared_update(1)) == (4, 4)


def test_a_loss_may_read_the_parameters_and_squeeze():
    model, (x, y) = square().double(), data()

    def loss(outputs, targets):
        return LOSS(outputs, targets).squeeze() + model.weight.square().sum()

    assert_describes(gradient_statistics(model, loss, x, y), one_by_one(model, x, y, loss))


def test_the_expected_update_is_the_mean_over_all_batches():
    model, (x, y) = repeated().double(), data(5)
    statistics, rows = gradient_statistics(model, LOSS, x, y), one_by_one(model, x, y)
    for k in range(1, 6):
        steps = torch.stack([rows[list(b)].mean(0) for b in combinations(range(5), k)])
        assert statistics.expected_squared_update(k) == pytest.approx(steps.square().sum(1).mean())
    with pytest.raises(ValueError, match="k <= m"):
        statistics.sampled_squared_updates(6)


def test_bytes_are_converted_in_chunks_that_fit_the_memory(monkeypatch):
    monkeypatch.setattr(per_example, "_HOST_BYTES", 4000)
    model, x, y = square().double(), torch.randint(256, (50, 8), dtype=torch.uint8), data(50)[1]
    sizes = []

    def transform(chunk):
        sizes.append(len(chunk))
        return chunk.double() / 255

    statistics = gradient_statistics(model, LOSS, x, y, transform=transform)
    assert 2 < max(sizes) < 25
    assert_describes(statistics, one_by_one(model, x.double() / 255, y))


def test_half_precision_is_summed_wide():
    model, x = nn.Linear(1, 1, bias=False).half(), torch.full((5000, 1), 300.0).half()
    statistics = gradient_statistics(model, torch.mul, x, torch.ones_like(x))
    assert statistics.mean_squared_norm == statistics.squared_norm_of_mean == 90_000


def test_autocast_does_not_round_the_sums():
    model, x = nn.Linear(8, 8, bias=False), torch.ones(257, 8)  # bfloat16 has no 257
    with torch.autocast("cpu"):
        statistics = gradient_statistics(model, lambda out, y: out.sum(1), x, x)
    assert statistics.squared_norm_of_mean == 64


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_autograd_may_be_off(mode):
    model = convolutional().double().eval()
    with mode():
        x, y = data()
        statistics = gradient_statistics(model, LOSS, x, y)
    assert_describes(statistics, one_by_one(model, x, y))


def restless(n, x):
    n.calls += 1
    return n.a(x) + (torch.rand(8) if n.noisy else 0)


@pytest.mark.filterwarnings("ignore:.*Theorem 1 does not apply")
@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("fails", [False, True])
def test_the_model_is_left_as_found(noisy, fails):
    inner = convolutional().append(pruned()).double()
    model, (x, y) = Net(restless, a=inner, calls=nn.Buffer(torch.tensor(0)), noisy=noisy), data()
    inner[6].eval()
    inner[1].bias.grad = torch.ones(16, dtype=torch.float64)
    pending = model(x).sum()
    state, generator = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    if fails:
        y[-1] = 99
        with pytest.raises((IndexError, RuntimeError), match="out of bounds"):
            gradient_statistics(model, LOSS, x, y, chunk_size=3)
    else:
        gradient_statistics(model, LOSS, x, y, chunk_size=3)
    assert [m for m in model.modules() if not m.training] == [inner[6]]
    assert [p.grad.tolist() for p in model.parameters() if p.grad is not None] == [[1] * 16]
    assert torch.equal(torch.get_rng_state(), generator)
    torch.testing.assert_close(model.state_dict(), state, rtol=0, atol=0)
    torch.save(inner, io.BytesIO())  # fails if one of vmap's tensors was left behind
    pending.backward()  # fails if a saved tensor was written to


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"loss": nn.CrossEntropyLoss()}, 'reduction="none"'),
        ({"loss": lambda outputs, targets: outputs}, "one loss for each example"),
        ({"targets": torch.zeros(3)}, "7 inputs and 3 targets"),
        ({"inputs": torch.ones(0, 8), "targets": torch.ones(0)}, "at least one"),
        ({"inputs": [1.0]}, "pass a torch tensor"),
        ({"chunk_size": 0}, "at least 1"),
        ({"model": nn.ReLU()}, "requires_grad"),
        ({"model": nn.LazyLinear(8)}, "call the model once"),
        ({"model": nn.BatchNorm1d(8, track_running_stats=False)}, "depends on its batch"),
    ],
)
def test_refusals(change, message):
    x, y = data()
    arguments = {"model": square().double(), "loss": LOSS, "inputs": x, "targets": y}
    with pytest.raises(ValueError, match=message):
        gradient_statistics(**arguments | change)
