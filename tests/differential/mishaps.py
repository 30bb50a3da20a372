"""What can go wrong in a warehouse, and its unusual types, on a real PostgreSQL. A scenario asserts what it needs."""

import json
import os
import subprocess
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from engines import Postgres
from harness import Json, Suite, Tally
from interface import opened

NOT_NULL = {"id": "filled", "rule": "not_null", "field": "id"}


@dataclass
class Stage:
    binary: str
    engine: Postgres

    def execute(self, *statements: str) -> None:
        for statement in statements:
            self.engine.rows(statement)

    def suite(self, datasets: dict[str, Json], uri: str | None = None, **settings: str) -> Suite:
        """The URI comes from the environment, and a dataset without a path is the table of its name."""
        connection = {"driver": "postgresql", "uri": "${PG_URI}", **settings}
        for name, dataset in datasets.items():
            dataset |= {} if "path" in dataset else {"connection": "prod", "table": name}
        environment = {**self.engine.environment, "PG_URI": uri or self.engine.options["uri"]}
        document = {"connections": {"prod": connection}, "datasets": datasets}
        return Suite.write(self.binary, self.engine.folder / "rowcall.yaml", document, environment)


def assert_error(check: Json, *words: str) -> None:
    assert check["status"] == "error" and all(word in check["error"] for word in words), check


def no_secret_is_shown_or_stored(stage: Stage) -> None:
    good = stage.engine.options["uri"]
    refused, malformed = (good.replace(stage.engine.password, it) for it in ("wrong-s3cret", "%zz-s3cret"))
    for uri in (good, refused, malformed, refused.replace("postgresql:", "pg:")):
        suite = stage.suite({"parents": {"checks": [NOT_NULL, {"rule": "not_null", "field": "s"}]}}, uri)
        calls = [f"check --format {it}" for it in ("text", "json", "junit", "markdown")]
        calls += ["check --record", "check --dry-run", "sql filled", "rows filled", "triage list"]
        said = "".join(done.stdout + done.stderr for done in (suite.call(*call.split()) for call in calls)).encode()
        stored = b"".join(path.read_bytes() for path in (suite.path.parent / ".rowcall").iterdir())
        assert stored and not any(secret in said + stored for secret in (b"s3cret", stage.engine.password.encode()))
        assert suite.call("check").returncode == (1 if uri == good else 3)
    assert_error(
        stage.suite({"parents": {"checks": [NOT_NULL]}}, refused).checks()["filled"], "prod", "authentication failed"
    )


def a_missing_table_spares_the_others(stage: Stage) -> None:
    checks = stage.suite(
        {"absent": {"checks": [NOT_NULL | {"id": "lost"}]}, "parents": {"checks": [NOT_NULL]}}
    ).checks()
    assert_error(checks["lost"], "absent", "does not exist")
    assert checks["filled"]["status"] == "pass"


def one_bad_check_spares_the_shared_query(stage: Stage) -> None:
    bad = {"id": "bad", "rule": "expression", "expression": "CAST(s AS INT) > 0"}
    checks = stage.suite(
        {"parents": {"checks": [NOT_NULL, bad, {"id": "named", "rule": "not_null", "field": "s"}]}}
    ).checks()
    assert_error(checks["bad"], "abc")
    assert [checks["filled"]["status"], checks["named"]["value"]] == ["pass", 1]


def checks_share_one_scan(stage: Stage) -> None:
    """The view says so in the server's log each time that it is read."""
    stage.execute(
        "CREATE FUNCTION noted() RETURNS SETOF int LANGUAGE plpgsql "
        "AS $$ BEGIN RAISE LOG 'scanned'; RETURN NEXT 1; END $$",
        "CREATE VIEW watched AS SELECT noted() AS id",
    )
    checks = [{"rule": "range", "field": "id", "must_be": {"below": limit}} for limit in range(2, 30)]
    checks += [
        {"rule": rule, "field": "id", "must_be": {"equal": 1}, "filter": "id > 0"} for rule in ("sum", "unique_count")
    ]
    suite = stage.suite({"watched": {"checks": checks}})
    for arguments, scans in ((["--dry-run"], 0), ([], 1)):
        assert suite.call("check", *arguments).returncode == 0
        assert (stage.engine.folder / "server.log").read_text().count("LOG:  scanned") == scans


