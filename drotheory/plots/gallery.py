"""Choosing figures of the gallery, giving them a user's settings, and drawing them in parallel."""

import difflib
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from drotheory.plots.registry import FIGURES, Entry
from drotheory.plots.render import render
from drotheory.plots.table import Table
from drotheory.processes import Lost, Pool, caught


def select(names: list[str], settings: Mapping[str, Any] | None = None) -> list[Entry]:
    """The named figures, or all that take any of the settings, each with those that it takes."""
    for name in names:
        if name.lower() not in FIGURES:
            close = difflib.get_close_matches(name.lower(), list(FIGURES), n=1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise ValueError(f"no figure is named {name!r}.{hint} There are: {', '.join(FIGURES)}")
    entries = [FIGURES[name] for name in dict.fromkeys(map(str.lower, names or FIGURES))]
    if not settings:
        return entries
    for key in settings:
        if not any(key in entry.settings for entry in entries):
            takers = ", ".join(name for name, entry in FIGURES.items() if key in entry.settings)
            flag = key.replace("_", "-")
            raise ValueError(f"none of these figures takes --{flag}. Those that do: {takers}")
    return [_set(e, settings) for e in entries if names or settings.keys() & set(e.settings)]


def _set(entry: Entry, settings: Mapping[str, Any]) -> Entry:
    own = {key: value for key, value in settings.items() if key in entry.settings}
    try:
        return replace(entry, draw=partial(entry.draw, **entry.options(**own))) if own else entry
    except ValueError as error:
        raise ValueError(f"{entry.name}: {error}") from error


def draw(
    entries: list[Entry], *, format: str, seed: int, jobs: int | None
) -> Iterator[tuple[str, bytes, Table]]:
    """Each figure's name, image and data, as soon as it is drawn."""
    workers = min(jobs or joblib.cpu_count(), len(entries))
    if workers <= 1:
        yield from (_draw(entry, format, seed) for entry in entries)
        return
    lost = []
    tasks = [partial(caught, _draw, entry, format, seed) for entry in entries]
    with closing(Pool().run(tasks, workers)) as results:
        for i, result in results:
            if isinstance(result, Exception):
                raise result
            if isinstance(result, Lost):
                lost.append(f"{entries[i].name}: {result.cause}")
            else:
                yield result
    if lost:
        raise ChildProcessError("; ".join(lost))


def _draw(entry: Entry, format: str, seed: int) -> tuple[str, bytes, Table]:
    # One thread, so that sums round the same way however many processes there are.
    with threadpool_limits(1):
        try:
            return entry.name, *render(entry, format=format, seed=seed)
        except ValueError as error:
            raise ValueError(f"{entry.name}: {error}") from error
