"""Requires that groups and periods get the same report inside each engine as on files, from few queries."""

import re
from collections.abc import Iterator, Mapping

from copied_sql import Cases, compare_statements
from engines import Engine, Row
from harness import Suite, Tally, difference

from warehouse import compare_dry_run, in_warehouse, is_same

PART = "groups"
# Each export logs in again, so only these are exported. The others' SQL has run already.
EXPORTED = ["events-null_count-1", "berlin-unique-4", "monitor"]
# The table's columns and collations, its latest time, the aggregates, repeated rows, common values, and failed rows.
MOST_MONITOR_QUERIES = 8


def differences(found: object, expected: object, path: str) -> Iterator[str]:
    """Snowflake's names are in upper case, so only the values of a group must have the same case."""
    if isinstance(found, dict) and isinstance(expected, dict):
        theirs = {key.lower(): value for key, value in found.items()}
        for key in theirs.keys() | expected.keys():
            yield from differences(theirs.get(key), expected.get(key), f"{path}.{key}")
    elif isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        for at, (one, other) in enumerate(zip(found, expected, strict=True)):
            yield from differences(one, other, f"{path}[{at}]")
    elif isinstance(found, str) and isinstance(expected, str) and ".group." not in path:
        if found.lower() != expected.lower():
            yield f"{path} is {found!r}, not {expected!r}"
    elif not is_same(found, expected):
        yield f"{path} is {found!r}"[:300] + f", not {expected!r}"[:300]


def queries(suite: Suite, check: str) -> list[str]:
    log = suite.call("check", "--debug", "--format", "json", "--select", check).stderr
    return [sql for sql in re.findall(r"statement \d+ to 'main': (.*)", log) if "SELECT" in sql]


def compare(cases: Cases, expected_rows: Mapping[str, list[Row]], engine: Engine, tally: Tally) -> None:
    compare_statements(cases, expected_rows, engine, tally)
    if engine.connection is None:
        compare_dry_run(cases, engine, tally, PART)
        return
    suite = in_warehouse(cases, engine)
    for name, check in suite.checks().items():
        ours = cases.checks[name]
        # A record is named by its row in a file, and by its values in a warehouse.
        left_out = {"sql"} | ({"anomalies"} if "series" not in ours else set())
        theirs, ours = ({key: it[key] for key in it.keys() - left_out} for it in (check, ours))
        fault = check["error"] or "; ".join(sorted(differences(theirs, ours, ""))[:4])
        if not fault and name in EXPORTED:
            fault = difference(suite.rows(name), expected_rows[name])
        tally.judge(engine, PART, f"{name}-inside", fault, check["sql"] or "")

    sent = queries(suite, "monitor")
    tally.judge(engine, PART, "few-queries", None if 0 < len(sent) <= MOST_MONITOR_QUERIES else "\n".join(sent))
    counts = [sql for sql in queries(suite, "berlin-not_null-7") if re.search(r'\bs"? IS NULL', sql, re.IGNORECASE)]
    is_bounded = counts and all(re.search(r'WHERE .*\b"?zoned"? >=? \w* ?\?', sql, re.IGNORECASE) for sql in counts)
    tally.judge(engine, PART, "literal-bound", None if is_bounded else f"no bound in {counts}")