def a_slow_query_times_out_and_stops(stage: Stage) -> None:
    stage.execute("CREATE VIEW slow AS SELECT 1 AS id FROM pg_sleep(3600)")
    assert_error(stage.suite({"slow": {"checks": [NOT_NULL]}}, timeout="5s").checks()["filled"], "timed out")
    deadline = time.monotonic() + 60
    while stage.engine.rows("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"):
        assert time.monotonic() < deadline, "the query still runs"
        time.sleep(0.2)


def escape_cancels_a_query(stage: Stage) -> None:
    stage.execute("CREATE VIEW endless AS SELECT 1 AS id FROM pg_sleep(3600)")
    sleeping = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND query LIKE '%FROM endless%'"
    with opened(stage.suite({"endless": {"checks": [NOT_NULL]}})) as terminal:
        terminal.press("", lambda: stage.engine.rows(sleeping))
        terminal.press("\x1b", lambda: "cancelled" in terminal.text().lower() and not stage.engine.rows(sleeping))


def no_secret_reaches_the_screen(stage: Stage) -> None:
    uri = stage.engine.options["uri"].replace(stage.engine.password, "%zz-s3cret")
    with opened(stage.suite({"parents": {"checks": [NOT_NULL]}}, uri)) as terminal:
        terminal.press("", lambda: "could not be opened" in terminal.text())
        assert "***" in terminal.text() and b"s3cret" not in terminal.output


def a_lost_connection_is_an_error(stage: Stage) -> None:
    stage.execute("CREATE VIEW fatal AS SELECT 1 AS id WHERE pg_terminate_backend(pg_backend_pid())")
    checks = stage.suite({"fatal": {"checks": [NOT_NULL | {"id": "cut"}]}, "parents": {"checks": [NOT_NULL]}}).checks()
    assert_error(checks["cut"], "was lost")
    assert checks["filled"]["status"] == "pass"


def nothing_can_be_written(stage: Stage) -> None:
    stage.execute("CREATE SEQUENCE tickets", "CREATE VIEW writing AS SELECT nextval('tickets') AS id")
    assert_error(stage.suite({"writing": {"checks": [NOT_NULL]}}).checks()["filled"], "read-only")
    assert stage.engine.rows("SELECT is_called FROM tickets") == [(False,)]


def unusual_types_arrive_whole(stage: Stage) -> None:
    code, long = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "12345678901234567890.123456789012345"
    stage.execute(
        "CREATE TYPE mood AS ENUM ('calm', 'cross')",
        "CREATE DOMAIN cash AS numeric(8, 2)",
        'CREATE TABLE typed (id int, "Code" uuid, mood mood, doc jsonb, tags int[], free numeric, cash cash, gone int)',
        f"""INSERT INTO typed VALUES (1, '{code}', 'cross', '{{"a": 1}}', '{{1,2}}', {long}, 1.5, NULL),
        (2, NULL, 'calm', NULL, NULL, 1.50, 'NaN', 0)""",
    )
    checks = [
        {"id": "row", "rule": "not_null", "field": "gone"},
        {"id": "code", "rule": "regex", "field": "code", "not_pattern": "^a0ee"},
        {"id": "mood", "rule": "valid_values", "field": "mood", "allowed": ["calm", "glad"]},
        {"id": "doc", "rule": "any_not_null", "fields": ["doc", "tags"]},
        {"id": "free", "rule": "range", "field": "free", "must_be": {"at_most": 1.5}},
        {"id": "nan", "rule": "range", "field": "cash", "must_be": {"at_least": 0}},
        {"id": "least", "rule": "min_value", "field": "cash", "must_be": {"at_least": 0}},
    ]
    suite = stage.suite({"typed": {"key": ["id"], "checks": checks}})
    found = suite.checks()
    assert [found[name]["value"] for name in ("code", "mood", "doc", "free")] == [1, 1, 1, 1], found
    assert_error(found["nan"], "cash", "NaN")
    assert_error(found["least"], "cash", "NaN")
    rows = json.loads(suite.call("rows", "--format", "json", "row").stdout, parse_float=Decimal)
    expected = {"id": 1, "Code": code, "mood": "cross", "doc": {"a": 1}, "tags": [1, 2], "gone": None}
    assert rows == [expected | {"free": Decimal(long), "cash": Decimal("1.50")}], rows


