"""Google's reference engine for BigQuery's language, which runs in this process as WebAssembly."""

import ctypes
import datetime as dt
from decimal import Decimal
from importlib.metadata import version
from typing import Any

import pyarrow as pa
import wasmtime
from engines import CACHE, Engine, EngineError, Row, rows_of
from zetasql import types
from zetasql.core import ZetaSqlLocalService, wasm_client
from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2 as service

EPOCH = dt.datetime(1970, 1, 1)
Kind = types.TypeKind
# The widths of the fields of a packed DATETIME after its year: month, day, hour, minute and second.
PACKED_BITS = (4, 5, 5, 6, 6)


class CachedModule:
    """Compiling the engine takes a minute, so the result is kept."""

    @staticmethod
    def from_file(engine: wasmtime.Engine, path: str) -> wasmtime.Module:
        compiled = CACHE / f"zetasql-{version('zetasql')}-wasmtime-{version('wasmtime')}.bin"
        try:
            return wasmtime.Module.deserialize_file(engine, str(compiled))
        except wasmtime.WasmtimeError:
            module = wasmtime.Module.from_file(engine, path)
            compiled.with_suffix(".part").write_bytes(module.serialize())
            compiled.with_suffix(".part").replace(compiled)
            return module


def address(memory: wasmtime.SharedMemory) -> int:
    return ctypes.addressof(memory.data_ptr().contents)


def kind_of(kind: pa.DataType) -> int:
    tests = [
        (pa.types.is_boolean, Kind.TYPE_BOOL),
        (pa.types.is_integer, Kind.TYPE_INT64),
        (pa.types.is_floating, Kind.TYPE_DOUBLE),
        (pa.types.is_decimal, Kind.TYPE_NUMERIC),
        (pa.types.is_date, Kind.TYPE_DATE),
        (pa.types.is_time, Kind.TYPE_TIME),
        (pa.types.is_binary, Kind.TYPE_BYTES),
        (lambda it: pa.types.is_timestamp(it) and it.tz, Kind.TYPE_TIMESTAMP),
        (pa.types.is_timestamp, Kind.TYPE_DATETIME),
    ]
    return int(next((found for test, found in tests if test(kind)), Kind.TYPE_STRING))


def write_cell(cell: Any, value: object) -> None:
    match value:
        case bool():
            cell.bool_value = value
        case int():
            cell.int64_value = value
        case float():
            cell.double_value = value
        case str():
            cell.string_value = value
        case bytes():
            cell.bytes_value = value
        case Decimal():
            cell.numeric_value = int(value.scaleb(9)).to_bytes(16, "little", signed=True)
        case dt.datetime() if value.tzinfo:
            cell.timestamp_value.FromDatetime(value)
        case dt.datetime():
            packed = value.year
            for bits, part in zip(PACKED_BITS, value.timetuple()[1:6], strict=True):
                packed = packed << bits | part
            cell.datetime_value.bit_field_datetime_seconds = packed
            cell.datetime_value.nanos = value.microsecond * 1000
        case dt.date():
            cell.date_value = (value - EPOCH.date()).days
        case dt.time():
            cell.time_value = ((value.hour << 6 | value.minute) << 6 | value.second) << 30 | value.microsecond * 1000


def read_cell(cell: Any) -> object:
    field = cell.WhichOneof("value")
    value = getattr(cell, field) if field else None
    if value is None:
        return None
    match field:
        case "numeric_value" | "bignumeric_value":
            return Decimal(f"{int.from_bytes(value, 'little', signed=True)}e-{9 if field == 'numeric_value' else 38}")
        case "timestamp_value":
            return value.ToDatetime()
        case "datetime_value":
            packed, parts = value.bit_field_datetime_seconds, []
            for bits in reversed(PACKED_BITS):
                packed, part = divmod(packed, 1 << bits)
                parts.append(part)
            second, minute, hour, day, month = parts
            return dt.datetime(packed, month, day, hour, minute, second, value.nanos // 1000)
        case "date_value":
            return EPOCH.date() + dt.timedelta(days=value)
        case "time_value":
            return dt.time(value >> 42, value >> 36 & 63, value >> 30 & 63, (value & (1 << 30) - 1) // 1000)
    return value


class GoogleSql(Engine):
    name, dialect = "zetasql", "bigquery"

    def start(self) -> None:
        wasm_client.Module = CachedModule
        self.client = ZetaSqlLocalService.get_instance().wasm_client
        # The package copies a byte at a time.
        memory = self.client.memory
        self.client.write_bytes = lambda at, data: ctypes.memmove(address(memory) + at, data, len(data))
        self.client.read_bytes = lambda at, size: ctypes.string_at(address(memory) + at, size)
        self.language = types.LanguageOptions.maximum_features().to_proto()
        self.language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
        self.language.reserved_keywords.append("QUALIFY")
        self.tables: dict[str, pa.Table] = {}
        self.catalog: int | None = None

    def load(self, name: str, table: pa.Table) -> None:
        self.tables[name] = table
        self.catalog = None

    def call(self, method: str, request: Any, response: Any) -> Any:
        try:
            return self.client.call_grpc_func(f"ZetaSqlLocalService_{method}", request, response)
        except Exception as error:
            raise EngineError(error) from None

    def register(self) -> int:
        request = service.RegisterCatalogRequest()
        request.simple_catalog.builtin_function_options.language_options.CopyFrom(self.language)
        for name, table in self.tables.items():
            declared = request.simple_catalog.table.add(name=name)
            for field in table.schema:
                declared.column.add(name=field.name).type.type_kind = kind_of(field.type)
            data = request.table_content[name].table_data
            data.SetInParent()
            for values in rows_of(table):
                row = data.row.add()
                for value in values:
                    write_cell(row.cell.add(), value)
        return int(self.call("RegisterCatalog", request, service.RegisterResponse).registered_id)

    def rows(self, sql: str) -> list[Row]:
        if self.catalog is None:
            self.catalog = self.register()
        request = service.EvaluateQueryRequest(sql=sql, registered_catalog_id=self.catalog)
        request.options.language_options.CopyFrom(self.language)
        response = self.call("EvaluateQuery", request, service.EvaluateQueryResponse)
        return [tuple(map(read_cell, row.cell)) for row in response.content.table_data.row]

    def stop(self) -> None:
        """It has no server."""
