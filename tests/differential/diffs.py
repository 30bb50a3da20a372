"""Plants edits in a random table of every type, and requires just those back: from files, from the copied SQL, inside
each engine, and between an engine and a file."""

import datetime as dt
import random
from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from copied_sql import Cases, compare_statements
from engines import Engine, Postgres, Row
from harness import Json, Suite, Tally, difference
from rule_cases import INF, NAN

from warehouse import compare_dry_run, in_warehouse

PART = "diffs"
ROWS = 60
# More than a reference lists in its SQL.
MANY_KEYS = 100_010
MOMENT = dt.datetime(2025, 11, 2, 5, 30)
MOMENTS = [MOMENT, MOMENT + dt.timedelta(hours=1), MOMENT + dt.timedelta(microseconds=1)]

# Each column's type, and values that all differ. NULL is added to them.
COLUMNS: dict[str, tuple[pa.DataType, list[Any]]] = {
    "n": (pa.int64(), [0, -1, 2**53, 2**53 + 1]),
    "x": (pa.float64(), [0.0, NAN, INF, 1.0, 1.01, 1.5]),
    "single": (pa.float32(), [0.5, 0.25, 3.0]),
    "d": (pa.decimal128(20, 2), [Decimal("0.00"), Decimal("0.01"), Decimal("123456789012345678.90")]),
    "s": (pa.string(), ["", "a", "B", "a ", "é", "a text of over twelve bytes"]),
    "b": (pa.bool_(), [True, False]),
    "day": (pa.date32(), [dt.date(1970, 1, 1), dt.date(2025, 12, 31)]),
    "naive": (pa.timestamp("us"), MOMENTS),
    "zoned": (pa.timestamp("us", "UTC"), MOMENTS),
    "raw": (pa.binary(), [b"\x01", b"\x00", b"\xff\x00"]),
}
SCHEMA = pa.schema([("id", pa.int64()), ("part", pa.string()), *((name, kind) for name, (kind, _) in COLUMNS.items())])


