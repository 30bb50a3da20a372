"""Tables, written statements and seeded random expressions for testing the SQL that users write."""

import datetime as dt
import math
import random
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa

HERE = Path(__file__).resolve().parent
# Marks each divisor, so that an oracle which does not give NULL for a zero one can be made to.
DIVISOR = "/*divisor*/("
ROWS = 48


def _table() -> pa.Table:
    rng = random.Random(1)
    stamp = dt.datetime.fromisoformat
    moments = [
        "2025-12-01 00:00",
        "2025-12-31 23:59:59.5",
        "2024-02-29 12:30:15",
        "2025-01-05 06:00",
        "2025-03-30 01:30",
    ]
    dates = ["2025-12-01", "2025-01-31", "2024-02-29", "2024-12-30", "2025-01-05", "1999-12-31"]
    texts = [
        "",
        " ",
        "abc",
        "ABC",
        "a.c",
        "a%c",
        "a_c",
        " pad ",
        "l'été",
        "ÉTÉ",
        "日本語",
        "a\\b",
        "x,y,z",
        "tab\t",
        "😀a",
    ]
    pools: dict[str, tuple[pa.DataType, list[Any]]] = {
        "a": (pa.int64(), [-7, -3, -1, 0, 1, 2, 3, 7, 10, 100]),
        "b": (pa.int64(), [-2, 0, 1, 2, 3, 5]),
        "f": (pa.float64(), [-2.5, -0.5, 0.0, 0.1, 0.5, 1.5, 2.5, 3.0, 1234.5678, math.nan]),
        "x": (pa.float64(), [-1.25, 0.0, 0.25, 2.0, 10.5]),
        "m": (pa.decimal128(12, 2), [Decimal(text) for text in ["-2.50", "-0.05", "0.00", "1.25", "2.50", "99.99"]]),
        "s": (pa.string(), texts),
        "n": (pa.string(), ["12", "-3", "0", "007", "x", "", "41"]),
        "g": (pa.string(), ["x", "y", "z"]),
        "d": (pa.date32(), [dt.date.fromisoformat(text) for text in dates]),
        "ts": (pa.timestamp("us"), [stamp(text) for text in moments]),
        "tz": (pa.timestamp("us", "UTC"), [stamp(text).replace(tzinfo=dt.UTC) for text in reversed(moments)]),
        "ok": (pa.bool_(), [True, False]),
    }
    columns = {"id": pa.array(range(1, ROWS + 1), pa.int64())}
    for name, (kind, pool) in pools.items():
        values = ([*pool, None] * ROWS)[:ROWS]
        rng.shuffle(values)
        columns[name] = pa.array(values, kind)
    return pa.table(columns)


TABLES: dict[str, pa.Table] = {
    "t": _table(),
    "u": pa.table(
        {
            "id": pa.array([1, 2, 3, 4, 5, 6, 7, 8], pa.int64()),
            "a": pa.array([7, 0, 0, None, 42, -3, 2, 2], pa.int64()),
            "g": ["x", "y", None, "x", "w", "x", "y", "y"],
            "active": [True, False, True, None, True, False, True, True],
            "price": [1.5, 2.0, None, 4.25, 0.0, -1.0, 8.0, 8.0],
        }
    ),
    "none": pa.table({"id": pa.array([], pa.int64()), "a": pa.array([], pa.int64())}),
}


def _lines(name: str) -> list[str]:
    lines = (HERE / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("--")]


def _written() -> list[tuple[str, str]]:
    values = [
        " ==> ".join(f"SELECT id, {spelling} AS v FROM t" for spelling in line.split(" ==> "))
        for line in _lines("user_sql_values.sql")
    ]
    spellings = (line.split(" ==> ") for line in values + _lines("user_sql_queries.sql"))
    return [(both[0], both[-1]) for both in spellings]


# Each statement as a user writes it, and as DuckDB must be given it where its spelling or meaning differs.
WRITTEN: list[tuple[str, str]] = _written()
QUERIES: list[str] = [written for written, _ in WRITTEN]

