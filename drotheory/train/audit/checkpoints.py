"""A user's checkpoints: state dicts, models or files."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from os import PathLike
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from drotheory.train.gradients.model_state import unwrapped

State: TypeAlias = Mapping[str, Any]
Checkpoint: TypeAlias = State | nn.Module | str | PathLike[str]
Checkpoints: TypeAlias = Iterable[Checkpoint] | Mapping[int, Checkpoint]

#: Where training scripts put the model's state beside the optimiser's.
_KEYS = ("model", "state_dict", "model_state_dict")
_WRAPPERS = ("module.", "_orig_mod.")


def numbered(model: nn.Module, checkpoints: Checkpoints | None) -> dict[int, Callable[[], State]]:
    """How to get each one's state, in order. A file is read only when it is asked for."""
    given = _by_number([model] if checkpoints is None else checkpoints)
    # A model's state is taken now: the audit is about to write into `model`.
    given = {
        i: unwrapped(x).state_dict() if isinstance(x, nn.Module) else x for i, x in given.items()
    }
    names = set(model.state_dict())
    states = {i: _state(x, i, names) for i, x in given.items() if isinstance(x, Mapping)}
    _require_copies(states, [name for name, p in model.named_parameters() if p.requires_grad])
    return {i: partial(_state, x, i, names) for i, x in given.items()}


def _by_number(checkpoints: Any) -> dict[int, Checkpoint]:
    if isinstance(checkpoints, Mapping):
        is_several = all(isinstance(key, int) for key in checkpoints)
        found = dict(sorted(checkpoints.items())) if is_several else {}
    elif isinstance(checkpoints, Iterable) and not isinstance(checkpoints, str | nn.Module):
        found = dict(enumerate(checkpoints, 1))
    else:
        found = {}
    if not found:
        raise ValueError(
            "checkpoints must be a list of state dicts, models or paths, or a dict of them by "
            "epoch, with at least one. Put a single one in a list, or pass None for the model."
        )
    return found


def _state(checkpoint: Any, number: int, names: set[str]) -> State:
    if isinstance(checkpoint, str | PathLike):
        checkpoint = _read(checkpoint)
    if not isinstance(checkpoint, Mapping):
        raise ValueError(
            f"Checkpoint {number} is a {type(checkpoint).__name__}; pass a state dict, a model, "
            "or a file from torch.save(model.state_dict(), path)."
        )
    inner = (checkpoint[key] for key in _KEYS if isinstance(checkpoint.get(key), Mapping))
    state: State = next(inner, checkpoint)
    for prefix in 2 * _WRAPPERS:  # in either order
        if set(state) != names and all(str(name).startswith(prefix) for name in state):
            state = {name.removeprefix(prefix): value for name, value in state.items()}
    return state


def _read(path: str | PathLike[str]) -> Any:
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise ValueError(f"Cannot read the checkpoint {path}: {error}.") from error
    except Exception as error:  # pickle, zipfile and torch each have their own
        raise ValueError(
            f"{path} is damaged, or holds more than tensors, and loading that could run code; "
            "save it with torch.save(model.state_dict(), path)."
        ) from error


def _require_copies(states: Mapping[int, State], trained: list[str]) -> None:
    """Buffers show nothing, since a layer may replace its own at each step."""
    seen: dict[tuple[int, ...], int] = {}
    for i, state in states.items():
        tensors = [state[name] for name in trained if name in state] or state.values()
        memory = tuple(t.data_ptr() for t in tensors if isinstance(t, Tensor))
        if memory and (first := seen.setdefault(memory, i)) != i:
            raise ValueError(
                f"Checkpoints {first} and {i} are the same tensors, since state_dict() does not "
                "copy them; keep copy.deepcopy(model.state_dict())."
            )