def planted(seed: int) -> tuple[pa.Table, pa.Table, Json]:
    """Two tables, and the counts of their differences."""
    chance, old, new = random.Random(seed), list[Json](), list[Json]()
    counts, fields = Counter[str](), Counter[str]()
    for number in range(ROWS):
        choices = {name: chance.sample([None, *values], 2) for name, (_, values) in COLUMNS.items()}
        row = {"id": number // 3 or None, "part": [None, "a", "B"][number % 3]}
        row |= {name: first for name, (first, _) in choices.items()}
        kind = chance.choice(["same"] * 3 + ["changed"] * 4 + ["added", "removed", "repeated"])
        edited = chance.sample(list(COLUMNS), chance.choice([1, 1, 2])) if kind == "changed" else []
        counts[kind] += 1
        fields.update(edited)
        old += [] if kind == "added" else [row]
        new += [row | {name: choices[name][1] for name in edited}] * {"removed": 0, "repeated": 2}.get(kind, 1)
    chance.shuffle(new)
    kinds = {kind: counts[kind] for kind in ("added", "removed", "changed", "repeated", "same")}
    return pa.Table.from_pylist(old, SCHEMA), pa.Table.from_pylist(new, SCHEMA), kinds | {"fields": dict(fields)}


def retyped(table: pa.Table) -> pa.Table:
    """Some of the same values, in other types."""
    return pa.table(
        {
            "id": table["id"].cast(pa.float64()),
            "part": table["part"],
            "n": table["n"].cast(pa.float64(), safe=False),
            "single": table["single"].cast(pa.float64()),
            "d": table["d"].cast(pa.decimal128(22, 4)),
            "day": table["day"].cast(pa.timestamp("us")),
            "naive": table["naive"].cast(pa.timestamp("us", "UTC")),
            "b": table["b"].cast(pa.int64()),
        }
    )


def tables(seed: int) -> dict[str, pa.Table]:
    old, new, _ = planted(seed)
    return {"diff_old": old, "diff_new": new, "diff_retyped": retyped(new)}


def datasets() -> dict[str, Json]:
    options: dict[str, Json] = {
        "planted": {},
        "whole": {"key": []},
        "distinct": {"key": [], "fields": ["x", "s", "b"], "ignore_copies": True},
        "copies": {"key": [], "fields": ["x", "zoned"], "changes": ["added"]},
        "loose": {"tolerance": {"x": 0.01, "d": 0.01, "n": "1%", "naive": "1s", "zoned": "1h"}, "trim": True},
        "folded": {"fields": ["s"], "ignore_case": True, "filter": "id > 3", "changes": ["removed"]},
        "float-key": {"key": ["x", "zoned", "s"], "fields": ["n"]},
        "retyped": {"target": {"dataset": "diff_retyped"}},
    }
    checks = [{"id": name, "rule": "data_diff", "target": {"dataset": "diff_new"}} | it for name, it in options.items()]
    others: dict[str, Json] = {name: {"source": name} for name in ("diff_new", "diff_retyped")}
    return {"diff_old": {"source": "diff_old", "key": ["id", "part"], "checks": checks}, **others}


def counts(check: Json) -> Json:
    """Snowflake's names are in upper case."""
    if check["error"]:
        return {"error": check["error"]}
    found: Json = check["diff"]
    return found | {"fields": {name.lower(): cells for name, cells in found["fields"].items()}, "value": check["value"]}


def across(cases: Cases, engine: Engine, in_engine: set[str], more: Mapping[str, Json] | None = None) -> Suite:
    """The datasets of `in_engine` are its tables, and the others files."""
    placed = {}
    for name, dataset in (more or cases.datasets).items():
        source = dataset["source"]
        place = {"path": str(cases.folder / f"{source}.parquet")}
        place = {"connection": "main", "table": source} if name in in_engine else place
        placed[name] = place | {key: value for key, value in dataset.items() if key != "source"}
    document = {"connections": {"main": engine.connection}, "datasets": placed}
    return Suite.write(cases.binary, engine.folder / "across.yaml", document, engine.environment)


def suites(cases: Cases, engine: Engine) -> Iterator[tuple[str, Suite]]:
    yield "inside", in_warehouse(cases, engine)
    yield "to-table", across(cases, engine, {"diff_new", "diff_retyped"})
    yield "to-file", across(cases, engine, {"diff_old"})


def compare(cases: Cases, expected_rows: Mapping[str, list[Row]], seed: int, engine: Engine, tally: Tally) -> None:
    found, wanted = cases.checks["planted"]["diff"], planted(seed)[2]
    tally.judge(engine, PART, "planted-in-files", None if found == wanted else f"{found}, not {wanted}")
    compare_statements(cases, expected_rows, engine, tally)
    if engine.connection is None:
        compare_dry_run(cases, engine, tally, PART)
        return
    for place, suite in suites(cases, engine):
        for name, check in suite.checks().items():
            theirs, ours = counts(check), counts(cases.checks[name])
            fault = None if theirs == ours else f"{theirs}, not {ours}"
            if not fault and name == "planted":
                rows = suite.rows(name)
                in_order = [row[:3] for row in rows] == [row[:3] for row in expected_rows[name]]
                fault = difference(rows, expected_rows[name]) or (None if in_order else "its order differs")
            if not fault and ("another place" in check["sql"]) != (place != "inside"):
                fault = "its SQL does not say where the tables are"
            tally.judge(engine, PART, f"{name}-{place}", fault, check["sql"] or "")

    copy = {"rule": "data_diff", "target": {"dataset": "there"}, "key": []}
    source: dict[str, Any] = {"source": "diff_new"}
    sides = {"here": source | {"checks": [copy]}, "there": source}
    (check,) = across(cases, engine, {"there"}, sides).checks().values()
    tally.judge(engine, PART, "unchanged-copy", None if check["status"] == "pass" else str(counts(check)))
    if isinstance(engine, Postgres):
        tally.judge(engine, PART, "bare-numeric", fault_in_bare_numerics(cases, engine))
        tally.judge(engine, PART, "long-ids", fault_in_long_ids(cases, engine))
        tally.judge(engine, PART, "large-references", fault_in_large_references(cases, engine))


def fault_in_bare_numerics(cases: Cases, engine: Engine) -> str | None:
    """Their places are not declared, and none may be dropped in silence."""
    long = "0.123456789012345678"
    engine.define(f"CREATE TABLE bare AS SELECT * FROM (VALUES (1, {long}), (2, 1.5)) AS v (id, amount)")
    amounts = {
        "exact": pa.array([Decimal(long), Decimal("1.5")], pa.decimal128(38, 18)),
        "float": pa.array([float(long), 1.5]),
        "short": pa.array([round(Decimal(long), 12), Decimal("1.5")], pa.decimal128(38, 12)),
    }
    sides: dict[str, Json] = {"stored": {"source": "bare"}}
    for name, column in amounts.items():
        pq.write_table(pa.table({"id": [1, 2], "amount": column}), cases.folder / f"{name}.parquet")
        sides[name] = {
            "source": name,
            "key": ["id"],
            "checks": [{"rule": "data_diff", "target": {"dataset": "stored"}}],
        }
    found = [check["status"] for check in across(cases, engine, {"stored"}, sides).checks().values()]
    return None if found == ["pass", "pass", "error"] else str(found)


def fault_in_long_ids(cases: Cases, engine: Engine) -> str | None:
    """As floats, two of them are one."""
    rows = "(VALUES (1, '8944500102198304826'), (2, '8944500102198304827'), (3, '89445')) AS v (id, card)"
    engine.define(f"CREATE TABLE cards AS SELECT * FROM {rows}")
    engine.define("CREATE TABLE rounded AS SELECT id, CAST(card AS DOUBLE PRECISION) AS card FROM cards")
    diff = {"rule": "data_diff", "target": {"dataset": "rounded"}}
    sides: dict[str, Json] = {
        "cards": {"source": "cards", "key": ["id"], "checks": [diff]},
        "rounded": {"source": "rounded"},
    }
    (check,) = across(cases, engine, set(sides), sides).checks().values()
    return None if check["value"] == 2 else str(check)


def fault_in_large_references(cases: Cases, engine: Engine) -> str | None:
    """Both sides have too many keys to list, and few or many of them lack a match."""
    engine.define(f"CREATE TABLE many AS SELECT k, k % 7 AS r, -k AS minus FROM generate_series(1, {MANY_KEYS}) AS k")
    keys = range(4, MANY_KEYS + 6)
    pq.write_table(pa.table({"k": keys, "r": [key % 7 for key in keys]}), cases.folder / "many.parquet")

    def look_up(dataset: str, fields: list[str], theirs: list[str]) -> Json:
        return {"rule": "reference", "fields": fields, "target": {"dataset": dataset, "fields": theirs}}

    of_table = [look_up("file", ["k", "r"], ["k", "r"]), look_up("file", ["minus"], ["k"])]
    of_table.append(look_up("file", ["k"], ["k"]) | {"rule": "not_exists_in", "filter": "k > 2"})
    sides = {
        "file": {"source": "many", "checks": [look_up("stored", ["k"], ["k"])]},
        "stored": {"source": "many", "key": ["k"], "checks": of_table},
    }
    found = [check["error"] or check["value"] for check in across(cases, engine, {"stored"}, sides).checks().values()]
    return None if found == [5, 3, MANY_KEYS, MANY_KEYS - 3] else str(found)
