"""What can go wrong in a warehouse, and its unusual types, on a real PostgreSQL. A scenario asserts what it needs."""

import json
import os
import re
import signal
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from engines import Postgres
from harness import Json, Suite, Tally, wait_until
from interface import opened

NOT_NULL = {"id": "filled", "rule": "not_null", "field": "id"}
SLEEPING = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"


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
        calls += [
            "check --debug",
            "rows --debug filled",
            "check --record",
            "check --dry-run",
            "sql filled",
            "rows filled",
            "triage list",
        ]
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


def text_that_looks_like_dates_has_no_order(stage: Stage) -> None:
    stage.execute("CREATE VIEW stays AS SELECT '31/12/2024' AS leaves, '01/01/2025' AS arrives, 'Ann' AS guest")
    conditions = {"dates": "leaves >= arrives", "words": "guest < 'B'"}
    checks = [{"id": name, "rule": "expression", "expression": sql} for name, sql in conditions.items()]
    suite = stage.suite({"stays": {"checks": checks}})
    assert_error(suite.checks()["dates"], "'leaves' is text that looks like dates")
    assert suite.checks()["words"]["status"] == "pass"
    assert suite.call("check", "--dry-run").stdout.count("LIMIT 20000") == 3
    declared = {"checks": checks, "read": {"types": {"leaves": "text", "arrives": "text"}}}
    assert stage.suite({"stays": declared}).checks()["dates"]["status"] == "pass"


def an_enum_or_json_is_not_ordered_as_text(stage: Stage) -> None:
    stage.execute(
        "CREATE TYPE urgency AS ENUM ('low', 'medium', 'high')",
        """CREATE VIEW requests AS SELECT 'high'::urgency AS level, '{"amount": "1000"}'::jsonb AS p""",
    )
    conditions = {"enum": "level <= 'medium'", "json": "p ->> 'amount' <= '500'"}
    checks = [{"id": name, "rule": "expression", "expression": sql} for name, sql in conditions.items()]
    found = stage.suite({"requests": {"checks": checks}}).checks()
    assert_error(found["enum"], "an order of its own")
    assert_error(found["json"], "made from 'p'")


def a_pass_that_saw_nothing_is_a_warning(stage: Stage) -> None:
    stage.execute(
        """CREATE VIEW sales AS SELECT 9 AS buyer, '{"qty": -1}'::jsonb AS p""",
        "CREATE VIEW buyers AS SELECT * FROM (VALUES (1), (NULL)) AS listed (id)",
        "CREATE VIEW banned AS SELECT 1 AS buyer WHERE FALSE",
    )
    orphans = "WITH known AS (SELECT id FROM buyers) SELECT * FROM sales WHERE buyer NOT IN (SELECT id FROM known)"
    checks: list[Json] = [
        {"rule": "custom_sql", "query": orphans},
        {"rule": "expression", "expression": "CAST(p ->> 'Qty' AS INTEGER) > 0"},
        {"rule": "not_exists_in", "field": "buyer", "target": {"dataset": "banned"}},
    ]
    found = stage.suite({"sales": {"checks": checks}, "buyers": {}, "banned": {}}).checks()
    assert [check["status"] for check in found.values()] == ["warn"] * 3, found


def addresses_and_infinity_are_what_they_show(stage: Stage) -> None:
    stage.execute(
        "CREATE VIEW leases AS SELECT '10.0.0.1'::inet AS ip, 'infinity'::timestamptz AS ends, 'infinity'::date AS day"
    )
    checks: list[Json] = [{"id": "ip", "rule": "valid_values", "field": "ip", "disallowed": ["10.0.0.1"]}]
    for field in ("ends", "day"):
        checks.append({"id": field, "rule": "max_value", "field": field, "must_be": {"at_most": "2030-01-01"}})
    found = stage.suite({"leases": {"checks": checks}}).checks()
    assert [check["status"] for check in found.values()] == ["fail"] * 3, found


