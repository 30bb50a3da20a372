# /// script
# dependencies = ["pillow", "pyte"]
# ///
"""Draws the pictures in this folder from the real interface, on a copy of sample-data.

    cargo build && uv run assets/pictures.py target/debug/rowcall

It needs the DejaVu Sans Mono font, and fontconfig to find it.
"""

import fcntl
import functools
import os
import pty
import select
import shutil
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

import pyte
from PIL import Image, ImageDraw, ImageFont

ASSETS = Path(__file__).resolve().parent
NOW = "2026-01-01T00:00:00Z"
FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, MARGIN = 20, 12, 24, 14
PAPER, INK = "16181f", "d5d9e4"
ENTER, ESCAPE = "\r", "\x1b"
# The left, top, right and bottom of each block character, in eighths of a cell. A font's own leave seams.
BLOCKS = {
    "▐": (4, 0, 8, 8),
    "▖": (0, 4, 4, 8),
    **{block: (0, 0, index + 1, 8) for index, block in enumerate("▏▎▍▌▋▊▉█")},
    **{block: (0, 7 - index, 8, 8) for index, block in enumerate("▁▂▃▄▅▆▇")},
}


class Terminal:
    """The program in a pseudo-terminal, cut off from the real clipboard."""

    def __init__(self, command: list[str], folder: Path, size: tuple[int, int], true_colour: bool = True) -> None:
        self.screen = pyte.Screen(*size)
        self.stream = pyte.ByteStream(self.screen)
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        environment = {"TERM": "xterm-256color", "SSH_TTY": "none", "COLORTERM": "truecolor" if true_colour else ""}
        self.process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=slave, stdout=slave, stderr=slave, start_new_session=True
        )
        os.close(slave)

    def press(self, keys: str, until: str = "") -> None:
        """Returns once the screen shows `until` and lies still."""
        os.write(self.master, keys.encode())
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            if select.select([self.master], [], [], 0.6)[0]:
                self.stream.feed(os.read(self.master, 1 << 16))
            elif until in self.text():
                return
        raise SystemExit(f"{until!r} never showed:\n{self.text()}")

    def text(self) -> str:
        return "\n".join(self.screen.display)

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
        os.close(self.master)

    def save(self, path: Path) -> None:
        rows = [[self.screen.buffer[y][x] for x in range(self.screen.columns)] for y in range(self.screen.lines)]
        size = (self.screen.columns * CELL_WIDTH + 2 * MARGIN, self.screen.lines * CELL_HEIGHT + 2 * MARGIN)
        image = Image.new("RGB", size, colour(rows[0][-1].bg, PAPER))
        pen = ImageDraw.Draw(image)
        for y, row in enumerate(rows):
            for x, cell in enumerate(row):
                ink, paper = colour(cell.fg, INK), colour(cell.bg, PAPER)
                if cell.reverse:
                    ink, paper = paper, ink
                left, top = MARGIN + x * CELL_WIDTH, MARGIN + y * CELL_HEIGHT
                fill(pen, left, top, (0, 0, 8, 8), paper)
                if cell.data in BLOCKS:
                    fill(pen, left, top, BLOCKS[cell.data], ink)
                elif "\u2800" <= cell.data <= "\u28ff":
                    braille(pen, left, top, cell.data, ink)
                else:
                    pen.text((left, top), cell.data, ink, font(cell.bold, cell.italics))
                if cell.underscore:
                    pen.line((left, top + CELL_HEIGHT - 2, left + CELL_WIDTH, top + CELL_HEIGHT - 2), ink)
        image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(path, optimize=True)


def colour(name: str, default: str) -> str:
    return f"#{default if name == 'default' else name}"


def fill(pen: ImageDraw.ImageDraw, left: int, top: int, eighths: tuple[int, int, int, int], ink: str) -> None:
    xs = [left + round(CELL_WIDTH * eighth / 8) for eighth in eighths[::2]]
    ys = [top + round(CELL_HEIGHT * eighth / 8) for eighth in eighths[1::2]]
    pen.rectangle((xs[0], ys[0], xs[1] - 1, ys[1] - 1), ink)


