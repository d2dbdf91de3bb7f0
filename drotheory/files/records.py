"""What the readers of JSON records share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import ValidationError


def load(path: str | Path) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"cannot read {path} as JSON: {error}") from error


def place(error: "ValidationError") -> str:
    """The first field that is wrong, such as record.runs.0.seed."""
    return ".".join(map(str, ("record", *error.errors()[0]["loc"])))
