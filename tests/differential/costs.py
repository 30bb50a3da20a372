"""What a run reads in a warehouse, and `init` on its tables. A scenario asserts what it needs."""

import datetime as dt
import json
import os
import re
import subprocess
from collections.abc import Callable

import pyarrow as pa
import yaml
from bigquery_server import JOBS, serving
from drivers import Stage
from engines import Engine
from harness import NOW, Json, Suite, Tally, write_tables

PART = "costs"
ROWS = 240
EVENTS = pa.table(
    {
        "id": list(range(ROWS)),
        "day": [dt.date(2025, 12, 31) - dt.timedelta(days=at // 4) for at in range(ROWS)],
        "kind": [None if at % 7 == 0 else "ab"[at % 2] for at in range(ROWS)],
        "size": [at % 10 for at in range(ROWS)],
        "bulky": [f"text {at}" for at in range(ROWS)],
    }
)
ROW_RULES: list[Json] = [
    {"rule": "not_null", "field": "kind"},
    {"rule": "range", "field": "size", "must_be": {"below": 8}, "filter": "kind = 'a'"},
    {"rule": "expression", "expression": "size <> 3"},
]


def sent(stage: Stage, checks: list[Json], **settings: object) -> tuple[list[str], list[str]]:
    """The statements of a run that read rows, and those of a dry run. Its report must be that of the same file."""
    write_tables(stage.engine.folder / PART, {"events": EVENTS})
    places: list[Json] = [{"path": f"{PART}/events.parquet"}, {"connection": "main", "table": "events"}]
    reports = []
    for place in places:
        dataset = {**place, "key": ["id"], "time": "day", "checks": checks, **settings}
        document = {"connections": {"main": stage.engine.connection}, "max_record_anomalies": 5}
        path = stage.engine.folder / f"{PART}.yaml"
        suite = Suite.write(stage.binary, path, document | {"datasets": {"t": dataset}}, stage.engine.environment)
        done = suite.call("check", "--format", "json", "--debug")
        report = json.loads(done.stdout)
        figures = [(it["error"], it["value"], it["notes"], len(it["anomalies"])) for it in report["checks"]]
        keys = [[*each["key"].values()] for it in report["checks"] for each in it["anomalies"] if each.get("key")]
        reports.append((report["datasets"][0]["rows"], figures, keys))
    assert reports[0] == reports[1], reports
    statements = re.findall(r"statement \d+ to 'main': (SELECT .*)", done.stderr.lower(), re.IGNORECASE)
    planned = re.sub(r"(?m)^--.*", "", suite.call("check", "--dry-run").stdout).split(";")[:-1]
    return [it for it in statements if "events" in it and not re.search("describe|limit 0", it)], planned


def failed_rows_share_one_query_of_the_needed_columns(stage: Stage) -> None:
    statements, planned = sent(stage, ROW_RULES)
    assert sum("order by" in it for it in statements) == 1 and len(planned) == 2, statements
    assert "bulky" not in "".join(statements), statements
    statements, _ = sent(stage, [ROW_RULES[0], {"rule": "unique", "field": "size"}])
    assert "bulky" not in "".join(statements), statements


def a_filter_stands_where_it_prunes(stage: Stage) -> None:
    for filters in (["day >= '2025-12-20' AND kind = 'a'", "TRUE"], ["kind = 'a'", "kind = 'b'"]):
        checks = [{"rule": "sum", "field": "size", "filter": it, "must_be": {"equal": 0}} for it in filters]
        statements, planned = sent(stage, list(checks))
        column = filters[0].split()[0]
        assert len(statements) == len(planned) and any(column in it.partition("where")[2] for it in statements)


def recent_reads_no_column_in_full(stage: Stage) -> None:
    checks = [ROW_RULES[0], {"rule": "row_count", "every": "day", "must_be": {"at_least": 4}}]
    statements, _ = sent(stage, checks, recent="2d")
    assert all("where" in it or re.match(r"select count\(\*\) as \S+ from", it) for it in statements), statements
    # The latest rows are older than the first look back.
    sent(stage, checks, recent="2d", filter="id >= 120")


def init_suggests_checks_that_hold(stage: Stage) -> None:
    folder, connection = stage.engine.folder, stage.engine.connection
    known = Suite.write(stage.binary, folder / "connections.yaml", {"connections": {"main": connection}})
    output = folder / "suggested.yaml"
    command = [stage.binary, "init", "--connection", "main", "--suite", str(known.path), "even*", "--now", NOW]
    environment = {**os.environ, **stage.engine.environment}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "p4ss" not in done.stdout, done
    document = yaml.safe_load(done.stdout)
    dataset = document["datasets"]["events"]
    assert document["written_for"] == stage.engine.dialect and dataset["key"][0].lower() == "id", done.stdout
    suite = Suite.write(stage.binary, output, document | {"connections": {"main": connection}}, environment)
    statuses = [check["status"] for check in suite.checks().values()]
    assert len(statuses) > 3 and not {"fail", "error"} & set(statuses), statuses


def bigquery_gets_a_cap_and_a_time_out(stage: Stage) -> None:
    uri = "bigquery:///my-project?DatasetId=sales"
    connection = {"driver": "bigquery", "uri": uri, "max_bytes_billed": "1.5GB", "timeout": "90s"}
    tables = {"my-project/datasets/sales/tables/orders": [{"name": "id", "type": "INTEGER"}]}
    with serving(stage.engine.folder, tables) as environment:
        JOBS.clear()
        stage.suite("orders", [{"rule": "not_null", "field": "id"}], connection, **environment).report()
    counting = [job for job in map(json.dumps, JOBS) if "COUNT" in job]
    assert counting and all('"maximumBytesBilled": "1500000000"' in job for job in counting), JOBS
    assert all('"jobTimeoutMs": "90000"' in job for job in counting), JOBS


SCENARIOS: list[Callable[[Stage], None]] = [
    failed_rows_share_one_query_of_the_needed_columns,
    a_filter_stands_where_it_prunes,
    recent_reads_no_column_in_full,
    init_suggests_checks_that_hold,
]


def run(binary: str, engine: Engine, tally: Tally) -> None:
    engine.load("events", EVENTS)
    for scenario in SCENARIOS if engine.connection else [bigquery_gets_a_cap_and_a_time_out]:
        tally.attempt(engine, PART, scenario, Stage(binary, engine))
