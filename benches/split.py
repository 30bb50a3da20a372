"""`split` against two COPY statements in DuckDB: split.py BINARY SUITE DATASET FOLDER.

DuckDB runs the SQL that `rowcall sql --passed` and `--failed` print. Both write Parquet with Snappy into FOLDER.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

COPY = "import duckdb, sys; duckdb.execute(sys.argv[1])"


def measure(name: str, command: list[str]) -> None:
    started = time.monotonic()
    _, status, used = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert os.waitstatus_to_exitcode(status) in ((0, 1) if name == "rowcall" else (0,)), f"{name} failed"
    seconds, processor = time.monotonic() - started, used.ru_utime + used.ru_stime
    print(f"{name}: {seconds:.1f} s, {processor:.1f} s of processor time, {used.ru_maxrss // 1024} MiB")


def main(binary: str, suite: str, dataset: str, folder: str) -> None:
    paths = {side: Path(folder, f"{side}.parquet") for side in ("passed", "failed")}
    statements = ""
    for side, path in paths.items():
        sql = subprocess.check_output([binary, "sql", f"--{side}={dataset}", "--dialect=duckdb", suite], text=True)
        statements += f"COPY (\n{sql}) TO '{path}';\n"
    measure("DuckDB", [sys.executable, "-c", COPY, statements])
    measure("rowcall", [binary, "split", dataset, suite, "--force", *(f"--{side}={to}" for side, to in paths.items())])


if __name__ == "__main__":
    main(*sys.argv[1:])
