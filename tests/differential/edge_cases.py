"""Values on which engines disagree, and queries that show every row's answer for them."""

import datetime as dt
from decimal import Decimal
from typing import Any

import pyarrow as pa
from rule_cases import INF, NAN, column, moment

NUMBERS = ["12", " 12 ", "+5", "-1.5", "2.5", ".5", "5.", "1e2", "1.005", "007", "128", "3000000000", "1e30", "", "1d"]
NUMBERS += ["9223372036854775807", "9223372036854775808", "NaN", "-inf", "1,000", "- 1", "true", "F", "yes", "on", "0"]
MOMENTS = ["2025-01-02", "2025/1/2", " 2024-02-29 ", "2025-02-29", "2025-13-01", "2025", "2025-01", "01/02/2025"]
MOMENTS += ["2025-01-02 10:30", "2025-01-02T10:30:15.25", "2025-01-02 10:30:15+02:00", "2025-01-02T23:30:15Z", "today"]
MOMENTS += ["2025-03-09 02:30:00", "2025-01-02 junk", "2025-01-02 25:00:00", "1900-02-29", "2000-02-29", "20250102"]
WORDS = ["straße", "ΟΔΟΣ", "İstanbul", "istanbul", "\u00a0pad\u2003", "\tpad", "a,b,,c", "äbc", "", "a$1\\b", "aXbXc"]
FLOATS = [0.5, 1.5, -2.5, 0.49999999999999994, 2.675, 1.005, 4503599627370497.0, 1e19, -0.0, 127.5, NAN, INF, -8.0]
# Summer, winter, and the days on which Berlin's clocks change.
LOCAL = ["2025-07-01 00:30", "2025-01-01 00:30", "2025-03-30 03:30", "2025-10-26 01:30", "2025-03-09 02:30:01.123456"]

TABLES = {
    "edges": pa.table(
        {
            "id": column(list(range(100)), pa.int64()),
            "number": column(NUMBERS, pa.string()),
            "moment": column(MOMENTS, pa.string()),
            "word": column(WORDS, pa.string()),
            "k": column([-9, -3, -1, 0, 1, 2, 9, 4], pa.int64()),
            "j": column([-2, 0, 1, 3, 7, -5], pa.int32()),
            "f": column(FLOATS, pa.float64()),
            "m": column(
                [Decimal(it) for it in ["-2.5", "0.000001", "1.999999", "0", "12345.678905"]], pa.decimal128(38, 6)
            ),
            "wall": column([moment(text) for text in [*LOCAL, "1969-12-31 23:59:59.5"]], pa.timestamp("us")),
            "day": column([dt.date(2024, 1, 31), dt.date(2023, 2, 28), dt.date(2021, 1, 3)], pa.date32()),
            "untyped": column([], pa.null()),
        }
    )
}

