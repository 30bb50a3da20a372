"""Requires the same two sides from `split` of a file, from its SQL on each engine, and from `split` inside each."""

from pathlib import Path

import group_cases
import pyarrow.parquet as pq
from copied_sql import Cases
from engines import Engine, EngineError, Row, rows_of
from harness import Json, Suite, Tally, difference

from warehouse import in_warehouse

PART = "split"
SIDES = ("passed", "failed")
# Few rows, since ZetaSQL runs a subquery again for each one.
LOADS = group_cases.TABLES["loads"].slice(0, 40)
TABLES = {"numbered_loads": LOADS.append_column("id", [list(range(len(LOADS)))])}
CHECKS: list[Json] = [
    {"rule": "not_null", "field": "email", "coverage": "50%"},
    {"rule": "range", "field": "total", "must_be": {"below": 58}, "id": "it's, high"},
    {"rule": "unique", "field": "email", "ignore_nulls": True, "filter": "items > 1"},
    {"rule": "unique", "fields": ["email", "rate"], "group_by": ["channel"], "max_failures": 5},
    {"rule": "reference", "field": "email", "filter": "paid", "target": {"dataset": "loads", "filter": "items < 3"}},
    {"rule": "expression", "expression": "CAST(fee AS INTEGER) < items + 1", "severity": "warn"},
]
# These test a row against others in a way that no condition on that row can say.
BY_PEERS: list[Json] = [
    {"rule": "dependency", "field": "paid", "determined_by": ["channel"]},
    {"rule": "sequence", "field": "id", "step": 1, "filter": "items < 3"},
    {"rule": "not_exists_in", "field": "email", "target": {"dataset": "loads", "filter": "total > 60"}},
]
DATASETS: dict[str, Json] = {
    "loads": {"source": "numbered_loads"},
    "plain": {"source": "numbered_loads", "key": ["id"], "filter": "channel <> 'shop'", "checks": CHECKS},
    "peers": {"source": "numbered_loads", "key": ["id"], "filter": "channel <> 'fax'", "checks": BY_PEERS},
}


def split(suite: Suite, dataset: str) -> list[list[Row]]:
    paths = [suite.path.with_name(f"{suite.path.stem}-{side}.parquet") for side in SIDES]
    done = suite.call("split", f"--passed={paths[0]}", f"--failed={paths[1]}", "--force", dataset)
    if done.returncode > 1:
        raise EngineError(done.stderr)
    return [rows_of(pq.ParquetFile(path).read()) for path in paths]


class Sides:
    def __init__(self, binary: str, folder: Path) -> None:
        self.cases = Cases(PART, binary, folder, TABLES, DATASETS)
        names = [name for name, dataset in DATASETS.items() if "checks" in dataset]
        self.expected = {name: split(self.cases.suite("duckdb"), name) for name in names}
        assert all(rows for sides in self.expected.values() for rows in sides), "a side is empty"

    def compare(self, engine: Engine, tally: Tally) -> None:
        engine.load_all(TABLES)
        suite = self.cases.suite(engine.dialect, as_tables=engine.dialect != "duckdb")
        for name, expected in self.expected.items():
            for side, rows in zip(SIDES, expected, strict=True):
                printed = suite.call("sql", f"--{side}={name}")
                try:
                    fault = printed.stderr or difference(engine.rows(printed.stdout), rows)
                except EngineError as error:
                    fault = str(error)[:500]
                tally.judge(engine, PART, f"{name}-{side}", fault, printed.stdout)
            if engine.connection:
                try:
                    found = split(in_warehouse(self.cases, engine), name)
                    fault = difference(found[0], expected[0]) or difference(found[1], expected[1])
                except EngineError as error:
                    fault = str(error)[:500]
                tally.judge(engine, PART, f"{name}-inside", fault)
