"""The same checks as an expert would write them by hand: by_hand.py duckdb|polars FOLDER parquet|csv.

Prints each check's value as JSON, with the seconds taken, which leave out Python's start and imports.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
from workload import BIKE, KINDS, PLANS, RECEIPT


def with_duckdb(rides: Path, riders: Path) -> dict[str, Any]:
    def source(path: Path) -> str:
        return f"read_csv('{path}', allow_quoted_nulls = false)" if path.suffix == ".csv" else f"read_parquet('{path}')"

    counted = {
        "payable": "receipt_to IS NULL AND card IS NULL",
        "payable_single": "receipt_to IS NULL AND card IS NULL AND plan = 'single'",
        "complete": "ride_id IS NULL OR rider_id IS NULL OR started_at IS NULL",
        "zoned": "zone IS NULL",
        "docked": "dock = ''",
        "receipts": f"NOT regexp_matches(receipt_to, '{RECEIPT}')",
        "bikes": f"NOT regexp_matches(bike, '{BIKE}')",
        "zones": "length(zone) <> 2",
        "plans": f"plan NOT IN {tuple(PLANS)}",
        "kinds": f"kind NOT IN {tuple(KINDS)}",
        "durations": "minutes < 1 OR minutes > 180",
        "in_order": "ended_at < started_at",
    }
    one_scan = f"""
        SELECT {", ".join(f"count_if({test}) AS {name}" for name, test in counted.items())},
          100 - 100 * count(voucher) / count(*) AS vouchers, min(fare) AS lowest, max(fare) AS highest,
          avg(fare) AS mean, stddev(fare) AS spread, epoch(max(started_at)) AS latest, count(*) AS rides
        FROM {source(rides)}"""
    on_keys = f"""
        WITH ids AS MATERIALIZED (SELECT ride_id, rider_id FROM {source(rides)})
        SELECT (SELECT count(*) FROM (SELECT ride_id FROM ids GROUP BY ALL HAVING count(*) > 1)) AS repeated,
          (SELECT count(DISTINCT rider_id) FROM ids) AS riders,
          (SELECT count(rider_id) FROM ids ANTI JOIN {source(riders)} USING (rider_id)) AS registered"""
    database = duckdb.connect()
    database.execute("SET enable_progress_bar = false")
    answers = [database.sql(query) for query in (one_scan, on_keys)]
    return {name: value for each in answers for name, value in zip(each.columns, each.fetchall()[0], strict=True)}


def with_polars(rides: Path, riders: Path) -> dict[str, Any]:
    def source(path: Path) -> pl.LazyFrame:
        return pl.scan_csv(path, try_parse_dates=True) if path.suffix == ".csv" else pl.scan_parquet(path)

    c, table = pl.col, source(rides)
    unpayable = c("receipt_to").is_null() & c("card").is_null()
    counted = {
        "payable": unpayable,
        "payable_single": unpayable & c("plan").eq("single"),
        "complete": c("ride_id").is_null() | c("rider_id").is_null() | c("started_at").is_null(),
        "zoned": c("zone").is_null(),
        "docked": c("dock").eq(""),
        "receipts": c("receipt_to").str.contains(RECEIPT).not_(),
        "bikes": c("bike").str.contains(BIKE).not_(),
        "zones": c("zone").str.len_chars().ne(2),
        "plans": c("plan").is_in(PLANS).not_(),
        "kinds": c("kind").is_in(KINDS).not_(),
        "durations": c("minutes").is_between(1, 180).not_(),
        "in_order": c("ended_at") < c("started_at"),
    }
    fare, ids = c("fare"), table.select("rider_id").drop_nulls()
    queries = [
        table.select(
            *(test.sum().alias(name) for name, test in counted.items()),
            vouchers=100 * c("voucher").is_null().mean(),
            lowest=fare.min(),
            highest=fare.max(),
            mean=fare.mean(),
            spread=fare.std(),
            latest=c("started_at").max().dt.epoch("s"),
            rides=pl.len(),
        ),
        table.group_by("ride_id").len().filter(c("len") > 1).select(repeated=pl.len()),
        ids.select(riders=c("rider_id").n_unique()),
        ids.join(source(riders), on="rider_id", how="anti").select(registered=pl.len()),
    ]
    return {name: frame[name][0] for frame in pl.collect_all(queries, engine="streaming") for name in frame.columns}


if __name__ == "__main__":
    tool, folder, kind = sys.argv[1:]
    started = time.perf_counter()
    run = {"duckdb": with_duckdb, "polars": with_polars}[tool]
    values = run(Path(folder, f"rides.{kind}"), Path(folder, f"riders.{kind}"))
    print(json.dumps({"seconds": time.perf_counter() - started, "values": values}, default=float))
