"""What decides a run's result, and how a preset, a TOML file and flags combine into it."""

import difflib
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from drotheory.files import configs

PRESETS: Mapping[str, Mapping[str, Any]] = {
    # The paper states no batch size, momentum or weight decay: those three are our choice.
    "paper": {
        "data": "cifar10",
        "model": "resnet-44",
        "epochs": 600,
        "learning_rate": 0.1,
        "milestones": (0.5, 0.75),
        "pad": 4,
        "flip": True,
        "batch_size": 128,
        "momentum": 0.9,
        "weight_decay": 5e-4,
    },
}
_LEAST = {"pad": 0, "seed": 0} | dict.fromkeys(
    ("epochs", "batch_size", "checkpoints", "train_size", "evaluate_every"), 1
)
_PRECISIONS = {"auto": "auto", "float32": "float32", "bf16": "bf16", "bfloat16": "bf16"}
_ONLY_FLAGS = ("out", "device", "capture", "compile", "config")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """One run. The device is not among them, since a run may move to another.

    `batch_size` is lowered to the size of the training set, if that is smaller. Momentum is not
    Nesterov's, and weight decay is on every parameter. Padding is with zeros, before normalising.
    `train_size` keeps the classes in proportion, and its examples are the same for every seed and
    among those of any larger size. `evaluate_every` changes no result.

    >>> settings = Settings(epochs=8, checkpoints=3)
    >>> [settings.rate(epoch) for epoch in (4, 5, 7)]
    [0.1, 0.01, 0.001]
    >>> settings.kept_epochs
    (3, 6, 8)
    """

    data: str = "digits"
    model: str = "mlp"
    wsgd: tuple[float, float] | None = None
    generator: str = "G1"
    epochs: int = 30
    batch_size: int = 128
    learning_rate: float = 0.1
    milestones: tuple[float, ...] = (0.5, 0.75)
    momentum: float = 0.9
    weight_decay: float = 5e-4
    pad: int = 0
    flip: bool = False
    seed: int = 0
    checkpoints: int = 10
    precision: str = "auto"
    train_size: int | None = None
    evaluate_every: int = 1

    def __post_init__(self) -> None:
        for key in KEYS:
            object.__setattr__(self, key, _converted(key, getattr(self, key)))
        self._check_ranges()

    def _check_ranges(self) -> None:
        rules = {
            "wsgd": (
                self.wsgd is None or (len(self.wsgd) == 2 and 0 <= self.wsgd[0] <= 1),
                "q,r with q from 0 to 1, such as 0.5,0.3",
            ),
            "generator": (self.generator in ("G1", "G2"), "G1 or G2"),
            "learning_rate": (0 < self.learning_rate < 1e38, "a positive float32"),
            "milestones": (
                all(0 < share < 1 for share in self.milestones),
                "shares of the run between 0 and 1, such as 0.5,0.75",
            ),
            "momentum": (0 <= self.momentum < 1, "at least 0 and below 1"),
            "weight_decay": (self.weight_decay >= 0, "at least 0"),
            "seed": (self.seed < 2**63, "below 2⁶³"),
        }
        for key, (met, wanted) in rules.items():
            if not met:
                raise ValueError(f"{key} must be {wanted}, not {getattr(self, key)!r}")
        if self.wsgd is None and self.generator != "G1":
            raise ValueError(f"the generator {self.generator} needs q and r: add --wsgd Q,R")

    @property
    def method(self) -> str:
        if self.wsgd is None:
            return "SGD"
        q, r = self.wsgd
        return f"WSGD({q:g}, {r:g})" + ("" if self.generator == "G1" else " with G2")

    @property
    def kept_epochs(self) -> tuple[int, ...]:
        """Evenly spaced and fixed in advance, so that no test result can choose among them."""
        count = min(self.checkpoints, self.epochs)
        return tuple(-(-i * self.epochs // count) for i in range(1, count + 1))

    def evaluates(self, epoch: int) -> bool:
        """Whether the model is measured after an epoch. A kept one always is, and so the last."""
        return epoch % self.evaluate_every == 0 or epoch in self.kept_epochs

    def rate(self, epoch: int) -> float:
        """The learning rate of an epoch, counted from 1."""
        passed = sum((epoch - 1) / self.epochs >= share for share in self.milestones)
        return float(self.learning_rate / 10**passed)


KEYS = tuple(field.name for field in fields(Settings))
#: Settings that older runs and sweeps do not record, each with the value that they had.
IMPLIED: Mapping[str, Any] = {"precision": "auto", "train_size": None, "evaluate_every": 1}


def _number(key: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{key} takes finite numbers, not {value!r}")
    return float(value)


def _numbers(key: str, value: Any) -> tuple[float, ...]:
    """A list, or a flag's spelling of one: "0.5,0.3", or "none"."""
    if isinstance(value, str):
        try:
            value = [] if value.lower() == "none" else [float(part) for part in value.split(",")]
        except ValueError:
            raise ValueError(f"{key} must be numbers joined by commas, not {value!r}") from None
    if not isinstance(value, list | tuple):
        raise ValueError(f"{key} must be a list of numbers, not {value!r}")
    return tuple(_number(key, entry) for entry in value)


def _whole(key: str, value: Any) -> int:
    if type(value) is not int or value < _LEAST[key]:
        raise ValueError(f"{key} must be a whole number from {_LEAST[key]} up, not {value!r}")
    return value


def _precision(value: Any) -> str:
    if (name := str(value).lower()) not in _PRECISIONS:
        raise ValueError(f"precision must be auto, float32 or bf16, not {value!r}")
    return _PRECISIONS[name]


def _converted(key: str, value: Any) -> Any:
    """One spelling for each value, so that equal settings compare equal."""
    if key == "wsgd":
        return None if value is None else _numbers(key, value) or None
    if key == "milestones":
        return tuple(sorted(_numbers(key, value)))
    if key == "precision":
        return _precision(value)
    if key in _LEAST:
        return None if key == "train_size" and value in (None, "all") else _whole(key, value)
    if key == "flip":
        if not isinstance(value, bool):
            raise ValueError(f"flip must be true or false, not {value!r}")
        return value
    if key in ("data", "model", "generator"):
        if not (isinstance(value, str) and value):
            raise ValueError(f"{key} must be a name in quotes, not {value!r}")
        return value.upper() if key == "generator" else value
    return _number(key, value)


def _require_known(kind: str, name: Any, known: Collection[str]) -> None:
    if not isinstance(name, str) or name not in known:
        spelling = "learning_rate" if name == "lr" else str(name).lower()
        close = difflib.get_close_matches(spelling, known, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise ValueError(f"no {kind} is named {name!r}.{hint} There are: {', '.join(known)}")


def read_toml(path: Path) -> dict[str, Any]:
    """The keys of a settings file, each checked by itself. Errors name the file."""
    try:
        table = configs.read(path)
        for key, value in table.items():
            if key in _ONLY_FLAGS:
                raise ValueError(f"{key} is not a setting: give it as --{key}")
            _require_known("setting", key, (*KEYS, "preset"))
            if key != "preset":
                _converted(key, value)
    except (OSError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from error
    return table


def combine(flags: Mapping[str, Any], config: Path | None = None) -> Settings:
    """Flags win over the file, and the file over the preset. A flag that is None is not given.

    >>> settings = combine({"preset": "paper", "epochs": 60, "wsgd": "0.5,0.3"})
    >>> settings.method, settings.epochs, settings.pad
    ('WSGD(0.5, 0.3)', 60, 4)
    """
    given = read_toml(config) if config else {}
    given |= {key: value for key, value in flags.items() if value is not None}
    preset: dict[str, Any] = {}
    if (name := given.pop("preset", None)) is not None:
        _require_known("preset", name, PRESETS)
        preset |= PRESETS[name]
    for key in given:
        _require_known("setting", key, KEYS)
    if str(given.get("data")).lower() == "digits":
        # A mirrored digit is no digit, and 4 pixels are half of one.
        preset |= {"pad": 0, "flip": False}
    return Settings(**preset | given)
