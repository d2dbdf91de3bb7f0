"""A second torch device, "sim", whose memory and arithmetic are the CPU's. It is not a GPU.

It refuses mixed devices, has a generator of its own, and notes each wait and upload. Like MPS it
has no float64 and no frexp. It knows nothing of streams, graphs, cuDNN or NCCL.

Torch cannot forget a device, and takes it for the machine's accelerator. So `install` is for a
process that does nothing else.
"""

import traceback
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import torch
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

CPU_KERNEL = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
#: These only describe memory, so the CPU's kernels serve as they are.
LAYOUT = {"as_strided", "view", "_reshape_alias", "unfold", "set_", "view_as_real", "is_set_to"}
#: The host needs their result, or its size.
WAITING = {
    "_local_scalar_dense",
    "_unique2",
    "bincount",
    "equal",
    "masked_select",
    "nonzero",
    "repeat_interleave",
    "unique_consecutive",
    "unique_dim",
}
#: Their second argument holds indices, which may be on the host.
INDEXING = {"index", "_index_put_impl_"}

_logs = []
_kept = []


class Backend:
    """What torch looks for in `torch.sim`."""

    generator = torch.Generator().manual_seed(1)

    is_available = is_initialized = staticmethod(lambda: True)
    _is_in_bad_fork = staticmethod(lambda: False)
    device_count = staticmethod(lambda: 1)
    current_device = staticmethod(lambda: 0)
    get_amp_supported_dtype = staticmethod(lambda: [torch.bfloat16, torch.float16])

    def manual_seed_all(self, seed):
        self.generator.manual_seed(seed + 1)

    def get_rng_state(self, device=None):
        return self.generator.get_state()

    def set_rng_state(self, state, device=None):
        self.generator.set_state(state)


class Generator(torch.Generator):
    """A backend that is written in Python cannot give torch generators of its own."""

    def __new__(cls, device="cpu"):
        return torch._C.Generator("cpu" if torch.device(device).type == "sim" else device)


def install():
    torch.Generator = Generator
    _setup_privateuseone_for_python_backend("sim", Backend())
    torch.autograd.set_multithreading_enabled(False)
    _kept.append(library := torch.library.Library("aten", "IMPL"))
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    names = [n for n in torch._C._dispatch_get_all_op_names() if n.startswith("aten::")]
    names = [n for n in names if has_kernel(n, "CPU")]
    for name in (*names, "aten::convolution", "aten::convolution_backward"):
        library.impl(name, partial(_kernel, name.removeprefix("aten::")), "PrivateUse1")
    library.impl("_copy_from", _copy, "PrivateUse1")
    return torch.device("sim", 0)


@contextmanager
def traffic():
    """Where the host waited for the device, and where it sent it something."""
    _logs.append(log := {"waits": [], "uploads": []})
    try:
        yield log
    finally:
        _logs.pop()


def _note(kind):
    for log in _logs:
        frames = (f for f, _ in traceback.walk_stack(None) if f.f_code.co_filename != __file__)
        frame = next(f for f in frames if not f.f_globals["__name__"].startswith("torch"))
        log[kind].append(f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}")


def _is_here(x):
    return x.device.type == "sim"


def _on_host(x):
    """The same memory, as a CPU tensor."""
    if not _is_here(x):
        return x
    alias = torch.empty(0, dtype=x.dtype, device="cpu")
    return alias.set_(x.untyped_storage().host, x.storage_offset(), x.shape, x.stride())


def _point(x, host):
    """Make the device's tensor x stand for a CPU tensor's memory."""
    if host.dtype in (torch.float64, torch.complex128):
        raise TypeError("sim has no float64")
    memory = host.untyped_storage()
    storage = torch._C._construct_storage_from_data_pointer(
        memory.data_ptr(), torch.device("sim", 0), memory.nbytes()
    )
    storage.host = memory
    place = storage, host.storage_offset(), host.shape, host.stride()
    torch.ops.aten.set_.source_Storage_storage_offset.redispatch(CPU_KERNEL, x, *place)
    return x


def _copy(source, target, non_blocking=False):
    if _is_here(source) != _is_here(target):
        _note("waits" if _is_here(source) else "uploads")
    _on_host(target).copy_(_on_host(source))
    return target


def _tensors(*items):
    nested = (_tensors(*x) if isinstance(x, list | tuple) else [x] for x in items)
    return [x for part in nested for x in part if isinstance(x, torch.Tensor)]


def _mapped(function, x):
    if isinstance(x, list | tuple):
        return (list if isinstance(x, list) else tuple)(_mapped(function, part) for part in x)
    return function(x) if isinstance(x, torch.Tensor) else x


def _check(name, args, kwargs):
    if name == "frexp":
        raise NotImplementedError("sim has no frexp")
    indices = _tensors(args[1]) if name in INDEXING else []
    operands = _tensors(args[0], args[2:]) if indices else _tensors(args, *kwargs.values())
    if any(not _is_here(x) and x.ndim for x in operands):
        raise RuntimeError(f"{name} was given tensors on two devices, sim and cpu")
    if name in WAITING or any(x.dtype == torch.bool and _is_here(x) for x in indices):
        _note("waits")
    if not all(map(_is_here, indices)):
        _note("uploads")


@contextmanager
def _own_generator(is_random):
    if not is_random:
        yield
        return
    hosts = torch.get_rng_state()
    torch.set_rng_state(Backend.generator.get_state())
    try:
        yield
    finally:
        Backend.generator.set_state(torch.get_rng_state())
        torch.set_rng_state(hosts)


def _as_declared(args, x, declared):
    """A number in a tensor's place reaches Python unwrapped, and few operators take it back so."""
    if isinstance(x, int | float) and isinstance(declared.type, torch.TensorType):
        return torch.tensor(x, dtype=torch.result_type(_tensors(args)[0], x))
    return x


def _kernel(full_name, *args, **kwargs):
    name, _, overload = full_name.partition(".")
    operator = getattr(getattr(torch.ops.aten, name), overload or "default")
    if name in LAYOUT:
        return operator.redispatch(CPU_KERNEL, *args, **kwargs)
    _check(name, args, kwargs)
    given = {}

    def lower(x):
        host = _on_host(x)
        given[id(host)] = x, host
        return host

    def lift(host):
        if id(host) not in given:
            return _point(torch._C._acc.create_empty_tensor((0,), host.dtype), host)
        x, _ = given[id(host)]
        is_same = (x.shape, x.stride(), x.data_ptr()) == (
            host.shape,
            host.stride(),
            host.data_ptr(),
        )
        return x if is_same else _point(x, host)  # an `out` may have been resized

    args, kwargs = _mapped(lower, args), {key: _mapped(lower, x) for key, x in kwargs.items()}
    if not torch._C._should_allow_numbers_as_tensors(name):
        args = [*map(partial(_as_declared, args), args, operator._schema.arguments)]
    if "device" in kwargs:
        kwargs["device"] = torch.device("cpu")
    with _own_generator(torch.Tag.nondeterministic_seeded in operator.tags):
        return _mapped(lift, operator(*args, **kwargs))
