import numpy as np
import pytest

from drotheory.files import tables


def test_a_table_is_plain_csv_with_every_digit_and_a_version():
    table = {"set": np.array(["P(2)", 'a, "b"']), "k": np.arange(2), "x": np.array([1 / 3, np.nan])}
    assert tables.dumps(table) == ('set,k,x,format\nP(2),0,0.3333333333333333,1\n"a, ""b""",1,,1\n')


@pytest.mark.parametrize(
    ("table", "cause"), [({"a": [1], "b": [1, 2]}, "one length"), ({"format": [1]}, "rename")]
)
def test_a_bad_table_is_refused(table, cause):
    with pytest.raises(ValueError, match=cause):
        tables.dumps(table)


def test_text_is_never_a_formula():
    text = tables.dumps({"=A1": ["+B2", "@x", "-0.5", -1.0, "a=b"]})
    cells = [line.split(",")[0] for line in text.splitlines()]
    assert cells == ["'=A1", "'+B2", "'@x", "-0.5", "-1.0", "a=b"]
