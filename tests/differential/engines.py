"""The engines that have a server or a driver: how each starts, takes a table and answers a statement."""

import importlib.util
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sysconfig
import time
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from adbc_driver_manager import dbapi

CACHE = Path(os.environ["ROWCALL_TEST_CACHE"])
# Every session gets a zone with daylight saving, so that SQL which depends on the zone is caught.
SESSION_ZONE = "America/New_York"
START_SECONDS = 300

Row = tuple[Any, ...]


class EngineError(Exception):
    """The engine turned a statement down."""


class Engine(ABC):
    name: str
    dialect: str
    # Its entry under a suite's `connections`, and the variables that rowcall needs for it.
    connection: dict[str, Any] | None = None

    def __init__(self, folder: Path) -> None:
        self.folder = folder / self.name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.environment: dict[str, str] = {}

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def load(self, name: str, table: pa.Table) -> None: ...

    @abstractmethod
    def rows(self, sql: str) -> list[Row]: ...

    @abstractmethod
    def stop(self) -> None: ...

    def define(self, statement: str) -> None:
        """Makes something where rowcall's connection finds it."""
        self.rows(statement)

    def load_all(self, tables: Mapping[str, pa.Table]) -> None:
        """A column without a type becomes text, as it would in a load."""
        for name, table in tables.items():
            fields = [it.with_type(pa.string()) if pa.types.is_null(it.type) else it for it in table.schema]
            self.load(name, table.cast(pa.schema(fields)))

    def parquet(self, name: str, table: pa.Table) -> str:
        path = self.folder / f"{name}.parquet"
        pq.write_table(table, path, write_statistics=False)
        return str(path)


def rows_of(table: pa.Table) -> list[Row]:
    def values(field: pa.Field, column: pa.ChunkedArray) -> list[Any]:
        is_numeric = (field.metadata or {}).get(b"ADBC:postgresql:typname") == b"numeric"
        return [Decimal(value) if is_numeric and value else value for value in column.to_pylist()]

    return list(zip(*map(values, table.schema, table.columns), strict=True))


def package_file(package: str, name: str = "") -> str:
    found = importlib.util.find_spec(package)
    assert found and found.origin, f"{package} is not installed"
    return str(Path(found.origin).with_name(name)) if name else found.origin


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class DuckDb(Engine):
    name = dialect = "duckdb"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.database = duckdb.connect()

    def start(self) -> None:
        self.database.execute(f"SET TimeZone = '{SESSION_ZONE}'")
        self.file = self.folder / "warehouse.duckdb"
        self.connection = {"driver": "duckdb", "uri": str(self.file)}
        # The driver is part of the Python module, and so needs Python's own library beside it.
        python = Path(sysconfig.get_config_var("LIBDIR"), sysconfig.get_config_var("INSTSONAME"))
        self.environment = {"ROWCALL_DRIVER_DUCKDB": package_file("_duckdb"), "LD_PRELOAD": str(python)}

    def load(self, name: str, table: pa.Table) -> None:
        create = f"CREATE OR REPLACE TABLE {quoted(name)} AS FROM read_parquet(?)"
        path = self.parquet(name, table)
        self.database.execute(create, [path])
        with duckdb.connect(self.file) as stored:
            stored.execute(create, [path])

    def define(self, statement: str) -> None:
        with duckdb.connect(self.file) as stored:
            stored.execute(statement)

    def rows(self, sql: str) -> list[Row]:
        try:
            return rows_of(self.database.sql(sql).to_arrow_table())
        except duckdb.Error as error:
            raise EngineError(error) from None

    def stop(self) -> None:
        self.database.close()


