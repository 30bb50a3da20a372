"""Serves the Snowflake emulator on loopback: snowflake_server.py PORT. It runs in an environment of its own."""

import json
import sys
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import uvicorn
from fakesnow import arrow, rowtype, server, transforms
from fakesnow.server import query_request, routes, shared_fs
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

encode_timestamps = arrow.timestamp_to_sf_struct


def encode_timestamps_with_nulls(moments: pa.ChunkedArray) -> pa.StructArray:
    """The emulator alone sends a NULL timestamp as the start of 1970."""
    parts = encode_timestamps(moments)
    return pa.StructArray.from_arrays(parts.flatten(), fields=list(parts.type), mask=moments.combine_chunks().is_null())


def describe(columns: list[Any]) -> list[Any]:
    """DuckDB's TIMESTAMP_MS stands for TIMESTAMP_NTZ(2), since the emulator gives every timestamp nine places."""
    described: list[Any] = rowtype.describe_as_rowtype(columns)
    for info, column in zip(described, columns, strict=True):
        if column[1] == "TIMESTAMP_MS":
            info["scale"] = 2
    return described


def encode(table: pa.Table, columns: list[Any]) -> pa.Table:
    """Snowflake sends a timestamp of few places as one integer, which counts units of its last place."""
    for at, info in enumerate(columns):
        if (info["type"], info["scale"]) == ("timestamp_ntz", 2):
            counts = [millis and millis // 10 for millis in table[at].cast(pa.int64()).to_pylist()]
            table = table.set_column(at, table.column_names[at], pa.array(counts, pa.int64()))
    return arrow.to_sf(table, columns)


async def query(request: Request) -> Response:
    """Reports the emulator's own crashes as a query's error, since the driver retries a status of 500 for minutes."""
    response: Response = await query_request(request)
    if response.status_code != 500:
        return response
    data = {"errorCode": "000603", "sqlState": "XX000"}
    return JSONResponse({"data": data, "code": "000603", "message": "the emulator crashed", "success": False})


async def load(request: Request) -> Response:
    """Makes a table from a Parquet file, in the DuckDB behind the emulator."""
    table, path = json.loads(await request.body())
    shared_fs.connect("DB", "PUBLIC")
    shared_fs.duck_conn.execute(f"CREATE OR REPLACE TABLE DB.PUBLIC.{table} AS FROM read_parquet(?)", [path])
    for field in pq.read_schema(path):
        if field.type == pa.timestamp("ms"):
            shared_fs.duck_conn.execute(f'ALTER TABLE DB.PUBLIC.{table} ALTER "{field.name}" TYPE TIMESTAMP_MS')
    return Response()


if __name__ == "__main__":
    arrow.timestamp_to_sf_struct = encode_timestamps_with_nulls
    rowtype.duckdb_to_sf_type["TIMESTAMP_MS"] = "timestamp_ntz"
    server.describe_as_rowtype, server.to_sf = describe, encode
    # These two let text stand for other types. One drops TRIM's characters, and the other makes every sum a float.
    transforms.trim_cast_varchar = transforms.numeric_agg_implicit_cast = lambda expression: expression
    own = [Route("/queries/v1/query-request", query, methods=["POST"]), Route("/load", load, methods=["POST"])]
    # Its parser recurses many times for each nested call.
    sys.setrecursionlimit(10_000)
    uvicorn.run(Starlette(routes=own + routes), host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
