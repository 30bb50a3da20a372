"""Percentiles, formats, required and excluded values, dependencies and sequences, as copied SQL and in a warehouse."""

import datetime as dt
import itertools
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
from copied_sql import REFUSAL, Cases, compare_statements
from engines import Engine
from harness import Tally
from rule_cases import INF, NAN, Check, moment

import warehouse

PART = "more_rules"
TEXTS = [
    *["a.b+c@mail.example.org", "zoë@exämple.de", "a@b", "a@b.de\n", "write to a@b.de.", "https://example.org/a?b#c"],
    *["0e2f6a3c-9b1d-4c7e-8a55-00AA11bb22cc", "10.0.0.255", "10.0.0.256", "2001:db8::1", "from 10.0.0.1.", "1.2.3.4.5"],
    *["+44 20 7946 0958", "call 555-010-2030", "123-45-6789", "666-45-6789", "it is 123-45-6789.", "NO", "in EUR"],
    *["5500-0000-0000-0004", "378282246310005", "5500000000000005", "5500 0000 0000 0004 12/30", "EUR", "UK"],
    *["in 2024 5500 0000 0000 0004", "5500000000000005, 5500000000000004", "x55000000000000041234567"],
    *["DE89 3704 0044 0532 0130 00", "MT84MALT011000012345MTLCAST001S", "DE88370400440532013000", "-12", "-1.5e3"],
    *["to BE68 5390 0754 7034 EUR 5", "to BE68 5390 0754 7035", "2000-02-29", "1900-02-29", "2025-01-31T23:59:59Z"],
    *['{"a": [1, "\\"]", null], "é": {}}', "[1,]", "01", "1 2", "[1][2]", '"\t"', '"\\x"', '"a" "b"', " true ", "tru"],
    *['"\\u00e9"', "{1: 2}", "NaN", "[" * 32 + "]" * 32, "[" * 33 + "]" * 33, "", None],
]
FORMATS = "email url uuid ip phone us_ssn credit_card iban country_code currency_code integer number date timestamp"
ROWS = 24


def column(values: list[object], kind: pa.DataType) -> pa.Array:
    return pa.array(list(itertools.islice(itertools.cycle(values), ROWS)), kind)


DAYS = [dt.date(2025, 1, 30), dt.date(2025, 1, 31), dt.date(2025, 2, 1), dt.date(2025, 4, 1), None]
MOMENTS = ["2025-11-02 05:00", "2025-11-02 06:00", "2025-11-02 07:00:00.000001", "2025-11-03"]
TABLES = {
    "formatted": pa.table({"id": range(1, len(TEXTS) + 1), "s": TEXTS}),
    "peers": pa.table(
        {
            "id": range(1, ROWS + 1),
            "zip": column(["A", "a", "A", "B", None, "B", "C", "A"], pa.string()),
            "city": column(["Oslo", "oslo", "Oslo", None, "Oslo", "Oslo", "é"], pa.string()),
            "n": column([1, 2, 3, 5, 6, 6, None, 7, 2**53 + 1], pa.int64()),
            "card": column([5500000000000004, 5500000000000005, None], pa.int64()),
            "f": column([0.1, 0.2, 0.1 + 0.2, 0.5, 0.0, -0.0, None], pa.float64()),
            "odd": column([NAN, 1.0, NAN, INF, 2.0], pa.float64()),
            "single": column([0.1, 0.1, 0.5], pa.float32()),
            "price": column([*map(Decimal, ["1.00", "1.25", "1.50", "2.00"]), None], pa.decimal128(10, 2)),
            "day": column([*DAYS], pa.date32()),
            "zoned": column(
                [moment(text + "+00:00") for text in [*MOMENTS[:3], "2025-11-03 00:00"]], pa.timestamp("us", "UTC")
            ),
            "naive": column([moment(text) for text in MOMENTS], pa.timestamp("us")),
            # The names of the columns that the SQL adds.
            "votes": column([True, True, False], pa.bool_()),
            "previous_value": column([None], pa.string()),
        }
    ),
}