class Served(Engine):
    """An engine behind a port, reached through the same ADBC driver that rowcall loads."""

    port: int
    driver: str
    options: dict[str, str]
    # Those that rowcall must set by itself, and that the suite therefore gives to its own client only.
    own_options: dict[str, str] = {}  # noqa: RUF012
    server: subprocess.Popen[bytes] | None = None
    client: dbapi.Connection | None = None

    @abstractmethod
    def launch(self) -> None: ...

    def spawn(self, command: list[str], **settings: Any) -> None:
        with (self.folder / "server.log").open("wb") as log:
            self.server = subprocess.Popen(
                command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **settings
            )

    def is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def start(self) -> None:
        library = package_file(f"adbc_driver_{self.driver}", f"libadbc_driver_{self.driver}.so")
        self.environment = {f"ROWCALL_DRIVER_{self.driver.upper()}": library}
        options = dict(self.options)
        self.connection = {"driver": self.driver, "options": options}
        if "uri" in options:
            self.connection["uri"] = options.pop("uri")
        self.launch()
        deadline = time.monotonic() + START_SECONDS
        while self.client is None:
            try:
                if self.is_listening():
                    self.client = dbapi.connect(
                        driver=library, db_kwargs=self.options | self.own_options, autocommit=True
                    )
                    return
            except dbapi.Error:
                pass
            if time.monotonic() > deadline or (self.server and self.server.poll() is not None):
                raise RuntimeError((self.folder / "server.log").read_text(errors="replace")[-3000:])
            time.sleep(0.5)

    def cursor(self) -> dbapi.Cursor:
        assert self.client
        return self.client.cursor()

    def rows(self, sql: str) -> list[Row]:
        try:
            with self.cursor() as cursor:
                cursor.adbc_statement.set_sql_query(sql)
                stream, _ = cursor.adbc_statement.execute_query()
                return rows_of(pa.RecordBatchReader._import_from_c(stream.address).read_all())
        except (dbapi.Error, pa.ArrowException, OSError) as error:
            raise EngineError(error) from None

    def stop(self) -> None:
        if self.client:
            self.client.close()
        if self.server:
            self.server.send_signal(signal.SIGINT)
            try:
                self.server.wait(20)
            except subprocess.TimeoutExpired:
                self.server.kill()


class Postgres(Served):
    name, dialect, driver, port = "postgresql", "postgres", "postgresql", 15432
    password = "tiger-p4ss"
    options = {"uri": f"postgresql://checker:{password}@127.0.0.1:{port}/postgres"}  # noqa: RUF012

    def launch(self) -> None:
        initdb = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).resolve()
        (self.folder / "password").write_text(self.password)
        # PostgreSQL refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            self.folder.parent.chmod(0o755)
            shutil.chown(self.folder, user)
        # An English collation sorts 'a' before 'B', unlike rowcall.
        subprocess.run(["localedef", "-i", "en_US", "-f", "UTF-8", self.folder / "en_US.UTF-8"], check=True)
        environment = os.environ | {"LOCPATH": str(self.folder), "LC_ALL": "en_US.UTF-8"}
        create = [str(initdb), "--no-sync", "-D", "data", "-U", "checker", "-A", "scram-sha-256", "--pwfile=password"]
        subprocess.run(create, cwd=self.folder, user=user, env=environment, check=True, capture_output=True)
        settings = [f"timezone={SESSION_ZONE}", "listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off"]
        flags = [flag for setting in [*settings, "jit=off", f"port={self.port}"] for flag in ("-c", setting)]
        self.spawn([str(initdb.with_name("postgres")), "-D", "data", *flags], user=user, env=environment)

    def load(self, name: str, table: pa.Table) -> None:
        def declared(field: pa.Field) -> str:
            kind = field.type
            if pa.types.is_decimal(kind):
                return f"numeric({kind.precision}, {kind.scale})"
            if pa.types.is_timestamp(kind):
                return "timestamptz" if kind.tz else "timestamp"
            names = {"int8": "int2", "int16": "int2", "int32": "int4", "int64": "int8", "float": "float4"}
            names |= {"double": "float8", "date32[day]": "date", "time64[us]": "time", "binary": "bytea"}
            return names.get(str(kind), "bool" if pa.types.is_boolean(kind) else "text")

        def literal(value: object) -> str:
            text = "\\x" + value.hex() if isinstance(value, bytes) else str(value)
            return "NULL" if value is None else "'" + text.replace("'", "''") + "'"

        columns = ", ".join(f"{quoted(field.name)} {declared(field)}" for field in table.schema)
        values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows_of(table))
        self.rows(f"DROP TABLE IF EXISTS {quoted(name)}")
        self.rows(f"CREATE TABLE {quoted(name)} ({columns})")
        if values:
            self.rows(f"INSERT INTO {quoted(name)} VALUES {values}")


