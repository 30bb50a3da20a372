"""Serves the Snowflake emulator on loopback: snowflake_server.py PORT. It runs in an environment of its own."""

import json
import sys

import pyarrow as pa
import uvicorn
from fakesnow import arrow, transforms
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
    return Response()


if __name__ == "__main__":
    arrow.timestamp_to_sf_struct = encode_timestamps_with_nulls
    # These two let text stand for other types. One drops TRIM's characters, and the other makes every sum a float.
    transforms.trim_cast_varchar = transforms.numeric_agg_implicit_cast = lambda expression: expression
    own = [Route("/queries/v1/query-request", query, methods=["POST"]), Route("/load", load, methods=["POST"])]
    uvicorn.run(Starlette(routes=own + routes), host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