def braille(pen: ImageDraw.ImageDraw, left: int, top: int, character: str, ink: str) -> None:
    """The font has no Braille, which a terminal would take from another."""
    places = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]
    for bit, (across, down) in enumerate(places):
        if (ord(character) - 0x2800) >> bit & 1:
            x, y = left + across * CELL_WIDTH // 2 + 1, top + down * CELL_HEIGHT // 4 + 1
            pen.ellipse((x, y, x + 3, y + 3), ink)


@functools.cache
def font(bold: bool, italic: bool) -> ImageFont.FreeTypeFont:
    pattern = "DejaVu Sans Mono" + ":bold" * bold + ":oblique" * italic
    return ImageFont.truetype(subprocess.check_output(["fc-match", "-f", "%{file}", pattern], text=True), FONT_SIZE)


def record_earlier_runs(binary: str, shop: Path) -> None:
    """Checks the shop as its files grew, so that the sparklines have a real history to show."""
    files = {path: path.read_text().splitlines(keepends=True) for path in shop.glob("*.csv")}
    for day, share in enumerate([0.5, 0.6, 0.7, 0.8, 0.87, 0.94, 1.0], start=25):
        for path, lines in files.items():
            path.write_text("".join(lines[: round(len(lines) * share)]))
        if share < 1:
            command = [binary, "check", "--record", "--now", f"2025-12-{day}"]
            if subprocess.run(command, cwd=shop, capture_output=True, check=False).returncode > 1:
                raise SystemExit("the sample could not be checked")


def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        shop = Path(scratch, "sample-data")
        shutil.copytree(ASSETS.parent / "sample-data", shop, ignore=shutil.ignore_patterns(".rowcall"))
        for theme in ["light", "mono"]:
            terminal = Terminal([binary, "--now", NOW, "--theme", theme], shop, (80, 24))
            terminal.press("", "kiosk'")
            terminal.save(ASSETS / f"{theme}.png")
            terminal.close()
            shutil.rmtree(shop / ".rowcall")

        record_earlier_runs(binary, shop)
        terminal = Terminal([binary, "--now", NOW, "--theme", "dark"], shop, (124, 34))
        terminal.press("", "kiosk'")
        terminal.press("2")
        terminal.save(ASSETS / "screen.png")
        terminal.press("/usual_visits" + ENTER, "Timeline")
        terminal.press(ESCAPE)
        terminal.press("4", "◆")
        terminal.save(ASSETS / "timeline.png")
        terminal.close()

        terminal = Terminal([binary, "--now", NOW, "--theme", "dark"], shop, (92, 26))
        terminal.press("", "kiosk'")
        terminal.press("e", "of these rows fail")
        terminal.save(ASSETS / "explain.png")
        terminal.press(ENTER, "rows where")
        terminal.press("sd", "SELECT")
        terminal.save(ASSETS / "sql.png")
        terminal.press(ESCAPE)
        terminal.press(ESCAPE)
        terminal.press("2e", "of these rows fail")
        terminal.press("a", "Acknowledged")
        terminal.press(ESCAPE)
        terminal.press("4")
        terminal.save(ASSETS / "decided.png")
        terminal.press("eL", "It covers")
        terminal.press("jjj" + ENTER + "The kiosk form drops contact details" + ENTER)
        terminal.press("G" + ENTER + "2026-01-31" + ENTER, "2026-01-31")
        terminal.save(ASSETS / "standing.png")
        terminal.press(ESCAPE)
        terminal.press("2/known_country" + ENTER, "UK")
        terminal.press(ESCAPE)
        terminal.press("b" + ENTER, "0 of 1,200")
        terminal.save(ASSETS / "tune.png")
        terminal.close()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(str(Path(sys.argv[1]).resolve()))