def a_slow_query_times_out_and_stops(stage: Stage) -> None:
    stage.execute("CREATE VIEW slow AS SELECT 1 AS id FROM pg_sleep(3600)")
    assert_error(stage.suite({"slow": {"checks": [NOT_NULL]}}, timeout="5s").checks()["filled"], "timed out")
    wait_until(lambda: not stage.engine.rows(SLEEPING), "the query still runs")


def a_signal_cancels_the_query_of_every_command(stage: Stage) -> None:
    stage.execute("CREATE VIEW stuck AS SELECT 1 AS id FROM pg_sleep(3600)")
    suite = stage.suite({"stuck": {"checks": [NOT_NULL, NOT_NULL | {"id": "other", "rule": "unique"}]}})
    calls = ["check", "check --record", "rows filled", "sql filled", "explain filled", "check --format json"]
    for call, number in zip(calls, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP] * 2, strict=True):
        with suite.started(*call.split()) as process:
            wait_until(lambda: stage.engine.rows(SLEEPING), f"`{call}` sent no query")
            process.send_signal(number)
            assert process.communicate() == ("", "") and process.returncode == -number, call
        wait_until(lambda: not stage.engine.rows(SLEEPING), f"the query of `{call}` still runs")


def a_signal_ends_an_export_and_leaves_no_file(stage: Stage) -> None:
    """Counting the rows does not call the function, and fetching them does."""
    stage.execute(
        "CREATE FUNCTION nap() RETURNS int STABLE LANGUAGE sql AS 'SELECT 1 FROM pg_sleep(3600)'",
        "CREATE VIEW sleepy AS SELECT 1 AS id, nap() AS late",
    )
    check = {"id": "all", "rule": "custom_sql", "query": "SELECT * FROM sleepy"}
    suite = stage.suite({"sleepy": {"checks": [check]}})
    suite.path.write_text(suite.path.read_text() + "max_record_anomalies: 0\n")
    folder = stage.engine.folder / "exports"
    folder.mkdir()
    with suite.started("rows", "--output", str(folder / "rows.csv"), "all") as process:
        wait_until(lambda: any(folder.iterdir()) and stage.engine.rows(SLEEPING), "the export did not begin")
        process.terminate()
        assert process.wait() == -signal.SIGTERM and not any(folder.iterdir())
    wait_until(lambda: not stage.engine.rows(SLEEPING), "the query still runs")


def leaving_the_interface_cancels_a_query(stage: Stage) -> None:
    stage.execute("CREATE VIEW unending AS SELECT 1 AS id FROM pg_sleep(3600)")
    for how in ("q", "\x03", signal.SIGTERM, signal.SIGINT):
        with opened(stage.suite({"unending": {"checks": [NOT_NULL]}})) as terminal:
            terminal.press("", lambda: stage.engine.rows(SLEEPING))
            terminal.end(how)
        wait_until(lambda: not stage.engine.rows(SLEEPING), f"the query still runs after {how!r}")


def the_debug_log_has_each_statement_and_no_secret_or_cell(stage: Stage) -> None:
    password, uri = stage.engine.password, stage.engine.options["uri"]
    (stage.engine.folder / "names.csv").write_text("s\nabc\nprivate-cell\n")
    check = {"id": "known", "rule": "reference", "field": "s", "target": {"dataset": "names", "fields": ["s"]}}
    bad = {"id": "bad", "rule": "expression", "expression": "CAST(s AS INT) > 0"}
    for connection in ({"uri": uri}, {"options": {"uri": uri}}, {"uri": uri.replace(password, "${PASSWORD}")}):
        parents = {"connection": "prod", "table": "parents", "checks": [check, bad]}
        datasets = {"names": {"path": "names.csv"}, "parents": parents}
        document = {"connections": {"prod": {"driver": "postgresql", **connection}}, "datasets": datasets}
        environment = {**stage.engine.environment, "PASSWORD": password}
        log = (
            Suite.write(stage.binary, stage.engine.folder / "debug.yaml", document, environment)
            .call("check", "--debug")
            .stderr
        )
        sent = re.findall(r"statement (\d+) to 'prod': (.*)", log)
        assert any("FROM parents" in sql and "IN (?, ...)" in sql for _, sql in sent), log
        assert [number for number, _ in sent] == re.findall(r"statement (\d+) (?:took|stopped after) \d", log), log
        assert not any(hidden in log for hidden in (password, "private-cell", "abc")), log


