"""The benchmark's data and checks: a bike-hire scheme's rides and riders."""

import json
from pathlib import Path
from typing import Any

import duckdb

RECEIPT = r"^[a-z]+[0-9]*@[a-z]+\.(org|net)$"
BIKE = r"^B-[0-9]{4}$"
PLANS = ["single", "day", "month", "year"]
KINDS = ["classic", "electric", "cargo"]

# `pick(i, n, size)` is row i's nth random number below `size`, and `rare(i, n, odds)` is true once in `odds` rows.
MACROS = """
CREATE MACRO pick(i, n, size) AS (hash(i, n) % size)::BIGINT;
CREATE MACRO rare(i, n, odds) AS hash(i, n) % odds = 0;
"""
RIDES = """
SELECT
  (hash(IF(rare(i, 1, 8000), i + 1, i)) >> 8)::BIGINT AS ride_id,
  IF(rare(i, 2, 30000), NULL, pick(i, 3, {riders} * 1002 // 1000)) AS rider_id,
  IF(rare(i, 4, 8), NULL,
     'rider' || pick(i, 5, 5000000) || IF(rare(i, 6, 700), '#', '@') || 'example.org') AS receipt_to,
  IF(rare(i, 7, 4), NULL, '4' || (100000000 + pick(i, 8, 899999999)) || 'X') AS card,
  IF(rare(i, 9, 3000), 'trial', {plans}[1 + pick(i, 10, 4)]) AS plan,
  {kinds}[1 + pick(i, 11, 3)] AS kind,
  IF(rare(i, 12, 900), NULL, IF(rare(i, 13, 4000), 'N', ['NE', 'NW', 'SE', 'SW'][1 + pick(i, 14, 4)])) AS zone,
  IF(rare(i, 15, 1200), '', 'Dock ' || pick(i, 16, 1500)) AS dock,
  IF(rare(i, 17, 5000), 'b', 'B-') || (1000 + pick(i, 18, 9000)) AS bike,
  IF(rare(i, 19, 12), 'RIDE' || pick(i, 20, 30), NULL) AS voucher,
  IF(rare(i, 21, 3000), 0, 1 + pick(i, 22, 180)) AS minutes,
  (IF(rare(i, 23, 15000), -1, 1) * (50 + pick(i, 24, 4000)))::DOUBLE / 100 AS fare,
  TIMESTAMP '2025-01-01' + to_seconds(pick(i, 25, 30000000)) AS started_at,
  IF(rare(i, 26, 5), NULL, started_at + to_minutes(pick(i, 27, 240) - 1)) AS ended_at
FROM range({rows}) AS numbers(i)
"""

Check = dict[str, Any]
UNKEYED: dict[str, Check] = {
    "payable": {"rule": "any_not_null", "fields": ["receipt_to", "card"]},
    "payable_single": {"rule": "any_not_null", "fields": ["receipt_to", "card"], "filter": "plan = 'single'"},
    "complete": {"rule": "not_null", "fields": ["ride_id", "rider_id", "started_at"]},
    "vouchers": {"rule": "null_percentage", "field": "voucher", "must_be": {"below": 99}},
    "zoned": {"rule": "null_count", "field": "zone"},
    "docked": {"rule": "blank_count", "field": "dock"},
    "receipts": {"rule": "regex", "field": "receipt_to", "pattern": RECEIPT},
    "bikes": {"rule": "regex", "field": "bike", "pattern": BIKE},
    "zones": {"rule": "string_length", "field": "zone", "must_be": {"equal": 2}},
    "plans": {"rule": "valid_values", "field": "plan", "allowed": PLANS},
    "kinds": {"rule": "valid_values", "field": "kind", "allowed": KINDS},
    "durations": {"rule": "range", "field": "minutes", "must_be": {"between": [1, 180]}},
    "lowest": {"rule": "min_value", "field": "fare", "must_be": {"at_least": 0}},
    "highest": {"rule": "max_value", "field": "fare", "must_be": {"below": 100}},
    "mean": {"rule": "average", "field": "fare", "must_be": {"above": 5}},
    "spread": {"rule": "standard_deviation", "field": "fare", "must_be": {"below": 50}},
    "in_order": {"rule": "expression", "expression": "ended_at >= started_at"},
    "recent": {"rule": "freshness", "field": "started_at", "max_age": "5000w"},
    "rides": {"rule": "row_count", "must_be": {"above": 0}},
}
KEYED: dict[str, Check] = {
    "repeated": {"rule": "duplicate_count", "field": "ride_id"},
    "riders": {"rule": "unique_count", "field": "rider_id", "must_be": {"above": 0}},
    "registered": {"rule": "reference", "field": "rider_id", "target": {"dataset": "riders"}},
}


def expression(text: str) -> tuple[str, Check, str]:
    return "rides", {"rule": "expression", "expression": text}, f"FROM rides WHERE NOT ({text})"


def query(text: str) -> tuple[str, Check, str]:
    return "rides", {"rule": "custom_sql", "query": text}, text


