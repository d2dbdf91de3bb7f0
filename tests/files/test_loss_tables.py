"""Text as people save it gives the clean result, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import lzma

import pytest

from drotheory.files import losses

X = [0.5, 1.25, 3.0]


SAME = {
    "bare": "0.5\n1.25\n3",
    "named": "loss\n0.5\n1.25\n3\n",
    "any name": "test error\n0.5\n1.25\n3\n",
    "name with digits": "0-1 loss\n0.5\n1.25\n3\n",
    "name with a comma": '"loss, test"\n0.5\n1.25\n3\n',
    "pandas frame": ",loss,label\n0,0.5,7\n1,1.25,2\n2,3.0,2\n",
    "pandas series": ",0\n0,0.5\n1,1.25\n2,3.0\n",
    "pandas shuffled": ",nll\n7,0.5\n3,1.25\n9,3.0\n",
    "pandas two indexes": ",,nll\n1,1,0.5\n1,2,1.25\n2,1,3.0\n",
    "pandas saved twice": ",Unnamed: 0,nll\n0,0,0.5\n1,1,1.25\n2,2,3.0\n",
    "pandas printed": "   loss  label\n0  0.50      7\n1  1.25      2\n2  3.00      2\n",
    "R": '"","x"\n"1",0.5\n"2",1.25\n"3",3\n',
    "R table": '"loss" "n"\n"1" 0.5 4\n"2" 1.25 4\n"3" 3 4\n',
    "savetxt": "# loss\n5e-01\n1.25e+00\n3e+00\n# 3 rows\n",
    "savetxt columns": "# run 3\n# id loss\n0 0.5\n1 1.25\n2 3\n",
    "savetxt commas": "# loss,id\n0.5,0\n1.25,1\n3,2\n",
    "savetxt prose": "# losses of run 3, seed 4\n0.5\n1.25\n3\n",
    "hash as a name": "#,loss\n1,0.5\n2,1.25\n3,3\n",
    "hash in ids": "id,loss\n#1,0.5\n#2,1.25\n#3,3\n",
    "hash in ids, no header": "#1,0.5\n#2,1.25\n#3,3\n",
    "commented out": "id,loss\n1,0.5\n#2,9\n3,1.25\n4,3\n",
    "one row": "0.5,1.25,3\n",
    "one row, spaced": "0.5 1.25 3",
    "one row, comma and space": "0.5, 1.25, 3,",
    "one row, named": "loss,0.5,1.25,3\n",
    "one row, titled": "losses\n0.5,1.25,3\n",
    "one row, decimal commas": "0,5;1,25;3\n",
    "tabs": "name\tloss\na, b\t0.5\nc d\t1.25\ne\t3\n",
    "tabs, and spaces as steady": "\tval loss\nimg 1\t0.5\nimg 2\t1.25\ndog\t3\n",
    "pipes": "id|loss\n1|0.5\n2|1.25\n3|3\n",
    "aligned": "  id   loss\n   1    0.5\n   2\t1.25\n  3  3 \n",
    "semicolons": "id;loss\n1;0,5\n2;1,25\n3;3\n",
    "semicolons, no header": "a;b;0,5\nc;d;1,25\ne;f;3,0\n",
    "semicolons in a cell": "tags,loss\n1;2,0.5\n3;4,1.25\n5;6,3\n",
    "decimal commas alone": "loss\n0,5\n1,25\n3,0\n",
    "decimal commas and a whole number": "0,5\n1,25\n3\n",
    "decimal commas, quoted": 'id,loss\n1,"0,5"\n2,"1,25"\n3,3\n',
    "decimal commas, quoted alone": '"0,5"\n"1,25"\n"3,0"\n',
    "decimal commas, spaced": "id loss\n1 0,5\n2 1,25\n3 3,0\n",
    "quoted": '"name","loss"\n"a,""b","0.5"\n"c\nd", "1.25"\n"e","3"\n',
    "windows": "\ufeffloss,id\r\n0.5,1\r\n1.25,2\r\n3,3\r\n",
    "old mac": "loss\r0.5\r1.25\r3\r",
    "doubled returns": "loss\r\r\n0.5\r\r\n1.25\r\r\n3\r\r\n",
    "declared": "sep=;\nid;loss\n1;0,5\n2;1,25\n3;3\n",
    "titles": "Results for run 3\nseed,42\n\nid,loss\n1,0.5\n2,1.25\n3,3\n",
    "titles, a setting": "lr,0.1\n\nid,loss\n1,0.5\n2,1.25\n3,3\n",
    "titles, a year": "2024\n\nid,loss\n1,0.5\n2,1.25\n3,3\n",
    "titles, padded": "Results;;\n;;\nid;Loss;n\n1;0,5;1\n2;1,25;1\n3;3;1\n",
    "titles, one column": "Run 3\n2024-05-01\n\nnll\n0.5\n1.25\n3\n",
    "titles, quoted gap": 'Results\n""\nloss\n0.5\n1.25\n3\n',
    "titles, no header": "Results of run 3\n0.5\n1.25\n3\n",
    "empty rows": "\nid,loss\n\n1,0.5\n,\n  \n2,1.25\n,,,\n3,3\n\n",
    "empty first column": ",loss\n,0.5\n,1.25\n,3\n",
    "trailing separators": "id,loss,\n1,0.5,\n2,1.25\n3,3,,\n",
    "trailing separators alone": "0.5,\n1.25,\n3,\n",
    "case and spaces": "id, LOSS \n1, 0.5\n2, 1.25 \n3, +3.\n",
    "only numeric": "file,nll,day\na.png,0.5,2024-05-01\nb.png,1.25,2024-05-02\nc,3,2024-05-03\n",
    "loss as a class": "win,0.5\nloss,1.25\nwin,3\n",
    "total": "id,loss\n1,0.5\n2,1.25\n3,3\n\nTotal,4.75\n",
    "total, indented": "id,name,loss\n1,a,0.5\n2,b,1.25\n3,c,3\n,Total (n=3),4.75\n",
    "total, German": "id;loss\n1;0,5\n2;1,25\n3;3\nGesamtergebnis;4,75\n",
    "mean, named as in code": "name,loss\na,0.5\nb,1.25\nc,3\nmean_loss,1.58\n",
    "total and mean": "name,loss\na,0.5\nb,1.25\nc,3\nSum:,4.75\nMean,1.58\n",
    "tensors": "tensor(0.5000)\ntensor(1.2500)\ntensor(3.)\n",
    "tensors, with more": "tensor(0.5, device='cuda:0')\ntensor([1.25], grad_fn=<B>)\n3.0\n",
    "wrappers": 'id,loss\n1,np.float32(0.5)\n2,[1.25]\n3,"Array(3., dtype=float32)"\n',
    "lists of one": "[0.5]\n[1.25]\n[3.0]\n",
    "UTF-16": "name\tloss\r\né\t0.5\r\nb\t1.25\r\nc\t3\r\n".encode("utf-16"),
    "UTF-16, big end": "\ufeffloss\n0.5\n1.25\n3\n".encode("utf-16-be"),
    "Windows-1252": "Größe;loss\né;0,5\nè;1,25\n€;3\n".encode("cp1252"),
    "JSON Lines": '{"id": 1, "loss": 0.5}\n{"loss": 1.25, "tags": []}\n\n{"loss": 3}\n',
    "JSON Lines, NaN": '{"loss": 0.5}\n{"loss": 1.25, "g": NaN}\n{"loss": 3, "g": -Infinity}',
    "JSON Lines, text": '{"loss": "0.5"}\n{"loss": 1.25}\n{"loss": "3"}\n',
    "JSON Lines, nested": '{"m": {"nll": 0.5}}\n{"m": {"nll": 1.25}}\n{"m": {"nll": 3}}\n',
    "times and versions": "at,model,nll\n1:00:00.1,g-3.5,0.5\n1:00:00.2,g-4.1,1.25\n1:00:01,g,3\n",
    "one version": "model,nll\nLlama 3.1,0.5\nLlama 3.1,1.25\nLlama 3.1,3\n",
    "numbered classes": "kind,nll\nclass 1,0.5\nclass 2,1.25\nclass 7,3\n",
    "resumed": "step,loss\n1,0.5\n2,1.25\n\ufeffstep,loss\n3,3\n",
    "resumed, pandas": ",0\n0,0.5\n1,1.25\n,0\n0,3.0\n",
    "unquoted tabs": 'token\tloss\n"\t0.5\na\t1.25\n"\t3\n',
    "unquoted tabs, one quote": 'loss\ttoken\n0.5\t"\n1.25\ta\n3\tb\n',
    "quoted tabs": 'loss\ttext\n0.5\t"a\nb"\n1.25\t"c\td"\n3\te\n',
    "numbered files": "file,nll\n001.png,0.5\n002.png,1.25\nv1.5_cat.png,3\n",
    "gaps in other columns": "loss,note\n0.5,\n1.25,NaN\n3,\n",
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_same_as_clean(read, text):
    assert read(text).values.tolist() == X


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ('loss\n"1,234.5"\n"2,000"\n−1\n', {}, [1234.5, 2000, -1]),
        ("id;loss\n1;1.234,5\n2;2.000\n", {}, [1234.5, 2000]),
        ("id;loss\n1;1\u202f234,5\n2;2 000\n", {}, [1234.5, 2000]),
        ("loss\n1'234.5\n7\n", {}, [1234.5, 7]),
        ("id,loss\n0,5\n1,25\n", {}, [5, 25]),
        ("1.234\n2.345\n", {}, [1.234, 2.345]),
        ("0,5\n1,25\n", {"decimal": ","}, [0.5, 1.25]),
        ("0,5\n1,25\n", {"separator": ",", "column": "2"}, [5, 25]),
        ("loss\n1,234\n", {"decimal": "."}, [1234]),
        ("loss\n1,234\n", {"decimal": ","}, [1.234]),
        ("0\n0.5\n1.5\n", {"header": True}, [0.5, 1.5]),
        ("0\n0.5\n1.5\n", {"column": "0"}, [0.5, 1.5]),
        ("0\n0.5\n1.5\n", {"header": False}, [0, 0.5, 1.5]),
        ("loss\n0\n0.5\n", {}, [0, 0.5]),
        ("0\n1\n0\n", {"header": False}, [0, 1, 0]),
        ("1\n0\n0\n", {}, [1, 0, 0]),
        ("loss\n0.5\n\n1.25\n3\n", {"skip_empty": True}, X),
        ("epoch,5\n1,0.5\n2,1.25\n3,3\n", {"column": "2"}, X),
        (",0,1\n0,0.5,7.5\n1,1.5,8.5\n", {"column": "1"}, [7.5, 8.5]),
        ("loss,Loss\n1,2\n", {"column": "Loss"}, [2]),
        ("loss,loss\n1,2\n", {"column": "2"}, [2]),
        ("loss,Val  Loss\n1,2\n", {"column": "val loss"}, [2]),
        ("7\n", {}, [7]),
        ("kind,wrong\nclass 1,0\nclass 2,1\nclass 3,1\n", {}, [0, 1, 1]),
        ("file,day,edits\n1.png,2024-05-01,4\n2.png,2024-05-02,9\n", {}, [4, 9]),
        ("100 200 300\n", {"separator": "space"}, [100, 200, 300]),
        ("1 234\n2 567\n", {"separator": "none"}, [1234, 2567]),
    ],
)
def test_values(read, text, options, expected):
    assert read(text, **options).values.tolist() == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("id,loss\n", "no losses"),
        ("0,5\n1,25\n", "one number or several.*--separator ,"),
        ("a 0,5\nb 1,25\n", "one number or several.*--separator ,"),
        ("loss\n0,5\n1,3\n2,7\n", "one number or several.*--separator ,"),
        ("Loss, test set\n0,5\n1,25\n", "one number or several.*--separator ,"),
        ("id,loss\n0,0,5\n1,1,25\n", "row 1 has 2 names"),
        ("id,loss\n0,1\n1,1,25\n2,3\n", "row 3"),
        ("loss\n1,234\n2,345\n", "row 2.*thousands"),
        ("n;loss\n0,5;1.234\n0,5;2.345\n", "row 2.*thousands"),
        ("id;loss\n1;0,5\n2;1.234\n", "row 3.*decimal mark"),
        ("loss\n0.5\n0.6\n1,234\n", "row 4"),
        ("0\n0.5\n1.5\n", "row 1.*--header"),
        ("name,0\na,0.5\nb,1.5\n", "row 1.*--header"),
        ("a,b\n1,2\n", "--column.*1 'a', 2 'b'"),
        ("1.5 2\n3 4\n", "--column.*1 to 2"),
        ("loss,Loss \n1,2\n", "several columns"),
        ("id,error\n1,5%\n2,7%\n", "--column"),
        ("id,loss\n1,0.5\n2,\n", "row 3.*empty"),
        ("id,loss\n1,\n2,0.5\n", "row 2.*empty"),
        ("name,loss\na,\nb,0.5\n", "row 2.*empty"),
        ("name,nll\na,\nb,0.5\n", "row 2"),
        ("name,nll\na,oops\nb,0.5\n", "row 2"),
        ("a,\nb,0.5\nc,0.7\n", "neither a name nor a loss"),
        ("100 200 300\n", "one number or several"),
        ("1 234.5\n2 567.5\n", "one number or several"),
        ("id nll\n1 234\n2 567\n", "one number or several.*--separator space"),
        ("file,nll\na,0.5\nb,1.25\nc,3\n\nsplit,loss\ntrain,1.5\ntest,0.3\n", "row 6"),
        ("a,1\nb,0\nc,3\nfile,loss\nx,1\ny,0\n", "row 4"),
        ("about 0.5\n1.25\n", "row 1.*--header"),
        (",\n0,\n1,\n2,\n", "--header"),
        ("0\n1\n0\n", "row 1.*--header"),
        ("loss\n0.5\n\n1.25\n3\n", "row 3.*--skip-empty"),
        ("0.5\n1.25\n3\n4.75\n", "row 4 holds the sum"),
        ("Results,\n,0\n0,0.5\n1,\n", "row 4.*empty"),
        ("a,0.5\nname,loss\nb,1\n", "row 2"),
        ("loss\noops\n0.5\n", "row 2"),
        ('loss\n0.5\n""\n3\n', "row 3.*empty"),
        ('""\n0.5\n3\n', "row 1.*empty"),
        ("id,loss,n\n1,0.5,2\n2,0.", "row 3"),
        ('name,loss\n"a,0.5\nb,1\n', "quote"),
        ("0.5\n1.25\nTotal\n", "row 3"),
        ("0.5\n1.25\nTotal 1.75\n", "row 3"),
        ("id,loss\n1,0.5\n2,1\nTotal,9\n", "row 4.*summary"),
        ("id,loss\n1,0.5\nSubtotal,0.5\n2,1\n3,2\n", "row 3.*summary"),
        ("id,loss\n1,0.5\n2,1\n,1.5\n", "row 4 has no label"),
        ("0.5,,3\n", "row 1: the loss is empty"),
        ("[0.5, 1.25, 3]\n", "JSON"),
        (b"PAR1\x15\x00\x15", "cut off"),
        (b"\x80\x04\x95\x10\x00\x00", "not text"),
        ('{"loss": 0.5}\n{"loss": 0.', "JSON Lines"),
        ('{"loss": 0.5}\n{"loss": NaN}', "row 2.*nan"),
        ('{"t": 7.5, "m": {"loss": 0.5}}', "--column.*1 't', 2 'm.loss'"),
        ("imageId,note\n7,a\n9,b\n", "--column"),
        ('# run 3\n{"loss": 0.5}\n', "not JSON Lines"),
        ('{"loss": [0.5, 1.25]}', "row 1: .*not a finite number"),
        ('{"loss": 0.5}\n{"step": 2}\n', "row 2.*--skip-empty"),
        ("step,loss,val\n1,0.5,\n1,,0.7\n", "row 3.*--skip-empty"),
        ("[1] 0.5 1.25 3\n", r"row 1: .\[1\]. is not"),
        ("id;loss\n1;[0,5]\n2;[1,25]\n", "row 2"),
        ('token,loss\n",0.5\na,1\n",2\n', "row 2.*stray quote"),
    ],
)
def test_refused(read, text, cause):
    with pytest.raises(ValueError, match=rf"losses\.csv: .*({cause})"):
        read(text)


BAD = ["NaN", "NA", "N/A", "-inf", "#DIV/0!", "#N/A", "null", "1e999", "1_0", "0.5x", "5%", "-"]


@pytest.mark.parametrize("cell", BAD)
@pytest.mark.parametrize("place", [0, 1, 1500])
@pytest.mark.parametrize(("header", "form"), [("", "{}\n"), ("id,loss\n", "7,{}\n")])
def test_a_bad_cell_is_named(read, cell, place, header, form):
    rows = [form.format(0.5)] * place + [form.format(cell), form.format(0.5)]
    with pytest.raises(ValueError, match=f"row {place + 1 + bool(header)}: "):
        read(header + "".join(rows))


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize("words", [["a", "bc"], ["a", "b, c; d", 'say "e"', "f\ng", "# 7"]])
def test_floats_and_rows_survive(read, rng, separator, words):
    x = rng.standard_normal(3000) * 10.0 ** rng.integers(-300, 300, 3000)
    text, rows, count = io.StringIO(), [], 1
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(["id", "text", "loss"])
    for i, loss in enumerate(x.tolist()):
        if rng.random() < 0.001:
            writer.writerow([])
            count += 1
        cell = repr(loss).replace(".", ",") if separator == ";" else repr(loss)
        writer.writerow([i, rng.choice(words), cell])
        rows.append(count := count + 1)
    found = read(text.getvalue())
    assert found.values.tobytes() == x.tobytes()
    assert [found.row(i) for i in range(len(x))] == rows


@pytest.mark.parametrize("separator", ", ")
@pytest.mark.parametrize("rows", ["7,1,5", "7\n1,5,2", "Total,3", "7,", '7,"1'])
def test_a_bad_row_late_in_a_file(read, separator, rows):
    text = "id,loss\n" + "7,0.5\n" * 5000 + rows + "\n7,0.5" * 20
    with pytest.raises(ValueError, match="row 5002"):
        read(text.replace(",", separator))


@pytest.mark.parametrize("m", [5, 997, 998, 999, 5000])
def test_a_footer_at_any_length(read, m):
    found = read("name,loss\n" + "a,0.5\n" * m + f"Total,{m / 2}\nMean,0.5\n")
    assert found.values.tolist() == [0.5] * m


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (SAME["titles"], "above the table: 2"),
        (SAME["total"], "skipped row 6, a summary"),
        (SAME["empty rows"], "among the examples: 3"),
        (SAME["resumed"], "repeats of the header"),
    ],
)
def test_what_is_assumed_is_said(read, text, note):
    assert note in " ".join(read(text).notes)


def test_a_clean_file_has_no_notes(read):
    assert not read(SAME["pandas frame"] + "\n").notes


def test_limits(read, monkeypatch):
    monkeypatch.setattr(losses.records, "MAX_LOSSES", 3)
    with pytest.raises(ValueError, match="more than 3"):
        read("1\n2\n3\n4\n")
    monkeypatch.setattr(losses.records, "MAX_BYTES", 4)
    with pytest.raises(ValueError, match="GiB, the limit"):
        read("1\n2\n3\n")


@pytest.mark.parametrize("key", ["sample_id", "image", "lr"])
@pytest.mark.parametrize(
    "cell",
    [
        "tensor(0.9)",
        "[0.9]",
        "[1]",
        "0.9%",
        "9 ms",
        "loss=9",
        "$9",
        "9±1",
        "L(9)",
        "about 0.9",
        "NA",
    ],
)
def test_ids_are_never_taken_for_losses_that_do_not_parse(read, key, cell):
    with pytest.raises(ValueError, match=f"--column.*1 '{key}', 2 'nll'"):
        read(f"{key},nll\n1000,{cell}\n1007,{cell}\n1003,{cell}\n")


@pytest.mark.parametrize(
    ("key", "cell"),
    [
        *(("{}", cell) for cell in ["Loss {}", "{}/10", "{}D-01"]),
        *(("{}.25", cell) for cell in ["loss 0.{}", "val loss: -0.{}", "{}e-1 nats per token"]),
        ("0.01", '"about 0,{} bits a byte"'),
    ],
)
def test_nor_is_any_column_beside_numbers_among_words(read, key, cell):
    with pytest.raises(ValueError, match=r"--column.*1 'n', 2 'nll'"):
        read("n,nll\n" + "".join(f"{key},{cell}\n".format(i, i) for i in (9, 7, 5)))


def test_nor_are_epochs(read):
    with pytest.raises(ValueError, match="--column"):
        read("epoch 1 loss=0.9\nepoch 2 loss=0.7\nepoch 3 loss=0.5\n")
    with pytest.raises(ValueError, match="--column"):
        read('{"n": 7, "nll": "tensor(0.9)"}\n{"n": 9, "nll": "tensor(0.7)"}\n')


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_compressed(read, packer, monkeypatch):
    packed = packer.compress(SAME["named"].encode())
    assert read(packed).values.tolist() == X
    with pytest.raises(ValueError, match=r"losses\.csv: .*ended before"):
        read(packed[:-6])
    monkeypatch.setattr(losses.records, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="the limit"):
        read(packer.compress(b"0.5\n" * 1000))


@pytest.mark.parametrize(
    "text",
    [
        "train,val\n7,\n,0.5\n,1.25\n8,\n,3\n",
        '{"train": 7}\n{"train": 7}\n{"val": 0.5}\n{"val": 1.25}\n{"val": null}\n{"val": 3}\n',
    ],
)
def test_a_loggers_table(read, text):
    found = read(text, column="val", skip_empty=True)
    assert (found.values.tolist(), [found.row(i) for i in range(3)]) == (X, [3, 4, 6])
    assert "empty loss" in found.notes[0]


@pytest.mark.parametrize("form", ["{},{},{}\n", '{}, {}, "{}"\n', "{}  {} {}\n"])
def test_weights_and_groups(read, rng, form):
    x, w, g = rng.random(3000), rng.integers(9, size=3000), rng.choice(["a", "7", "é"], 3000)
    text = "".join(map(form.format, ["w", *w], ["nll", *x], ["site", *g]))
    found = read(text, weights="W", groups="site")
    assert (found.values.tolist(), found.weights.tolist()) == (x.tolist(), w.tolist())
    assert [found.labels[i] for i in found.groups] == g.tolist()
    assert len(found.labels) == 3


@pytest.mark.parametrize("above", [1, 1500])
@pytest.mark.parametrize(
    ("row", "cause"),
    [("1,-1,a", "weight"), ("1,,a", "weight"), ("1,x,a", "weight"), ("1,1,", "group")],
)
def test_a_bad_weight_or_group_is_named(read, above, row, cause):
    with pytest.raises(ValueError, match=f"row {above + 2}.* the {cause}"):
        read("loss,w,g\n" + "0.5,2,a\n" * above + row, weights="w", groups="g")


def test_a_total_is_no_group(read):
    found = read("g,loss,w\na,1,2\nb,3,2\nTotal,4,\n", weights="w", groups="g")
    assert (found.labels, found.weights.tolist()) == (["a", "b"], [2, 2])


def test_several_columns_of_one_pipe(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a,b\n1,2\n3,4\n")))
    found = losses.read_columns("-", ["b", "a"])
    assert {c.column: c.values.tolist() for c in found} == {"b": [2, 4], "a": [1, 3]}


@pytest.mark.parametrize("other", ["pred,flag\n0,{}\n1,{}\n", "p,wrong\n0.5,{}\n0.7,{}\n"])
def test_true_and_false_may_be_the_losses(read, other):
    text = other.format(True, False)
    with pytest.raises(ValueError, match="2 could hold losses"):
        read(text)
    assert read(text, column="2").values.tolist() == [1, 0]


@pytest.mark.parametrize("end", ["\n", ",\n", "\n\n"])
def test_true_and_false_need_no_number_beside_them(read, end):
    text = "".join(row + end for row in ("name,wrong", "x,True", "y,False"))
    assert read(text, column="wrong").values.tolist() == [1, 0]


def test_true_is_no_loss_among_other_numbers_or_beside_them(read):
    assert read("nll,correct\n0.5,True\n0.7,False\n").values.tolist() == [0.5, 0.7]
    with pytest.raises(ValueError, match="'True' is not a finite number"):
        read("loss\n0.5\nTrue\n")


def test_pandas_header_is_skipped_however_late_it_comes_again(read):
    part = ",0\n" + "".join(f"{i},0.5\n" for i in range(1500))
    assert read(2 * part).values.tolist() == [0.5] * 3000


def test_an_accuracy_below_the_losses_is_not_one_of_them(read):
    with pytest.raises(ValueError, match="row 4 is labelled"):
        read("a.png: 0.1\nb.png: 0.2\nc.png: 0.15\nAccuracy: 0.93\n")
