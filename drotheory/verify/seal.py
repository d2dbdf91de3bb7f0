"""A checksum that tells a damaged proof from one that is out of date. It vouches for nothing."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any


def sealed(proof: Mapping[str, Any]) -> dict[str, Any]:
    return {**proof, "checksum": _checksum(proof)}


def is_altered(proof: Mapping[str, Any]) -> bool:
    """Whether it has changed since it was written. Proofs of format 1 had no checksum."""
    return bool(proof.get("format") != 1 and proof.get("checksum") != _checksum(proof))


def _checksum(proof: Mapping[str, Any]) -> str:
    content = {key: x for key, x in proof.items() if key != "checksum"}
    text = json.dumps(content, sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
