"""Measures rowcall beside hand-written DuckDB and Polars, whose answers it must equal. Linux only."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import responsiveness
from process import bytes_read, private_mib
from workload import KEYED, SHAPES, UNKEYED, Check, connect, write_suite, write_tables, write_wide_table

NOW = 1_767_225_600


@dataclass
class Sample:
    seconds: float
    mib: float
    read: int
    values: dict[str, Any]


def sample(command: list[str]) -> Sample:
    with tempfile.TemporaryFile() as output:
        started, peak = time.perf_counter(), 0.0
        child = subprocess.Popen(command, stdout=output)
        # The child is left unreaped until its count of bytes has been read.
        while os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
            peak = max(peak, private_mib(child.pid))
            time.sleep(0.004)
        seconds, read = time.perf_counter() - started, bytes_read(child.pid)
        if child.wait() > 1:
            sys.exit(f"{command} exited with {child.returncode}")
        output.seek(0)
        report = json.load(output)
    if "checks" in report:
        values = {check["id"]: check["value"] for check in report["checks"]}
        return Sample(seconds, peak, read, values | {"latest": NOW - values.get("recent", 0)})
    return Sample(report["seconds"], peak, read, report["values"])


class Bench:
    def __init__(self, binary: str, runs: int) -> None:
        self.binary, self.runs = binary, runs

    def check(self, folder: Path, kind: str, checks: dict[str, Check]) -> list[str]:
        tables = {"rides": f"rides.{kind}", "riders": f"riders.{kind}"}
        return self.command(write_suite(folder / "suite.yaml", tables, checks, ["ride_id"]))

    def command(self, suite: Path) -> list[str]:
        return [self.binary, "check", str(suite), "--format", "json", "--now", "2026-01-01"]

    def medians(self, commands: dict[str, list[str]]) -> dict[str, Sample]:
        """The commands take turns, so that a busy moment falls on all alike."""
        rounds = [{name: sample(command) for name, command in commands.items()} for _ in range(self.runs)]
        return {
            name: Sample(
                median(each[name].seconds for each in rounds),
                median(each[name].mib for each in rounds),
                rounds[0][name].read,
                rounds[0][name].values,
            )
            for name in commands
        }

    def alone(self, command: list[str]) -> Sample:
        return self.medians({"rowcall": command})["rowcall"]

    def against_peers(self, folder: Path, kind: str) -> None:
        script = str(Path(__file__).with_name("by_hand.py"))
        commands = {tool: [sys.executable, script, tool, str(folder), kind] for tool in ("duckdb", "polars")}
        results = self.medians(commands | {"rowcall": self.check(folder, kind, UNKEYED | KEYED)})
        print(f"\n22 checks on {kind}, {(folder / f'rides.{kind}').stat().st_size / 1e6:.0f} MB")
        for name, result in results.items():
            for check, value in results["duckdb"].values.items():
                if not math.isclose(result.values[check], value, rel_tol=1e-9):
                    sys.exit(f"{name} gives {result.values[check]} for {check}, and DuckDB {value}")
            show(name, result)
        fastest = min(results[tool].seconds for tool in commands)
        print(f"  rowcall's time over the faster peer's: {results['rowcall'].seconds / fastest:.2f}")

    def scaling(self, small: Path, large: Path, kind: str) -> None:
        print(f"\nThe 19 checks without keys, on {kind}")
        for label, folder in (("a tenth of the rows", small), ("all rows", large)):
            show(label, self.alone(self.check(folder, kind, UNKEYED)))
        more = {f"under{n}": {"rule": "range", "field": "minutes", "must_be": {"below": n}} for n in range(181)}
        show("all rows, 200 checks", self.alone(self.check(large, kind, UNKEYED | more)))

    def shapes(self, folder: Path) -> None:
        print("\nOne check: rowcall, then DuckDB")
        files = connect(folder)[1]
        for label, (dataset, check, query) in SHAPES.items():
            suite = write_suite(folder / "suite.yaml", {dataset: files[dataset]} | files, {"it": check}, [])
            ours, seconds = [], []
            for _ in range(self.runs):
                with connect(folder)[0] as database:
                    started = time.perf_counter()
                    [(count,)] = database.execute(f"SELECT count(*) FROM ({query})").fetchall()
                    seconds.append(time.perf_counter() - started)
                ours.append(sample(self.command(suite)))
                if count != ours[-1].values["it"]:
                    sys.exit(f"rowcall gives {ours[-1].values['it']} for {label}, and DuckDB {count}")
            own, peer, mib = median(it.seconds for it in ours), median(seconds), median(it.mib for it in ours)
            print(f"  {label:34}{own:7.2f} s{mib:7.0f} MiB{peer:7.2f} s{own / peer:7.1f}", flush=True)

    def monitor(self, folder: Path) -> None:
        print("\nA monitor on parquet, by day")
        rides = folder / "rides.parquet"
        dataset = {"path": rides.name, "time": "started_at", "checks": [{"rule": "monitor"}]}
        (folder / "monitor.yaml").write_text(json.dumps({"version": 1, "datasets": {"rides": dataset}}))
        by_hand = [sys.executable, str(Path(__file__).with_name("monitor.py")), str(rides), "started_at"]
        results = self.medians({"duckdb": by_hand, "rowcall": self.command(folder / "monitor.yaml")})
        for name, result in results.items():
            show(name, result)
        print(f"  duckdb without values and repeats: {results['duckdb'].values['plain']:.2f} s")

    def wide(self, folder: Path) -> None:
        write_wide_table(folder / "wide.parquet", 2000, 20_000)
        checks = {f"c{n}": {"rule": "not_null", "field": f"c{n}"} for n in range(2000)}
        print("\n2,000 failing checks on 2,000 columns of 20,000 rows")
        show(
            "rowcall",
            self.alone(self.command(write_suite(folder / "wide.yaml", {"t": "wide.parquet"}, checks, ["c0"]))),
        )


def show(label: str, result: Sample) -> None:
    print(f"  {label:24}{result.seconds:7.2f} s{result.mib:7.0f} MiB{result.read / 1e6:8.0f} MB read", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", required=True)
    parser.add_argument("--data", type=Path, required=True, help="where the generated tables are kept")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    bench = Bench(options.binary, options.runs)
    small, large = (options.data / str(rows) for rows in (options.rows // 10, options.rows))
    write_tables(small, options.rows // 10)
    write_tables(large, options.rows)
    for kind in ("parquet", "csv"):
        bench.against_peers(large, kind)
        bench.scaling(small, large, kind)
    bench.shapes(large)
    bench.monitor(large)
    bench.wide(options.data)
    responsiveness.measure(options.binary, large)


if __name__ == "__main__":
    main()
