"""What the processes of these tests do. It is a module so that they can import it."""

import errno
import itertools
import os
from datetime import timedelta
from functools import partial

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import allreduce_hook
from torch.nn.parallel import DistributedDataParallel
from typer.testing import CliRunner

from drotheory import KL, CVaR
from drotheory.cli import app
from drotheory.train import GroupDROLoss, RobustLoss, WSGDLoss, accumulate, loop, robust_backward
from drotheory.train.runs.batch_norm import synchronised
from drotheory.train.runs.step import Step
from drotheory.train.runs.trainer import Trainer


def enter(rank, environment, sender, job, arguments):
    os.environ.update(environment, RANK=str(rank), LOCAL_RANK=str(rank))
    torch.set_num_threads(1)
    # A job leaves its group to end with the process. Were a DistributedDataParallel the last to
    # hold it, freeing that could deadlock with a gloo thread that still needs the GIL.
    sender.send(job(rank, *arguments))


def by_position(losses, q, r):
    return torch.arange(len(losses)) + losses


def examples():
    """Eight of the ten are four pairs of equal loss, which have different gradients."""
    x = torch.randn(10, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    x[:, 0] = torch.tensor([3, 1, 2, 5, 4, 2, 1, 3, 5, 7])
    return x


def descend(criterion, part=slice(None), wrap=lambda model: model):
    """Three steps of a user's loop: each one's objective and parameters."""
    model = nn.Linear(3, 1, bias=False, dtype=torch.float64)
    model.weight.data = torch.tensor([[1.0, 0, 0]], dtype=torch.float64)
    network, optimiser, path = wrap(model), torch.optim.SGD(model.parameters(), 0.01), []
    for _ in range(3):
        optimiser.zero_grad()
        objective = criterion(network(examples()[part]).square())
        objective.backward()
        optimiser.step()
        path.append([objective.item(), *model.weight[0].tolist()])
    return path


def user_loops(rank, cases):
    dist.init_process_group("gloo")
    paths = []
    for method, cuts in cases:
        criterion = WSGDLoss(*method, seed=rank)  # as when each rank seeds itself
        paths.append(descend(criterion, slice(*cuts[rank : rank + 2]), DistributedDataParallel))
    return paths


def robust_loops(rank=None):
    """The paths under a risk, a risk over groups, and group weights. With no rank, all at once."""
    part, wrap = slice(None), lambda model: model
    if rank is not None:
        dist.init_process_group("gloo")
        part, wrap = slice(*(0, 3, 10)[rank : rank + 2]), DistributedDataParallel
    groups, mask = (torch.arange(10) // 4)[part], (torch.arange(10) != 5)[part, None]
    criteria = [
        RobustLoss(CVaR(0.5)),
        partial(RobustLoss(KL(0.1)), mask=mask, groups=groups),
        partial(GroupDROLoss(4, 0.1).double(), mask=mask, groups=groups),
    ]
    return [descend(criterion, part, wrap) for criterion in criteria]


def accumulated(rank=None):
    """Three steps' values and gradients, and the exchanges made. With no rank, unsplit."""
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4).eval(), nn.Linear(4, 1)).double()
    network, criterion, exchanges, path = model, RobustLoss(CVaR(0.3)), [], []

    def counted(group, bucket):
        exchanges.append(bucket.index())
        return allreduce_hook(group, bucket)

    def losses_of(x):
        return network(x).square(), x[:, :1] != 4

    if rank is not None:
        dist.init_process_group("gloo")
        network = DistributedDataParallel(model)
        network.register_comm_hook(None, counted)
    for cut in (3, 8, 0):  # the ranks have different numbers of parts, and one is empty
        model.zero_grad()
        if rank is None:
            (value := criterion(*losses_of(examples()))).backward()
        else:
            model[1].running_mean += rank  # which the first rank's must replace, in both passes
            value = accumulate(criterion, losses_of, examples().tensor_split([cut])[rank].split(2))
        path.append(
            [value.item(), *(g for p in model.parameters() for g in p.grad.view(-1).tolist())]
        )
    return path, len(exchanges)