COMPARED = [
    "rider_id",
    "receipt_to",
    "card",
    "plan",
    "kind",
    "zone",
    "dock",
    "bike",
    "voucher",
    "minutes",
    "fare",
    "started_at",
    "ended_at",
]
# Each shape's dataset, its one check, and a query for DuckDB with as many rows as that check's value.
SHAPES = {
    "Arithmetic": expression("CAST(fare AS DECIMAL(10, 2)) * minutes < 7000"),
    "Dates": expression("ended_at <= started_at + INTERVAL '3 hours'"),
    "A function on varied text": expression("UPPER(TRIM(receipt_to)) <> 'X'"),
    "A function on 1,500 texts": expression("LOWER(dock) <> 'dock 7'"),
    "GROUP BY, a million groups": query("SELECT rider_id FROM rides GROUP BY 1 HAVING SUM(minutes) > 2000"),
    "COUNT(DISTINCT) by group": query("SELECT dock FROM rides GROUP BY 1 HAVING COUNT(DISTINCT card) < 4850"),
    "Join": query("SELECT ride_id FROM rides JOIN riders USING (rider_id) WHERE LENGTH(name) > 11 * minutes"),
    "NOT EXISTS": query(
        "SELECT ride_id FROM rides r WHERE NOT EXISTS (SELECT 1 FROM riders p WHERE p.rider_id = r.rider_id)"
    ),
    "Window": query(
        "SELECT ride_id FROM rides QUALIFY started_at < LAG(ended_at) OVER (PARTITION BY bike ORDER BY started_at, "
        "ride_id, ended_at) - INTERVAL '3 hours'"
    ),
    "group_by, 9,000 groups": (
        "rides",
        {"rule": "average", "field": "minutes", "group_by": ["bike"], "must_be": {"below": 95}},
        "SELECT 1 FROM rides GROUP BY bike HAVING AVG(minutes) >= 95",
    ),
    "reference into a large target": (
        "riders",
        {"rule": "reference", "field": "rider_id", "target": {"dataset": "rides"}},
        "FROM riders p WHERE NOT EXISTS (SELECT 1 FROM rides r WHERE r.rider_id = p.rider_id)",
    ),
    "JSON Lines, 3 in 10 of the rows": (
        "events",
        {"rule": "not_null", "field": "zone"},
        "FROM events WHERE zone IS NULL",
    ),
    "data_diff, in another order": (
        "sent",
        {"rule": "data_diff", "key": ["ride_id"], "target": {"dataset": "received"}},
        "FROM sent a FULL JOIN received b USING (ride_id) WHERE "
        + " OR ".join(f"a.{name} IS DISTINCT FROM b.{name}" for name in COMPARED),
    ),
}
DERIVED = {
    "events.jsonl": "FROM rides WHERE ride_id % 10 < 3",
    "sent.parquet": "FROM rides QUALIFY COUNT(*) OVER (PARTITION BY ride_id) = 1",
    "received.parquet": "SELECT * REPLACE (fare + (ride_id % 900 = 0)::INT AS fare) FROM sent ORDER BY started_at",
}


def connect(folder: Path) -> tuple[duckdb.DuckDBPyConnection, dict[str, str]]:
    """With a view for each of the shapes' tables, whose files it writes where they are missing and gives by name."""
    database, files = duckdb.connect(), {}
    database.execute("SET enable_progress_bar = false")
    for name in ["rides.parquet", "riders.parquet", *DERIVED]:
        path = folder / name
        if not path.exists():
            database.execute(f"COPY ({DERIVED[name]}) TO '{path}'")
        database.execute(f"CREATE VIEW {path.stem} AS FROM '{path}'")
        files[path.stem] = name
    return database, files


def write_tables(folder: Path, rows: int) -> None:
    if (folder / "riders.csv").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    database = duckdb.connect()
    database.execute(f"SET enable_progress_bar = false; {MACROS}")
    riders = rows // 10
    queries = {
        "rides": RIDES.format(rows=rows, riders=riders, plans=PLANS, kinds=KINDS),
        "riders": f"SELECT i AS rider_id, 'Rider ' || i AS name FROM range({riders}) AS numbers(i)",
    }
    for name, query in queries.items():
        database.sql(query).write_parquet(str(folder / f"{name}.parquet"))
        database.read_parquet(str(folder / f"{name}.parquet")).write_csv(str(folder / f"{name}.csv"))


def write_wide_table(path: Path, columns: int, rows: int) -> None:
    cells = ", ".join(f"NULLIF(hash(i, {n}) % 500, 0)::BIGINT AS c{n}" for n in range(columns))
    duckdb.connect().sql(f"SELECT {cells} FROM range({rows}) AS numbers(i)").write_parquet(str(path))


def write_suite(path: Path, tables: dict[str, str], checks: dict[str, Check], key: list[str]) -> Path:
    """The checks are on the first table."""
    datasets: dict[str, dict[str, Any]] = {name: {"path": file} for name, file in tables.items()}
    listed = [{"id": name, **check} for name, check in checks.items()]
    datasets[next(iter(tables))] |= {"checks": listed} | ({"key": key} if key else {})
    path.write_text(json.dumps({"version": 1, "datasets": datasets}))
    return path
