"""The package, against the installed program or the one that ROWCALL_BINARY names."""

import datetime as dt
import fcntl
import os
import pty
import signal
import struct
import subprocess
import sys
import termios
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rowcall

ORDERS = {"id": [1, 2, 2**60 + 1], "total": [5.0, -1.5, 7.0], "email": ["a@x.org", "b@x.org", None]}
CHECKS = [
    {"id": "positive", "rule": "range", "field": "total", "must_be": {"above": 0}},
    {"id": "-mailed", "rule": "not_null", "field": "email", "severity": "warn"},
    {"id": "some", "rule": "row_count", "must_be": {"above": 0}},
]
SUITE = {"datasets": {"orders": {"checks": CHECKS}}}
TABLES = {
    "pandas": (pd.DataFrame, pd.DataFrame),
    "polars": (pl.DataFrame, pl.DataFrame),
    "lazy": (pl.LazyFrame, pl.DataFrame),
    "arrow": (pa.table, pa.Table),
    "duckdb": (lambda columns: duckdb.from_arrow(pa.table(columns)), pa.Table),
}


def checked(table: Any = None, **options: Any) -> rowcall.Result:
    return rowcall.check(SUITE, {"orders": pl.DataFrame(ORDERS) if table is None else table}, **options)


@pytest.mark.parametrize("library", TABLES)
def test_each_library_gets_its_own_tables_back(library: str) -> None:
    make, returned = TABLES[library]
    result = checked(make(ORDERS))
    assert not result.ok and not result
    assert [(check.status, check.failed_rows) for check in result.checks] == [("fail", 1), ("warn", 1), ("pass", None)]
    rows, (passed, failed) = result.rows(result["-mailed"]), result.split("orders")
    assert all(isinstance(table, returned) for table in (rows, passed, failed))
    assert [pa.table(table)["id"].to_pylist() for table in (rows, passed, failed)] == [[2**60 + 1], [1, 2**60 + 1], [2]]
    assert pa.table(failed)["_failed_checks"].to_pylist() == ["positive"]


def test_a_split_keeps_the_types_and_the_named_index_of_pandas() -> None:
    frame = pd.DataFrame(ORDERS).set_index("id")
    frame["kind"] = pd.Categorical(["a", "b", "a"])
    frame["count"] = pd.array([None, 2, 2**60 + 1], dtype="Int64")
    frame["at"] = pd.date_range("2025-01-01", periods=3, tz="Europe/Berlin", unit="ns") + pd.Timedelta(1, "ns")
    pd.testing.assert_frame_equal(checked(frame).split("orders").passed, frame[frame["total"] > 0])


def test_a_split_keeps_the_types_of_polars() -> None:
    frame = pl.DataFrame(ORDERS).with_columns(
        kind=pl.lit("a", pl.Enum(["b", "a"])),
        small=pl.lit(1, pl.UInt8),
        both=pl.struct("id", tags=pl.concat_list("email")),
        at=pl.lit(dt.datetime(2025, 1, 1)).dt.replace_time_zone("Asia/Tokyo"),
        wait=pl.lit(dt.timedelta(hours=1)),
    )
    passed, expected = checked(frame).split("orders").passed, frame.filter(pl.col("total") > 0)
    assert passed.schema == expected.schema and passed.equals(expected)


def test_the_sql_names_the_dataset_and_returns_its_rows() -> None:
    database = duckdb.connect()
    database.register("orders", pa.table(ORDERS))
    assert database.sql(checked().sql("positive")).fetchall() == [(2, -1.5, "b@x.org")]


def test_a_suite_file_takes_tables_and_a_dict_takes_relative_paths(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("a\n1\n1\n")
    Path("rowcall.yaml").write_text("version: 1\ndatasets: {t: {path: t.csv, checks: [{rule: unique, field: a}]}}")
    assert rowcall.check(data={"t": pl.DataFrame({"a": [1, 2]})}).ok
    assert not rowcall.check(tmp_path).ok
    result = rowcall.check({"datasets": {"t": {"path": Path("t.csv"), "checks": [{"rule": "unique", "field": "a"}]}}})
    monkeypatch.chdir("/")
    assert result.rows("t.unique.a").num_rows == 2


def test_a_failure_is_raised_only_when_asked_for() -> None:
    checked(select="-mailed").raise_on_failure()
    assert not checked(select=["-mailed"], strict=True).ok
    with pytest.raises(AssertionError, match=r"positive: fail on 1 of its rows: .* -1\.5"):
        checked().raise_on_failure()
    with pytest.raises(rowcall.ChecksFailed, match=r"has the value \*\*\*"):
        checked(no_values=True).raise_on_failure()


def test_errors_arrive_with_the_programs_message() -> None:
    with pytest.raises(rowcall.RowcallError, match="unknown rule 'uniq'; did you mean 'unique'"):
        rowcall.check({"datasets": {"t": {"path": "t.csv", "checks": [{"rule": "uniq"}]}}})
    with pytest.raises(rowcall.RowcallError, match="'orders' is a list"):
        checked([1])
    with pytest.raises(rowcall.RowcallError, match="column total") as raised:
        checked(pd.DataFrame({"total": [1, "secret"]}))
    assert "secret" not in str(raised.value)
    result = checked(pl.DataFrame({"email": ["a"]}))
    assert not result.ok and result["positive"].status == "error"
    for ask in (lambda: result.rows("positive"), lambda: result.sql("positive"), lambda: result.split("orders")):
        with pytest.raises(rowcall.RowcallError, match="no field 'total'"):
            ask()


def test_a_notebook_gets_the_report_in_a_frame() -> None:
    shown = checked()._repr_html_()
    assert shown.startswith("<iframe") and "1 of 3 checks failed" in shown and shown.count("<") == 2


def test_no_copy_of_the_data_outlasts_its_result(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with checked():
        assert list(tmp_path.iterdir())
    checked().rows("positive")
    assert not list(tmp_path.iterdir())


def test_ctrl_c_stops_the_program(tmp_path: Path) -> None:
    # The program waits for its suite, and writing that fails once the program is gone.
    suite = tmp_path / "suite.yaml"
    os.mkfifo(suite)
    script = "import rowcall, signal, sys; signal.signal(2, signal.default_int_handler); rowcall.check(sys.argv[1])"
    python = subprocess.Popen([sys.executable, "-c", script, suite], stderr=subprocess.PIPE, text=True)
    with suite.open("wb", buffering=0) as pipe:
        python.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in python.communicate()[1]
        with pytest.raises(BrokenPipeError):
            pipe.write(b"\n")


def test_explore_opens_the_interface_on_a_terminal_only(tmp_path: Path) -> None:
    with pytest.raises(rowcall.RowcallError, match="needs a terminal"):
        rowcall.explore(pl.DataFrame(ORDERS))
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 140, 0, 0))
    script = "import polars, rowcall; rowcall.explore({'parcels': polars.DataFrame({'id': [1, 2]})})"
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "1"}
    command = [sys.executable, "-c", script]
    with subprocess.Popen(
        command, stdin=theirs, stdout=theirs, cwd=tmp_path, env=environment, start_new_session=True
    ) as python:
        os.close(theirs)
        screen = b""
        while b"row_count" not in screen:
            screen += os.read(ours, 65536)
        os.write(ours, b"q")
        assert b"parcels" in screen and python.wait(60) == 0
