"""Awkward tables, and checks of every rule on them."""

import datetime as dt
import itertools
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import pyarrow as pa

Check = dict[str, Any]

NAN, INF = float("nan"), float("inf")
TEXTS = [
    *["abc", "abc", "ABC", "Abc", "b", "B", "", " ", "  ", "\t", "\r\n", "\u00a0", " abc ", "abc\n", "a\nb", "a\rb"],
    *["it's", "it''s", 'say "hi"', "back\\slash", "\\", "\\n", "50%", "a_c", "a!c", "*/ --", "${x}", "$1", "`tick`"],
    *["é", "e\u0301", "aé", "日本語", "😀", "٣", "3", "AB-12", "xAB-12x", "NULL", "N/A", "x" * 300, None, None],
]
ODD_NAMES = ["order", "Mixed", "two words", 'q"uote', "ti`ck", "it's", "back\\slash", "*/", "line\nfeed", "é", "1st"]


def moment(text: str) -> dt.datetime:
    return dt.datetime.fromisoformat(text)


def column(values: list[Any], kind: pa.DataType) -> pa.Array:
    return pa.array(list(itertools.islice(itertools.cycle([*values, None]), len(TEXTS))), kind)


# The repeated and the missing hour of the sessions' zone are among them.
MOMENTS = ["2025-11-02 05:30", "2025-11-02 06:30", "2025-03-09 02:30", "2025-12-31 23:59:59.999999", "1969-12-31 23:00"]
TABLES = {
    "awkward": pa.table(
        {
            "id": pa.array(range(1, len(TEXTS) + 1), pa.int64()),
            "s": pa.array(TEXTS, pa.string()),
            "kind": column(["number", "word", "Word"], pa.string()),
            "raw": column(["12", "twelve", "x"], pa.string()),
            "n": column([0, 1, -1, 7, 7, 2**63 - 1, 2**63 - 2, -(2**62), 2**53 + 1, 2**53], pa.int64()),
            "small": column([0, 5, -5, 2**31 - 1, 2**31 - 2, 100], pa.int32()),
            "f": column([0.0, -0.0, 0.1, 0.1 + 0.2, 2.5, -2.5, NAN, INF, -INF, 1e-7, 1e20, 7.0], pa.float64()),
            "g": column([0.25, 1.5, -3.0, 1e6], pa.float64()),
            "single": column([0.1, 0.5, 16777216.0, NAN], pa.float32()),
            "price": column(
                list(map(Decimal, ["0", "1.10", "-0.01", "7", "1.15", "99999999.99"])), pa.decimal128(10, 2)
            ),
            "flag": column([True, False, True, True], pa.bool_()),
            "day": column(
                [dt.date(2025, 12, 31), dt.date(2024, 2, 29), dt.date(9999, 12, 31), dt.date(1969, 1, 1)], pa.date32()
            ),
            "naive": column([moment(text) for text in [*MOMENTS, "9999-12-31"]], pa.timestamp("us")),
            "zoned": column([moment(text + "+00:00") for text in MOMENTS], pa.timestamp("us", "UTC")),
            "bytes": column([b"", b"\x00\xff", b"a"], pa.binary()),
            "nothing": column([], pa.string()),
        }
    ),
    "parents": pa.table(
        {
            "id": [1, 2, 3, 4, 5],
            "s": ["abc", "it's", None, "", "é"],
            "n": [7, None, 0, 2**53 + 1, 7],
            "f": [NAN, 0.0, None, 0.1, 7.0],
            "naive": [moment(text) for text in MOMENTS[1:]] + [None],
            "day": [dt.date(2024, 2, 29), None, None, None, None],
            # A column that shares its table's name.
            "parents": [True, True, False, None, True],
        }
    ),
    "odd": pa.table({"id": [1, 2, 3, 4], **{name: ["a", None, "a", "b"] for name in ODD_NAMES}}),
    "vacant": pa.table({"id": pa.array([], pa.int64()), "s": pa.array([], pa.string())}),
}

