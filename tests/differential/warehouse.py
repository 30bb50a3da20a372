"""Runs the rules' checks inside each engine through the binary, and requires the report that the files give."""

import json
import math
import re
from collections.abc import Iterator, Mapping

import yaml
from copied_sql import REFUSAL, Cases
from engines import DuckDb, Engine, EngineError, Row, Served
from harness import Json, Suite, Tally, difference

PART = "warehouse"
CLOSED_PORT = 15999
FIGURES = ["status", "value", "evaluated_rows", "failed_rows", "source_value", "target_value"]

# Each makes a table `collated`, whose text ignores letter case.
CODES = "(VALUES (1, 'GB'), (2, 'gb'), (3, 'GB')) AS codes (id, code)"
COLLATED = {
    "duckdb": [f"CREATE VIEW collated AS SELECT id, code COLLATE NOCASE AS code FROM {CODES}"],
    "spark": [f"CREATE VIEW collated AS SELECT id, code COLLATE UTF8_LCASE AS code FROM {CODES}"],
    "postgresql": [
        "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)",
        f"CREATE VIEW collated AS SELECT id, code COLLATE caseless AS code FROM {CODES}",
    ],
}


def in_warehouse(cases: Cases, engine: Engine, dialect: str | None = None) -> Suite:
    assert engine.connection
    datasets = {
        name: {"connection": "main", "table": dataset["source"]}
        | {key: dataset[key] for key in dataset.keys() - {"source"}}
        for name, dataset in cases.datasets.items()
    }
    connection = engine.connection | ({"dialect": dialect} if dialect else {})
    document = {"connections": {"main": connection}, "max_record_anomalies": 10_000, "datasets": datasets}
    return Suite.write(cases.binary, engine.folder / f"{dialect or PART}.yaml", document, engine.environment)


def is_same(found: object, expected: object) -> bool:
    if isinstance(found, int | float) and isinstance(expected, float):
        return math.isclose(found, expected, rel_tol=1e-10)
    return found == expected


def faults(found: Json, expected: Json, ids: list[int]) -> Iterator[str]:
    if found["error"]:
        yield found["error"]
        return
    for figure in FIGURES:
        if not is_same(found.get(figure), expected.get(figure)):
            yield f"{figure} is {found.get(figure)!r}, not {expected.get(figure)!r}"

    # Snowflake's names are in upper case.
    def records(check: Json) -> list[tuple[object, str]]:
        anomalies = [anomaly for anomaly in check["anomalies"] if anomaly["kind"] == "record"]
        keys = [ids[it["row"] - 1] if it.get("row") else next(iter(it["key"].values())) for it in anomalies]
        return [(key, anomaly["message"].lower()) for key, anomaly in zip(keys, anomalies, strict=True)]

    if records(found) != records(expected):
        yield f"its records differ in {sorted(set(records(found)) ^ set(records(expected)))[:4]}"


def compare(cases: Cases, expected_rows: Mapping[str, list[Row]], engine: Engine, tally: Tally) -> None:
    if engine.connection is None:
        compare_dry_run(cases, engine, tally)
        return
    tally.judge(engine, PART, "missing-table", fault_when_spoilt(cases, engine, "table: parents", "table: absent"))
    if isinstance(engine, Served):
        tally.judge(engine, PART, "closed-port", fault_when_spoilt(cases, engine, str(engine.port), str(CLOSED_PORT)))
    if engine.name in COLLATED:
        tally.judge(engine, PART, "collation", fault_under_collation(cases, engine))
    suite = in_warehouse(cases, engine)
    exported = set()
    for name, check in suite.checks().items():
        if REFUSAL in (check["error"] or ""):
            tally.count(engine.name, PART, "refused")
            continue
        ids = cases.tables[cases.datasets[check["dataset"]]["source"]]["id"].to_pylist()
        fault = "; ".join(faults(check, cases.checks[name], ids))
        # Record anomalies have named the failed rows of row rules, so each of those is exported only once.
        kind = (check["dataset"], check["rule"]) if any(it["kind"] == "record" for it in check["anomalies"]) else name
        if not fault and name in expected_rows and kind not in exported:
            exported.add(kind)
            try:
                fault = difference(suite.rows(name), expected_rows[name]) or ""
            except AssertionError as error:
                fault = str(error)
        tally.judge(engine, PART, name, fault, cases.checks[name]["sql"] or json.dumps(check["fields"]))


