"""Holds the SQL that users write against DuckDB's own answers: user_sql.py BINARY [SEED [COUNT]]."""

import datetime as dt
import json
import math
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from user_sql_cases import DIVISOR, TABLES, WRITTEN, values

NOW = "2026-01-01T00:00:00Z"
# Random expressions go in batches, since each adds a column of DuckDB's answers to the table.
BATCH = 250
Verdict = tuple[str, str]


def oracle() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect()
    database.execute("SET TimeZone = 'UTC'; CREATE MACRO nonzero(n) AS CASE WHEN n <> 0 THEN n END")
    for name, table in TABLES.items():
        database.from_arrow(table).create(f'"{name}"')
    return database


def write_suite(folder: Path, tables: dict[str, pa.Table], checks: list[dict[str, Any]]) -> None:
    datasets: dict[str, dict[str, Any]] = {name: {"path": f"{name}.parquet"} for name in tables}
    for name, table in tables.items():
        pq.write_table(table, folder / f"{name}.parquet")
    datasets["t"] |= {"key": ["id"], "checks": checks}
    suite = {"version": 1, "max_record_anomalies": 1, "datasets": datasets}
    (folder / "rowcall.yaml").write_text(json.dumps(suite, ensure_ascii=False), encoding="utf-8")


def call(binary: str, folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([binary, *arguments, "--now", NOW], cwd=folder, capture_output=True, text=True, check=False)


def comparable(value: object) -> str:
    """Floats to 12 digits, since sums may be taken in any order."""
    if isinstance(value, float | Decimal | int) and not isinstance(value, bool):
        if isinstance(value, float) and not value.is_integer():
            return "NaN" if math.isnan(value) else f"{value:.12g}"
        return str(int(value)) if value == int(value) else f"{float(value):.12g}"
    if isinstance(value, dt.datetime):
        return str(value.astimezone(dt.UTC).replace(tzinfo=None) if value.tzinfo else value)
    return repr(value)


def rows_of(table: pa.Table, ordered: bool) -> list[tuple[str, ...]]:
    rows = list(zip(*([comparable(value) for value in column.to_pylist()] for column in table.columns), strict=True))
    return rows if ordered else sorted(rows)


def written(binary: str, folder: Path, database: duckdb.DuckDBPyConnection) -> Iterator[Verdict]:
    """Every written statement must be accepted, and give DuckDB's cells."""
    for query, for_duckdb in WRITTEN:
        write_suite(folder, TABLES, [{"id": "q", "rule": "custom_sql", "query": query}])
        done = call(binary, folder, "rows", "q", "--output", "out.parquet", "--force")
        if done.returncode != 0:
            yield "differed", f"{query}\n  {done.stderr.strip()}"
            continue
        tail = query.rpartition("ORDER BY")[2]
        ordered = "ORDER BY" in query and tail.count(")") == tail.count("(")
        found = rows_of(pq.read_table(folder / "out.parquet"), ordered)
        expected = rows_of(database.sql(for_duckdb).to_arrow_table(), ordered)
        first = next(((a, b) for a, b in zip(found, expected, strict=False) if a != b), (len(found), len(expected)))
        yield "agreed" if found == expected else "differed", f"{query}\n  rowcall {first[0]}, DuckDB {first[1]}"


def random_batch(binary: str, folder: Path, database: duckdb.DuckDBPyConnection, batch: list[str]) -> Iterator[Verdict]:
    """Each expression must equal, on every row, a column that holds DuckDB's answers."""
    table, checks = TABLES["t"], []
    for index, text in enumerate(batch):
        try:
            answers = database.sql(f"SELECT {text.replace(DIVISOR, 'nonzero(')} FROM t ORDER BY id").to_arrow_table()
        except duckdb.Error as error:
            yield "refused by DuckDB", f"{text}\n  {error}"
            continue
        table = table.append_column(f"want{index}", answers.column(0))
        checks.append(
            {"rule": "expression", "id": str(index), "expression": f"({text}) IS NOT DISTINCT FROM want{index}"}
        )
    write_suite(folder, {"t": table}, checks)
    for result in json.loads(call(binary, folder, "check", "--format", "json").stdout)["checks"]:
        text = batch[int(result["id"])]
        if result["status"] == "error":
            yield "differed" if "internal error" in result["error"] else "refused", f"{text}\n  {result['error']}"
        elif result["status"] == "fail":
            yield "differed", f"{text}\n  {result['anomalies'][0]['message'].rpartition('does not hold')[2]}"
        else:
            yield "agreed", text


def main(binary: str, seed: int = 1, count: int = 4000) -> bool:
    database, texts = oracle(), values(seed, count)
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        batches = (texts[start : start + BATCH] for start in range(0, count, BATCH))
        groups = {
            "written statements": written(binary, folder, database),
            "random expressions": (each for batch in batches for each in random_batch(binary, folder, database, batch)),
        }
        for name, verdicts in groups.items():
            counts: Counter[str] = Counter()
            for verdict, detail in verdicts:
                counts[verdict] += 1
                if verdict == "differed" or (verdict != "agreed" and counts[verdict] <= 5):
                    print(f"{verdict}: {detail}")
            print(f"users' SQL against DuckDB, {name}: " + ", ".join(f"{n} {verdict}" for verdict, n in counts.items()))
            totals += counts
    print(f"{totals['agreed']} passed, {totals['differed']} failed")
    # Refusing is allowed, but a binder that refused much would prove little.
    return totals["differed"] == 0 and totals["agreed"] > 0.95 * totals.total()


if __name__ == "__main__":
    sys.exit(not main(str(Path(sys.argv[1]).resolve()), *map(int, sys.argv[2:])))
