"""`written_for`: on a file SQL gives what its engine gives for the same text, and a connection gets it as written."""

import datetime as dt
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from copied_sql import REFUSAL
from engines import DuckDb, Engine, EngineError, Row
from harness import Json, Suite, Tally, difference, write_tables

PART = "written_for"
TABLE = pa.table(
    {
        "id": [1, 2, 3, 4, 5],
        "kind": ["p", "p", "q", "q", None],
        "a": ["x", "x_y", " x\t", None, "x\\y"],
        "b": [None, "z", "", "w", "v"],
        "n": [7, -7, 0, 515, None],
        "m": [2, 3, None, 0, -1],
        "fee": [0.0004, 2.675, -2.5, 1234567.89, None],
        "amount": ["12", "1.5", " 7 ", "n/a", None],
        "phone": ["1-2-3", "10-20", "555", "", None],
        "clean": ["05/01/2024", "29/02/2024", "31/12/1999", "01/07/2025", None],
        "dirty": ["5/1/2024", "30/02/2024", "2024-01-05", "none", None],
        "born": [dt.date(2024, 1, 7), dt.date(2023, 12, 31), dt.date(2024, 2, 29), dt.date(2021, 1, 2), None],
        "seen": [
            dt.datetime(2024, 3, 10, 2, 30),
            dt.datetime(2024, 11, 3, 1, 30, 15, 250_000),
            dt.datetime(2024, 4, 9, 23, 59, 59),
            dt.datetime(2023, 12, 31, 12, 0),
            None,
        ],
    }
)
# For each dialect, a condition that only the engine itself can evaluate. It is FALSE for the row with the id 2.
OWN_CONDITIONS = {
    "postgres": "initcap(a) !~~ 'X\\_Y' -- not; a statement",
    "databricks": "forall(array(n), it -> it <> -7)",
    "snowflake": "REVERSE(a) <> 'y_x' // not; a statement",
    "duckdb": "list_sum([n, 7]) <> 0",
}


def queries(dialect: str) -> list[str]:
    found, applies = [], False
    for line in Path(__file__).with_name("written_for_cases.sql").read_text().splitlines():
        if line.startswith("--"):
            applies = dialect in line.split()
        elif applies:
            found.append(line if line.startswith("SELECT") else f"SELECT id, {line} AS v FROM own")
    return found


def answer(engine: Engine, sql: str) -> list[Row] | str:
    try:
        return engine.rows(sql)
    except EngineError as error:
        return str(error)[:300]


def on_files(binary: str, engine: Engine, tally: Tally, written_for: str) -> None:
    """The copied SQL must return rowcall's rows. Where the text is the engine's own, so must the text."""
    write_tables(engine.folder / PART, {"own": TABLE})
    texts = queries(written_for)
    checks = [{"id": str(at), "rule": "custom_sql", "query": text} for at, text in enumerate(texts)]
    dataset = {"path": f"{PART}/own.parquet", "table": "own", "checks": checks}
    document = {"written_for": written_for, "dialect": engine.dialect, "datasets": {"own": dataset}}
    suite = Suite.write(binary, engine.folder / f"{PART}.yaml", document)
    for text, (name, check) in zip(texts, suite.checks().items(), strict=True):
        # The emulator has DuckDB's meaning for much of this, so it is no judge of Snowflake's.
        theirs = answer(engine, text) if written_for == engine.dialect != "snowflake" else None
        if check["error"]:
            if theirs is not None:
                tally.judge(engine, PART, text, None if isinstance(theirs, str) else check["error"])
            continue
        ours = suite.rows(name)
        if theirs is not None:
            tally.judge(engine, PART, text, theirs if isinstance(theirs, str) else difference(theirs, ours), text)
        if not check["sql"]:
            assert REFUSAL in suite.call("sql", name).stderr, text
            tally.count(engine.name, PART, "refused")
            continue
        copied = answer(engine, check["sql"])
        fault = copied if isinstance(copied, str) else difference(copied, ours)
        tally.judge(engine, PART, f"copied from {written_for}: {text}", fault, check["sql"])


@dataclass
class Stage:
    binary: str
    engine: Engine

    def suite(self, checks: list[Json], **dataset: object) -> Suite:
        own = {"connection": "main", "table": "own", "key": ["id"], "checks": checks, **dataset}
        document = {
            "written_for": self.engine.dialect,
            "vars": {"odd": "x\\' OR 1 = 1 --"},
            "connections": {"main": self.engine.connection},
            "datasets": {"own": own},
        }
        return Suite.write(self.binary, self.engine.folder / "verbatim.yaml", document, self.engine.environment)


def any_function_works_and_its_rows_can_be_browsed(stage: Stage) -> None:
    condition = OWN_CONDITIONS[stage.engine.dialect]
    suite = stage.suite([{"id": "own", "rule": "expression", "expression": condition}])
    check = suite.checks()["own"]
    assert check["value"] == 1 and [name.lower() for name in check["fields"]] in (["a"], ["n"]), check
    assert [row[0] for row in suite.rows("own")] == [2] == [row[0] for row in stage.engine.rows(check["sql"])]
    assert suite.call("explain", "own").returncode == 0