def fault_under_collation(cases: Cases, engine: Engine) -> str | None:
    for statement in COLLATED[engine.name]:
        engine.define(statement)
    expected: list[tuple[Json, int]] = [
        ({"rule": "valid_values", "field": "code", "allowed": ["GB"]}, 1),
        ({"rule": "regex", "field": "code", "pattern": "^G"}, 1),
        ({"rule": "unique", "field": "code"}, 2),
        ({"rule": "row_count", "group_by": ["code"], "must_be": {"equal": 0}}, 2),
        ({"rule": "unique_count", "field": "code", "must_be": {"equal": 1}}, 2),
        ({"rule": "reference", "field": "code", "target": {"dataset": "collated", "filter": "id = 2"}}, 2),
        ({"rule": "expression", "expression": "code < 'a' AND code LIKE 'G%'"}, 1),
        ({"rule": "custom_sql", "query": "SELECT code, COUNT(*) AS n FROM collated GROUP BY code"}, 2),
        ({"id": "star", "rule": "custom_sql", "query": "SELECT DISTINCT * FROM (SELECT code FROM collated) AS c"}, 2),
    ]
    dataset = {"connection": "main", "table": "collated", "key": ["id"], "checks": [check for check, _ in expected]}
    document = {"connections": {"main": engine.connection}, "datasets": {"collated": dataset}}
    suite = Suite.write(cases.binary, engine.folder / "collated.yaml", document, engine.environment)
    found = [check["error"] or check["value"] for check in suite.checks().values()]
    return None if found == [value for _, value in expected] else str(found)


def fault_when_spoilt(cases: Cases, engine: Engine, right: str, wrong: str) -> str | None:
    """With a wrong setting every check is an error, and no driver's log or password gets out."""
    suite = in_warehouse(cases, engine)
    document = yaml.safe_load(suite.path.read_text().replace(right, wrong))
    document["connections"]["main"]["timeout"] = "10s"
    document["datasets"] = {"parents": document["datasets"]["parents"]}
    done = Suite.write(suite.binary, suite.path, document, suite.environment).call("check", "--format", "json")
    errors = [check["error"] or "" for check in json.loads(done.stdout)["checks"]]
    is_clear = done.returncode == 3 and all("the connection 'main'" in error for error in errors)
    return None if is_clear and not done.stderr and "p4ss" not in done.stdout else f"{errors}, {done.stderr}"


def compare_dry_run(cases: Cases, engine: Engine, tally: Tally, part: str = PART) -> None:
    """For an engine without a driver. DuckDB lends its columns, and each statement must give DuckDB's figures."""
    lender = DuckDb(engine.folder)
    lender.start()
    lender.load_all(cases.tables)
    theirs, ours = (statements(in_warehouse(cases, lender, dialect)) for dialect in (engine.dialect, "duckdb"))
    assert ours, "the dry run printed no statement"
    for at, (sql, reference) in enumerate(zip(theirs, ours, strict=True)):
        try:
            found, expected = engine.rows(sql), lender.rows(reference)
        except EngineError as error:
            tally.judge(engine, part, f"statement-{at}", str(error)[:500], sql)
            continue
        if len(expected) != 1 or len(found) != 1:
            tally.judge(engine, part, f"statement-{at}", difference(found, expected), sql)
            continue
        for column, pair in enumerate(zip(found[0], expected[0], strict=True)):
            tally.judge(engine, part, f"statement-{at}-m{column + 1}", difference([pair[:1]], [pair[1:]]), sql)
    lender.stop()


def statements(suite: Suite) -> list[str]:
    done = suite.call("check", "--dry-run")
    assert done.returncode == 0, done.stderr
    return [sql for sql in re.split(r";\n", done.stdout) if "SELECT" in sql]
