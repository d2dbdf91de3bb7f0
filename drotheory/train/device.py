"""Choosing the device, and everything that only CUDA runs."""

import gc
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor

WARM_UP_STEPS = 3
#: Torch has this many streams on a GPU, and hands them out round and round.
STREAMS = 32

#: Work inside `with stream():` may overlap that of other streams.
Stream = Callable[[], AbstractContextManager[object]]


def choose(name: str) -> torch.device:
    """`auto` is the first GPU if there is one, and otherwise the CPU."""
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]+)?", name):
        raise ValueError(f"the device must be auto, cpu, cuda or cuda:N, not {name!r}")
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    index, count = int(name.partition(":")[2] or 0), torch.cuda.device_count()
    if index >= count:
        raise ValueError(
            f"there is no device {name}: torch {torch.__version__} sees {count} CUDA devices. "
            "Use --device cpu, or --device auto"
        )
    return torch.device("cuda", index)


def choose_local(name: str, local_rank: int) -> torch.device:
    """As `choose`, for one of several processes on a machine. Each needs a GPU of its own."""
    device = choose(name)
    if device.type != "cuda":
        return device
    if ":" in name:
        raise ValueError(
            f"several processes cannot share {name}: use --device cuda, "
            "and choose their GPUs with CUDA_VISIBLE_DEVICES"
        )
    if local_rank >= (count := torch.cuda.device_count()):
        raise ValueError(
            f"each process needs its own GPU, and torch sees {count}: "
            "lower --nproc-per-node, or use --device cpu"
        )
    return torch.device("cuda", local_rank)


def label(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{device} ({torch.cuda.get_device_name(device)})"
    threads = torch.get_num_threads()
    return f"cpu ({threads} thread{'s' * (threads > 1)})"


def precision(device: torch.device, asked: str = "auto") -> torch.dtype:
    """`auto` is bfloat16 on a GPU that has it, which is from compute capability 8."""
    native = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
    return torch.bfloat16 if asked == "bf16" or (asked == "auto" and native) else torch.float32


@contextmanager
def full_float32() -> Iterator[None]:
    """Multiply float32 tensors in float32, and then put torch's switches back. Also a decorator.

    From Ampere on, cuDNN keeps only 10 bits of each factor (TF32) unless told otherwise, and a
    program may have allowed the same, or bfloat16, elsewhere. The switches are the process's.
    """
    backends: Any = torch.backends
    cudnn, cpu = backends.cudnn, backends.mkldnn
    products = (backends.cuda.matmul, cpu.matmul)
    # Parents first. A switch that follows its parent is not set, since that cannot be undone.
    parents = (backends, cudnn, type(cpu.conv)("mkldnn", "all"))
    with ExitStack() as undo:
        # Reading one of the two older switches raises an error if it disagrees with the newer.
        # So they are kept in step, unless the program has already given them up.
        with suppress(RuntimeError):
            if cudnn.allow_tf32:
                undo.enter_context(_older_cudnn_switch_off())
        with suppress(RuntimeError):
            if (older := torch.get_float32_matmul_precision()) != "highest":
                for switch in products:
                    undo.callback(setattr, switch, "fp32_precision", switch.fp32_precision)
                undo.callback(torch.set_float32_matmul_precision, older)
                torch.set_float32_matmul_precision("highest")
        for switch in (*parents, *products, cudnn.conv, cudnn.rnn, cpu.conv, cpu.rnn):
            if switch.fp32_precision != "ieee":
                undo.callback(setattr, switch, "fp32_precision", switch.fp32_precision)
                switch.fp32_precision = "ieee"
        yield


@contextmanager
def _older_cudnn_switch_off() -> Iterator[None]:
    """Make `cudnn.allow_tf32` read False, for models that use `cudnn.flags`, without setting it.

    No public switch does this. In torch 2.13, setting that one parts convolutions from their parent
    switch for good, and setting only the newer ones makes `cudnn.flags` raise an error.
    """
    backends: Any = torch.backends
    cudnn = backends.cudnn
    read, parent = torch._C._get_cudnn_allow_tf32, cudnn.fp32_precision
    readers = (torch._C, "_get_cudnn_allow_tf32"), (vars(type(cudnn))["allow_tf32"], "getter")
    try:
        with ExitStack() as undo:
            for owner, name in readers:
                undo.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, lambda: False)
            yield
    finally:
        try:
            is_on = read()
        except RuntimeError:
            is_on = False
        if not is_on:  # the model wrote back what it had read
            cudnn.fp32_precision = "none" if parent == backends.fp32_precision else parent
            cudnn.allow_tf32 = True


@contextmanager
def selected(device: torch.device) -> Iterator[None]:
    """Make a GPU the current one, and let cuDNN time its algorithms: the shapes never change."""
    if device.type != "cuda":
        yield
        return
    before = torch.backends.cudnn.benchmark
    torch.backends.cudnn.benchmark = True
    try:
        with torch.cuda.device(device):
            yield
    finally:
        torch.backends.cudnn.benchmark = before


def streams(device: torch.device, wanted: int) -> list[Stream]:
    """Distinct streams, and so at most `STREAMS`. The CPU has none, and needs no limit."""
    if device.type != "cuda":
        return [nullcontext] * wanted
    made = (torch.cuda.Stream(device) for _ in range(min(wanted, STREAMS)))  # type: ignore[no-untyped-call]
    return [partial(torch.cuda.stream, stream) for stream in made]


def probe(device: torch.device) -> None:
    """Raises if the device cannot work. After some errors CUDA fails until the process ends."""
    torch.ones(1, device=device).add_(1).item()


def can_capture(device: torch.device) -> bool:
    return device.type == "cuda"


def is_capturing(device: torch.device) -> bool:
    return can_capture(device) and torch.cuda.is_current_stream_capturing()


def captured(
    step: Callable[[Tensor, Tensor], None], inputs: Tensor, labels: Tensor
) -> Callable[[Tensor, Tensor], None]:
    """`step` as one CUDA graph, for batches like this one. The warm-up really takes steps."""
    fixed_inputs, fixed_labels = inputs.clone(), labels.clone()
    # Warm-up must be on a side stream. Capture reuses it, so that its handles already exist.
    # A run that has its own keeps to it: graphs captured on one stream share cuBLAS's workspace,
    # and the end of either frees it (pytorch issue 193402). So no dead graph may be left either.
    gc.collect()
    stream = torch.cuda.current_stream()
    if stream == torch.cuda.default_stream():
        stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(WARM_UP_STEPS):
            step(fixed_inputs, fixed_labels)
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        step(fixed_inputs, fixed_labels)

    def replay(inputs: Tensor, labels: Tensor) -> None:
        fixed_inputs.copy_(inputs)
        fixed_labels.copy_(labels)
        graph.replay()

    return replay