def filters_and_computed_fields_reach_every_check(stage: Stage) -> None:
    checks: list[Json] = [
        {"rule": "expression", "expression": "LENGTH(backwards) < 3 AND own.id > 0"},
        {"rule": "max_value", "field": "size", "must_be": {"equal": 0}},
        {"rule": "reference", "field": "backwards", "target": {"dataset": "own", "fields": ["a"]}},
        {"rule": "custom_sql", "query": "WITH it AS (SELECT * FROM own) SELECT id FROM it WHERE size = 3;"},
        {"rule": "custom_sql", "returns": "number", "query": "SELECT COUNT(*) FROM own", "must_be": {"equal": 0}},
        {"rule": "row_count", "filter": "a <> '${odd}' AND id = 1", "must_be": {"equal": 0}},
    ]
    computed = {"backwards": "REVERSE(a)", "size": "LENGTH(backwards)"}
    found = stage.suite(checks, filter="id IN (1, 2, 3) OR id < 0", computed=computed).checks().values()
    assert [check["error"] or check["value"] for check in found] == [2, 3, 2, 2, 3, 1], json.dumps(list(found))


def a_query_dataset_is_not_the_table_of_its_name(stage: Stage) -> None:
    checks: list[Json] = [{"rule": "custom_sql", "query": "SELECT * FROM own WHERE n < -100"}]
    own = {"connection": "main", "query": "SELECT id, -n AS n FROM own", "checks": checks}
    document = {
        "written_for": stage.engine.dialect,
        "connections": {"main": stage.engine.connection},
        "datasets": {"own": own},
    }
    suite = Suite.write(stage.binary, stage.engine.folder / "verbatim.yaml", document, stage.engine.environment)
    assert [check["error"] or check["value"] for check in suite.checks().values()] == [1]


def a_query_that_cannot_fail_is_refused(stage: Stage) -> None:
    counted: Json = {"id": "own", "rule": "custom_sql", "query": "SELECT COUNT(*) FROM own", "must_be": {"at_most": 2}}
    assert "can't fail" in (stage.suite([counted]).checks()["own"]["error"] or "")


def a_view_over_parquet_shows_its_nan(stage: Stage) -> None:
    assert isinstance(stage.engine, DuckDb)
    path = stage.engine.parquet("prices", pa.table({"id": [1, 2, 3], "price": [1.0, float("nan"), 2.0]}))
    stage.engine.define(f"CREATE OR REPLACE VIEW prices AS FROM '{path}'")
    checks: list[Json] = [{"id": "own", "rule": "range", "field": "price", "must_be": {"between": [0, 10]}}]
    suite = stage.suite(checks, table="prices")
    assert suite.checks()["own"]["value"] == 1 and [row[0] for row in suite.rows("own")] == [2]


def only_one_expression_or_query_is_sent(stage: Stage) -> None:
    queries = [
        "DROP TABLE own",
        "SELECT 1; DROP TABLE own",
        "WITH gone AS (DELETE FROM own RETURNING *) SELECT * FROM gone",
        "SELECT * INTO copy FROM own",
        "SELECT 1) AS one, (SELECT 2",
    ]
    checks = [{"rule": "custom_sql", "query": query} for query in queries]
    checks += [{"rule": "expression", "expression": it} for it in ("n > 0) OR (TRUE", "n > 0, m > 0", "a = 'x")]
    done = stage.suite(list(checks)).call("check", "--format", "json", "--debug")
    errors = [check["error"] or "" for check in json.loads(done.stdout)["checks"]]
    assert all(error.startswith(("invalid SQL", "only a query")) for error in errors), errors
    assert "AS result" not in done.stderr, done.stderr


def the_engines_error_has_its_cause_and_place(stage: Stage) -> None:
    checks: list[Json] = [{"rule": "expression", "expression": it} for it in ("n > 0 AND nowhere > 1", "n > -9")]
    wrong, right = stage.suite(checks).checks().values()
    assert "nowhere" in wrong["error"].lower() and right["status"] == "pass", (wrong, right)
    if stage.engine.name != "fakesnow":
        *_, line, mark = wrong["error"].splitlines()
        assert line[mark.index("^") :].startswith("nowhere"), wrong["error"]


SCENARIOS: list[Callable[[Stage], None]] = [
    any_function_works_and_its_rows_can_be_browsed,
    filters_and_computed_fields_reach_every_check,
    a_query_dataset_is_not_the_table_of_its_name,
    a_query_that_cannot_fail_is_refused,
    only_one_expression_or_query_is_sent,
    the_engines_error_has_its_cause_and_place,
]


def run(binary: str, engine: Engine, tally: Tally) -> None:
    engine.load("own", TABLE)
    # Between them, these two use every function that the printers have for the other dialects' sake.
    for written_for in dict.fromkeys([engine.dialect, "postgres", "bigquery"]):
        on_files(binary, engine, tally, written_for)
    for scenario in SCENARIOS if engine.connection else []:
        tally.attempt(engine, PART, scenario, Stage(binary, engine))
    if isinstance(engine, DuckDb):
        tally.attempt(engine, PART, a_view_over_parquet_shows_its_nan, Stage(binary, engine))