PATTERNS = [
    *[r"abc", r"^abc$", r"c$", r"^a.b$", r"(?s)^a.b$", r"(?m)^b$", r"(?i)^abc", r"\d", r"^\w+$", r"\s", r"^\S*$"],
    *[r"a\b", r"\Bb", r"^[A-Z]{2}-\d+$", r"'", r"\\", r"\$\{", r"[\]\[\\^-]", r"^(a|b|日本語)+?$", r"^.$", r"^$", r""],
    *[r"^\p{L}+$", r"[^\x00-\x7F]", r"😀|\u{a0}", r"^x{256,400}$", r"[a-z&&[^b]]{2}", r"\*/", r"(ab|)c", r"\t|\r"],
]
FILTERS = [
    *["s > 'a'", "s LIKE '%\\%'", "s LIKE 'a!_c' ESCAPE '!'", "s ILIKE 'a_c'", "TRIM(s) = ''", "LOWER(s) <> s"],
    *["f > 1", "f = f", "f <= g", "single = 0.1", "small + small > 0", "small / 2 = 2.5", "price * 3 = 3.30"],
    *["zoned = naive", "EXTRACT(HOUR FROM zoned) = 5", "CAST(zoned AS DATE) = day", "day >= CURRENT_DATE - 1"],
    *["DATE_TRUNC('hour', naive) < naive", "flag IS NOT TRUE", "n % 2 = 1", "7 / small > 1", "nothing = 'a'"],
    *["kind = 'number' AND CAST(raw AS INT) > 5", "kind <> 'number' OR CAST(raw AS INT) > 5", "s = 'it''s'"],
]
BOUNDS: dict[str, list[dict[str, Any]]] = {
    "n": [{"between": [0, 7]}, {"above": 2**53}, {"not_equal": 7}, {"below": 6.5}],
    "small": [{"at_most": 2**40}, {"at_least": 0, "below": 100}],
    "f": [{"at_least": 0}, {"below": 1e20}, {"equal": 0.1}, {"not_equal": 0}, {"between": [-2.5, 0.3]}],
    "single": [{"at_most": 0.1}, {"above": 0.1}],
    "price": [{"between": [0, 1.1]}, {"below": 1.155}, {"equal": 7}],
    "day": [{"at_most": "2025-12-31"}, {"above": "2024-02-29 12:00:00"}],
    "naive": [{"below": "2025-11-02 06:30:00"}, {"at_least": "2025-03-09T04:30:00+02:00"}, {"below": "2026-01-01"}],
    "zoned": [{"at_most": "2025-11-02 05:30:00"}, {"between": ["2025-11-02 06:00:00", "2025-12-31"]}],
}
VALUES: dict[str, list[Any]] = {
    "s": [text for text in TEXTS[::2] if text is not None and "$" not in text],
    "n": [7, 2**53 + 1],
    "f": [0, 0.1, 1e20],
    "single": [0.1],
    "price": [1.1, 7],
    "flag": [True],
    "day": ["2024-02-29"],
    "zoned": ["2025-11-02 05:30:00", "2025-03-09 02:30:00"],
}
KEYS = [["s"], ["f"], ["price"], ["zoned"], ["bytes"], ["nothing"], ["kind", "flag"], ["f", "flag"], ["folded"]]


def row_checks() -> Iterator[Check]:
    for fields in (["s"], ["flag", "day"], ["nothing", "bytes", "cleaned"]):
        yield {"rule": "any_not_null", "fields": fields}
        yield {"rule": "not_null", "fields": fields}
    for text in FILTERS:
        yield {"rule": "not_null", "field": "nothing", "filter": text}
        yield {"rule": "expression", "expression": text, "nulls": "fail"}
    yield {"rule": "expression", "expression": "CAST(raw AS INT) < 5", "filter": "kind = 'number'"}
    yield {"rule": "not_null", "field": "s", "coverage": "99%"}
    yield {"rule": "not_null", "field": "s", "max_failures": 5}
    for name, values in VALUES.items():
        yield {"rule": "valid_values", "field": name, "allowed": values}
        yield {"rule": "valid_values", "field": name, "disallowed": values, "nulls": "fail"}
    yield {"rule": "valid_values", "field": "s", "allowed": [text for text in TEXTS[1::2] if text is not None]}
    yield {"rule": "valid_values", "field": "s", "disallowed": ["${x}", "$1"]}
    for pattern in PATTERNS:
        yield {"rule": "regex", "field": "s", "pattern": pattern}
    yield {"rule": "regex", "field": "s", "pattern": "a|abc", "full_match": True, "nulls": "fail"}
    yield {"rule": "regex", "field": "cleaned", "not_pattern": "^a|c$"}
    for bound in ({"between": [1, 3]}, {"equal": 1}, {"above": 0}):
        yield {"rule": "string_length", "field": "s", "must_be": bound}
    for name, bounds in BOUNDS.items():
        yield from ({"rule": "range", "field": name, "must_be": bound} for bound in bounds)
    yield {"rule": "range", "field": "doubled", "must_be": {"below": 2**31}, "nulls": "fail"}


def keyed_checks() -> Iterator[Check]:
    for fields in KEYS:
        for rule in ("unique", "duplicate_count"):
            yield {"rule": rule, "fields": fields, "filter": "id < 30"}
            yield {"rule": rule, "fields": fields, "ignore_nulls": True}
    for name in ("s", "f", "price", "zoned", "flag", "folded"):
        yield {"rule": "unique_count", "field": name, "must_be": {"equal": 0}}
    pairs = [("s", "s"), ("n", "n"), ("small", "n"), ("f", "f"), ("price", "n"), ("zoned", "naive"), ("day", "day")]
    for ours, theirs in [*pairs, ("cleaned", "s")]:
        yield {"rule": "reference", "field": ours, "target": {"dataset": "parents", "fields": [theirs]}}
    both = {"dataset": "parents", "fields": ["s", "n"]}
    yield {"rule": "reference", "fields": ["s", "n"], "target": both, "nulls": "fail", "filter": "id < 20"}
    yield {"rule": "reference", "field": "n", "target": {"dataset": "parents", "fields": ["n"], "filter": "id > 1"}}
    yield {"rule": "reference", "field": "small", "target": {"dataset": "awkward", "fields": ["id"]}}
    yield {"rule": "reference", "field": "s", "target": {"dataset": "vacant", "fields": ["s"]}}


