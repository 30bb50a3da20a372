"""What the parts of the suite share: calling the binary, comparing rows, and keeping count."""

import datetime as dt
import json
import math
import os
import subprocess
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Context, Decimal
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from engines import Engine, Row, rows_of
from limitations import limitation

NOW = "2026-01-01T00:00:00Z"
PATIENCE_SECONDS = 120
EXACT = Context(prec=80)

Json = dict[str, Any]
T = TypeVar("T")


@dataclass(frozen=True)
class Suite:
    """A suite file on disk, and the binary that runs it."""

    binary: str
    path: Path
    environment: Mapping[str, str] = field(default_factory=dict)

    @staticmethod
    def write(binary: str, path: Path, document: Json, environment: Mapping[str, str] | None = None) -> "Suite":
        path.write_text(yaml.safe_dump({"version": 1, **document}, sort_keys=False, width=10**6))
        return Suite(binary, path, environment or {})

    def command(self, *arguments: str) -> list[str]:
        return [self.binary, *arguments, str(self.path), "--now", NOW]

    def call(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        environment = {**os.environ, **self.environment}
        return subprocess.run(self.command(*arguments), env=environment, capture_output=True, text=True, check=False)

    @contextmanager
    def started(self, *arguments: str) -> Iterator[subprocess.Popen[str]]:
        """A call that is still running. It takes signals even if this process was started to ignore them."""
        command = ["env", "--default-signal", *self.command(*arguments)]
        environment = {**os.environ, **self.environment}
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def report(self) -> Json:
        done = self.call("check", "--format", "json")
        assert done.stdout, f"no report for {self.path}: exit {done.returncode}, {done.stderr}"
        report: Json = json.loads(done.stdout)
        return report

    def checks(self) -> dict[str, Json]:
        return {check["id"]: check for check in self.report()["checks"]}

    def rows(self, check: str) -> list[Row]:
        output = self.path.with_name(f"{self.path.stem}-{threading.get_ident()}.parquet")
        output.unlink(missing_ok=True)
        done = self.call("rows", "--format", "parquet", "--output", str(output), check)
        assert done.returncode == 0, f"no rows for {check}: {done.stderr}"
        return rows_of(pq.ParquetFile(output).read())


def wait_until(condition: Callable[[], object], otherwise: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, otherwise
        time.sleep(0.1)


def write_tables(folder: Path, tables: Mapping[str, pa.Table]) -> None:
    folder.mkdir(exist_ok=True)
    for name, table in tables.items():
        pq.write_table(table, folder / f"{name}.parquet")


def comparable(rows: Iterable[Row], like: Sequence[Row]) -> list[Row]:
    """Values without what engines may choose: a number's type, a float's last digits, and a timestamp's zone."""
    floats = {column for row in like for column, value in enumerate(row) if isinstance(value, float)}

    def cell(column: int, value: object) -> object:
        if isinstance(value, dt.datetime):
            return (value.astimezone(dt.UTC) if value.tzinfo else value).replace(tzinfo=None).isoformat()
        if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
            return value
        if column in floats or not math.isfinite(value):
            return f"{float(value) + 0.0:.10e}"
        return Decimal(str(value)).normalize(EXACT)

    return [tuple(cell(column, value) for column, value in enumerate(row)) for row in rows]


def difference(found: Sequence[Row], expected: Sequence[Row]) -> str | None:
    """In any order."""
    theirs, ours = Counter(comparable(found, expected)), Counter(comparable(expected, expected))
    if theirs == ours:
        return None
    return f"also gives {list(theirs - ours)[:4]}, lacks {list(ours - theirs)[:4]}"[:700]


class Tally:
    """Outcomes by engine and part. A refusal is rowcall's, by name; a limitation is the engine's, and is listed."""

    def __init__(self) -> None:
        self.counts: dict[tuple[str, str], Counter[str]] = {}
        self.limitations: dict[tuple[str, str], list[str]] = {}
        self.lock = threading.Lock()

    def count(self, engine: str, part: str, outcome: str, number: int = 1) -> None:
        with self.lock:
            self.counts.setdefault((engine, part), Counter())[outcome] += number

    def judge(self, engine: Engine | str, part: str, case: str, fault: str | None, sql: str = "") -> None:
        name = engine if isinstance(engine, str) else engine.name
        reason = fault and limitation(name, sql, fault)
        self.count(name, part, "limited" if reason else "failed" if fault else "agreed")
        with self.lock:
            if reason:
                self.limitations.setdefault((name, reason), []).append(case)
            elif fault:
                lines = [f"FAILED {name}, {part}, {case}", fault.strip(), " ".join(sql.split())[:2000]]
                print("\n  ".join(filter(None, lines)), flush=True)

    def attempt(self, engine: Engine, part: str, scenario: Callable[[T], None], argument: T) -> None:
        """Judges a scenario, which asserts what it needs."""
        try:
            scenario(argument)
            fault = None
        except Exception:
            fault = traceback.format_exc(limit=-2)[:2000]
        self.judge(engine, part, scenario.__name__, fault)

    def report(self) -> bool:
        for (engine, reason), cases in sorted(self.limitations.items()):
            print(f"{engine} can't judge {len(cases)}, since {reason}:\n  {', '.join(cases)}")
        outcomes = ["agreed", "refused", "limited", "failed"]
        print(f"\n{'engine':<12}{'part':<14}" + "".join(f"{outcome:>9}" for outcome in outcomes))
        for (engine, part), counts in sorted(self.counts.items()):
            print(f"{engine:<12}{part:<14}" + "".join(f"{counts[outcome]:>9}" for outcome in outcomes))
        total = sum(self.counts.values(), Counter[str]())
        print(f"{total['agreed']} passed, {total['failed']} failed")
        return total["agreed"] > 0 and not total["failed"]