LEAVES: dict[str, list[str]] = {
    "int": ["a", "b", "a", "b", "id", "0", "1", "2", "3", "(-4)"],
    "float": ["f", "x", "f", "2.5e0"],
    "decimal": ["m", "m", "1.25", "0.5", "(-2.5)"],
    "text": ["s", "s", "s", "n", "g", "'a'", "''", "'é'", "'abc'", "'l''été'", "'a\\b'"],
    "date": ["d", "d", "DATE '2025-01-31'", "DATE '2025-12-01'"],
    "time": ["ts", "tz", "TIMESTAMP '2025-01-05 06:00:00'"],
    "bool": ["ok", "ok", "TRUE", "FALSE"],
}
# <kind> is an operand of that kind, and [a|b] is one of the choices.
FORMS: dict[str, list[str]] = {
    "int": [
        "(<int> [+|-|*] <int>)",
        f"(<int> % {DIVISOR}<int>))",
        "(- <int>)",
        "ABS(<int>)",
        "SIGN(<number>)",
        "LENGTH(<text>)",
        "STRPOS(<text>, <text>)",
        "ROUND(<int>, -1)",
        "TRY_CAST(n AS BIGINT)",
        "CAST(<decimal> AS BIGINT)",
        "TRY_CAST([f|x] AS BIGINT)",
        "CAST(<bool> AS INTEGER)",
        "(<date> - <date>)",
        "EXTRACT([YEAR|QUARTER|MONTH|WEEK|DAY|DOW|ISODOW|DOY] FROM <moment>)",
        "EXTRACT([HOUR|MINUTE|SECOND] FROM <time>)",
        "DATEDIFF('[year|quarter|month|week|day]', <date>, <date>)",
        "DATEDIFF('[month|day|hour|minute|second]', ts, TIMESTAMP '2025-01-05 06:30:00')",
    ],
    "float": [
        "(<float> [+|-|*] <number>)",
        f"(<number> / {DIVISOR}<number>))",
        "(- <float>)",
        "[ABS|ROUND|FLOOR|CEIL|TRUNC](<float>)",
        "ROUND([f|x], [1|2|-1])",
        "SQRT(ABS(<float>))",
        "CAST([<int>|<decimal>] AS DOUBLE)",
    ],
    "decimal": [
        "(<decimal> [+|-|*] [<decimal>|<int>])",
        f"(<decimal> % {DIVISOR}[<decimal>|<int>]))",
        "[ABS|ROUND|FLOOR|CEIL|TRUNC](<decimal>)",
        "ROUND(<decimal>, [1|-1])",
        "CAST([<int>|<decimal>|x] AS DECIMAL(18, [0|1|3]))",
    ],
    "text": [
        "[LOWER|UPPER|TRIM|LTRIM|RTRIM](<text>)",
        "[TRIM|LTRIM|RTRIM](<text>, 'ac')",
        "(<text> || <text>)",
        "CONCAT(<text>, [<text>|<int>])",
        "SUBSTRING(<text>, [1|2|-2|0|b], [0|1|3|b])",
        "SUBSTR(<text>, [1|3|-1])",
        "[LEFT|RIGHT](<text>, [0|1|2|-1|b])",
        "REPLACE(<text>, <text>, <text>)",
        "[LPAD|RPAD](<text>, [0|2|5], ['*'|'ab'])",
        "SPLIT_PART(<text>, [','|'.'], [1|2|-1])",
        "CAST([<int>|d|m|<bool>] AS VARCHAR)",
    ],
    "date": [
        "(<date> [+|-] [1|30|365])",
        "CAST(<time> AS DATE)",
        "CAST(<date> [+|-] INTERVAL '[1|11|13] [month|year|week]' AS DATE)",
        "CAST(DATE_TRUNC('[year|quarter|month|week]', <date>) AS DATE)",
    ],
    "time": [
        "(<time> [+|-] INTERVAL '[1|36] [month|day|hour|minute|second]')",
        "(<date> + INTERVAL '12 hours')",
        "DATE_TRUNC('[year|month|week|day|hour|minute|second]', <time>)",
        "CAST(<date> AS TIMESTAMP)",
    ],
    "bool": [
        "(<number> [=|<>|<|<=|>|>=|IS DISTINCT FROM|IS NOT DISTINCT FROM] <number>)",
        "(<int> [=|<>|<|>=] <int>)",
        "(<text> [=|<>|<|>=|IS DISTINCT FROM] <text>)",
        "(<moment> [=|<>|<|>=] <moment>)",
        "([d|ts|tz] [<|>=|=] '2025-12-01')",
        "((ts - <date>) [<|>] INTERVAL '[10 days|36 hours]')",
        "(<bool> [AND|OR] <bool>)",
        "(<bool> [AND|OR|=] <bool>)",
        "(NOT <bool>)",
        "(<bool> IS [|NOT ][TRUE|FALSE])",
        "([<number>|<text>|<moment>] IS [|NOT ]NULL)",
        "(<number> [|NOT ]BETWEEN <number> AND <number>)",
        "(<number> [|NOT ]IN (0, [1|2.5], [3|NULL|<int>]))",
        "(<text> [|NOT ]IN ('abc', '', ['x'|NULL|<text>]))",
        "(<text> [|NOT ][LIKE|ILIKE] '[a%|%c|a_c|%é%|_|%|a\\b|% %]')",
        "[STARTS_WITH|ENDS_WITH|CONTAINS](<text>, <text>)",
        "REGEXP_MATCHES(<text>, '[^a|c$|\\d+|^\\w+$|a.c|é]')",
        "ISNAN(<float>)",
    ],
}
FOR_ANY_KIND = [
    "COALESCE(<same>, <same>)",
    "NULLIF(<same>, <same>)",
    "CASE WHEN <bool> THEN <same> [|ELSE <same> ]END",
    "[GREATEST|LEAST](<same>, <same>)",
]
FAMILIES = {"number": ["int", "float", "decimal"], "moment": ["date", "time"]}


def _expression(rng: random.Random, kind: str, depth: int) -> str:
    kind = rng.choice(FAMILIES.get(kind, [kind]))
    if depth == 0 or (depth < 3 and rng.random() < 0.3):
        return rng.choice(LEAVES[kind])
    form = rng.choice(FOR_ANY_KIND if rng.random() < 0.15 else FORMS[kind])
    while "[" in form:
        before, _, rest = form.partition("[")
        choices, _, after = rest.partition("]")
        form = before + rng.choice(choices.split("|")) + after
    for name in [*LEAVES, *FAMILIES, "same"]:
        while f"<{name}>" in form:
            form = form.replace(f"<{name}>", _expression(rng, kind if name == "same" else name, depth - 1), 1)
    return form


def expressions(seed: int, count: int) -> list[str]:
    """Random conditions over the table `t`."""
    rng = random.Random(seed)
    return [_expression(rng, "bool", 3) for _ in range(count)]


def values(seed: int, count: int) -> list[str]:
    """Random expressions of every type over the table `t`."""
    rng = random.Random(seed)
    return [_expression(rng, rng.choice(list(LEAVES)), 3) for _ in range(count)]
