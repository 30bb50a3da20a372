"""Times the terminal interface in a pseudo-terminal, from a key to the text that it brings."""

import fcntl
import os
import pty
import select
import shutil
import struct
import subprocess
import termios
import time
from pathlib import Path
from statistics import median

import duckdb
import pyte
from process import private_mib
from workload import KEYED, UNKEYED, write_suite

PATIENCE_SECONDS = 120


class Terminal:
    def __init__(self, command: list[str]) -> None:
        self.fd, other_end = pty.openpty()
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", 48, 160, 0, 0))
        self.screen = pyte.Screen(160, 48)
        self.stream = pyte.ByteStream(self.screen)
        self.drawn_at = 0.0
        self.sent_at = time.perf_counter()
        environment = os.environ | {"TERM": "xterm-256color"}
        self.child = subprocess.Popen(
            command, stdin=other_end, stdout=other_end, stderr=other_end, env=environment, start_new_session=True
        )
        os.close(other_end)

    def read(self, seconds: float) -> None:
        if select.select([self.fd], [], [], seconds)[0]:
            # The clock stops at the last byte, before the slow work of drawing them here.
            output = b""
            while select.select([self.fd], [], [], 0.001)[0]:
                output += os.read(self.fd, 1 << 16)
                self.drawn_at = time.perf_counter()
            self.stream.feed(output)

    def settle(self, seconds: float) -> None:
        until = time.perf_counter() + seconds
        while time.perf_counter() < until:
            self.read(0.005)

    def wait_for(self, text: str) -> float:
        """The seconds since the last key, or since the start."""
        while not any(text in line for line in self.screen.display):
            if time.perf_counter() - self.sent_at > PATIENCE_SECONDS:
                raise TimeoutError(f"{text!r} never appeared on:\n" + "\n".join(self.screen.display))
            self.read(0.1)
        return self.drawn_at - self.sent_at

    def press(self, keys: str) -> None:
        self.sent_at = time.perf_counter()
        os.write(self.fd, keys.encode())

    def close(self) -> None:
        self.child.kill()
        self.child.wait()
        os.close(self.fd)


def measure(binary: str, folder: Path) -> None:
    # Nearly every row lacks a voucher, and as the first check this one is selected when the run ends.
    checks = {"most_rows": {"rule": "not_null", "field": "voucher"}} | UNKEYED | KEYED
    suite = write_suite(
        folder / "suite.yaml", {"rides": "rides.parquet", "riders": "riders.parquet"}, checks, ["ride_id"]
    )
    failed = f"SELECT ride_id FROM read_parquet('{folder}/rides.parquet', file_row_number = true) WHERE voucher IS NULL"
    # A short id could be on the screen as part of something else.
    failed += " AND ride_id > 1e9"
    first, last = (
        duckdb.connect().sql(f"{failed} ORDER BY file_row_number {way} LIMIT 1").fetchall()[0][0]
        for way in ("", "DESC")
    )
    shutil.rmtree(folder / ".rowcall", ignore_errors=True)
    command = [binary, str(suite), "--theme", "dark"]

    terminal = Terminal(command)
    first_frame = terminal.wait_for("Checks")
    keys = []
    for _ in range(12):
        terminal.press("?")
        keys.append(terminal.wait_for("Keys"))
        terminal.press("?")
        terminal.settle(0.02)
    terminal.close()

    shutil.rmtree(folder / ".rowcall", ignore_errors=True)
    terminal = Terminal(command)
    run = terminal.wait_for(str(first))
    # Long enough for the headline to be worked out and the run to be recorded.
    terminal.settle(10 * run)
    terminal.press("4")
    terminal.settle(0.1)
    terminal.press("G")
    jump = terminal.wait_for(str(last))
    memory = private_mib(terminal.child.pid)
    terminal.close()
    print("\nThe interface on parquet, with most rows failing")
    print(f"  first frame {first_frame * 1000:.0f} ms; first failed rows {run:.2f} s; {memory:.0f} MiB while browsing")
    print(f"  a key during the run: median {median(keys) * 1000:.1f} ms, slowest {max(keys) * 1000:.1f} ms")
    print(f"  the last page: {jump * 1000:.0f} ms, {jump / run:.3f} of the run")