def metric_checks() -> Iterator[Check]:
    for rule in ("null_count", "null_percentage", "blank_count", "blank_percentage"):
        yield {"rule": rule, "field": "s"}
    yield {"rule": "blank_count", "field": "s", "trim": True}
    for rule in ("min_value", "max_value", "sum", "average", "standard_deviation"):
        for name in ("n", "small", "f", "g", "price"):
            yield {"rule": rule, "field": name, "must_be": {"between": [2, 3]}}
        yield {"rule": rule, "field": "f", "must_be": {"above": 0}, "filter": "f BETWEEN -10 AND 10"}
        yield {"rule": rule, "field": "n", "must_be": {"above": 0}, "filter": "id < 0"}
    yield from ({"rule": "freshness", "field": name, "max_age": "1h"} for name in ("day", "naive", "zoned"))
    yield {"rule": "row_count", "must_be": {"above": 100}}
    yield {"rule": "field_count", "must_be": {"equal": 16}}
    types = {"n": "integer", "price": "decimal", "f": "float", "zoned": "timestamp", "flag": "boolean", "day": "date"}
    yield {"rule": "schema", "columns": types}
    yield {"rule": "row_count_reconciliation", "target": {"dataset": "parents"}, "max_difference": "1%"}
    for metric in ("sum", "average", "unique_count", "duplicate_count"):
        yield {"rule": f"{metric}_reconciliation", "field": "n", "target": {"dataset": "parents"}}
    yield {
        "rule": "custom_sql",
        "query": "SELECT SUM(price) FROM awkward",
        "returns": "number",
        "must_be": {"above": 0},
    }
    for query in (
        "SELECT * FROM awkward WHERE cleaned IS NULL",
        "SELECT a.id, a.zoned, p.s FROM awkward a LEFT JOIN narrowed p ON a.n = p.n AND p.parents WHERE p.id IS NULL",
        "SELECT s FROM awkward ORDER BY s LIMIT 12",
        "SELECT kind, MIN(f) AS least_f, MAX(s) AS last_s FROM awkward GROUP BY kind",
        "SELECT id FROM awkward QUALIFY ROW_NUMBER() OVER (PARTITION BY f ORDER BY s DESC, id) = 1",
        "SELECT id FROM numbers WHERE CAST(raw AS INT) = 12",
    ):
        yield {"rule": "custom_sql", "query": query}


def datasets() -> dict[str, dict[str, Any]]:
    """Each names its table under `source`, and each check has an id."""
    computed = {"cleaned": "NULLIF(s, 'N/A')", "folded": "UPPER(kind)", "doubled": "small * 2"}
    odd: list[Check] = [{"rule": rule, "field": name} for name in ODD_NAMES for rule in ("not_null", "duplicate_count")]
    target = {"dataset": "parents", "fields": ["s"]}
    odd += [{"rule": "unique", "fields": ODD_NAMES}, {"rule": "reference", "field": "line\nfeed", "target": target}]
    found: dict[str, dict[str, Any]] = {
        "awkward": {"computed": computed, "checks": [*row_checks(), *keyed_checks(), *metric_checks()]},
        "parents": {"checks": [{"rule": "not_null", "field": "parents"}, {"rule": "unique", "field": "parents"}]},
        "narrowed": {"source": "parents", "filter": "id <> 1", "checks": [{"rule": "unique", "field": "day"}]},
        "numbers": {
            "source": "awkward",
            "filter": "kind = 'number'",
            "computed": {"parsed": "CAST(raw AS INT)"},
            "checks": [
                {"rule": "range", "field": "parsed", "must_be": {"below": 5}},
                {"rule": "unique", "field": "parsed"},
                {"rule": "reference", "field": "parsed", "target": {"dataset": "parents", "fields": ["n"]}},
            ],
        },
        "odd": {"checks": odd},
        "vacant": {"checks": [{"rule": rule, "field": "s"} for rule in ("not_null", "unique", "duplicate_count")]},
    }
    for name, dataset in found.items():
        dataset |= {"source": dataset.get("source", name), "key": ["id"]}
        dataset["checks"] = [{"id": f"{name}-{it['rule']}-{at}", **it} for at, it in enumerate(dataset["checks"])]
    return found