class Spark(Served):
    name, dialect, driver, port = "spark", "databricks", "spark", 15002
    options = {"uri": f"sc://127.0.0.1:{port}"}  # noqa: RUF012

    def launch(self) -> None:
        home = Path(package_file("pyspark")).parent
        settings = {
            "spark.connect.grpc.binding.address": "127.0.0.1",
            "spark.connect.grpc.binding.port": self.port,
            "spark.sql.session.timeZone": SESSION_ZONE,
            "spark.ui.enabled": "false",
            # The rest suit many statements on few rows.
            "spark.sql.shuffle.partitions": 1,
            "spark.sql.adaptive.enabled": "false",
            "spark.sql.codegen.wholeStage": "false",
            "spark.sql.codegen.factoryMode": "NO_CODEGEN",
            "spark.sql.artifact.isolation.enabled": "false",
            "spark.sql.ui.explainMode": "simple",
            "spark.log.level": "OFF",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xss16m",
        }
        command = [str(home / "bin/spark-submit"), "--master", "local[1]", "--driver-memory", "4g"]
        command += [flag for name, value in settings.items() for flag in ("--conf", f"{name}={value}")]
        command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
        local = {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
        self.spawn(command, env=os.environ | local)

    def load(self, name: str, table: pa.Table) -> None:
        self.rows(f"DROP TABLE IF EXISTS `{name}`")
        self.rows(f"CREATE TABLE `{name}` USING parquet LOCATION '{self.parquet(name, table)}'")
        self.rows(f"CACHE TABLE `{name}`")


class Snowflake(Served):
    name, dialect, driver, port = "fakesnow", "snowflake", "snowflake", 18080
    options = {  # noqa: RUF012
        "username": "checker",
        "password": "snow-p4ss",
        "adbc.snowflake.sql.account": "emulated",
        "adbc.snowflake.sql.db": "DB",
        "adbc.snowflake.sql.schema": "PUBLIC",
        "adbc.snowflake.sql.uri.host": "127.0.0.1",
        "adbc.snowflake.sql.uri.port": str(port),
        "adbc.snowflake.sql.uri.protocol": "http",
        "adbc.snowflake.sql.client_option.disable_telemetry": "true",
    }
    own_options = {  # noqa: RUF012
        "adbc.snowflake.sql.client_option.max_timestamp_precision": "microseconds",
        "adbc.snowflake.sql.client_option.tracing": "fatal",
    }

    def launch(self) -> None:
        script = Path(__file__).resolve().with_name("snowflake_server.py")
        self.spawn([str(CACHE / "fakesnow/bin/python"), "-B", str(script), str(self.port)])

    def load(self, name: str, table: pa.Table) -> None:
        """As a table created without quotes would be: plain names in upper case, and every number in 64 bits."""

        def widened(field: pa.Field) -> pa.Field:
            if pa.types.is_integer(field.type):
                return field.with_type(pa.int64())
            return field.with_type(pa.float64()) if pa.types.is_floating(field.type) else field

        table = table.cast(pa.schema(map(widened, table.schema)))
        table = table.rename_columns(
            [it.upper() if re.fullmatch("[a-z_0-9]+", it) else it for it in table.column_names]
        )
        body = json.dumps([quoted(name.upper()), self.parquet(name, table)]).encode()
        urllib.request.urlopen(f"http://127.0.0.1:{self.port}/load", body).close()