def choices(rank):
    dist.init_process_group("gloo")
    pair = dist.new_group([1, 2])
    losses = torch.tensor([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])[rank]
    found = {
        "joined": WSGDLoss(0.5, 0, distributed=True)(losses).item(),
        "weights": (3 * WSGDLoss(0.5, 0, distributed=True).weights(losses)).tolist(),
        # The first has no mask, and the last keeps nothing.
        "masked": WSGDLoss(0.5, 0, distributed=True)(losses, losses < 5 if rank else None).item(),
    }
    try:
        WSGDLoss(0.5, 0, distributed=True)(losses[:0])
    except ValueError as error:
        found["empty"] = str(error)
    if rank > 0:
        found["pair"] = WSGDLoss(0.5, 0, distributed=pair)(losses).item()
    else:
        try:
            WSGDLoss(0.5, 0)(losses)
        except ValueError as error:
            found["evaluated"] = str(error)
        found["alone"] = WSGDLoss(0.5, 0, distributed=False)(losses.requires_grad_()).item()
    dist.barrier()
    return found


def robust_gradients(rank=None, shardings=((0, 10),)):
    """For each way to cut the examples: the gradient, and that of a parameter with no use."""
    model = nn.Linear(3, 1, bias=False, dtype=torch.float64)
    model.weight.data, model.spare = model.weight.new_ones(1, 3), nn.Parameter(torch.ones(1))
    network, found = model, []
    if rank is not None:
        dist.init_process_group("gloo")
        network = DistributedDataParallel(model)
    for cuts in shardings:
        x = examples()[cuts[rank or 0] : cuts[(rank or 0) + 1]]
        model.zero_grad()
        robust_backward(network, lambda out, y: (out - y).square(), x, x[:, :1])
        found.append((model.weight.grad[0].tolist(), model.spare.grad))
    return found


def forgotten(rank):
    """Rank 0 computes a loss with gradients, and the other rank has gone."""
    dist.init_process_group("gloo", timeout=timedelta(seconds=60))
    dist.barrier()
    if rank == 0:
        try:
            WSGDLoss(0.5, 0)(torch.ones(2, requires_grad=True))
        except RuntimeError as error:
            return error.__notes__
    return None


def normalised(rank=None, cuts=None):
    """Gradients and running statistics of a network with batch norm, in float64."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = nn.Sequential(
            *(nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3), nn.Tanh()),
            nn.Sequential(nn.Conv2d(3, 1, 2), nn.BatchNorm2d(1), nn.Flatten()),
        )
        x = torch.randn(7, 2, 4, 4, dtype=torch.float64)
    network = model.double()
    if cuts:
        dist.init_process_group("gloo")
        network = DistributedDataParallel(synchronised(model, dist.group.WORLD).double())
        x = x[cuts[rank] : cuts[rank + 1]]
    WSGDLoss(0.5, 0.3)(network(x).exp()).backward()
    tensors = [*(parameter.grad for parameter in model.parameters()), *model.buffers()]
    return torch.cat([tensor.flatten() for tensor in tensors]).tolist()


def _fail_at(owner, name, n, error):
    calls, real = itertools.count(), getattr(owner, name)

    def failing(*arguments, **options):
        if next(calls) == n:
            raise error
        return real(*arguments, **options)

    setattr(owner, name, failing)


FAULTS = {
    # The fifth write is the first of the second epoch, when the first is not kept.
    "full disk": (0, os, "fsync", 4, OSError(errno.ENOSPC, "No space left")),
    "memory at the start": (1, Trainer, "_place", 0, torch.OutOfMemoryError()),
    "memory in a step": (1, Step, "_all_losses", 2, torch.OutOfMemoryError()),
}


def command(rank, flags, fault=None, other_flags=()):
    """`drotheory train`: its exit status, and all that it printed."""
    if fault and FAULTS[fault][0] == rank:
        _fail_at(*FAULTS[fault][1:])
    if rank > 0:  # these must read no data, and may not see the folder
        loop.load = None
        flags = [*flags, "--out", os.devnull, *other_flags]
    latest = {"--device": ["cpu"]}  # the command refuses a repeated option
    for word in map(str, flags):
        if word.startswith("--"):
            values = latest[word] = []
        else:
            values.append(word)
    words = [word for flag, values in latest.items() for word in (flag, *values)]
    result = CliRunner().invoke(app, ["train", *words])
    return result.exit_code, result.output
