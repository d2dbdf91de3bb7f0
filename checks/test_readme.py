"""The README's table is the record's, and its examples print what it says when they are pasted."""

import contextlib
import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from drotheory.claims import RESULTS

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_table_has_each_result_under_its_recorded_verdict():
    record = json.loads((ROOT / "checks" / "verdicts.json").read_text(encoding="utf-8"))
    verdicts = {entry["id"]: entry["verdict"] for entry in record["claims"]}
    papers = dict.fromkeys(result.paper for result in RESULTS)
    shown = [
        (paper, title, re.findall(r"\*\*(\w+)\*\*", heading))
        for heading, *cells in re.findall(r"^\| (\*\*.*)\|(.*)\|(.*)\|$", PAGE, re.MULTILINE)
        for paper, cell in zip(papers, cells, strict=True)
        for title in filter(None, cell.strip().split(" · "))
    ]
    recorded = [
        (result.paper, result.title, [verdicts[id] for id in (result.claim, result.repair) if id])
        for result in RESULTS
    ]
    assert sorted(shown) == sorted(recorded)


def pasted(lines, home):
    """All that a terminal shows when these lines are pasted at Python's prompt."""
    ours, theirs = os.openpty()
    settings = {"HOME": str(home), "TERM": "dumb", "PYTHON_BASIC_REPL": "1"}
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    text, said = "\n".join([*lines, "exit()", ""]).encode(), b""
    with subprocess.Popen([sys.executable, "-q"], env=os.environ | settings, **ends):
        os.close(theirs)
        # A terminal's buffer may be shorter than the text.
        threading.Thread(target=os.write, args=(ours, text)).start()
        with contextlib.suppress(OSError):  # how Linux ends a terminal's output
            while more := os.read(ours, 4096):
                said += more
    os.close(ours)
    return said.decode().splitlines()


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a terminal")
def test_the_examples_print_their_comments_when_pasted_at_a_prompt(tmp_path):
    pytest.importorskip("readline")
    lines = "".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)).splitlines()
    comments = [line.removeprefix("# ") for line in lines if line.startswith("#")]
    # The envelope is slow, and `make gallery` draws it.
    said = pasted([line for line in lines if not line.startswith("v.envelope(")], tmp_path)
    assert not [line for line in said if "Traceback" in line or "Error" in line]
    assert comments
    assert [line for line in said if line in comments] == comments
