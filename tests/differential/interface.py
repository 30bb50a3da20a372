"""Browses a warehouse's rows in the terminal interface, and compares the screen with the table."""

import base64
import fcntl
import json
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import pyte
from copied_sql import Cases
from engines import Engine
from harness import PATIENCE_SECONDS, Suite, Tally
from rule_cases import TABLES

from warehouse import in_warehouse

WIDTH, HEIGHT = 200, 60


class Terminal:
    def __init__(self, descriptor: int, process: subprocess.Popen[bytes]) -> None:
        self.descriptor, self.process = descriptor, process
        self.screen = pyte.Screen(WIDTH, HEIGHT)
        self.stream = pyte.ByteStream(self.screen)
        self.output = b""

    def text(self) -> str:
        return "\n".join("".join(self.screen.buffer[y][x].data for x in range(WIDTH)) for y in range(HEIGHT))

    def press(self, keys: str, until: Callable[[], object], meanwhile: str = "") -> None:
        os.write(self.descriptor, keys.encode())
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not until():
            assert time.monotonic() < deadline, f"after {keys!r} the screen stays at\n{self.text()}"
            if select.select([self.descriptor], [], [], 0.2)[0]:
                data = os.read(self.descriptor, 1 << 16)
                self.output += data
                self.stream.feed(data)
            else:
                os.write(self.descriptor, meanwhile.encode())

    def end(self, how: str | int) -> None:
        """Presses a key or sends a signal, and waits for the process to end."""
        if isinstance(how, int):
            self.process.send_signal(how)
        # Reading fails once the other side is closed.
        with suppress(OSError):
            self.press(how if isinstance(how, str) else "", lambda: self.process.poll() is not None)
        self.process.wait(PATIENCE_SECONDS)

    def ids(self, *, marked: bool = False) -> list[int]:
        """The grid's first column, which follows each row's number."""
        rows = [line for line in self.text().splitlines() if "▐" in line or not marked]
        return [int(found[1]) for line in rows if (found := re.match(r"\W+\d+ +(\d+) ", line))]

    def find(self, needle: str, expected_id: int) -> None:
        """Searches from the top, and copies the row under the cursor until it is the expected one."""
        self.press(f"g0/{needle}\r", lambda: self.copied_id() == expected_id, meanwhile="C")

    def copied_id(self) -> int | None:
        copies = re.findall(rb"\x1b\]52;\w*;([\w+/=]+)[\x07\x1b]", self.output)
        return next(iter(json.loads(base64.b64decode(copies[-1])).values())) if copies else None


@contextmanager
def opened(suite: Suite) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", HEIGHT, WIDTH, 0, 0))
    # As over SSH, where a copy goes to the terminal.
    environment = {"TERM": "xterm-256color", "SSH_TTY": os.ttyname(theirs), "LANG": "C.UTF-8", **suite.environment}
    process = subprocess.Popen(
        suite.command(), stdin=theirs, stdout=theirs, stderr=theirs, env=environment, start_new_session=True
    )
    os.close(theirs)
    try:
        yield Terminal(ours, process)
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def browse(terminal: Terminal) -> None:
    rows = TABLES["awkward"].select(["id", "s", "small", "f"]).to_pylist()
    failed = [row for row in rows if row["small"] is not None and row["small"] > 0]
    every_id, failed_ids = [row["id"] for row in rows], [row["id"] for row in failed]
    terminal.press("", lambda: "▐" in terminal.text())
    terminal.press("4z", lambda: terminal.ids() == failed_ids)
    terminal.press("v", lambda: terminal.ids() == every_id and terminal.ids(marked=True) == failed_ids)
    terminal.press("v", lambda: terminal.ids() == failed_ids)

    by_text = [row["id"] for row in sorted(failed, key=lambda row: (row["s"] is None, row["s"]))]
    terminal.press("0lo", lambda: terminal.ids() == by_text)
    terminal.find("IT'", next(it for it in by_text if "it'" in (rows[it - 1]["s"] or "")))
    terminal.find("2.5", next(it for it in by_text if rows[it - 1]["f"] in (2.5, -2.5)))
    terminal.press("&id > 20\r", lambda: terminal.ids() == [it for it in by_text if it > 20])
    terminal.press("0llp", lambda: re.search(r"'number' +4 +33% ", terminal.text()))


def compare(cases: Cases, engine: Engine, tally: Tally) -> None:
    if engine.connection is None:
        return
    checks = [
        {"id": "browsed", "rule": "range", "field": "small", "must_be": {"at_most": 0}},
        {"id": "explained", "rule": "regex", "field": "raw", "pattern": "^[0-9x]"},
    ]
    datasets = {"awkward": {"source": "awkward", "key": ["id"], "checks": checks}}
    own = Cases(f"interface-{engine.name}", cases.binary, cases.folder, {}, datasets)
    files, table = own.suite("duckdb"), in_warehouse(own, engine)
    try:
        ours, theirs = (
            json.loads(it.call("explain", "--format", "json", "explained").stdout.lower()) for it in (files, table)
        )
        assert ours["segments"] and ours["segments"] == theirs["segments"], f"{theirs} is not {ours}"
        with opened(table) as terminal:
            browse(terminal)
        fault = None
    except (AssertionError, ValueError, OSError) as error:
        fault = str(error)
    tally.judge(engine, "interface", "browsing", fault)
