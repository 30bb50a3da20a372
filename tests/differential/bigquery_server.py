"""A stand-in for BigQuery's list of tables, so that the real driver can be loaded. It runs no query.

The driver has no option for another address. So this is a proxy on loopback that answers every request itself, under a
certificate that is made for the run.
"""

import json
import ssl
import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from engines import package_file
from harness import Json

HOST = "bigquery.googleapis.com"
# The requests to run a query that it has turned down.
JOBS: list[Json] = []


@contextmanager
def serving(folder: Path, tables: Mapping[str, list[Json]]) -> Iterator[dict[str, str]]:
    """Gives the environment that leads the driver here. A table's key is `PROJECT/datasets/DATASET/tables/TABLE`."""
    key, certificate, account = (folder / name for name in ("key.pem", "certificate.pem", "account.json"))
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={HOST}"]
    request += ["-addext", f"subjectAltName=DNS:{HOST}", "-keyout", str(key), "-out", str(certificate)]
    subprocess.run(request, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    class Handler(BaseHTTPRequestHandler):
        def answer(self, status: int, body: Json) -> None:
            request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if request.startswith(b"{"):
                JOBS.append(json.loads(request))
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(json.dumps(body))))
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def do_CONNECT(self) -> None:
            is_known = self.path == f"{HOST}:443"
            self.send_response(200 if is_known else 403)
            self.end_headers()
            if is_known:
                with tls.wrap_socket(self.connection, server_side=True) as inner:
                    Handler(inner, self.client_address, self.server)

        def do_GET(self) -> None:
            fields = tables.get(self.path.split("?")[0].removeprefix("/bigquery/v2/projects/"))
            missing = {"error": {"code": 404, "message": "Not found"}}
            self.answer(*((200, {"schema": {"fields": fields}}) if fields else (404, missing)))

        def do_POST(self) -> None:
            if self.path == "/token":
                self.answer(200, {"access_token": "made-up", "token_type": "Bearer", "expires_in": 3600})
            else:
                self.answer(400, {"error": {"code": 400, "message": "the stand-in runs no query"}})

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{server.server_port}"
        identity = {"type": "service_account", "client_email": "checker@example.com", "private_key": key.read_text()}
        account.write_text(json.dumps(identity | {"token_uri": f"http://{address}/token"}))
        try:
            yield {
                "ROWCALL_DRIVER_BIGQUERY": package_file("adbc_driver_bigquery", "libadbc_driver_bigquery.so"),
                "GOOGLE_APPLICATION_CREDENTIALS": str(account),
                "GCE_METADATA_HOST": address,
                "HTTPS_PROXY": f"http://{address}",
                "SSL_CERT_FILE": str(certificate),
            }
        finally:
            server.shutdown()
