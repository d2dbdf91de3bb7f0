"""Which rows are examples, what their numbers mean, and which group each is in."""

import io
import json

import pyarrow as pa
import pytest
from pyarrow import parquet


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_parquet(**columns):
    parquet.write_table(pa.table(columns), stream := io.BytesIO())
    return stream.getvalue()


def groups(found):
    return [found.labels[i] for i in found.groups]


LABELS = ["Total", "Subtotal", "a Total", "All", "Sub-total:", "TOTAL a", "Mean", "a Average"]
LABELS += ["siamese cat Average", "cat_mean", "Moyenne"]


@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize("header", ["", "file,loss\n"])
def test_subtotals(read, label, header):
    text = f"{header}a.png,0.5\nb.png,0.25\n{label},0.75\nc.png,1\n{label},1\n"
    with pytest.raises(ValueError, match=f"row {3 + bool(header)} is labelled.*--as-is"):
        read(text)
    assert len(read(text, as_is=True).values) == 5


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("file,loss\nTotal,1.75\na,0.5\nb,1.25\n", 2),
        ("file,loss\na,0.5\nb,0.25\nc,1\nKeskiarvo,0.5833\n", 5),
        ("file,loss\na,0.5\nb,0.25\nc,1\nStd. Dev.,0.38\n", 5),
        ("set,file,loss\nx,a,0.5\nx,b,0.25\nx,,0.75\ny,c,1\ny,d,2\ny,,3\n", 4),
        ("file,loss\na,0.5\nb,0.2\n小計,0.7\nc,1.5\nd,2\n小計,3.5\n", 4),
        ("file,loss\na,0.5\nb,0.25\nΣ,0.75\nc,1\nd,2\n", 4),
        ("file,loss\na,0.5\nb,0.25\nx,0.75\nc,1\ny,1\n", 4),
        ("file,loss\na,0.5\nb,0.25\nx,0.75\nc,1\nd,2\ny,3\nz,3.75\n", 4),
        ("file,loss\na,0.5\nb,0.25\nx,0.75\nc,1\nd,2\ny,3\nTotal,7.5\n", 4),
        ("file,loss\nx,0.7\na,0.5\nb,0.2\ny,3.5\nc,1.5\nd,2\n", 2),
        ("file,loss\nAll,9\na,0.5\nb,1.25\n", 2),
        ("file,loss\nAll,0.75\na,0.5\nb,0.25\nAll,3\nc,1\nd,2\n", 2),
        ("set,file,loss\nx,a,0.5\nx,b,0.25\nx,All,0.75\ny,c,1\ny,d,2\ny,All,3\n", 4),
        ("file,loss\na,0.5\nb,0.25\n,0.75\nc,1\nd,2\n,3\n", 4),
        ("file,loss\na,0.5\nb,0.25\nMax,0.5\nc,1\nd,2\nMax,2\n", 4),
        ("file,loss\na,0.5\nb,0.25\nTotal,0.75\nc,1\nGrand Total,1.75\n", 4),
        ("file,loss\na,0.5\nb,0.25\nAll,0.4\nc,1\nd,2\nAll,1.2\n", 4),
        ("loss\n2.5\n0.5\n0.25\n1\n0.75\n", 2),
        ("name,loss\nAnn,0.5\nBo,1\nMax,1\n", 4),
        *(
            pytest.param("a,loss\n" + "7,0.5\n7,1\n" * 900 + end + "\n7,2" * 900, 1802, id=end)
            for end in ("a Total,1", "All,1")
        ),
        (json_lines({"id": i, "loss": x} for i, x in [("a", 1), ("Total", 1), ("b", 2)]), 2),
        pytest.param(as_parquet(loss=[1, 1, 2], file=["a", "Total", "b"]), 2, id="Parquet"),
    ],
)
def test_other_summaries(read, text, row):
    with pytest.raises(ValueError, match=f"row {row} .*summary"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "id,loss,state\n1,0.1,TX\n2,0.9,CA\n3,0.5,NY\n4,0.4,SD\n",
        "id,loss,name\n1,0.1,Ann\n2,0.4,Bo\n3,0.2,Cy\n4,0.4,Max\n",
        "state,loss\nTX,0.1\nSD,0.9\nCA,0.5\nNY,0.4\n",
        "id,loss,split\n1,0.1,all\n2,0.9,all\n3,0.5,all\n4,0.4,all\n",
        "file,loss\ntotal.png,0.1\nball,0.9\nmean_1,0.5\nsummer,0.4\n",
        "loss\n1\n1\n2\n4\n",
        "q,loss\nWhat is the sum of a and b?,0.1\nAll men are mortal,0.9\nc,0.5\nd,0.4\n",
        "set,loss\nx,0.1\n,0.9\ny,0.5\n,0.5\n",
    ],
)
def test_names_that_look_like_summaries_are_kept(read, text):
    assert len(read(text).values) == 4


def test_a_class_named_average_is_never_dropped(read):
    text = "id,loss,rating\n1,0.5,good\n2,1.5,poor\n3,1,average\n"
    with pytest.raises(ValueError, match=r"row 4 .*--as-is"):
        read(text)
    assert read(text, as_is=True).values.tolist() == [0.5, 1.5, 1]


@pytest.mark.parametrize(
    ("separator", "losses"),
    [*((s, x) for s in "\t;" for x in ("0,9 0,1 0,2", "9 1 2")), (",", '"0,9" "0,1" "0,2"')],
)
def test_thousands_in_weights(read, separator, losses):
    rows = zip(["loss", *losses.split()], ["n", "1.200", "950", "800"], strict=True)
    text = "\n".join(map(separator.join, rows))
    with pytest.raises(ValueError, match=r"row 2.*'1\.200'.*--decimal"):
        read(text, weights="n")
    assert read(text, weights="n", decimal=",").weights.tolist() == [1200, 950, 800]


