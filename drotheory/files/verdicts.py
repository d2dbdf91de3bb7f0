"""The JSON record of a check: `{"format": 1, "claims": [{"id", "verdict", "witness", ...}]}`."""

import json
from pathlib import Path
from typing import Any

from drotheory.files import records

FORMAT = 1

Entry = dict[str, Any]


def dumps(claims: list[Entry], **settings: Any) -> str:
    return json.dumps({"format": FORMAT, **settings, "claims": claims}, indent=1, allow_nan=False)


def dumps_brief(claims: list[Entry], **settings: Any) -> str:
    """The same format, for review: one field a line, and only what the commands read back."""

    def lines(fields: dict[str, Any], indent: str) -> str:
        texts = (json.dumps({k: x}, ensure_ascii=False, allow_nan=False) for k, x in fields.items())
        return ",\n".join(indent + text[1:-1] for text in texts)

    blocks = ",\n".join(f"  {{\n{lines(_brief(entry), '   ')}\n  }}" for entry in claims)
    return f'{{\n{lines({"format": FORMAT, **settings}, " ")},\n "claims": [\n{blocks}\n ]\n}}'


def _brief(entry: Entry) -> Entry:
    long = ("cases", "vacuous", "proof", "unproved")
    kept = {key: x for key, x in entry.items() if key not in long}
    kept |= {key: entry.get(key) or None for key in ("cut_short", "constants")}
    kept["estimates"] = [
        case for case in entry.get("estimates", []) if case["sign"] == "=="
    ] or None
    if tightest := entry.get("tightest"):
        kept["tightest"] = tightest | {"values": {}}
    return {key: x for key, x in kept.items() if x is not None or key == "verdict"}


def read(path: Path) -> list[Entry]:
    """The claims of a record. Raises ValueError, naming the file, if it is not one."""
    record = records.load(path)
    claims = record.get("claims") if isinstance(record, dict) else None
    if not isinstance(claims, list) or "format" not in record:
        raise ValueError(f"{path} is not a record of verdicts: `drotheory check --out` writes one")
    if record["format"] != FORMAT:
        raise ValueError(
            f"{path} has format {record['format']!r}, and this drotheory reads {FORMAT}: upgrade it"
        )
    for i, entry in enumerate(claims, 1):
        if not (isinstance(entry, dict) and isinstance(entry.get("id"), str)):
            raise ValueError(f"claim {i} of {path} has no id")
        if not isinstance(entry.get("witness"), dict | None):
            raise ValueError(f"the witness of {entry['id']} in {path} is not a JSON object")
        if not isinstance(entry.get("proof"), dict | None):
            raise ValueError(f"the proof of {entry['id']} in {path} is not a JSON object")
    return claims