def format_checks() -> Iterator[Check]:
    for name in FORMATS.split():
        yield {"rule": "format", "field": "s", "is": name}
        yield {"rule": "format", "field": "s", "not_contains": name}
    yield {"rule": "format", "field": "s", "is": "json"}
    yield {"rule": "format", "field": "s", "contains": ["iban", "credit_card"]}
    yield {"rule": "format", "field": "s", "is": ["iban", "email"], "nulls": "fail"}


def peer_checks() -> Iterator[Check]:
    for field, name in [
        ("card", "credit_card"),
        ("odd", "number"),
        ("price", "integer"),
        ("zoned", "date"),
        ("day", "ip"),
    ]:
        yield {"rule": "format", "field": field, "is": name}
    for field, at in [("n", 90), ("f", 33.3), ("odd", 10), ("price", 50), ("single", 0), ("n", 100)]:
        yield {"rule": "percentile", "field": field, "at": at, "must_be": {"below": 1}}
    yield {"rule": "median", "field": "f", "must_be": {"below": 0.15}, "group_by": ["zip"]}
    yield {"rule": "median", "field": "n", "must_be": {"below": 1}, "filter": "id < 0"}
    for field in ("day", "zoned", "naive"):
        yield {"rule": "max_value", "field": field, "must_be": {"below": "2025-02-01"}}
    yield {"rule": "required_values", "field": "city", "values": ["Oslo", "OSLO", "é"]}
    yield {"rule": "valid_values", "field": "city", "corrections": {"oslo": "Oslo"}}
    for nulls in ("pass", "fail"):
        yield {"rule": "not_exists_in", "field": "n", "target": {"dataset": "peers", "field": "id"}, "nulls": nulls}
        yield {"rule": "sequence", "field": "n", "nulls": nulls}
    for nulls in ("pass", "fail", "fail_if_known"):
        yield {"rule": "dependency", "field": "city", "determined_by": ["zip"], "nulls": nulls}
    for field, keys in [
        ("f", ["zip"]),
        ("city", ["odd"]),
        ("votes", ["day", "zip"]),
        ("odd", ["price"]),
        ("zip", ["zoned"]),
    ]:
        yield {"rule": "dependency", "field": field, "determined_by": keys}
    yield {"rule": "dependency", "field": "city", "determined_by": ["votes"], "group_by": ["zip"]}
    steps = [("id", 2), ("f", 0.1), ("odd", 1), ("price", 0.25), ("day", "1d"), ("day", "1mo"), ("zoned", "1h")]
    for field, size in steps:
        yield {"rule": "sequence", "field": field, "step": size}
    yield {"rule": "sequence", "field": "naive", "step": "1h", "filter": "id < 5"}
    yield {"rule": "sequence", "field": "n", "group_by": ["zip"]}


def step(binary: str, folder: Path, tally: Tally) -> Callable[[Engine], None]:
    datasets = {
        name: {"source": name, "key": ["id"], "checks": [{"id": f"{name}-{at}", **it} for at, it in enumerate(checks)]}
        for name, checks in [("formatted", format_checks()), ("peers", peer_checks())]
    }
    cases = Cases(PART, binary, folder, TABLES, datasets)
    for name, check in cases.checks.items():
        if check["error"]:
            tally.judge("rowcall", PART, name, check["error"])
    rows = cases.failed_rows()

    def compare(engine: Engine) -> None:
        engine.load_all(TABLES)
        compare_statements(cases, rows, engine, tally)
        if engine.connection is None:
            warehouse.compare_dry_run(cases, engine, tally, PART)
            return
        for name, found in warehouse.in_warehouse(cases, engine).checks().items():
            if REFUSAL in (found["error"] or ""):
                tally.count(engine.name, PART, "refused")
                continue
            ids = TABLES[name.split("-")[0]]["id"].to_pylist()
            fault = "; ".join(warehouse.faults(found, cases.checks[name], ids))
            tally.judge(engine, PART, f"{name}-inside", fault or None)

    return compare