@pytest.mark.parametrize("loss", ["0,5", "7"])
def test_thousands_late_in_a_file(read, loss):
    with pytest.raises(ValueError, match=r"row 3002.*'1\.200'.*--decimal"):
        read("loss\tn\n" + f"{loss}\t950\n" * 3000 + f"{loss}\t1.200\n", weights="n")


def test_a_decimal_mark_is_for_text_alone(read):
    text = json_lines([{"a": "x", "loss": 1.234}, {"a": 7, "loss": 0.5}])
    assert read(text, decimal=",").values.tolist() == [1.234, 0.5]


@pytest.mark.parametrize(
    "name", ["accuracy", "score", "f1", "Dice", "val/mIoU", "meanIoU", "top1_acc", "rougeL", "AUC"]
)
def test_a_score(read, name):
    text = f"image,{name}\na.png,0.9\nb.png,0.25\n"
    for options in ({}, {"column": name}):
        with pytest.raises(ValueError, match="--higher-is-better"):
            read(text, **options)
    assert read(text, higher_is_better=True).values.tolist() == [-0.9, -0.25]


@pytest.mark.parametrize("name", ["dice_loss", "Brier score", "1 - IoU", "neg_log_likelihood"])
def test_a_loss_named_after_a_score(read, name):
    assert read(f"image,{name}\na.png,0.9\nb.png,0.25\n").values.tolist() == [0.9, 0.25]


@pytest.mark.parametrize("name", ["doc_id", "imageId", "file", "idx", "qid"])
def test_repeated_examples(read, name):
    text = f"{name},seed,loss\n" + "".join(f"{i},{s},0.5\n" for s in (1, 2) for i in range(900))
    with pytest.raises(ValueError, match=f"rows 2 and 902 have the same '{name}'.*--where"):
        read(text, distinct=True)
    assert len(read(text, distinct=True, where={"seed": "2"}).values) == 900


def test_a_class_or_a_run_may_repeat(read):
    text = "id,class_id,run_id,site_id,loss\n1,7,3,a,0.5\n2,7,3,a,1\n3,8,3,b,2\n"
    assert len(read(text, distinct=True, groups="site_id").values) == 3


@pytest.mark.parametrize("other", ["1.0", "1.00", "+1", " 1"])
def test_one_label_spelt_twice(read, other):
    assert groups(read(f"g,loss\n1,0.5\n{other},2\n2,3\n", groups="g")) == ["1", "1", "2"]


def test_one_label_spelt_twice_in_json(read):
    text = json_lines({"g": g, "loss": 1} for g in (1, 1.0, "1", "é", "e\u0301"))
    assert groups(read(text, groups="g")) == [*"111éé"]


@pytest.mark.parametrize("pair", [("North", "north"), ("01", "1"), ("3.1", "3.10")])
def test_labels_that_may_be_one(read, pair):
    text = "loss,g\n1,{}\n2,{}\n".format(*pair)
    with pytest.raises(ValueError, match=r"may be one.*--as-is"):
        read(text, groups="g")
    assert groups(read(text, groups="g", as_is=True)) == [*pair]


@pytest.mark.parametrize("ids", [(2**63 + 1, 2**63 + 2), (2**53, 2**53 + 1, 0.5), (10**30, 1)])
def test_long_ids(read, ids):
    expected = [*map(str, ids)]
    assert groups(read(json_lines({"g": g, "loss": 1} for g in ids), groups="g")) == expected
    assert groups(read("g,loss\n" + "".join(f"{g},1\n" for g in ids), groups="g")) == expected


@pytest.mark.parametrize("other", [7, [1], {"a": 1}, None, True])
def test_an_unused_key_may_change_its_type(read, other):
    text = json_lines([{"answer": "x", "loss": 0.5}, {"answer": other, "loss": 2}])
    assert read(text).values.tolist() == [0.5, 2]


@pytest.mark.parametrize("above", [0, 1500])
def test_long_text(read, above):
    cell = "a word, " * 25_000
    assert read("text,nll\n" + "a,0.5\n" * above + f'"{cell}",2\nb,0.5\n').values[above] == 2
    rows = [{"text": "a", "nll": 0.5}] * above + [{"text": cell * 15, "nll": 2.5}] * 2
    assert read(json_lines(rows)).values[above] == 2.5


def test_parquet_string_views_with_nulls(read):
    pytest.importorskip("pyarrow", minversion="21")  # older ones cannot write them
    data = as_parquet(nll=[0.5, None, 2], g=pa.array(["a", None, "b"], pa.string_view()))
    assert read(data, skip_empty=True).values.tolist() == [0.5, 2]
    assert groups(read(data, skip_empty=True, groups="g")) == ["a", "b"]
    data = as_parquet(nll=[0.5, 2], g=pa.array(["a", None], pa.string_view()))
    with pytest.raises(ValueError, match=r"row 2.*the group is empty"):
        read(data, groups="g")
    with pytest.raises(ValueError, match="row 1: 'a' is not a finite number"):
        read(data, column="g", skip_empty=True)


def test_an_empty_parquet_file(read):
    with pytest.raises(ValueError, match="no losses"):
        read(as_parquet(loss=pa.array([], pa.float64())))


@pytest.mark.parametrize("name", ["task_id", "problem", "patient"])
def test_several_answers_to_one_problem_are_not_independent(read, name):
    with pytest.raises(ValueError, match=f"the same '{name}'"):
        read(f"{name},loss\nq1,0.5\nq2,0.1\nq1,0.3\n", distinct=True)
