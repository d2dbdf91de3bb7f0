"""What a forward pass changes, kept so that the pass can be taken again."""

import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self, cast

import torch
from torch import Tensor, nn
from torch.nn.modules.lazy import LazyModuleMixin
from torch.nn.modules.module import _global_forward_pre_hooks
from torch.nn.parallel import DistributedDataParallel

from drotheory.train.snapshots import kept

#: torch.compile's warning that a hook will also see its wrapper, which is what ours is for.
_UNWARNED = ("ignore", re.compile("Using `torch.compile.module.` when"), UserWarning, None, 0)
#: By thread, since a hook on every module is the whole process's.
_WATCHING: dict[int, "Modules"] = {}
_LOCK, _HOOK_KEY = threading.Lock(), -1


class Modules:
    """The modules that a function calls, which are found as it calls them.

    The hook stays for both passes, so that a compiled model runs the same graph in each.
    """

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._copies: dict[Tensor, Tensor] = {}
        self._replicated: list[DistributedDataParallel] = []
        self._undo: ExitStack | None = None

    def __enter__(self) -> Self:
        with _LOCK:
            _WATCHING[threading.get_ident()] = self
            # Registering it would give it a new key each time, and a compiled model a new graph.
            _global_forward_pre_hooks[_HOOK_KEY] = _hook
        # Not catch_warnings, after which every warning that was shown once is shown again.
        self._filters = cast(list[Any], warnings.filters)
        self._filters.insert(0, _UNWARNED)
        return self

    def __exit__(self, *_: object) -> None:
        with _LOCK:
            _WATCHING.pop(threading.get_ident(), None)
            if not _WATCHING:
                _global_forward_pre_hooks.pop(_HOOK_KEY, None)
        with suppress(ValueError):
            self._filters.remove(_UNWARNED)

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """A pass that leaves the modules as they were, and prepares no exchange of gradients."""
        with ExitStack() as self._undo:
            try:
                yield
            finally:
                self._undo = None
                self._copies.clear()

    def unwatched(self, parts: Iterable[Any]) -> Iterator[Any]:
        """The parts are made only once, so a module that makes them is not rehearsing."""
        undo, self._undo = self._undo, None
        for part in parts:
            self._undo = undo
            yield part
            self._undo = None

    @contextmanager
    def synchronising(self, is_wanted: bool) -> Iterator[None]:
        with ExitStack() as stack:
            for module in [] if is_wanted else self._replicated:
                stack.enter_context(module.no_sync())
            yield

    def meet(self, called: nn.Module) -> None:
        if self._undo is None or id(called) in self._seen:
            return
        for module in called.modules():
            if id(module) not in self._seen:
                self._seen.add(id(module))
                self._set_aside(module, self._undo)

    def _set_aside(self, module: nn.Module, undo: ExitStack) -> None:
        if isinstance(module, LazyModuleMixin) and module.has_uninitialized_params():
            raise ValueError(
                f"{type(module).__name__} has no parameters yet, and drawing them cannot be "
                "repeated; call the model once first."
            )
        if isinstance(module, DistributedDataParallel):
            self._replicated.append(module)
            undo.enter_context(module.no_sync())
            # So the second pass also starts from the first process's buffers.
            due = module.require_forward_param_sync
            undo.callback(setattr, module, "require_forward_param_sync", due)
        elif buffers := module._buffers:
            # Attributes too, since one may describe a buffer, as the length of a cache does.
            for held in (vars(module), buffers):
                undo.enter_context(kept(held))
            for name, buffer in buffers.items():
                if buffer is not None:  # one that layers share stays shared
                    buffers[name] = self._copies.setdefault(buffer, buffer.clone())


def _hook(called: nn.Module, _: object) -> None:
    if not torch.compiler.is_compiling() and (modules := _WATCHING.get(threading.get_ident())):
        modules.meet(called)
