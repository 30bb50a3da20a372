"""The figures that `monitor` takes of each day, by hand in DuckDB: monitor.py FILE TIME_FIELD."""

import json
import sys
import time

import duckdb

SHAPES = ["[a-z]", "[A-Z]", "[0-9]", r"[!-/:-@\[-`{-~]", "[^ -~]", "^ | $"]


def figures(name: str, kind: str, time_field: str) -> list[str]:
    if kind == "VARCHAR":
        return [f"avg(length({name}))", *(f"count_if(regexp_matches({name}, '{shape}'))" for shape in SHAPES)]
    if kind.startswith(("TIMESTAMP", "DATE")):
        return [f"{function}(date_diff('second', {time_field}, {name}))" for function in ("avg", "stddev")]
    tests = ["= 0", "< 0", *([f"<> floor({name})"] if kind == "DOUBLE" else [])]
    sizes = [f"avg({name})", f"stddev({name})", f"avg(ln(nullif(abs({name}), 0)))"]
    return sizes + [f"count_if({name} {test})" for test in tests]


def measure(file: str, time_field: str) -> dict[str, float]:
    """The first time is without the counts of values and of repeated rows, which take most of the second."""
    started, database = time.perf_counter(), duckdb.connect()
    database.sql("SET enable_progress_bar = false")
    rows = database.read_parquet(file).select(f"*, {time_field}::DATE AS period")
    rows.create_view("t")
    fields = {name: str(kind) for name, kind in zip(rows.columns[:-1], rows.types, strict=False) if name != time_field}
    items = [item for name, kind in fields.items() for item in [f"count({name})", *figures(name, kind, time_field)]]
    days = database.sql(f"SELECT period, count(*), {', '.join(items)} FROM t GROUP BY 1").fetchall()
    plain = time.perf_counter() - started
    for name in (name for name, kind in fields.items() if not kind.startswith(("TIMESTAMP", "DATE"))):
        database.sql(f"""
            SELECT period, {name}, count(*) AS n FROM t WHERE {name} IS NOT NULL GROUP BY 1, 2
            QUALIFY count(*) OVER (PARTITION BY period) <= 128 OR 20 * n >= sum(n) OVER (PARTITION BY period)
        """).fetchall()
    database.sql("SELECT period, count(*) - count(DISTINCT hash(t)) FROM t GROUP BY 1").fetchall()
    return {"plain": plain, "seconds": time.perf_counter() - started, "days": len(days)}


if __name__ == "__main__":
    result = measure(*sys.argv[1:])
    print(json.dumps({"seconds": result["seconds"], "values": result}))
