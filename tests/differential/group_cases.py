"""Tables with awkward groups and times, and checks that are judged by group or by period."""

import datetime as dt
import random
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa
from rule_cases import INF, NAN, Check


def steps(start: str, minutes: int, count: int) -> list[dt.datetime]:
    return [dt.datetime.fromisoformat(start) + dt.timedelta(minutes=minutes * step) for step in range(count)]


def timed(moments: Sequence[dt.datetime | None], **columns: tuple[list[Any], pa.DataType]) -> pa.Table:
    """Each moment as a date, a timestamp and an instant, beside values drawn from these."""
    chance = random.Random(1)
    return pa.table(
        {
            "id": pa.array(range(1, len(moments) + 1), pa.int64()),
            "day": pa.array([moment and moment.date() for moment in moments], pa.date32()),
            "naive": pa.array(moments, pa.timestamp("us")),
            "zoned": pa.array(moments, pa.timestamp("us", "UTC")),
            **{
                name: pa.array(chance.choices(values, k=len(moments)), kind) for name, (values, kind) in columns.items()
            },
        }
    )


def loads() -> pa.Table:
    """Five weeks of steady days. Then one has NULLs, one a new channel and larger totals, and one is loaded twice."""
    chance, rows = random.Random(2), list[dict[str, Any]]()
    for number, midnight in enumerate(steps("2025-11-20", 24 * 60, 40)):
        today = [
            {
                "placed": midnight + dt.timedelta(minutes=chance.randrange(6 * 60, 20 * 60)),
                "shipped": midnight.date() + dt.timedelta(days=chance.randrange(3)),
                "channel": "fax" if number == 37 else chance.choice(["web", "Web", "shop"]),
                "email": None if number == 35 and row % 2 else f"u{chance.randrange(999)}@example.com",
                "total": chance.gauss(50, 5) * (100 if number == 37 else 1),
                "fee": Decimal(chance.choice(["0", "1.10", "2.50"])),
                "items": chance.randrange(1, 4),
                "rate": chance.choice([0.1, 0.5, -0.0, 0.0, NAN, None]),
                "paid": chance.random() < 0.7,
            }
            for row in range(chance.randrange(22, 27))
        ]
        rows += today * (2 if number == 39 else 1)
    return pa.Table.from_pylist(rows)


# The clocks change in Berlin on 26 October, and in Havana, at midnight, and in the sessions' zone on 2 November.
AUTUMN = steps("2025-10-22 22:30", 410, 60) + steps("2025-11-28 04:45", 610, 30)
EDGES = [dt.datetime(2025, 10, 26, 23), dt.datetime(2025, 11, 30, 22, 59, 59, 999_999), dt.datetime(2025, 11, 2, 4, 30)]
TABLES = {
    "events": timed(
        [*AUTUMN, *EDGES, None, dt.datetime(1970, 1, 1), dt.datetime(2030, 1, 1)],
        kind=(["a", "A", "a ", "it's", "", None], pa.string()),
        f=([0.0, -0.0, 0.1, 0.1 + 0.2, INF, NAN, None], pa.float64()),
        flag=([True, False, None], pa.bool_()),
        price=([Decimal("1.10"), Decimal(7), Decimal("-0.01"), None], pa.decimal128(10, 2)),
        n=([1, 2, 3, 7, 2**40, None], pa.int64()),
        g=([0.25, 1.5, -3.0, 8.0, None], pa.float64()),
        s=(["x", "y", "xy", "", " ", None], pa.string()),
    ),
    # The repeated and the missing hour of the sessions' zone, both as instants and as its wall clock.
    "nights": timed(steps("2025-11-02 00:10", 25, 22) + steps("2025-03-09 00:10", 25, 22), n=([1, 2, 3], pa.int64())),
    "copies": pa.table(
        {"id": [1, 2, 3, 4], "kind": ["a", None, "b", "a"], "f": [NAN, None, 0.0, 5.0], "n": [1, 2, 3, 7]}
    ),
    "loads": loads(),
}

