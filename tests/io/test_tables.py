import numpy as np
import pytest

from fastapa.io import tables
from fastapa.io.tables import read_table, write_table

CLEAN = "time,target,x\n1.5,é,1234.5\n2,b,\n3,é,-0.25\n"


@pytest.fixture
def read(tmp_path):
    def read(content, names=("time", "target", "x"), name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, names, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 2),
        CLEAN.replace("\n", ",\n\n\n") + ",,\n  \n",
        CLEAN.replace("é", "e\u0301", 1),
        CLEAN.replace("time,target,x", "Time (s), TARGET ,x [m]"),
        CLEAN.replace("1234.5", '"1,234.5"').replace("b,", "b,NA").replace("-", "−"),
        'Report; of "time", 2024\n\n' + CLEAN,
        "sep=;\ntime;target;x\n1,5;é;1.234,5\n2;b\n3;é;-0,25",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    table = read(content)
    assert table.numbers("time").tolist() == [1.5, 2, 3]
    np.testing.assert_equal(table.numbers("x", empty=True), [1234.5, np.nan, -0.25])
    labels, codes = table.labels("target")
    assert (labels.tolist(), codes.tolist()) == (["b", "é"], [1, 0, 1])


@pytest.mark.parametrize(
    "content",
    ["1,2.5,9\n3,4\n", "a,b,c\n1,2.5\n3,4,5,6\n", " 1  2.5\n\n3 4\n", "1;2,5;0\n3;4;0\n", "1\t2.5\r\n3\t4\r\n"],
)
def test_columns_by_position(read, content):
    table = read(content, ["frame", "left"], header=False)
    assert (table.numbers("frame").tolist(), table.numbers("left").tolist()) == ([1, 3], [2.5, 4])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("t;x\n1;1,234\n2;5\n", [1.234, 5]),
        ("t;x\n1;1.234\n2;5\n", [1.234, 5]),
        ("t;x\n1;1.234\n2;5,5\n", [1234, 5.5]),
        ("t\tx\n0,5\t1,234\n2\t5\n", [1.234, 5]),
        ('t,x\n1,"1,234"\n2,5.5\n', [1234, 5.5]),
        ("t,x\n1,1.234\n2,NA\n", [1.234, np.nan]),
    ],
)
def test_the_table_settles_what_three_digits_after_a_mark_mean(read, content, expected):
    np.testing.assert_equal(read(content, ["x"]).numbers("x", empty=True), expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\nt,x\n1,2\n\n\n2,abc\n", "row 7, column x: 'abc' is not a finite number"),
        ('t,x\n"a\nb",2\n2,inf\n', "row 3, column x: 'inf'"),
        ("t,X\n1,\n", "row 2, column X: an empty cell"),
        ("t,x\n1,2,5\n", "row 2 has more cells"),
        ("t,x\n\n1,2,5,6,7\n", "row 3 has more cells"),
        ('t,x\n1,2\n"2,3\n4,5\n', "from row 2 on: a quotation mark"),
        ('t,x\n1,"1,234"\n', "row 2, column x: '1,234' may be a fraction or thousands"),
        ("t;x\n0,5;1.234\n", "may be a fraction or thousands"),
        ("t,east\n1,2\n", "no column named x; row 1 has: t, east"),
        ("t,x,x\n1,2,3\n", "2 columns named x"),
        ("\n", "is empty"),
        (b"PK\x03\x04\x14\x00\x00\x08", "not a text table"),
    ],
)
def test_errors_say_where(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, ["t", "x"]).numbers("x")


@pytest.mark.parametrize(
    "pair",
    [
        ("2024-01-02", "2024-01-13 06:30"),
        ("2024-01-02T01:00:00+01:00", "2024-01-13T06:30:00Z"),
        ("2024/01/02 00:00:00,0", "2024/01/13 06:30:00"),
        ("02/01/2024", "13/01/2024 06:30"),
        ("1/2/24 12:00 AM", "1/13/24 6:30 AM"),
        ("02.01.2024 00:00:00", "13.01.2024 06:30:00.000"),
        ("2 Jan 2024", "13 Jan 2024 06:30"),
    ],
)
def test_dates(read, pair):
    table = read("t;x\n{};1\n{};2\n".format(*pair), ["t"])
    assert table.has_dates("t") and not table.has_dates("x")
    np.testing.assert_equal(table.dates("t"), np.array(["2024-01-02", "2024-01-13T06:30"], "datetime64[us]"))


def test_day_and_month_are_never_guessed(read):
    table = read("t,x\n01/01/2024,1\n01/02/2024,2\n", ["t"])
    with pytest.raises(ValueError, match=r"row 3, column t: '01/02/2024' may be %d/%m/%Y or %m/%d/%Y"):
        table.dates("t")
    assert np.diff(table.dates("t", "%d/%m/%Y")) == np.timedelta64(31, "D")


def test_a_name_is_one_file_and_never_a_pattern(read, tmp_path):
    read("x,y\n1,1\n", ["x"], "a1.csv")
    assert read("x,y\n2,2\n", ["x"], "a[1]*'.csv").numbers("x").tolist() == [2]
    with pytest.raises(FileNotFoundError):
        read_table(tmp_path / "a?.csv", ["x"])


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(tables, "MOST_BYTES", 10)
    with pytest.raises(ValueError, match="larger than the limit"):
        read(CLEAN)


def test_what_is_written_reads_back_and_text_stays_text(tmp_path):
    names = ["=1+1", "-5", 'a,"b"\nc', "서울", "@x", "007"]
    values = np.array([0.1, 1 / 3, np.nan, 5e6 + 0.01, -1e-300, 2])
    path = tmp_path / "it's [a].csv"
    write_table(path, {"name": names, "value": values, "=n": np.arange(6)})
    assert path.read_text("utf-8").splitlines()[:3] == ["name,value,'=n", "'=1+1,0.1,0", f"-5,{1 / 3},1"]
    table = read_table(path, ["name", "value"])
    assert table.text("name").tolist() == names
    np.testing.assert_equal(table.numbers("value", empty=True), values)


def test_a_table_with_no_rows(tmp_path):
    write_table(tmp_path / "a.csv", {"name": np.array([], str), "x": []})
    assert len(read_table(tmp_path / "a.csv", ["name", "x"]).numbers("x")) == 0
