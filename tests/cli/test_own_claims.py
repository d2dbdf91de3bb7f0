"""`drotheory check` on a newcomer's file: the usual mistakes, and --export."""

import json

import pytest

HEAD = "import numpy as np\nfrom drotheory import verify as v\n"
X = "@v.claim(x=v.reals(0, 1))\ndef lemma(x):\n"
BODY = "\ndef lemma(m, x):\n    return v.le(m, 9)"
M = "@v.claim(m=v.integers(1, 3),\n"

# Each file marks the line that its message must name.
MISTAKES = {
    "bool": (X + "    y = x\n    return y <= 1  # here", "returned a bool"),
    "no return": (X + "    y = x\n    v.le(y, 1)  # here", "returned None"),
    "no return on one path": (
        X[:-1] + "  # here\n    if x > 2:\n        return v.le(x, 1)",
        "returned None",
    ),
    "generator": (X + "    return (v.le(x, n) for n in (1, 2))  # here", "generator"),
    "and": (X + "    return v.le(0, x) and v.le(x, 1)  # here", "return a list"),
    "assumed relation": (X + "    v.assume(v.le(x, 1))  # here\n    return 0", "compare with <="),
    "shapes": (X + "    return v.le(np.ones(2), np.ones(3))  # here", "(2,) and (3,)"),
    "shapes in the body": (X + "    np.ones(2) + np.ones(3)  # here\n    return 0", "(2,) (3,)"),
    "silent helper": (
        "def f(x):\n    x + 1\n" + X + "    return v.le(f(x), 2)  # here",
        "lack its return",
    ),
    "helper": ("def f(x):\n    return [][0]  # here\n" + X + "    return f(x)", "IndexError"),
    "misspelt in the body": (X + "    return v.le(y, 1)  # here", "'y' is not defined"),
    "trial": (
        X + "    def trial(rng):\n        return rng.nrmal() < 9  # here\n"
        "    return v.with_probability(trial, 0.5)",
        "nrmal",
    ),
    "trial's value": (
        X + "    return v.with_probability(lambda rng: rng.random(), 0.5)  # here",
        "must return a bool",
    ),
    "syntax": (X + "    return v.le(x 1)  # here", "SyntaxError"),
    "no parentheses": ("@v.claim  # here\ndef lemma(x):\n    pass", "in parentheses"),
    "tuple": ("@v.claim(m=v.integers(1, 3), x=(0, 1))  # here" + BODY, "x=(0, 1) is not a domain"),
    "uncalled": ("@v.claim(m=v.integers(1, 3), x=v.reals)  # here" + BODY, "v.reals(lo, hi)"),
    "ends": (M + "  x=v.reals(1, 0))  # here" + BODY, "lower end first"),
    "variable": ("@v.claim(m=v.integers(1, 3), xs=v.reals(0, 1))  # here" + BODY, "mean x?"),
    "option": (X.replace("1))", "1), expected='holds')  # here") + "    pass", "mean expect?"),
    "no lambda": (M + "  x=v.vectors(m, 0, 1))  # here" + BODY, "lambda m:"),
    "raising lambda": (M + "  x=lambda m: v.reals(0, [][m]))  # here" + BODY, "in a domain, at m"),
    "lambda's value": (M + "  x=lambda m: (0, m))  # here" + BODY, "is not a domain"),
    "lambda's ends": (M + "  x=lambda m: v.vectors(m, 5, -5))  # here" + BODY, "lower end first"),
    "impossible premise": (
        X + "    v.assume(x > 2)  # here\n    return v.le(x, 1)",
        "premise fails",
    ),
}


def said(result):
    if result.exit_code == 2:
        return result.stderr
    [entry] = json.loads(result.stdout)["claims"]
    return entry.get("error") or entry["evidence"]


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_with_its_line(run, tmp_path, mistake):
    text, cause = MISTAKES[mistake]
    (tmp_path / "mine.py").write_text(HEAD + text + "\n")
    line = (HEAD + text).partition("# here")[0].count("\n") + 1
    result = run("check", tmp_path / "mine.py", "--json", "--jobs", 1, "--effort", 0.01)
    assert result.exit_code != 0
    assert f"mine.py, line {line}" in said(result)
    assert cause in said(result)
    assert "# here" in said(result)


