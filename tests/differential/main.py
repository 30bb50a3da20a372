"""The differential suite. Start it with `run`, which installs the engines and shuts out the network."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import costs
import diffs
import drivers
import edge_cases
import group_cases
import groups
import interface
import mishaps
import more_rules
import nested
import rule_cases
import splits
import user_sql_cases
import written_for
from copied_sql import Cases, compare_conditions, compare_statements
from engines import DuckDb, Engine, Postgres, Snowflake, Spark
from googlesql import GoogleSql
from harness import Tally

import warehouse

ENGINES: dict[str, type[Engine]] = {engine.name: engine for engine in (Spark, GoogleSql, Snowflake, Postgres, DuckDb)}
# These two compare rowcall with DuckDB alone, and are programs of their own.
SCRIPTS = {"user_sql": "user_sql.py", "files": "files.py"}
PARTS = ["rules", "edges", "warehouse", "groups", "interface", "mishaps", "drivers", "queries", "expressions", *SCRIPTS]
PARTS += ["split", "written_for", "costs"]
PARTS.append(more_rules.PART)
PARTS.append("diffs")
PARTS.append(nested.PART)


def names(known: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(known):
            raise argparse.ArgumentTypeError(f"{', '.join(sorted(unknown))}: expected some of {','.join(known)}")
        return text.split(",")

    return parse


def run_script(part: str, binary: str, tally: Tally) -> None:
    command = [sys.executable, "-B", str(Path(__file__).with_name(SCRIPTS[part])), binary]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    *said, last = done.stdout.strip().splitlines() or [""]
    print("".join(f"{part}: {line}\n" for line in said), end="", flush=True)
    match last.replace(",", "").split():
        case [passed, "passed", failed, "failed"] if bool(done.returncode) == (failed != "0"):
            tally.count("duckdb", part, "agreed", int(passed))
            tally.count("duckdb", part, "failed", int(failed))
        case _:
            tally.judge("duckdb", part, SCRIPTS[part], f"exit {done.returncode}: {last}")


def steps(options: argparse.Namespace, folder: Path, tally: Tally) -> list[Callable[[Engine], None]]:
    """What each engine is put through, once rowcall has given its own answers."""
    binary, parts = options.binary, options.parts
    tables = {**rule_cases.TABLES, **edge_cases.TABLES, **user_sql_cases.TABLES, **group_cases.TABLES}
    found: list[Callable[[Engine], None]] = [lambda engine: engine.load_all(tables)]

    def must_run(cases: Cases) -> Cases:
        for name, check in cases.checks.items():
            if check["error"]:
                tally.judge("rowcall", cases.part, name, check["error"])
        return cases

    rules = must_run(Cases("rules", binary, folder, rule_cases.TABLES, rule_cases.datasets()))
    rule_rows = rules.failed_rows() if "rules" in parts or "warehouse" in parts else {}
    if "rules" in parts:
        found.append(lambda engine: compare_statements(rules, rule_rows, engine, tally))
    if "edges" in parts:
        edges = must_run(Cases("edges", binary, folder, edge_cases.TABLES, edge_cases.DATASETS))
        edge_rows = edges.failed_rows()
        found.append(lambda engine: compare_statements(edges, edge_rows, engine, tally))
    if "warehouse" in parts:
        found.append(lambda engine: warehouse.compare(rules, rule_rows, engine, tally))
    if "groups" in parts:
        grouped = must_run(Cases("groups", binary, folder, group_cases.TABLES, group_cases.datasets()))
        grouped_rows = grouped.failed_rows()
        found.append(lambda engine: groups.compare(grouped, grouped_rows, engine, tally))
    if more_rules.PART in parts:
        found.append(more_rules.step(binary, folder, tally))
    if nested.PART in parts:
        found.append(nested.step(binary, folder, tally))
    if "diffs" in parts:
        sides = must_run(Cases("diffs", binary, folder, diffs.tables(options.seed), diffs.datasets()))
        side_rows = sides.failed_rows()
        found.append(lambda engine: engine.load_all(sides.tables))
        found.append(lambda engine: diffs.compare(sides, side_rows, options.seed, engine, tally))
    if "split" in parts:
        split = splits.Sides(binary, folder)
        found.append(lambda engine: split.compare(engine, tally))
    if "interface" in parts:
        found.append(lambda engine: interface.compare(rules, engine, tally))
    if "mishaps" in parts:
        found.append(lambda engine: mishaps.run(binary, engine, tally) if isinstance(engine, Postgres) else None)
    if "written_for" in parts:
        found.append(lambda engine: written_for.run(binary, engine, tally))
    if "costs" in parts:
        found.append(lambda engine: costs.run(binary, engine, tally))
    if "drivers" in parts:
        found.append(lambda engine: drivers.run(binary, engine, tally))

    def user_cases(part: str, checks: list[dict[str, str]]) -> Cases:
        named = [{"id": f"{part}-{at}", **check} for at, check in enumerate(checks)]
        datasets = {name: {"checks": named} if name == "t" else {} for name in user_sql_cases.TABLES}
        return Cases(part, binary, folder, user_sql_cases.TABLES, datasets)

    if "queries" in parts:
        queries = user_cases("queries", [{"rule": "custom_sql", "query": query} for query in user_sql_cases.QUERIES])
        query_rows = queries.failed_rows()
        found.append(lambda engine: compare_statements(queries, query_rows, engine, tally))
    if "expressions" in parts:
        texts = user_sql_cases.expressions(options.seed, options.expressions)
        # Every other one also tells NULL from TRUE.
        checks = [
            {"rule": "expression", "expression": it, "nulls": ("pass", "fail")[at % 2]} for at, it in enumerate(texts)
        ]
        conditions = user_cases("expressions", checks)
        found.append(lambda engine: compare_conditions(conditions, engine, tally))
    return found


def main() -> bool:
    parser = argparse.ArgumentParser(prog="tests/differential/run", description=__doc__)
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve(strict=True)))
    parser.add_argument("--engines", type=names(list(ENGINES)), default=list(ENGINES))
    parser.add_argument("--parts", type=names(PARTS), default=PARTS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--expressions", type=int, default=2000, help="how many random ones")
    options = parser.parse_args()
    tally, started = Tally(), time.monotonic()

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rowcall-")))
        engines = [ENGINES[name](folder) for name in options.engines]
        for engine in engines:
            stack.callback(engine.stop)
        pool = stack.enter_context(ThreadPoolExecutor(len(engines) + 2))
        work = pool.submit(steps, options, folder / "files", tally)

        def examine(engine: Engine) -> None:
            try:
                engine.start()
            except Exception as error:
                tally.judge(engine, "start", engine.name, f"it did not start: {error}")
                return
            for step in work.result():
                step(engine)
            print(f"{engine.name} is done after {time.monotonic() - started:.0f} s", flush=True)

        running = [pool.submit(examine, engine) for engine in engines]
        running += [pool.submit(run_script, part, options.binary, tally) for part in options.parts if part in SCRIPTS]
        for each in running:
            each.result()
    return tally.report()


if __name__ == "__main__":
    sys.exit(not main())
