import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from drotheory.cli import check
from drotheory.plots import FIGURES
from drotheory.report import findings, record, statements

RECORD = Path(__file__).parents[2] / "checks" / "verdicts.json"
AUDIT = Path(__file__).parents[1] / "report" / "audit.json"
CLAIMS = {entry["id"]: entry for entry in json.loads(RECORD.read_bytes())["claims"]}
MINE = r'''
from drotheory import verify as v

@v.claim("lemma-2", n=v.integers(0, 3), repair="Leave out $n = 3$.")
def small(n):
    r"""Always $2n \le 5$.

    A second paragraph.
    """
    return v.le(2 * n, 5)

@v.claim(n=v.integers(0, 3))
def divides(n):
    return v.le(0, 1 // n)
'''


@pytest.fixture
def report(run, tmp_path):
    def write(*arguments):
        result = run("report", "--out", tmp_path / "r.html", "--jobs", 1, *arguments)
        assert (result.exit_code, result.stdout) == (0, f"{tmp_path / 'r.html'}\n"), result.stderr
        return (tmp_path / "r.html").read_text("utf-8")

    return write


@pytest.fixture
def refused(run, tmp_path, monkeypatch):
    """The message of a call that must fail before any check, and leave the old page."""
    monkeypatch.delattr(check, "check_all")

    def call(*arguments, out=tmp_path / "r.html"):
        (tmp_path / "r.html").write_text("old")
        result = run("report", "--out", out, *arguments)
        assert (result.exit_code, (tmp_path / "r.html").read_text()) == (2, "old")
        return result.stderr

    return call


def articles(html):
    return dict(re.findall(r'<article id="claim-(.*?)" class="(\w+)"', html))


def saved(tmp_path, *claims):
    (tmp_path / "v.json").write_text(json.dumps({"format": 1, "claims": claims}))
    return tmp_path / "v.json"


def test_a_record_gives_every_verdict_with_the_false_ones_first(report):
    html = report("--verdicts", RECORD, "--no-figures")
    verdicts = {id: entry["verdict"] for id, entry in CLAIMS.items()}
    assert articles(html) == verdicts
    counts = re.findall(r'<li class="(\w+)"><b>(\d+)</b>', html)
    assert {verdict: int(n) for verdict, n in counts} == Counter(verdicts.values())
    listed = re.findall(r'href="#claim-(.*?)"', html.partition('<nav id="contents">')[0])
    assert set(listed) == {id for id in CLAIMS if verdicts[id] == "refuted"}
    assert '<meta name="drotheory-report-format" content="1">' in html
    assert '<a href="#claim-lemma-2.repaired">lemma-2.repaired</a>' in html
    assert "<img" not in html
    assert html == report("--verdicts", RECORD, "--no-figures")


def test_an_id_brings_its_own_figures_and_all_ids_bring_the_gallery(report):
    html = report("m-estimate", "--verdicts", RECORD)
    assert articles(html).keys() == {id for id in CLAIMS if id.startswith("m-estimate")}
    assert re.findall("The figure (.*?),", html) == ["influence"]
    everything = findings.findings([findings.Checked(entry) for entry in record.read(RECORD)])
    assert statements.figure_names(everything) == list(FIGURES)


def test_a_figure_of_no_theorem_on_the_page_has_a_section_of_its_own():
    found = findings.findings([findings.Checked(CLAIMS["lemma-6"])])
    lemmas, rest = statements.sections(found, {"robust-loss": b"", "escape": b""})
    assert "The figure robust-loss" in lemmas.body
    assert re.findall("The figure (.*?),", rest.body) == ["escape"]