def a_parquet_export_loses_no_value(stage: Stage) -> None:
    fine, huge = "0.12345678901234567891", "1" + "0" * 40 + ".5"
    stage.execute(
        "CREATE TABLE exact (id int, fine numeric, odd numeric(8, 2), huge numeric, closes time)",
        f"INSERT INTO exact VALUES (NULL, {fine}, 'NaN', {huge}, '24:00'), (NULL, 2, 1.5, 1, '18:00')",
    )
    suite = stage.suite({"exact": {"checks": [NOT_NULL]}})
    assert [(*row[1:3], row[4]) for row in suite.rows("filled")] == [
        (Decimal(fine), "NaN", "24:00:00"),
        (2, "1.50", "18:00:00"),
    ]
    notes = suite.call("rows", "--format", "parquet", "--output", os.devnull, "filled").stderr
    assert "'odd' is written as text" in notes and "'huge' has numbers of over 38 digits" in notes, notes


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


def a_group_is_one_however_its_number_is_spelled(stage: Stage) -> None:
    """The statement that counts rows names the group 1.5, and the one that finds repeats names it 1.50."""
    stage.execute(
        "CREATE TABLE spelled (id int, rate numeric)",
        "INSERT INTO spelled VALUES (1, 1.5), (2, 1.50), (2, 1.50), (3, 'NaN'), (3, 'NaN'), (4, 2)",
    )
    suite = stage.suite(
        {"spelled": {"checks": [{"id": "once", "rule": "unique", "field": "id", "group_by": ["rate"]}]}}
    )
    assert suite.checks()["once"]["value"] == 2 and [row[0] for row in suite.rows("once")] == [2, 2, 3, 3]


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


def keys_move_or_are_fetched(stage: Stage) -> None:
    stage.execute("CREATE VIEW numerous AS SELECT CAST(generate_series(1, 150000) AS bigint) AS id")
    check = {"id": "sent", "rule": "reference", "field": "id", "target": {"dataset": "load", "fields": ["id"]}}
    suite = stage.suite({"load": {"path": "keys.csv"}, "numerous": {"checks": [check]}})
    keys = "id\n" + "".join(f"{key}\n" for key in range(1, 100_001))
    (stage.engine.folder / "keys.csv").write_text(keys)
    assert suite.checks()["sent"]["value"] == 50_000
    (stage.engine.folder / "keys.csv").write_text(keys + "0\n")
    assert suite.checks()["sent"]["value"] == 50_000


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
    text_that_looks_like_dates_has_no_order,
    an_enum_or_json_is_not_ordered_as_text,
    a_pass_that_saw_nothing_is_a_warning,
    addresses_and_infinity_are_what_they_show,
    a_slow_query_times_out_and_stops,
    escape_cancels_a_query,
    a_signal_cancels_the_query_of_every_command,
    a_signal_ends_an_export_and_leaves_no_file,
    leaving_the_interface_cancels_a_query,
    the_debug_log_has_each_statement_and_no_secret_or_cell,
    a_parquet_export_loses_no_value,
    no_secret_reaches_the_screen,
    a_lost_connection_is_an_error,
    nothing_can_be_written,
    unusual_types_arrive_whole,
    a_group_is_one_however_its_number_is_spelled,
    a_file_pairs_with_a_table,
    keys_move_or_are_fetched,
    memory_stays_flat,
]


def run(binary: str, engine: Postgres, tally: Tally) -> None:
    for scenario in SCENARIOS:
        tally.attempt(engine, "mishaps", scenario, Stage(binary, engine))
