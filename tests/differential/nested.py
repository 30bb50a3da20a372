"""JSON text in SQL, members of nested columns, `unnest` and datasets from a query, as copied SQL and in a warehouse."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
from copied_sql import Cases, compare_statements
from engines import Engine
from harness import Suite, Tally

PART = "nested"
DOCUMENTS = [
    '{"n": 7, "x": 1.5, "ok": true, "at": "2025-01-01T01:00:00+02:00", "zip": "12345", "a b": {"c": "it\'s"}, '
    '"items": [{"qty": 1}, {"qty": 0}], "tags": [1, null]}',
    '{"n": -1, "x": 2, "ok": false, "at": "2025-01-01T01:00:00Z", "zip": "00123", "a b": null, "items": [], '
    '"tags": [5]}',
    '{"n": null, "items": [{"qty": 3}], "tags": null}',
    None,
]
TABLES = {"documents": pa.table({"id": [1, 2, 3, 4], "doc": DOCUMENTS})}
CONDITIONS = [
    "doc ->> 'n' IS NULL",
    "CAST(doc ->> 'n' AS INT) > 0",
    "doc -> 'a b' ->> 'c' <> 'it''s'",
    "doc -> 'a b' IS NOT NULL",
    "JSON_VALUE(doc, '$.items') IS NOT NULL",
    "doc:items[0].qty::int > 1",
    "GET_JSON_OBJECT(doc, '$.zip') LIKE '0%'",
]
AS_JSON = {
    "duckdb": "CAST(doc AS JSON)",
    "postgres": "CAST(doc AS JSONB)",
    "snowflake": "PARSE_JSON(doc)",
    "databricks": "PARSE_JSON(doc)",
}
FIELDS = "n INT, x DOUBLE, ok BOOLEAN, `at` TIMESTAMP, zip STRING, `a b` STRUCT<c STRING>"
AS_STRUCT = {
    "duckdb": """FROM_JSON(doc, '{"n": "INT", "x": "DOUBLE", "ok": "BOOLEAN", "at": "TIMESTAMPTZ", "zip": "VARCHAR",
        "a b": {"c": "VARCHAR"}, "items": [{"qty": "INT"}], "tags": ["INT"]}')""",
    "databricks": f"FROM_JSON(doc, '{FIELDS}, items ARRAY<STRUCT<qty INT>>, tags ARRAY<INT>')",
}
# By the list that is unnested: each check, and the ids of its failed rows.
CHECKS: dict[str, list[tuple[dict[str, Any], list[int] | None]]] = {
    "": [
        ({"rule": "not_null", "field": "p.n"}, [3, 4]),
        ({"rule": "range", "field": "p.x", "must_be": {"above": 1.75}}, [1]),
        ({"rule": "expression", "expression": "p.ok"}, [2]),
        ({"rule": "expression", "expression": "p.at >= '2025-01-01'"}, [1]),
        ({"rule": "regex", "field": "p.zip", "pattern": "^0"}, [1]),
        ({"rule": "not_null", "field": "p.a b"}, [2, 3, 4]),
        ({"rule": "valid_values", "field": "p.a b.c", "allowed": ["its"]}, [1]),
        ({"rule": "not_null", "field": "p.absent"}, None),
    ],
    "p.items": [({"rule": "range", "field": "p.items.qty", "must_be": {"between": [1, 2]}}, [1, 3])],
    "p.tags": [
        ({"rule": "not_null", "field": "p.tags"}, [1]),
        ({"rule": "range", "field": "p.tags", "must_be": {"below": 5}}, [2]),
    ],
}


def in_warehouse(binary: str, engine: Engine, kind: str, column: str, tally: Tally) -> None:
    datasets: dict[str, Any] = {}
    expected: dict[str, Any] = {}
    for unnest, checks in CHECKS.items():
        name = f"{kind}_{unnest.removeprefix('p.')}"
        datasets[name] = {
            "connection": "w",
            "query": f"SELECT id, {column} AS p FROM documents;",
            "unnest": [unnest] if unnest else [],
            "checks": [{"id": f"{name}-{at}", **check} for at, (check, _) in enumerate(checks)],
        }
        expected |= {f"{name}-{at}": ids for at, (_, ids) in enumerate(checks)}
    document = {"connections": {"w": engine.connection}, "datasets": datasets}
    suite = Suite.write(binary, engine.folder / f"nested-{kind}.yaml", document, engine.environment)
    for name, check in suite.checks().items():
        found = None if check["error"] else sorted(row[0] for row in suite.rows(name))
        fault = None if found == expected[name] else check["error"] or f"{found}, not {expected[name]}"
        tally.judge(engine, PART, name, fault, check["sql"] or "")


def step(binary: str, folder: Path, tally: Tally) -> Callable[[Engine], None]:
    checks = [{"id": f"text-{at}", "rule": "expression", "expression": it} for at, it in enumerate(CONDITIONS)]
    cases = Cases(PART, binary, folder, TABLES, {"documents": {"source": "documents", "checks": checks}})
    for name, check in cases.checks.items():
        if check["error"]:
            tally.judge("rowcall", PART, name, check["error"])
    rows = cases.failed_rows()

    def compare(engine: Engine) -> None:
        engine.load_all(TABLES)
        compare_statements(cases, rows, engine, tally)
        for kind, columns in [("json", AS_JSON), ("struct", AS_STRUCT)]:
            if engine.connection and engine.dialect in columns:
                in_warehouse(binary, engine, kind, columns[engine.dialect], tally)

    return compare