def a_file_pairs_with_a_table(stage: Stage) -> None:
    (stage.engine.folder / "load.csv").write_text("id,s\n1,abc\n2,it's\n9,zzz\n")
    load = [
        {"id": "count", "rule": "row_count_reconciliation", "target": {"dataset": "parents"}},
        {"id": "total", "rule": "sum_reconciliation", "field": "id", "target": {"dataset": "parents"}},
        {
            "id": "loaded",
            "rule": "reference",
            "fields": ["id", "s"],
            "target": {"dataset": "parents", "fields": ["id", "s"]},
        },
    ]
    table = [{"id": "sent", "rule": "reference", "field": "id", "target": {"dataset": "load", "fields": ["id"]}}]
    suite = stage.suite({"load": {"path": "load.csv", "checks": load}, "parents": {"key": ["id"], "checks": table}})
    assert [check["value"] for check in suite.checks().values()] == [2, 3, 1, 3]
    assert [[row[0] for row in suite.rows(name)] for name in ("loaded", "sent")] == [[9], [3, 4, 5]]


def keys_move_up_to_the_limit(stage: Stage) -> None:
    stage.execute("CREATE VIEW many AS SELECT CAST(generate_series(1, 150000) AS bigint) AS id")
    check = {"id": "sent", "rule": "reference", "field": "id", "target": {"dataset": "load", "fields": ["id"]}}
    suite = stage.suite({"load": {"path": "keys.csv"}, "many": {"checks": [check]}})
    keys = "id\n" + "".join(f"{key}\n" for key in range(1, 100_001))
    (stage.engine.folder / "keys.csv").write_text(keys)
    assert suite.checks()["sent"]["value"] == 50_000
    (stage.engine.folder / "keys.csv").write_text(keys + "0\n")
    assert_error(suite.checks()["sent"], "100,000")


def memory_stays_flat(stage: Stage) -> None:
    def peak_mebibytes(rows: int) -> float:
        name = f"series_{rows}"
        columns = "id, CASE WHEN id % 10 > 0 THEN 'ann' END AS name, id % 1000 AS qty"
        stage.execute(
            f"CREATE VIEW {name} AS SELECT {columns} FROM (SELECT generate_series(1, {rows}) AS id) AS numbers"
        )
        checks = [{"rule": "not_null", "field": "name"}, {"rule": "average", "field": "qty", "must_be": {"above": 0}}]
        suite = stage.suite({name: {"key": ["id"], "checks": checks}})
        # A child of this process would start out as large as it is.
        measured = ["/usr/bin/time", "-f", "%M", *suite.command("check", "--format", "json")]
        done = subprocess.run(measured, env={**os.environ, **suite.environment}, capture_output=True, check=False)
        assert json.loads(done.stdout)["checks"][0]["failed_rows"] == rows // 10
        return int(done.stderr.split()[-1]) / 1024

    small, large = peak_mebibytes(10_000), peak_mebibytes(10_000_000)
    print(f"rowcall's peak memory is {small:.0f} MiB on 10,000 rows, and {large:.0f} MiB on 10,000,000")
    assert large < small * 1.25


SCENARIOS: list[Callable[[Stage], None]] = [
    no_secret_is_shown_or_stored,
    a_missing_table_spares_the_others,
    one_bad_check_spares_the_shared_query,
    checks_share_one_scan,
    a_slow_query_times_out_and_stops,
    escape_cancels_a_query,
    no_secret_reaches_the_screen,
    a_lost_connection_is_an_error,
    nothing_can_be_written,
    unusual_types_arrive_whole,
    a_file_pairs_with_a_table,
    keys_move_up_to_the_limit,
    memory_stays_flat,
]


def run(binary: str, engine: Postgres, tally: Tally) -> None:
    for scenario in SCENARIOS:
        try:
            scenario(Stage(binary, engine))
            fault = None
        except Exception:
            fault = traceback.format_exc(limit=-2)[:2000]
        tally.judge(engine, "mishaps", scenario.__name__, fault)