def test_a_users_file_has_its_own_words_its_errors_and_no_gallery(report, run, tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    html = report(tmp_path / "mine.py", "--seed", 3)
    assert articles(html) == {"lemma-2": "refuted", "divides": "error"}
    for text in ("<i>n</i> = 3", "6 &gt; 5", "A second paragraph", "ZeroDivisionError", "seed 3"):
        assert text in html
    assert "<img" not in html
    run("check", tmp_path / "mine.py", "--seed", 3, "--jobs", 1, "--out", tmp_path / "v.json")
    assert report(tmp_path / "mine.py", "--verdicts", tmp_path / "v.json") == html
    assert "Hou, Huang" not in html + report("--verdicts", tmp_path / "v.json")


def test_two_claims_with_one_id_are_both_shown(report, tmp_path):
    both = saved(tmp_path, CLAIMS["lemma-6"] | {"id": "lemma-2"}, CLAIMS["lemma-2"])
    assert articles(report("--verdicts", both, "--no-figures")) == {
        "lemma-2": CLAIMS["lemma-6"]["verdict"],
        "lemma-2:2": "refuted",
    }


def test_a_sampled_suspect_is_shown_and_listed(report, tmp_path):
    case = {"values": {}, "left": 0.9, "sign": ">=", "right": "19/20", "arithmetic": "numerical"}
    entry = CLAIMS["lemma-6"] | {"verdict": "inconclusive", "as_expected": False}
    entry["suspect"] = case | {"interval": [0.8, 1], "samples": 40}
    html = report("--verdicts", saved(tmp_path, entry), "--no-figures")
    assert "stated 0.95, sampled 0.9 (0.8 to 1, n = 40)" in html
    assert "need another look" in html


def test_audits_come_from_a_run_or_a_file_and_need_no_torch(tmp_path):
    (tmp_path / "audit").mkdir()
    (tmp_path / "audit" / "audit.json").write_bytes(AUDIT.read_bytes())
    code = (
        "import sys; from drotheory.cli import app; app(standalone_mode=False); "
        "assert 'torch' not in sys.modules"
    )
    flags = ["--verdicts", RECORD, "--no-figures", "--audit", tmp_path, "--audit", AUDIT]
    out = tmp_path / "r.html"
    subprocess.run(
        [sys.executable, "-c", code, "report", "lemma-6", "--out", out, *flags], check=True
    )
    test_loss = json.loads(AUDIT.read_bytes())["sets"]["cvar"]["loss"]["test"][-1]
    sections = out.read_text("utf-8").split('<section id="audit-')[1:]
    assert [f"<td>{test_loss:.4f}</td>" in section for section in sections] == [True, True]


def test_no_statements_reports_on_the_audit_alone(run, refused, tmp_path):
    flags = ("--no-statements", "--no-figures", "--audit", AUDIT)
    assert run("report", *flags, "--out", tmp_path / "alone.html").exit_code == 0
    page = (tmp_path / "alone.html").read_text("utf-8")
    assert page.count("<section") == 1
    assert page.index("Theorem 1 matched") < page.index("Certified") < page.index("<table")
    assert "of format 1" in page
    assert "takes --audit or --sweep" in refused("--no-statements")
    assert "no claims" in refused("lemma-6", *flags)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"verdict": "true"}, "lemma-2.verdict"),
        ({"verdict": None}, "either a verdict or an error"),
        ({"verdict": "proved"}, "no other claim does"),
        ({"simplest": None}, "simplest witness"),
        ({"domain": []}, "lemma-2.domain"),
        ({"tightness": 0.5}, "tightest case"),
        ({"worst": CLAIMS["lemma-2"]["worst"] | {"left": "1/0"}}, "lemma-2.worst.left"),
        ({"worst": CLAIMS["lemma-2"]["worst"] | {"interval": [0, 1]}}, "number of samples"),
    ],
)
def test_a_malformed_record_is_named(refused, tmp_path, change, message):
    error = refused("--verdicts", saved(tmp_path, CLAIMS["lemma-2"] | change))
    assert "v.json" in error
    assert message in error


def test_a_record_must_hold_the_claims_as_they_are_now_stated(refused, tmp_path):
    assert "has no claims" in refused("--verdicts", saved(tmp_path))
    old = saved(tmp_path, CLAIMS["lemma-6"] | {"statement": "Something else."})
    assert "no verdicts on lemma-6" in refused("lemma-6", "--verdicts", old)


def test_a_bad_audit_or_output_is_refused_before_any_check(refused, tmp_path):
    assert "there is no folder" in refused(out=tmp_path / "none" / "r.html")
    assert "must end in .html" in refused(out=tmp_path / "mine.py")
    assert "holds no audit" in refused("--audit", tmp_path)
    assert "is not an audit" in refused("--audit", RECORD)
    (tmp_path / "a.json").write_text(json.dumps(json.loads(AUDIT.read_bytes()) | {"sets": {}}))
    assert "not a whole audit" in refused("--audit", tmp_path / "a.json")