METRICS: list[Check] = [
    {"rule": "row_count", "must_be": {"at_most": 15}},
    {"rule": "null_count", "field": "s", "must_be": {"at_most": 2}},
    {"rule": "null_percentage", "field": "s", "must_be": {"at_most": 15}},
    {"rule": "blank_count", "field": "s", "trim": True, "must_be": {"at_most": 4}},
    {"rule": "blank_percentage", "field": "s", "must_be": {"at_most": 15}},
    {"rule": "min_value", "field": "g", "must_be": {"above": 0}},
    {"rule": "max_value", "field": "price", "must_be": {"below": 7}},
    {"rule": "sum", "field": "n", "must_be": {"below": 2**41}},
    {"rule": "average", "field": "price", "must_be": {"below": 2.5}},
    {"rule": "standard_deviation", "field": "g", "must_be": {"below": 4}},
    {"rule": "unique_count", "field": "f", "must_be": {"at_most": 4}},
    {"rule": "duplicate_count", "field": "n", "must_be": {"at_most": 3}},
    {"rule": "freshness", "field": "zoned", "max_age": "25d", "filter": "day < DATE '2026-01-01'"},
]
ROW_RULES: list[Check] = [
    {"rule": "not_null", "field": "s", "coverage": "85%"},
    {"rule": "range", "field": "g", "must_be": {"above": 0}, "max_failures": 2, "filter": "n < 100"},
    {"rule": "unique", "fields": ["n", "s"]},
    {"rule": "reference", "field": "n", "target": {"dataset": "copies", "fields": ["n"]}, "max_failures": 2},
]
GROUPS = [["kind"], ["f"], ["flag", "price"], ["folded"], ["f", "kind"], ["zoned"], ["day"]]
CROWDED: Check = {"rule": "row_count", "must_be": {"at_most": 1}}


def grouped_checks() -> Iterator[Check]:
    """Each rule takes its turn of the groups, since every pair would take too long."""
    for at, check in enumerate([*METRICS, *ROW_RULES]):
        yield check | {"group_by": GROUPS[at % 4]}
    yield from (CROWDED | {"group_by": fields} for fields in GROUPS[4:])
    yield {"rule": "unique", "field": "n", "group_by": ["f"], "min_rows": 12}
    yield {"rule": "duplicate_count", "field": "f", "group_by": ["f"], "must_be": {"equal": 0}}
    yield {"rule": "row_count_reconciliation", "target": {"dataset": "copies"}, "group_by": ["f"]}
    for metric in ("sum", "average", "unique_count", "duplicate_count"):
        yield {"rule": f"{metric}_reconciliation", "field": "n", "target": {"dataset": "copies"}, "group_by": ["kind"]}


def periodic_checks(*units: str) -> list[Check]:
    """Their bounds are such that some periods fail and others pass."""
    most = {"hour": 2, "day": 3, "week": 15, "month": 33}
    return [{"rule": "row_count", "every": unit, "must_be": {"between": [1, most[unit]]}} for unit in units]


def datasets() -> dict[str, dict[str, Any]]:
    """Each names its table under `source`, and each check has an id."""

    def over(source: str, field: str, zone: str, checks: list[Check], **more: str) -> dict[str, Any]:
        return {"source": source, "time": {"field": field, "timezone": zone}, "checks": checks, **more}

    in_berlin: list[Check] = [
        *periodic_checks("day", "week", "month"),
        {"rule": "average", "field": "g", "every": "week", "group_by": ["f"], "must_be": {"above": 0}},
        {"rule": "unique", "field": "n", "every": "day"},
        {"rule": "duplicate_count", "field": "n", "every": "day", "group_by": ["flag"], "must_be": {"equal": 0}},
        {"rule": "sum", "field": "price", "every": "week", "must_change": {"between": ["-20%", "20%"]}},
        {"rule": "not_null", "field": "s", "recent": "10d"},
        {"rule": "row_count", "every": "day", "recent": "3d", "must_be": {"at_most": 2}},
    ]
    on_days: list[Check] = [
        *periodic_checks("day", "week", "month"),
        {"rule": "not_null", "field": "s", "recent": "9d"},
    ]
    learned: list[Check] = [
        {"id": "monitor", "rule": "monitor"},
        {"id": "recent-monitor", "rule": "monitor", "recent": "3d", "group_by": ["paid"], "fields": ["rate", "total"]},
        {"rule": "average", "field": "total", "every": "day", "must_be": "usual"},
    ]
    autumn, spring = "day > DATE '2025-06-01'", "day < DATE '2025-06-01'"
    found: dict[str, dict[str, Any]] = {
        "events": {"source": "events", "computed": {"folded": "UPPER(kind)"}, "checks": list(grouped_checks())},
        "copies": {"source": "copies", "checks": []},
        "days": over("events", "day", "Europe/Berlin", on_days),
        "utc": over("events", "naive", "UTC", periodic_checks("day", "week", "month")),
        "berlin": over("events", "zoned", "Europe/Berlin", in_berlin),
        "havana": over("events", "naive", "America/Havana", periodic_checks("day")),
        "repeated": over("nights", "zoned", "America/New_York", periodic_checks("hour"), filter=autumn),
        "missing": over("nights", "naive", "UTC", periodic_checks("hour"), filter=spring),
        "kathmandu": over("nights", "zoned", "Asia/Kathmandu", periodic_checks("hour", "day"), filter=spring),
        "loads": over("loads", "placed", "Europe/Berlin", learned),
        "timeless": {"source": "events", "checks": [{"rule": "monitor"}]},
    }
    found["days"]["time"]["due"] = "6h"
    for name, dataset in found.items():
        dataset["checks"] = [{"id": f"{name}-{it['rule']}-{at}", **it} for at, it in enumerate(dataset["checks"])]
    return found
