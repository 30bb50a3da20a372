"""What is special to one ADBC driver, tried through the real one. A scenario asserts what it needs."""

import datetime as dt
import json
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa
from bigquery_server import serving
from engines import Engine
from harness import PATIENCE_SECONDS, Json, Suite, Tally


@dataclass
class Stage:
    binary: str
    engine: Engine

    def suite(self, table: str, checks: list[Json], connection: Json | None = None, **environment: str) -> Suite:
        dataset = {"connection": "main", "table": table, "checks": checks}
        document = {"connections": {"main": connection or self.engine.connection}, "datasets": {"t": dataset}}
        path = self.engine.folder / "drivers.yaml"
        return Suite.write(self.binary, path, document, self.engine.environment | environment)


def a_timestamp_of_two_places_keeps_its_year(stage: Stage) -> None:
    moment = dt.datetime(2025, 6, 1, 12, 0, 0, 250_000)
    stage.engine.load("coarse", pa.table({"at": pa.array([moment], pa.timestamp("ms"))}))
    checks: list[Json] = [
        {"id": "fresh", "rule": "freshness", "field": "at", "max_age": "1d"},
        {"id": "all", "rule": "expression", "expression": "at IS NULL"},
    ]
    suite = stage.suite("coarse", checks)
    assert suite.checks()["fresh"]["status"] == "fail" and suite.rows("all") == [(moment,)]


def an_integer_past_64_bits_is_exported(stage: Stage) -> None:
    numbers = [Decimal(1), Decimal(2**63), Decimal(10**38 - 1)]
    stage.engine.load("wide", pa.table({"n": pa.array(numbers, pa.decimal128(38, 0))}))
    assert stage.suite("wide", [{"id": "all", "rule": "expression", "expression": "n IS NULL"}]).rows("all") == [
        (number,) for number in numbers
    ]


def a_password_in_an_option_stays_out_of_the_debug_log(stage: Stage) -> None:
    done = stage.suite("parents", [{"rule": "not_null", "field": "id"}]).call("check", "--debug")
    assert done.returncode == 0 and "FROM parents" in done.stderr and "p4ss" not in done.stderr, done.stderr


def the_library_in_the_python_package_is_explained(stage: Stage) -> None:
    (check,) = stage.suite("parents", [{"rule": "not_null", "field": "id"}], LD_PRELOAD="").checks().values()
    assert "only inside Python" in check["error"] and "libduckdb" in check["error"], check


def a_signal_stops_a_long_query(stage: Stage) -> None:
    """The log shows that the driver's call came back before the process ended."""
    stage.engine.define("CREATE VIEW vast AS SELECT id FROM RANGE(1000000000000) AS numbers (id)")
    with stage.suite("vast", [{"rule": "expression", "expression": "id % 7 < 7"}]).started(
        "check", "--debug"
    ) as process:
        assert process.stderr and any("COUNT(" in line for line in process.stderr)
        # A signal that came before the statement had started would have nothing to stop.
        time.sleep(2)
        process.send_signal(signal.SIGTERM)
        log = process.stderr.read()
        assert process.wait() == -signal.SIGTERM and "has not ended" not in log and "can't cancel" not in log, log
    # Spark has one core here, so this gets its answer only if the first query has stopped.
    patient = {**(stage.engine.connection or {}), "timeout": f"{PATIENCE_SECONDS}s"}
    assert stage.suite("parents", [{"rule": "not_null", "field": "id"}], patient).call("check").returncode == 0


def bigquery_lists_columns_without_a_query(stage: Stage) -> None:
    declared = {"id": "INTEGER", "price": "NUMERIC", "local": "DATETIME", "instant": "TIMESTAMP", "doc": "JSON"}
    fields = [{"name": name, "type": kind} for name, kind in declared.items()]
    fields.append({"name": "tags", "type": "STRING", "mode": "REPEATED"})
    checks: list[Json] = [{"rule": "expression", "expression": "local < instant AND price * price > 1"}]
    connection = {"driver": "bigquery", "uri": "bigquery:///my-project?DatasetId=sales"}
    with serving(stage.engine.folder, {"my-project/datasets/sales/tables/orders": fields}) as environment:
        for table in ("orders", "sales.orders", "`my-project.sales.orders`"):
            done = stage.suite(table, checks, connection, **environment).call("check", "--dry-run")
            assert "CAST(local AS DATETIME) >= DATETIME(instant, 'UTC')" in done.stdout.replace(" < ", " >= "), done
            # Only a product of more than nine places needs this type.
            assert "BIGNUMERIC" in done.stdout, done
        report = stage.suite("orders", checks, connection, **environment).report()
        types = [field["type"] for field in report["datasets"][0]["fields"]]
        assert types == ["integer", "decimal", "timestamp", "timestamp", "nested", "nested"], json.dumps(report)
        unusual = connection | {"uri": "bigquery:///my-project?OAuthType=1"}
        (check,) = stage.suite("orders", checks, unusual, **environment).checks().values()
        assert "dbc install bigquery" in check["error"], check


SCENARIOS: dict[str, list[Callable[[Stage], None]]] = {
    "fakesnow": [
        a_timestamp_of_two_places_keeps_its_year,
        an_integer_past_64_bits_is_exported,
        a_password_in_an_option_stays_out_of_the_debug_log,
    ],
    "duckdb": [the_library_in_the_python_package_is_explained, a_signal_stops_a_long_query],
    "spark": [a_signal_stops_a_long_query],
    "zetasql": [bigquery_lists_columns_without_a_query],
}


def run(binary: str, engine: Engine, tally: Tally) -> None:
    for scenario in SCENARIOS.get(engine.name, []):
        tally.attempt(engine, "drivers", scenario, Stage(binary, engine))