CASTS = ["TINYINT", "INTEGER", "BIGINT", "DECIMAL(5, 2)", "DOUBLE", "BOOLEAN"]
UNITS = ["year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond"]
VALUES = [
    *[f"TRY_CAST({name} AS {kind})" for name in ("number", "f", "m") for kind in CASTS],
    *[f"TRY_CAST(moment AS {kind})" for kind in ("DATE", "TIMESTAMP")],
    *[f"CAST({name} AS VARCHAR)" for name in ("m", "wall", "day", "k", "k > 0", "COALESCE(k, m)", "ROUND(m, 2)")],
    *["UPPER(word)", "LOWER(word)", "word ILIKE 'i%'", "word ILIKE '%οσ'", "UPPER(word) = 'STRASSE'", "TRIM(word)"],
    *[
        "LTRIM(word)",
        "RTRIM(word, 'c,')",
        "SUBSTR(word, k)",
        "SUBSTR(word, k, j)",
        "SUBSTR(word, -2, 5)",
        "LEFT(word, k)",
    ],
    *["SUBSTR(word, 0, 2)", "RIGHT(word, k)", "RIGHT(word, -2)", "SPLIT_PART(word, ',', -2)", "STRPOS(word, '')"],
    *["LPAD(word, 5, 'é-')", "REPLACE(word, '', 'x')", "ENDS_WITH(word, '')", "REGEXP_REPLACE(word, 'X', '$', 'g')"],
    *["REGEXP_REPLACE(word, '[aX]', '7')", r"REGEXP_REPLACE(word, '^\s+|\s+$', '', 'g')", "GREATEST(word, 'b')"],
    *[f"{name}(f)" for name in ("ROUND", "FLOOR", "CEIL", "TRUNC", "SIGN", "SQRT", "LN", "LOG10")],
    *[
        "ROUND(f, 2)",
        "ROUND(k + 0.045e0 * id, 2)",
        "ROUND(id * 0.15e0, 1)",
        "ROUND(id * -0.0125e0, 3)",
        "ROUND(f, -1)",
        "POWER(k, 0.5)",
        "POWER(k, j)",
        "LEAST(f, k)",
        "GREATEST(f, NULL, 1)",
        "NULLIF(f, f)",
    ],
    *[
        "f IN (0, 0.5, 'NaN'::DOUBLE)",
        "f >= SQRT(k)",
        "f <> SQRT(k)",
        "f < SQRT(k)",
        "k % j",
        "m % 2",
        "m * m",
        "m + 0.0000001",
    ],
    *[
        "TRUNC(m)",
        "FLOOR(m)",
        "ROUND(m, 5)",
        "ROUND(k * 5, -1)",
        "m / 3",
        "j * 1000000000",
        "LENGTH(word) * 1000000000",
    ],
    *[f"DATE_TRUNC('{unit}', wall)" for unit in UNITS],
    *[f"DATEDIFF('{unit}', wall, TIMESTAMP '2025-03-09 03:00:00')" for unit in UNITS],
    *[f"DATEADD({unit}, k, wall)" for unit in UNITS],
    *[
        "DATEADD(month, j, day) > DATE '2024-02-28'",
        "EXTRACT(WEEK FROM day)",
        "EXTRACT(SECOND FROM wall)",
        "wall - INTERVAL '1 day'",
    ],
    *[
        "untyped IS NULL",
        "untyped > 1",
        "COALESCE(untyped, k)",
        "LENGTH(untyped)",
        "untyped IN (1, 2)",
        "untyped = day",
    ],
]
QUERIES = [
    *[f"SELECT id, {value} AS v FROM edges" for value in VALUES],
    "SELECT id FROM numbered WHERE n = 12",
    "SELECT id, wall FROM berlin",
    "SELECT id FROM berlin WHERE wall < TIMESTAMP '2025-01-01 00:00:00'",
    "SELECT id, EXTRACT(HOUR FROM wall) AS h, CAST(wall AS DATE) AS d FROM berlin",
    "SELECT b.id, e.id AS other FROM berlin b JOIN edges e ON b.wall = e.wall - INTERVAL '1 hour'",
    "SELECT MAX(wall) AS latest FROM (SELECT wall FROM berlin UNION ALL SELECT day FROM edges) AS moments",
    "SELECT id FROM edges WHERE f IN (SELECT f FROM edges WHERE id > 9 AND id < 13)",
    "SELECT id, k NOT IN (SELECT j FROM edges WHERE id < 9) AS absent FROM edges",
    "SELECT id FROM edges WHERE NOT (id = 1 OR k IN (SELECT j FROM edges WHERE j > 0))",
    "SELECT id FROM edges WHERE (k IN (SELECT j FROM edges)) IS NULL",
    "SELECT id FROM edges ORDER BY f DESC, id LIMIT 5 OFFSET 2",
    "SELECT DISTINCT word FROM edges ORDER BY word DESC LIMIT 4",
    "SELECT k % 2 AS side, COUNT(*) AS n FROM edges GROUP BY k % 2 HAVING k % 2 >= 0 ORDER BY k % 2 + 1",
    "SELECT LOWER(word) AS low FROM edges GROUP BY LOWER(word) HAVING LOWER(word) <> 'x'",
    "SELECT id, SUM(k) OVER (ORDER BY j) AS running, LAST_VALUE(j) OVER (ORDER BY j DESC) AS latest FROM edges",
    "SELECT COUNT(untyped) AS n, MAX(untyped) AS most, AVG(m) AS mean, COUNT(DISTINCT f) AS floats FROM edges",
    "SELECT untyped AS v FROM edges UNION SELECT k FROM edges",
]
DATASETS: dict[str, dict[str, Any]] = {
    "edges": {
        "checks": [
            *[{"id": f"edges-{at}", "rule": "custom_sql", "query": query} for at, query in enumerate(QUERIES)],
            {"id": "untyped-unique", "rule": "unique", "field": "untyped"},
            {"id": "untyped-count", "rule": "duplicate_count", "field": "untyped"},
            {"id": "untyped-range", "rule": "range", "field": "untyped", "must_be": {"above": 0}, "nulls": "fail"},
            {
                "id": "untyped-target",
                "rule": "reference",
                "field": "k",
                "target": {"dataset": "edges", "fields": ["untyped"]},
            },
        ]
    },
    "numbered": {"source": "edges", "filter": "number = '12'", "computed": {"n": "CAST(number AS INT)"}},
    "berlin": {"source": "edges", "read": {"timezone": "Europe/Berlin"}},
}
