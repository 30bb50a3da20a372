"""The manual's recipes run as they are written, beside a copy of the sample."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from rowcall._program import find

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_the_sample(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    shutil.copytree(ROOT / "sample-data", tmp_path / "shop", ignore=shutil.ignore_patterns(".rowcall"))
    monkeypatch.setenv("PATH", f"{Path(find()).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path / "shop")


def block(page: str, heading: str) -> str:
    section = (ROOT / "docs" / page).read_text().split(f"# {heading}\n")[1]
    return section.split("```")[1].split("\n", 1)[1]


def test_the_ci_job(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    (command,) = re.findall(r"run: >\n((?: {10}.*\n)+)", block("recipes.md", "GitHub Actions"))
    assert subprocess.run(["sh", "-c", " ".join(command.split())], check=False).returncode == 1
    assert all("***" in Path(name).read_text() for name in ("summary.md", "report.html"))


def test_the_dagster_step(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")
    script = block("recipes.md", "Dagster") + "assert dagster.materialize([clean_orders]).success"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert Path("clean_orders.parquet").exists() and Path("quarantine.parquet").exists()


def test_the_pytest_recipe() -> None:
    Path("test_recipe.py").write_text(block("recipes.md", "pytest"))
    subprocess.run([sys.executable, "-m", "pytest", "-q", "test_recipe.py"], check=True)


def test_the_webhook(monkeypatch: pytest.MonkeyPatch) -> None:
    posted = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert subprocess.run(["sh", "-ec", block("recipes.md", "A webhook")], check=False).returncode == 1
    assert "reachable" in posted[0]["text"] and "failed" in posted[0]["text"]


def test_the_first_example_for_python() -> None:
    subprocess.run([sys.executable, "-c", block("python.md", "Python")], check=True)
