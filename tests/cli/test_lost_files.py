"""No command costs the user a file, and each says so before it works."""

import hashlib
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from drotheory.files import marks

RELEASE = Path(__file__).parents[1] / "compatibility/d56826d"
RUN = "sweep/runs/digits/mlp/sgd/seed-0"
CLAIM = (
    "from drotheory import verify as v\nc = v.claim('c', x=v.reals(0, 1))(lambda x: v.le(x, {}))\n"
)
READ_BOUND = "int(pathlib.Path('bound.json').read_text())"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    np.save("G.npy", np.eye(4))


def contents():
    files = (path for path in Path().rglob("[!.]*") if path.is_file())
    return {path: path.read_bytes() for path in files}


@pytest.fixture
def refused(run):
    def call(command):
        before = contents()
        result = run(*command.split())
        assert (result.exit_code, contents()) == (2, before)
        assert "[1/" not in result.stderr
        return result.stderr

    return call


def test_gradients_keeps_a_table_beside_its_plot(refused):
    Path("results.csv").write_text("mine")
    assert "cannot write results.csv" in refused("gradients G.npy --plot results.png")


@pytest.mark.parametrize("format", marks.IMAGE_FORMATS)
def test_an_image_is_ours_by_its_own_mark_which_names_its_data(run, format):
    assert run("gradients", "G.npy", "--plot", image := Path(f"g.{format}")).exit_code == 0
    assert hashlib.sha256(Path("g.csv").read_bytes()).hexdigest().encode() in image.read_bytes()
    Path("g.csv").unlink()
    assert marks.is_ours(image)


@pytest.mark.parametrize("text", ["loss\n1\n2\n", "loss,format\n1,1\n2,1\n"])
def test_figures_keeps_its_input(refused, text):
    Path("robust-loss.csv").write_text(text)
    command = "figures --out . robust-loss --losses robust-loss.csv --column loss"
    assert "it is the input" in refused(command)


def test_figures_keeps_a_users_image(refused):
    Image.new("L", (1, 1)).save("theorem-5.png")
    assert "cannot write theorem-5.png" in refused("figures --out .")


def test_evaluate_keeps_its_input(refused):
    Path("x.csv").write_text("1\n2\n")
    Path("x.png").hardlink_to("x.csv")
    assert "it is the input" in refused("evaluate x.csv --plot x.png")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("mine.py --out mine.py", "Python file"),
        ("--out mine.py", "Python file"),
        ("mine.py --out link.json", "it is the input"),
        ("mine.py --out module.json", "it is the input"),
        ("mine.py --out bound.json", "it is the input"),
        ("mine.py --out new --export new", "rename one"),
    ],
)
def test_check_keeps_its_claims_and_what_they_read(refused, monkeypatch, flags, cause):
    monkeypatch.delitem(sys.modules, "read_bound", raising=False)
    monkeypatch.setattr(sys, "path", sys.path[:])
    Path("bound.json").write_text("1")
    Path("read_bound.py").write_text(
        "import json, pathlib\nB = json.loads(pathlib.Path('bound.json').read_text())"
    )
    Path("mine.py").write_text("from read_bound import B\n" + CLAIM.format("B"))
    Path("link.json").hardlink_to("mine.py")
    Path("module.json").hardlink_to("read_bound.py")
    assert cause in refused(f"check {flags}")


@pytest.mark.parametrize("jobs", [1, 2])
def test_check_keeps_a_file_that_only_a_body_opens(run, jobs):
    Path("bound.json").write_text("1")
    Path("lazy.py").write_text("import pathlib\n" + CLAIM.format(READ_BOUND))
    Path("other.json").write_text("mine")
    check = ("check", "lazy.py", "--jobs", jobs, "--effort", 0.01, "--out")
    result = run(*check, "bound.json")
    assert (result.exit_code, Path("bound.json").read_text()) == (2, "1")
    assert "it is the input" in result.stderr
    assert run(*check, "other.json").exit_code == 0


def test_report_keeps_a_file_that_only_a_body_opens(run):
    Path("bound.html").write_text("1")
    Path("paged.py").write_text(
        "import pathlib\n" + CLAIM.format(READ_BOUND.replace("json", "html"))
    )
    result = run("report", "paged.py", "--jobs", 1, "--no-figures", "--out", "bound.html")
    assert (result.exit_code, Path("bound.html").read_text()) == (2, "1")
    assert "it is the input" in result.stderr


def test_a_proof_takes_the_place_of_the_script_that_refuted_it(run):
    for name, bound in (("false.py", 0.5), ("true.py", 1)):
        Path(name).write_text(CLAIM.format(bound))
        run("check", name, "--export", "out", "--jobs", 1, "--effort", 0.01)
        assert Path("out/c.py").exists() == (bound < 1)
    assert "A proof" in Path("out/c.tex").read_text()


def test_report_keeps_its_record(refused):
    shutil.copy(RELEASE / "verdicts.json", "r.html")
    assert "it is the input" in refused("report --verdicts r.html --out r.html")


@pytest.mark.parametrize("name", ["bounds.csv", "audit.json", "audit.html", "signs.png"])
def test_audit_keeps_a_users_file(refused, torch, name):
    Path(name).write_text("mine")
    assert f"cannot write {name}" in refused(f"audit {RELEASE / RUN} --device cpu --out .")


def test_a_second_audit_leaves_nothing_of_the_first(torch):
    from drotheory.train.audit.result import Audit

    folder = shutil.copytree(RELEASE / "audit", Path("audit"))
    record = json.loads((folder / "audit.json").read_text())
    Audit(record | {"signs": []}).save(folder)
    assert (folder / "bounds.png").exists()
    assert not (folder / "signs.csv").exists()
    assert all(map(marks.is_ours, folder.iterdir()))


def test_a_sweep_keeps_a_users_plot(refused, torch):
    shutil.copytree(RELEASE / "sweep", "sweep")
    Image.new("L", (1, 1)).save("sweep/summary.png")
    flags = "--wsgd 0.5,0.3 --epochs 2 --checkpoints 1 --device cpu --seeds 2 --jobs 1"
    assert "summary.png" in refused(f"sweep {flags} --out sweep")


@pytest.mark.parametrize("edited", ["mine.py", "own_bound.py"])
def test_report_shows_no_saved_proof_of_a_claim_that_has_changed(run, refused, monkeypatch, edited):
    monkeypatch.delitem(sys.modules, "own_bound", raising=False)
    monkeypatch.setattr(sys, "path", sys.path[:])
    Path("own_bound.py").write_text("B = 1\n")
    Path("mine.py").write_text("from own_bound import B\n" + CLAIM.format("B"))
    run("check", "mine.py", "--out", "v.json", "--jobs", 1, "--effort", 0.01)
    command = "report mine.py --verdicts v.json --out r.html"
    assert run(*command.split()).exit_code == 0
    Path(edited).write_text(Path(edited).read_text() + "B = 0\n")
    assert f"{edited} has changed" in refused(command)


@pytest.mark.parametrize("name", ["new/.lock", "unfinished/weights-0002.pt"])
def test_training_keeps_a_users_file_that_has_the_name_of_its_own(run, torch, name):
    shutil.copytree(RELEASE / "unfinished", "unfinished")
    Path("new").mkdir()
    (path := Path(name)).write_text("mine")
    flags = "--wsgd 0.5,0.3 --epochs 2 --checkpoints 1 --device cpu"
    assert path.name in run("train", *flags.split(), "--out", path.parent).stderr
    assert path.read_text() == "mine"
