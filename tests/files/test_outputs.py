import ast
import itertools
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

import drotheory
from drotheory.files import marks
from drotheory.files.outputs import Outputs

RELEASES = Path(__file__).parents[1] / "compatibility"
OURS = "x,format\n0.5,1\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def visible():
    return {path.name: path.read_text() for path in Path().glob("[!.]*")}


@pytest.mark.parametrize(
    "name", ["in.csv", "sub/../in.csv", "new/../in.csv", "soft.csv", "hard.csv", "up/in.csv"]
)
def test_an_input_is_kept_under_any_name_even_if_named_and_ours(name):
    Path("in.csv").write_text(OURS)
    Path("sub").mkdir()
    Path("soft.csv").symlink_to("in.csv")
    Path("hard.csv").hardlink_to("in.csv")
    Path("up").symlink_to(".")
    with pytest.raises(ValueError, match="it is the input"):
        Outputs([Path("in.csv").absolute()], [Path(name)]).replace({Path(name): "new"})
    assert Path(name).resolve().read_text() == OURS


def test_standard_input_is_an_input(monkeypatch):
    (path := Path("in.csv")).write_text(OURS)
    with path.open() as stream:
        monkeypatch.setattr("sys.stdin", stream)
        assert "input" in Outputs(["-"]).obstacle(path)


def test_two_outputs_are_not_one_file():
    Path("b.csv").symlink_to("a.png")
    with pytest.raises(ValueError, match="are one file"):
        Outputs().reserve([Path("a.png"), Path("b.csv")])


def test_a_named_file_is_replaced_and_stays_private():
    (path := Path("a.txt")).write_text("old")
    path.chmod(0o600)
    Outputs(named=[path]).replace({path: "new"})
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_pipe_is_not_replaced_by_a_file():
    os.mkfifo(path := Path("pipe"))
    assert "device" in Outputs(named=[path]).obstacle(path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b""),
        ("a.csv", b"image,format\na,png\n"),
        ("a.csv", b"x,format\n0.5,1\nmy note\n"),
        ("a.csv", b"x,format,mine\n0.5,1,1\n"),
        ("a.csv", b"\xff\xfe"),
        ("audit.json", b'{"format": 1, "run": "mine"}'),
        ("audit.json", b"[1]"),
        ("audit.html", b"<p>drotheory</p>"),
        ("a.tex", b"My paper.\n% A proof exported by drotheory, format 1."),
        ("a.png", b"\x89PNG"),
    ],
)
def test_a_file_that_is_not_named_and_not_ours_is_kept(name, content):
    (path := Path(name)).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}: .* did not write: move it"):
        Outputs().replace({Path("first.csv"): OURS, path: "new"})
    assert [p.read_bytes() for p in Path().iterdir()] == [content]


def test_what_earlier_releases_wrote_is_ours():
    patterns = ("audit/*", "sweep/summary.*", "figures/*", "exports/*.*", "verdicts.json")
    old = shutil.copytree(RELEASES, "old", copy_function=shutil.copy)
    files = [path for pattern in patterns for path in Path(old).glob(f"*/{pattern}")]
    assert {path.suffix for path in files} >= {".png", ".svg", ".pdf", ".csv", ".py", ".smt2"}
    assert [path for path in files if not marks.is_ours(path)] == []


@pytest.mark.parametrize(
    ("name", "dpi", "age"),
    [("a.png", 100, 0), ("a.png", 150, 600), ("a.svg", 150, 0), ("a.pdf", 150, 0)],
)
def test_a_users_own_plot_of_our_data_is_not_ours(name, dpi, age):
    from matplotlib.figure import Figure

    Figure(figsize=(1, 1)).savefig(name, dpi=dpi)
    Path("a.csv").write_text(OURS)
    os.utime("a.csv", (0, Path(name).stat().st_mtime - age))
    assert not marks.is_ours(Path(name))


def test_outdated_files_go_only_if_they_are_ours_and_the_record_changes():
    record, *others = map(Path, ("record.csv", "ours.csv", "mine.csv"))
    Outputs().replace({record: OURS, others[0]: OURS})
    others[1].write_text("mine")
    Outputs().replace({record: OURS}, others)
    assert len(visible()) == 3
    Outputs().replace({record: "new"}, others)
    assert visible() == {"record.csv": "new", "mine.csv": "mine"}


@pytest.mark.parametrize("step", range(7))
@pytest.mark.parametrize("is_done", [False, True])
def test_a_kill_leaves_no_mixture_and_ctrl_c_a_whole_set(monkeypatch, step, is_done):
    paths = [*map(Path, ("a.csv", "b.csv", "c.csv", "gone.csv"))]
    Outputs().replace(dict.fromkeys(paths, OURS))
    replace, steps, states = os.replace, itertools.count(), []

    def interrupted(source, target):
        is_now = next(steps) == step
        if is_done or not is_now:
            replace(source, target)
        states.append(visible())  # as a kill would leave it
        if is_now:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupted)
    with suppress(KeyboardInterrupt):
        Outputs().replace(dict.fromkeys(paths[:3], "new"), paths)
    assert all(set(state.values()) == {state["a.csv"]} for state in states)
    left = {path: path.read_text() for path in Path().iterdir()}
    assert left in (dict.fromkeys(paths, OURS), dict.fromkeys(paths[:3], "new"))


WRITES = re.compile(
    r"\.(write_text|write_bytes|savefig|unlink|touch|rename|to_csv|to_parquet|tofile)$|^atomic\."
    r"|^(np|torch)\.save|^os\.(replace|remove|open)$|^shutil\.(copy|move|rmtree)|^(json|pickle)\.dump$"
)
#: Every call that may write a file, and why it need not go through `Outputs`.
MAY_WRITE = {
    "files/atomic.py": "it is the bottom of the mechanism",
    "files/outputs.py": "it is the mechanism",
    "plots/render.py: figure.savefig": "into memory",
    "verify/along/found.py: figure.savefig": "into memory",
    "train/runs/records.py": "in a run's folder, which was empty",
    "train/runs/folder.py: draft.unlink": "its own drafts",
    "train/data/cache.py": "in the cache",
    "train/data/download.py": "in the cache",
    "cli/workers.py: Path(folder, str(os.getpid())).open": "in a temporary folder",
    "cli/streams.py: os.open": "the null device",
}


def writing_calls(source):
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call):
            name = ast.unparse(call.func)
            arguments = " ".join(map(ast.unparse, (*call.args, *call.keywords)))
            opens = name.endswith("open") and re.search(r"'([wax][bt+]*|r[bt]?\+b?)'", arguments)
            if opens or WRITES.search(name):
                yield name


def test_no_other_module_writes_a_file():
    assert len([*writing_calls("open(p, 'w'); p.open(mode='ab'); p.write_text(t); open(p)")]) == 3
    root = Path(drotheory.__file__).parent
    found = {
        f"{path.relative_to(root).as_posix()}: {name}"
        for path in root.rglob("*.py")
        for name in writing_calls(path.read_bytes())
    }
    assert {call for call in found if not call.startswith(tuple(MAY_WRITE))} == set()