def test_a_helper_in_another_file_is_blamed_there(run, tmp_path):
    (tmp_path / "faulty_neighbour.py").write_text("def f(x):\n    return {}[0]\n")
    (tmp_path / "mine.py").write_text(f"{HEAD}from faulty_neighbour import f\n{X}    return f(x)")
    result = run("check", tmp_path / "mine.py", "--json", "--jobs", 1)
    assert "faulty_neighbour.py, line 2" in said(result)


def claims_named(*ids):
    return HEAD + "".join(
        f"@v.claim({id!r}, n=v.integers(0, 1))\ndef f{i}(n):\n    return v.le(n, 0)\n"
        for i, id in enumerate(ids)
    )


def test_export_keeps_to_its_folder_and_replaces_only_its_own_files(run, tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    text = claims_named("mine", "../up", "a/b", "A b", "paper", "fractions")
    (folder / "mine.py").write_text(text)
    (folder / "paper.tex").write_text("my paper")
    for _ in range(2):
        run("check", folder / "mine.py", "--export", folder, "--jobs", 1)
    stems = ("mine-2", "up", "a_b", "A_b-2", "paper-2", "witness-fractions")
    written = {stem + suffix for stem in stems for suffix in (".py", ".tex")}
    assert {p.name for p in tmp_path.rglob("*.*")} == written | {"mine.py", "paper.tex"}
    assert (folder / "mine.py").read_text() == text
    assert (folder / "paper.tex").read_text() == "my paper"


def test_export_says_why_a_claim_has_no_script(run, tmp_path):
    body = "    return v.le(dro.robust_loss([x], dro.TopK(1, 1)), -1)"
    (tmp_path / "mine.py").write_text(f"{HEAD}import drotheory as dro\n{X}{body}")
    folder = tmp_path / "new"
    result = run("check", tmp_path / "mine.py", "--export", folder, "--jobs", 1, "--effort", 0.01)
    assert [p.name for p in folder.iterdir()] == ["lemma.tex"]
    assert "no script can re-check lemma: it uses dro.robust_loss" in result.stderr


def test_an_export_that_grew_into_a_file_of_claims_is_kept(run, tmp_path):
    (tmp_path / "first.py").write_text(claims_named("grown"))
    run("check", tmp_path / "first.py", "--export", tmp_path, "--jobs", 1)
    text = (tmp_path / "grown.py").read_text() + claims_named("grown")
    (tmp_path / "grown.py").write_text(text)
    run("check", tmp_path / "grown.py", "--export", tmp_path, "--jobs", 1)
    assert (tmp_path / "grown.py").read_text() == text
    assert (tmp_path / "grown-2.py").exists()


def test_a_proof_is_recorded_exported_and_checked_again(run, tmp_path):
    file, record = tmp_path / "mine.py", tmp_path / "record.json"
    file.write_text(f"{HEAD}{X}    return v.le(x * (1 - x), 0.25)")
    run("check", file, "--out", record, "--export", tmp_path / "out", "--jobs", 1, "--effort", 0.02)
    assert {p.name for p in (tmp_path / "out").iterdir()} == {"lemma.tex", "lemma.smt2"}
    assert "1 of 1 proofs stand" in run("recertify", record, file).stdout
    file.write_text(f"{HEAD}{X}    return v.le(x * (1 - x * x), 0.5)")
    result = run("recertify", record, file)
    assert (result.exit_code, "proved again" in result.stdout) == (0, True)
    file.write_text(f"{HEAD}{X}    return v.le(x * (1 - x), 0.2499)")
    result = run("recertify", record, file)
    assert (result.exit_code, "0 of 1 proofs stand" in result.stdout) == (1, True)
